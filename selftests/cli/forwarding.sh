#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# Black holes, detours and lost coverage, on snapshots made from the plan of eight leaves.
# shellcheck source=selftests/support/snapshots.sh
source "$(dirname "$0")/../support/snapshots.sh"

STANDBY=true
FABRIC=fabric.yaml
# The hop limit falls by one at each switch.
STRAIGHT='.hops = (.route | length / 2 - 1) | .least_hops = .hops'

eight_leaves() {
	fabprobe generate --leaves 8 --spines 2 --hosts 4 >$FABRIC
}

test_whole_flows_that_vanish_name_their_switch() {
	local tested='.variants = (.sent / 8 | floor)'
	local holed='.dead_variants = (.variants / 50 | floor) | .lost = 8 * .dead_variants'
	eight_leaves
	snapshots "$tested | if over(\"spine2:\") then $holed else . end" >flows
	finds "fail switch_black_hole spine2" flows
	holds '.findings[0] | .action == "drain" and (.message | contains("of 1.9% of flows"))'
	grep '"node":"h1"' flows | finds "fail switch_black_hole spine2" -
	# On one link alone it could be either switch.
	snapshots "$tested | if over(\"spine2:swp1\") then $holed else . end" >confined
	run 1 fabprobe report --json confined
	holds 'all(.findings[]; .kind != "switch_black_hole")'
}

# into PORT: the path enters spine1 by that port, and leaves by another.
into() {
	echo "(.route[3] == \"spine1:$1\" and .route[4] != .route[3])"
}

test_dead_paths_over_working_links_name_their_switch() {
	eight_leaves
	dead "$(into swp1) or $(into swp5)" >pairs
	finds "fail switch_black_hole spine1" pairs
	run 1 fabprobe denylist -t $FABRIC pairs
	contains out spine1
	# Links that worked 20 s earlier prove nothing.
	{
		dead 'over("spine1:swp1") or over("spine1:swp5")' |
			jq -c 'select(any(.paths[]; .lost > 0) and .node > "h2")'
		TIME_MS=1797999980000 snapshots
	} >staggered
	run 1 fabprobe report --json staggered
	holds 'all(.findings[]; .kind != "switch_black_hole")'
}

# dead_far_leaves PAIR...: healthy snapshots, in which the far leaves between those ports are dead. A
# PAIR is as in "spine1 swp1 swp5". $FAR_LEAF edits each entry.
dead_far_leaves() {
	snapshots "${PATHS:-.}" | jq -c '
		.dead_far_leaves = [($ARGS.positional[] | split(" ")) as [$spine, $in, $out] |
			.paths[] | select(.sent >= 5000 and .route[3:5] == ["\($spine):\($in)", "\($spine):\($in)"]) |
			{port: .route[0], ingress: .route[3], egress: "\($spine):\($out)", lost: 70, since_ms: 1797999900000} |
			'"${FAR_LEAF:-.}"'][:64]' --args "$@"
}

test_dead_far_leaves_name_a_spine_only_if_nothing_else_fits() {
	local two=("spine1 swp1 swp5" "spine1 swp2 swp6")
	eight_leaves
	dead_far_leaves "${two[@]}" | finds "fail switch_black_hole spine1" -
	contains out "leaf1 > spine1 > leaf5"
	holds '.summary | .lost == 0 and .faulty_links == 0 and .unknown_links == 0'
	# One pair, or pairs with a leaf in common, could be that leaf's fault.
	dead_far_leaves "spine1 swp1 swp5" | run 1 fabprobe report --json -
	holds '[.findings[] | [.kind, .action]] == [["path_down", "investigate"]]'
	dead_far_leaves "spine1 swp1 swp5" "spine1 swp1 swp4" | run 1 fabprobe report --json -
	holds '[.findings[].kind] == ["path_down"]'
	# The same leaves are cut off through every spine.
	dead_far_leaves "${two[@]}" "${two[@]/spine1/spine2}" | run 1 fabprobe report --json -
	holds '[.findings[].kind] == ["path_down"] and (.findings[0].next_step | contains("ACL"))'
	FAR_LEAF='.never_answered = true' dead_far_leaves "${two[@]}" | finds "warn never_answered spine1" -
}

test_far_leaves_with_no_switch_in_common_concern_every_job() {
	eight_leaves
	dead_far_leaves "spine1 swp1 swp5" "spine2 swp2 swp6" >apart
	finds "warn path_down" -t $FABRIC --nodes h5,h21 apart
	run 1 fabprobe report -t $FABRIC --html page.html --metrics findings.prom --record --db journal apart
	contains out "leaf2 > spine2 > leaf6"
	fabprobe job -t $FABRIC --nodes h5,h21 --json apart >out || true
	holds '.verdict == "unknown"'
	fabprobe denylist -t $FABRIC apart 2>err >out || true
	contains err "no part can be denied"
}

test_a_far_leaf_behind_a_bad_or_unknown_link_proves_nothing() {
	local pairs=("spine1 swp1 swp5" "spine1 swp2 swp5" "spine1 swp3 swp5")
	eight_leaves
	PATHS='if over("spine1:swp5") then .lost = .sent else . end' dead_far_leaves "${pairs[@]}" |
		finds "fail link_down leaf5:swp1 spine1:swp5" -
	dead_far_leaves "${pairs[@]}" | grep '"node":"h1"' | finds "" -
	dead_far_leaves "spine1 swp1 swp99" "spine1 swp2 swp2" | finds "" -
	# They died a second ago, perhaps after their links were last seen to work.
	FAR_LEAF='.since_ms = 1797999999000' dead_far_leaves "spine1 swp1 swp5" "spine1 swp2 swp6" | finds "" -
}

