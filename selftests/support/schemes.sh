#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# Sourced after lab.sh: fabrics addressed in each way, for our switch and for Linux's.

# with_probes CHOICES: adds them to the topology on stdin.
with_probes() {
	grep -v '^probes:'
	echo "probes: {$1}"
}

# Two planes with a block each, whose switches take an SRH.
two_planes() {
	fabprobe generate --planes 2 --leaves 2 --spines 1 --hosts 1 "$@" | sed 's/role: \(leaf\|spine\)/&, srh: true/'
}

# A 48-bit block with 16-bit uSIDs: five to a carrier.
block_48() {
	two_planes | sed 's/block_bits: 32/block_bits: 48/; s/"fcbb:\([^"]*\)::.48"/"fcbb:1:\1::\/64"/'
}

# A 32-bit block with 32-bit uSIDs: three to a carrier, so a probe through a spine needs an SRH.
usid_32() {
	two_planes | sed 's/::.48"/:7::\/64"/'
}

# every_probe_returns LINKS PROBES: on each path, and every link is known to be healthy.
every_probe_returns() {
	await 20 all_probed "$2"
	holds '[.[].paths[] | .lost + (.corrupt // 0)] | add == 0'
	fabprobe report -t "$LAB_TOPOLOGY" --json out >report.json || (($? == 1))
	holds ".summary | .healthy_links + .faulty_links == $1 and .unknown_links == 0" report.json
}

# attach_all TOPOLOGY OPTION...
attach_all() {
	local host
	for host in $(lab topology --json | jq -r '.nodes | to_entries[] | select(.value.role == "host") | .key'); do
		on "$host" fabprobe attach -t "$@" >/dev/null
	done
}
