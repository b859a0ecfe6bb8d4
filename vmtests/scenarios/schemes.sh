#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# Every way of addressing a probe that Linux's seg6local can forward. It has no USD, and uA from 6.6.
# shellcheck source=vmtests/lib.sh
source "$(dirname "$0")/../lib.sh"

test_each_return_path_encapsulated_and_bare() {
	local without='by-usd|h3' links=9
	kernel_is_at_least 6.6 || without+='|by-ua|h1|parallel|h5' links=4
	fabprobe import "$EXAMPLES/return-paths.yaml" --json | jq --arg without "^($without)(:|$)" '
		.nodes |= with_entries(select(.key | test($without) | not)) |
		.links |= map(select(any(.endpoints[]; test($without)) | not)) |
		if .nodes.parallel then . else del(.nodes.spine.ports) end' | up
	every_probe_returns $links 40
	with_probes "bare: true" <"$LAB_TOPOLOGY" >bare.yaml
	attach_all bare.yaml --interval $INTERVAL
	every_probe_returns $links 40
}

test_a_longer_block_for_each_plane_with_loops_and_reflectors() {
	block_48 | with_probes "loops: true, peers: true" | up
	every_probe_returns 8 40
	holds '[.[].paths[] | select(.turn) | .directed and all(.route[]; . != null)] == [true, true, true, true]'
	with_probes "bare: true" <"$LAB_TOPOLOGY" >bare.yaml
	attach_all bare.yaml --interval $INTERVAL
	every_probe_returns 8 40
}

test_longer_usids_that_need_an_srh() {
	usid_32 | with_probes "loops: true" | up
	every_probe_returns 8 40
	run 0 on h1 fabprobe ping -t "$LAB_TOPOLOGY" p2-leaf1 p2-spine1 p2-leaf2 --oam -c 5 --timeout 20s
}

test_three_tiers() {
	fabprobe generate --shape clos3 --groups 2 --leaves 1 --spines 2 --cores 1 --hosts 1 | up
	every_probe_returns 10 40
}

far_leaf_has_answered() {
	on h1 fabprobe dump far_leaves --json >out
	holds '[.far_leaves[].value | [.route.port, .answered]] == [["swp3", 1]]'
}

test_a_probe_to_a_far_leaf_returns() {
	fabprobe generate --leaves 4 --spines 1 --hosts 1 | up
	await 120 far_leaf_has_answered
}

test_only_adjacencies_over_parallel_links() {
	kernel_is_at_least 6.6 || skip "End.X has no next-csid before Linux 6.6"
	fabprobe generate --leaves 1 --spines 1 --hosts 1 --parallel 4 --sids ua | up
	every_probe_returns 5 40
	on spine1 tc qdisc add dev swp3 root netem loss 100%
	await 20 fleet_finds "fail link_down leaf1:swp3 spine1:swp3" --window 2s
}

# The first block of commands under the manual's heading for Linux, on a switch that has nothing else.
test_the_manuals_configuration_for_linux() {
	kernel_is_at_least 6.6 || skip "End.X has no next-csid before Linux 6.6"
	ip netns add leaf1
	ip link add eth1 type veth peer name Ethernet8 netns leaf1
	ip -n leaf1 link add Ethernet0 type veth peer name other
	ip -n leaf1 -batch - <<-EOF
		link set other up
		link set Ethernet0 up
		link set Ethernet8 up
		address add 2001:db8:1::1/64 dev Ethernet8 nodad
		address add 2001:db8:f::/127 dev Ethernet0 nodad
	EOF
	ip link set eth1 up
	ip address add 2001:db8:1::2/64 dev eth1 nodad
	sed -n '/^## Linux/,/^[A-Z].*not/s/^    //p' "$TOP/docs/switches.md" | ip netns exec leaf1 sh -e
	for return_sids in 100:: e009::,fcbb:bbbb:100:: d000::; do
		await 20 run 0 fabprobe ping --dev eth1 --sids "fcbb:bbbb:10::,fcbb:bbbb:$return_sids" \
			-c 3 --timeout 2s
	done
	ip netns delete leaf1
}

run_tests
