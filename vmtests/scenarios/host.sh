#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# The host's side: VLANs, bonds, other XDP programs, and its clocks.
# shellcheck source=vmtests/host.sh
source "$(dirname "$0")/../host.sh"

test_a_vlan() {
	cables 1
	ip link set eth1 up
	ip -n leaf link set swp1 up
	ip link add link eth1 name eth1.7 type vlan id 7
	ip -n leaf link add link swp1 name swp1.7 type vlan id 7
	route_over eth1.7 swp1.7
	attach eth1.7 --reflect 2001:db8::1
	all_return 40
	reflects
}

test_the_members_of_a_bond_and_the_bond_itself() {
	local n
	cables 2
	ip link add bond0 type bond mode balance-xor
	# The leaf takes turns, so half of each member's probes come back on the other.
	ip -n leaf link add bond0 type bond mode balance-rr
	for n in 1 2; do
		ip link set eth$n master bond0
		ip -n leaf link set swp$n master bond0
	done
	route_over bond0 bond0
	attach "eth1 eth2" --reflect 2001:db8::1
	all_return 40
	holds '[.paths[].route] == [["h1:eth1", "leaf:eth1", null], ["h1:eth2", "leaf:eth2", null]]'
	reflects
	fabprobe detach
	attach bond0
	all_return 40
}

test_two_programs_share_a_nic_through_libxdp() {
	one_cable
	attach eth1
	says status '.ports[0] | .mode == "native" and .hook == "shared"'
	attach eth1 --pin-root /sys/fs/bpf/second
	all_return 40
	says status '.ports[0].hook == "shared" and .packets.probe > 0' --pin-root /sys/fs/bpf/second
	fabprobe detach --pin-root /sys/fs/bpf/second
	all_return 80
}

test_programs_are_replaced_under_libxdp_with_no_loss() {
	one_cable
	attach eth1
	all_return 20
	attach eth1 --max-paths 32
	says status '.ports[0].hook == "shared" and .max_paths == 32'
	all_return 80
	holds '.paths[0].duplicated == null'
	same "$(grep -c fp_manifest <(bpftool map show))" 1
}

test_without_nic_timestamps_it_falls_back_and_says_so() {
	local why="no receive timestamps"
	one_cable
	attach eth1 --clock nic
	kernel_is_at_least 6.3 || why="takes Linux 6.3"
	contains err "timed in software" "$why"
	all_return 40
	holds '.paths[0].rtt.clock == "software"'
}

test_a_step_of_the_wall_clock_changes_no_rtt_or_loss() {
	one_cable
	attach eth1
	all_return 20
	date -s "+1 hour"
	all_return 80
	date -s "-1 hour"
	all_return 140
	holds '.paths[0].rtt | .samples > 50 and .max_ns < 500000000'
}

test_a_node_that_stalls_for_seconds_blames_no_link() {
	one_cable
	attach eth1
	all_return 20
	freeze_machine 4
	all_return 100
	says report '.findings == [] and .summary.healthy_links == 1' --window 1h
}

test_the_pacers_cpu_goes_offline() {
	local spare=$(($(nproc --all) - 1))
	one_cable
	echo 1 >/sys/devices/system/cpu/cpu$spare/online
	attach eth1 --cpu $spare
	await 10 says status ".pacer.cpu == $spare"
	echo 0 >/sys/devices/system/cpu/cpu$spare/online
	await 10 says status ".pacer.cpu != $spare and .stalls == []"
	all_return $(($(jq .pacer.ticks out) + 60))
}

run_tests
