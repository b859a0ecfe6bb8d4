#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# Sourced after lab.sh, by tests of what happens to one host.
#
#     p1-spine1 - p1-leaf1 - h1:eth1
#     p2-spine1 - p2-leaf1 - h1:eth2

bare_lab() {
	lab up --planes 2 --leaves 1 --spines 1 --hosts 1 --no-attach "$@" >/dev/null
}

attach() {
	on h1 fabprobe attach -t "$LAB_TOPOLOGY" "$@"
}

# All that attach could have touched. libxdp keeps a folder of its own.
system_state() {
	on h1 ip -j link | jq -c '.[] | [.ifname, .mtu, .flags, .xdp.prog.id]'
	on h1 tc qdisc
	on h1 tc filter show dev eth1 ingress
	find /run/fabprobe/lab/bpf /sys/fs/bpf ! -name xdp | sort
}

ticks_beyond() {
	node_says h1 status ".pacer.ticks > $1 and .stalls == []"
}

# It probes, and has done so for long enough that what was lost has timed out.
keeps_probing() {
	await 10 node_says h1 status '.stalls == []'
	await 10 ticks_beyond $(($(jq .pacer.ticks out) + 300))
}

pacer_interface() {
	on h1 fabprobe status --json | jq -r .pacer.interface
}

# The number of times that the port has lost or gained carrier.
carrier_changes() {
	on h1 ip -j -s -s link show "$1" | jq '.[0].stats64.tx.carrier_changes'
}

# Somebody else's tcx program, ahead of all on the port's ingress. It ends the chain, as Cilium's do.
overtake_with_tcx() {
	bpftool prog loadall "$TOP/build/selftests/support/foreign.bpf.o" /sys/fs/bpf/foreign
	on h1 python3 - "$1" <<-'EOF'
		import ctypes, socket, sys
		TCX_INGRESS, BEFORE = 46, 8
		libbpf = ctypes.CDLL("libbpf.so.1")
		program = libbpf.bpf_obj_get(b"/sys/fs/bpf/foreign/their_filter")
		sys.exit(libbpf.bpf_prog_attach(program, socket.if_nametoindex(sys.argv[1]), TCX_INGRESS, BEFORE))
	EOF
	rm -r /sys/fs/bpf/foreign
}

# needs_kernel MAJOR.MINOR
needs_kernel() {
	printf '%s\n' "$1" "$(uname -r)" | sort -CV || skip "needs Linux $1"
}

# No finding about h1 in the whole of its history, and all its links are known to be healthy.
is_all_clear() {
	on h1 fabprobe report --window 1h --json "$@" >out || (($? == 1))
	holds '.findings == [] and .summary.healthy_links == 4'
}