test_leaves_that_a_policy_keeps_apart_drain_no_switch() {
	fabprobe generate --leaves 3 --spines 4 --hosts 4 >$FABRIC
	dead '.route | length == 12 and any(startswith("leaf1:"))' | run 1 fabprobe report --json -
	holds '[.findings[] | [.kind, .action]] == [["path_down", "investigate"]]'
}

test_links_that_die_at_once_are_a_black_hole_only_on_scattered_ports() {
	local down='.lost = .sent | .state = "down" | .since_ms = 1797999900000'
	eight_leaves
	snapshots "if any(.route[]; test(\"spine1:swp[147]\")) then $down else . end" |
		finds "fail switch_black_hole spine1" -
	holds '.findings[0].links | length == 3'
	snapshots "if any(.route[]; test(\"spine1:swp[123]\")) then $down else . end" |
		finds "fail links_failing_together spine1" -
	fabprobe generate --leaves 12 --spines 2 --hosts 4 >$FABRIC
	snapshots "if any(.route[]; test(\"spine1:swp(1|2|3|11)$\")) then $down else . end" |
		finds "fail switch_black_hole spine1" -
	snapshots "if any(.route[]; test(\"spine1:swp(1|2|10|11)$\")) then $down else . end" |
		finds "fail links_failing_together spine1" -
}

test_a_lower_hop_limit_names_the_bypassed_link() {
	local link="leaf3:swp1 spine1:swp3"
	eight_leaves
	snapshots "$STRAIGHT" | finds "" -
	snapshots "$STRAIGHT | if over(\"spine1:swp3\") then .hops += 4 else . end" | finds "warn link_bypassed $link" -
	holds '.summary.faulty_links == 1 and .findings[0].action == "investigate"'
	snapshots "$STRAIGHT | if over(\"spine1:swp3\") then .detoured = 100 else . end" |
		finds "warn link_bypassed $link" -
	contains out "is in use again"
	# The detour is older than the paths.
	snapshots "$STRAIGHT | if over(\"spine1:swp3\") then .hops += 4 | .least_hops += 4 else . end" |
		finds "warn link_bypassed $link" -
	# A make of switch that counts each hop twice is no detour.
	snapshots "$STRAIGHT | if over(\"spine1:\") then .hops += 2 | .least_hops += 2 else . end" | finds "" -
}

test_a_path_that_has_just_begun_to_lose_clears_no_dead_link() {
	eight_leaves
	dead 'over("spine2:swp3")' |
		jq -c '(.paths[] | select(.lost > 0 and .route[3] != "spine2:swp3")) |= (.sent = 2 | .lost = 2)' >begun
	contains begun '"sent":2,"lost":2'
	finds "fail link_down leaf3:swp2 spine2:swp3" begun
}

test_a_link_loses_coverage_only_when_all_its_probers_are_silent() {
	eight_leaves
	snapshots >all
	jq -c 'select(.node | IN("h1", "h2", "h3", "h4") | not)' all >rack_off
	run 1 fabprobe report --json -t $FABRIC rack_off
	holds '[.findings[].kind] | unique == ["node_silent"]'
	jq -c 'select(any(.paths[].route[]; . == "spine2:swp3") | not)' all >probers_off
	run 1 fabprobe report --json -t $FABRIC probers_off
	holds '[.findings[] | select(.kind == "coverage_lost").links] == [[["leaf3:swp2", "spine2:swp3"]]]'
}

test_chosen_nodes_are_told_of_the_unprobed_links_that_they_can_use() {
	local link='["leaf3:swp2", "spine2:swp3"]' own
	eight_leaves
	snapshots | jq -c '.paths |= map(select(any(.route[]; . == "spine2:swp3") | not))' >unprobed
	finds "warn coverage_lost" -t $FABRIC --nodes h1,h9 unprobed
	holds ".findings[0].links == [$link] and .unknown == [{link: $link, reason: \"unprobed\"}]"
	finds "" -t $FABRIC --nodes h1,h5 unprobed
	holds '.unknown == []'
	# Nobody else was asked, so a health check of these nodes does not fail.
	own=$(grep '"node":"h9"' unprobed)
	finds "info coverage_lost" -t $FABRIC --nodes h9 - <<<"$own"
	holds "any(.unknown[]; .link == $link)"
}

test_bit_errors_that_only_follow_ups_met_are_on_a_known_route() {
	local sized='.large_sent = (.sent / 8 | floor)'
	local followed='.followup_sent = 64000 | .followup_large_sent = 8000'
	local losing='.followup_lost = 20 | .followup_large_lost = 20 | .followup_events = 20'
	eight_leaves
	snapshots "$sized | if .route[0] == \"h1:eth1\" and (.route | length) <= 8 then $followed else . end |
		if .followup_sent and over(\"spine1:swp1\") then $losing else . end" |
		finds "warn link_lossy leaf1:swp1 spine1:swp1" -
	holds '.findings[0].action == "drain"'
}

run_tests
