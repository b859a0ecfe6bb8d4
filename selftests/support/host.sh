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
