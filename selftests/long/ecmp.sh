#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# Faults and changes in a routed fabric. Every report on the way must blame nothing but the culprit.
#
#     h1, h2 - leaf1 \       / leaf3 - h5, h6
#                     spine1, spine2
#     h3, h4 - leaf2 /       \ leaf4 - h7, h8
#
# shellcheck source=selftests/support/lab.sh
source "$(dirname "$0")/../support/lab.sh"
# shellcheck source=selftests/support/ecmp.sh
source "$(dirname "$0")/../support/ecmp.sh"

UPLINK="leaf3:swp2 spine2:swp3"

fabric_up() {
	routed_fabric "$@" >fabric.json
	lab up -t fabric.json
	await 60 routes_known
}

attach_on() {
	on "$1" fabprobe attach -t "${2:-$LAB_TOPOLOGY}" --node "$1" --sweep 2s >/dev/null
}

has_lost_for_a_while() {
	sees "$UPLINK" "" --window 50s
	holds 'any(.findings[]; .link[0] == "leaf3:swp2" and .loss and .evidence.lost >= 120)'
}

test_a_lossy_uplink_is_drained_and_undrained() {
	GUILTY=$UPLINK
	fabric_up
	lab fault leaf3 spine2 --loss 3%
	await 60 sees "$UPLINK" ""
	holds 'any(.findings[]; .link[0] == "leaf3:swp2" and .loss and .route_age_ms > 0)'
	# Losses since a route's last trace belong to no link once it changes, so there must be older ones.
	await 60 has_lost_for_a_while

	lab fault leaf3 spine2 --loss 3% --detour
	await 60 sees "" "$UPLINK" --window 3s
	holds '.findings[] | select(.kind == "link_bypassed") | .capacity_lost == 0.5'
	# The old losses are still on the old link.
	fleet_report --window 50s
	same "$(blamed)" "$UPLINK"

	lab fault leaf3 spine2 --loss 3%
	await 60 sees "$UPLINK" "" --window 3s
	lab heal
	await 60 sees "" "" --window 3s
	nothing_else_was_blamed
}

test_a_link_that_is_dead_one_way_is_named_with_its_direction() {
	GUILTY=$UPLINK
	fabric_up
	lab fault spine2 leaf3 --one-way
	await 60 is_dead_from spine2:swp3
	lab fault leaf3 spine2 --one-way
	await 60 is_dead_from leaf3:swp2
	nothing_else_was_blamed
}

is_dead_from() {
	sees "$UPLINK" "" --window 2s
	holds "any(.findings[]; .kind == \"link_down\" and .from == \"$1\")"
}

# rack_report: the report without the hosts of leaf4.
rack_report() {
	lab snapshot --window 2s | jq -c 'select(.node != "h7" and .node != "h8")' >snapshots.json
	fabprobe report snapshots.json -t "$LAB_TOPOLOGY" --json >out || (($? == 1))
	judge_report
}

rack_is_dark() {
	rack_report
	holds '[.findings[] | select(.kind == "node_silent") | .message | test("leaf4 is alive")] == [true, true]'
	same "$(blamed)" ""
}

leaf_is_dead() {
	rack_report
	same "$(blamed)" leaf4
}

test_a_dark_rack_is_told_from_a_dead_leaf() {
	fabric_up
	on h7 fabprobe detach
	on h8 fabprobe detach
	await 60 rack_is_dark
	GUILTY=leaf4
	lab fault leaf4
	await 60 leaf_is_dead
	nothing_else_was_blamed
}

all_are_up() {
	fleet_report
	judge_report
	jq -s . snapshots.json >out
	holds 'length == 8 and all(.[].paths[]; .state == "up" and (.trace.state // "known") == "known")'
}

test_a_cluster_grows_and_reboots() {
	routed_fabric >fabric.json
	routed_fabric --leaves 3 >small.json
	lab up -t fabric.json --no-attach
	for host in h{1..6}; do
		attach_on "$host" small.json
	done
	attach_on h7
	attach_on h8
	await 60 all_are_up
	sees "" ""
	holds '.notes | any(test("2 of 8 nodes, such as h7, run the plan of another topology"))'

	for host in h{1..6}; do
		attach_on "$host"
		fleet_report
		judge_report
	done
	on h5 fabprobe detach
	await 60 path_is_down
	attach_on h5
	await 60 all_are_up
	sees "" ""
	nothing_else_was_blamed
}

is_ambiguous() {
	sees "" ""
	holds "any(.findings[]; .kind == \"ambiguous\" and (.candidates | map(join(\" \")) | sort) == $1)"
}

test_a_spine_that_never_answers_leaves_candidates() {
	routed_fabric >fabric.json
	lab up -t fabric.json --no-attach
	on spine2 ip rule add iif lo blackhole
	for host in h{1..8}; do
		attach_on "$host"
	done
	lab fault leaf3 spine2 --loss 5%
	await 90 is_ambiguous "[\"$UPLINK\"]"
	nothing_else_was_blamed
}

# A path crosses two groups of parallel links, so the candidates may be whole groups.
is_among_candidates() {
	sees "" ""
	holds 'any(.findings[].candidates[]?;
		IN(["leaf3:swp1", "spine1:swp5"], ["leaf3", "spine1"]))'
}

test_parallel_links_that_answer_from_a_loopback_are_ambiguous() {
	routed_fabric --leaves 3 --parallel 2 | jq '.nodes |= (to_entries | to_entries | map(.key as $number | .value |
		if .value.role == "host" then . else .value |= (del(.ports) | .agent = "10.255.0.\($number + 1)") end) |
		from_entries)' >fabric.json
	lab up -t fabric.json
	await 60 routes_known
	lab fault leaf3:swp1 --loss 5%
	await 60 is_among_candidates
	nothing_else_was_blamed
}

is_placed_by_its_ends() {
	sees "" ""
	holds '(.notes | any(test("spray"))) and any(.findings[]; .kind == "path_lossy" and .node == "leaf3") and
		all(.findings[]; .next_step | test("SID|uA") | not)'
}

test_sprayed_packets_are_placed_by_their_ends() {
	[[ -e /proc/sys/net/ipv4/fib_multipath_hash_seed ]] || skip "this kernel has no seed for ECMP"
	routed_fabric >fabric.json
	lab up -t fabric.json --no-attach
	for leaf in 1 2 3 4; do
		spray "leaf$leaf" &
	done
	for host in h{1..8}; do
		attach_on "$host"
	done
	lab fault leaf3 spine2 --loss 5%
	await 90 is_placed_by_its_ends
	nothing_else_was_blamed
}

# spray LEAF: changes its hash seed so often that no flow keeps its uplink.
spray() {
	exec fabprobe lab exec "$1" timeout 300 python3 -c 'import itertools, pathlib, time
for seed in itertools.count(1):
    pathlib.Path("/proc/sys/net/ipv4/fib_multipath_hash_seed").write_text(str(seed))
    time.sleep(0.02)'
}

run_tests
