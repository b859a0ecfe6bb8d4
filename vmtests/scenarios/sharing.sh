#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# Sharing a port with other software, on kernels with and without tcx, and with libxdp's dispatcher.
# shellcheck source=vmtests/host.sh
source "$(dirname "$0")/../host.sh"

test_a_cnis_filter_at_priority_1_is_overtaken_or_else_a_stall() {
	one_cable
	tc qdisc add dev eth1 clsact
	attach eth1 --mode tc
	all_return 20
	tc filter add dev eth1 ingress prio 1 bpf da obj "$TOP/build/selftests/support/foreign.bpf.o" sec tc
	if kernel_is_at_least 6.6; then
		says status true
		all_return $(($(jq .pacer.ticks out) + 150))
		return
	fi
	await 20 says snapshot '.paths[0].lost > 20'
	says report '[.findings[].kind] == ["probing_stalled"]'
	contains out "a bpf filter at priority 1"
}

test_without_tcx_an_ingress_qdisc_takes_no_egress_program() {
	one_cable
	tc qdisc add dev eth1 ingress
	if kernel_is_at_least 6.6; then
		run 0 fabprobe attach --dev eth1 --egress --max-paths 16
		return
	fi
	refuses 3 "replace it with \`clsact\`" fabprobe attach --dev eth1 --egress --max-paths 16
	same "$(ip -j link show eth1 | jq '.[0].xdp')" null
}

test_detach_turns_on_the_lro_that_generic_xdp_turned_off() {
	ip netns add leaf
	ip link add bond0 type bond
	ethtool -K bond0 lro on
	fabprobe attach --dev bond0 --mode generic --max-paths 16
	contains <(ethtool -k bond0) "large-receive-offload: off"
	fabprobe detach
	contains <(ethtool -k bond0) "large-receive-offload: on"
}

has_no_program() {
	! bpftool prog show name "$1"
}

# libxdp's pins go too, and with them our program under its dispatcher.
lose_the_pins() {
	umount /sys/fs/bpf
	mount -t bpf scenario /sys/fs/bpf
	await 10 has_no_program fabprobe_xdp
}

test_a_dispatcher_whose_pins_are_gone_is_removed_or_replaced() {
	one_cable
	attach eth1
	lose_the_pins
	refuses 3 "a program on eth1" fabprobe status
	fabprobe detach --force
	! ip link | grep -E 'fabp|xdp' || fail "something stayed"

	attach eth1
	lose_the_pins
	attach eth1
	contains err "left behind: the pacer"
	says status '.ports[0].mode == "native" and .orphans == null'
	all_return 20
}

run_tests
