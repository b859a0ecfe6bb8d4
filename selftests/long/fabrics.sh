#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# Fabrics of other shapes and addressing, and faults that are of one direction, class or size.
# shellcheck source=selftests/support/lab.sh
source "$(dirname "$0")/../support/lab.sh"
# shellcheck source=selftests/support/schemes.sh
source "$TOP/selftests/support/schemes.sh"

# A lab of the topology on stdin.
up() {
	lab up -t - --interval 2ms >/dev/null
}

test_each_way_of_addressing_returns_every_probe() {
	with_probes "bare: true" <"$EXAMPLES/return-paths.yaml" | up
	every_probe_returns 11 50
	lab down
	for fabric in block_48 usid_32 "two_planes --sids ua"; do
		$fabric | with_probes "loops: true, peers: true" | up
		every_probe_returns 8 50
		lab down
	done
}

test_tshark_finds_the_checksum_of_a_bare_probe_good_only_as_it_arrives() {
	fabprobe generate --leaves 1 --spines 1 --hosts 1 | with_probes "bare: true" | up
	for direction in in out; do
		on leaf1 timeout 60 tcpdump -Q $direction -ni swp2 -c 200 -w - udp >probes.pcap
		tshark -r probes.pcap -o udp.check_checksum:TRUE -T fields -e udp.checksum.status | sort -u | xargs >$direction
	done
	same "$(cat in) $(cat out)" "0 1"
}

test_links_far_from_any_host_are_covered_and_named() {
	local shape
	for shape in "clos3 --groups 2 --leaves 2=fail link_down pod2-spine1:swp4 core2:swp2" \
		"dragonfly --groups 3 --leaves 1=fail link_down g1-spine2:swp3 g3-spine2:swp2" \
		"torus --sides 3x3=fail link_down switch6:swp2 switch5:swp3"; do
		# shellcheck disable=SC2086 # Several options.
		fabprobe generate --hosts 1 --shape ${shape%=*} >fabric.yaml
		up <fabric.yaml
		every_probe_returns "$(grep -c endpoints fabric.yaml)" 20
		lab fault "${shape##* }"
		await 15 fleet_finds "${shape#*=}" --window 1s
		lab down
	done
}

test_one_of_four_parallel_links_is_named_or_else_its_group() {
	fabprobe generate --leaves 2 --parallel 4 --sids both | up
	lab fault leaf2:swp7 --loss 10%
	await 20 fleet_finds "fail link_lossy leaf2:swp7 spine2:swp7" --window 2s
	lab down

	fabprobe generate --leaves 2 --parallel 4 | up
	await 10 all_probed 10
	lab fault leaf2:swp7
	await 20 fleet_finds "fail ambiguous leaf2" --window 1s
	holds '[.findings[0].candidates[][0]] == ["leaf2:swp5", "leaf2:swp6", "leaf2:swp7", "leaf2:swp8"]'
}

test_standby_loops_find_a_spine_that_turns_probes_round_and_forwards_nothing() {
	fabprobe generate --leaves 3 --hosts 1 | up
	await 10 all_probed 10
	lab fault spine2 --transit
	await 15 fleet_finds "fail switch_not_forwarding spine2" --window 1s
	holds '.findings[0].message | test("from one of its ports to another")'
}

test_a_stuck_class_an_mtu_and_damage_are_named_as_such() {
	fabprobe generate --leaves 3 | with_probes "dscp: [48]" | up
	await 10 all_probed 10
	lab fault leaf1 spine2 --dscp 48
	lab fault leaf2 spine1 --mtu 1500
	lab fault h5:eth1 --corrupt 20%
	await 20 fleet_finds "fail link_corrupting h5:eth1 leaf3:swp3, fail mtu_black_hole leaf2:swp1 spine1:swp2, \
fail queue_stuck leaf1:swp2 spine2:swp1" --window 2s
	holds '[.findings[].dscp // empty] == [[48]]'
	lab heal
	lab fault spine1 --dscp 26
	await 20 fleet_finds "fail queue_stuck spine1" --window 1s
}

grows_with_length() {
	fleet_finds "warn link_lossy leaf2:swp1 spine1:swp2" --window 4s
	holds '.findings[0] | .large_loss > 4 * .loss and (.message | test("bit errors"))'
}

test_loss_that_grows_with_frame_length_is_found() {
	lab up --leaves 2
	lab fault leaf2 spine1 --bit-errors 2e-6
	await 30 grows_with_length
}

# lossy_from PORT LINK: the one finding is of that link, and of that direction or, for null, of both.
lossy_from() {
	fleet_finds "fail link_lossy $2" --window 3s
	holds ".findings[0] | .from == $1 and .loss > 0.07 and .loss < 0.13"
}

test_one_way_loss_is_named_with_its_direction() {
	fabprobe generate --leaves 3 | with_probes "peers: true" | up
	await 10 all_probed 10
	lab fault spine2 leaf3 --loss 10% --one-way
	await 30 lossy_from '"spine2:swp3"' "leaf3:swp2 spine2:swp3"
	lab fault leaf3 spine2 --loss 10% --one-way
	await 30 lossy_from '"leaf3:swp2"' "leaf3:swp2 spine2:swp3"
	lab fault leaf3 spine2 --loss 10%
	await 30 lossy_from null "leaf3:swp2 spine2:swp3"
}

attach_hosts() {
	local host
	for host in h{1..8}; do
		on "$host" fabprobe attach -t "$LAB_TOPOLOGY" "$@"
	done
}

learn() {
	local host
	for host; do
		on "$host" fabprobe trace --learn -t "$LAB_TOPOLOGY" --json >out
		holds '.paths > 0 and .learnt == .paths'
	done
}

test_on_ipv4_ecmp_a_lossy_uplink_is_placed_by_its_ends_and_then_named() {
	fabprobe generate --sids none >fabric.yaml
	lab up -t fabric.yaml --no-attach
	attach_hosts --no-trace
	await 20 all_probed 20
	fleet_finds "" --window 1h
	lab fault leaf3 spine2 --loss 10%
	await 30 fleet_finds "fail path_lossy leaf3" --window 3s

	lab heal
	attach_hosts --sweep 2s
	learn h{1..8}
	await 10 fleet_finds "" --window 1s
	holds '.summary.healthy_links == 16'
	lab fault leaf3 spine2 --loss 1%
	await 60 fleet_finds "warn link_lossy leaf3:swp2 spine2:swp3" --window 6s
	lab heal
	lab fault leaf1 spine1
	await 20 fleet_finds "fail link_down leaf1:swp1 spine1:swp1" --window 1s
	# Routes that have fallen silent stay as they were known.
	run 1 on h1 fabprobe trace --learn -t "$LAB_TOPOLOGY"
	await 10 fleet_finds "fail link_down leaf1:swp1 spine1:swp1" --window 1s
}

run_tests
