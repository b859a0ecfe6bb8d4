#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# What `report` reads into loss, from snapshots with events, with time buckets, or with counts alone.
# shellcheck disable=SC2016 # The dollars are jq's.
# shellcheck source=selftests/support/snapshots.sh
source "$(dirname "$0")/../support/snapshots.sh"

STANDBY=true
UPLINK="leaf1:Ethernet0 spine1:Ethernet0"
END_MS=1798000000000
ONE_PATH='(over("h1:") and over("spine1:") and .sent == 5000)'

# on_uplink EDIT [EDIT]: snapshots with that edit to the paths across $UPLINK, and the second edit to all. The counts
# are for 5,000 probes, and standby paths get their share of them.
on_uplink() {
	local counts='.lost, .delayed_events, .delayed, .episodes[]?.lost | numbers'
	snapshots "${2:-.} | if over(\"leaf1:Ethernet0\") then (.sent / 5000) as \$share | $1 |
		($counts) |= (. * \$share | round) | (.loss_events | numbers) |= (. * \$share | ceil) else . end"
}

# buckets FIRST LOST [RTT]: an edit that loses so many in each second from the FIRST of ten on.
buckets() {
	echo ".episodes = [range($1; 10) | {time_ms: ($END_MS - 10000 + 1000 * .), len_ms: 1000, lost: $2,
		rtt_max_ns: ${3:-12000}}] | .lost = (.episodes | map(.lost) | add)"
}

action_is() {
	holds "[.findings[].action] == [\"$1\"]"
}

denies() {
	fabprobe denylist "$1" -t "$FABRIC" --state "$1.state" --json >denied || true
	jq -e '.ports | length > 0' denied >/dev/null
}

two_planes() {
	fabprobe generate --planes 2 --leaves 4 --spines 4 --hosts 4 >fabric.yaml
	FABRIC=fabric.yaml
}

test_a_burst_or_two_is_no_finding() {
	local burst=".lost = 10 | .loss_events = 1 | .recent_losses = [{time_ms: ($END_MS - 3000), lost: 10}]"
	on_uplink "$burst" | finds "" -
	on_uplink ".lost = 10 | .episodes = [{time_ms: ($END_MS - 5000), len_ms: 1000, lost: 10}]" | finds "" -
	on_uplink '.lost = 10 | .loss_events = 10' | finds "warn link_lossy $UPLINK" -
	action_is drain
}

test_delayed_neighbours_tell_congestion_from_damage() {
	on_uplink '.lost = 50 | .loss_events = 20 | .delayed_events = 19 | .delayed = 60' >congested
	finds "warn link_congested $UPLINK" congested
	action_is none
	! denies congested || fail "a congested link was denied"
	on_uplink '.lost = 50 | .loss_events = 20 | .delayed_events = 10 | .delayed = 60' >unclear
	finds "warn link_lossy $UPLINK" unclear
	action_is investigate
	! denies unclear || fail "a link was denied on unclear evidence"
	on_uplink '.lost = 50 | .loss_events = 45 | .delayed_events = 1 | .delayed = 6' >damaged
	finds "warn link_lossy $UPLINK" damaged
	action_is drain
	denies damaged
}

test_a_queue_that_comes_and_goes_between_two_probes_shows_in_the_followups() {
	local queues='.lost = 10 | .loss_events = 10 | .delayed = 60 | .followup_sent = 20000 | .followup_lost = 40'
	on_uplink "$queues | .followup_events = 10" | finds "warn link_congested $UPLINK" -
	on_uplink "$queues | .followup_events = 32" | finds "warn link_lossy $UPLINK" -
	action_is drain
}

test_snapshots_without_events_are_read_as_far_as_they_go() {
	local timed='.rtt = {samples: 100, floor_ns: 8000}'
	on_uplink "$(buckets 0 1)" "$timed | .rtt.samples = .sent - 100" | finds "warn link_lossy $UPLINK" -
	action_is drain
	on_uplink "$(buckets 0 1)" "$timed" | finds "warn link_lossy $UPLINK" -
	action_is investigate
	on_uplink "$(buckets 0 3)" "$timed" | finds "warn link_lossy $UPLINK" -
	action_is drain
	on_uplink "$(buckets 0 4) | .episodes[0, 4, 8] += {lost: 0, rtt_max_ns: 150000} | .lost = 28" "$timed" |
		finds "warn link_lossy $UPLINK" -
	action_is investigate
	on_uplink "$(buckets 0 2 150000)" "$timed" | finds "warn link_congested $UPLINK" -
	action_is investigate
	on_uplink "$(buckets 0 2 150000) | .large_lost = (.lost * \$share | round)" \
		"$timed | .large_sent = (.sent / 8 | floor)" | finds "warn link_congested $UPLINK" -
	on_uplink '.lost = 10' | finds "warn link_lossy $UPLINK" -
	action_is investigate
	on_uplink '.lost = 50' | finds "warn link_lossy $UPLINK" -
	action_is drain
}

test_a_young_fault_has_its_time_and_its_loss_since() {
	on_uplink "$(buckets 8 100)" | finds "fail link_lossy $UPLINK" -
	holds ".findings[0] | .since_ms == $END_MS - 2000 and .loss > 0.19 and .loss < 0.21"
}

# Its follow-up probes were all sent since it began, and lift the fitted rate to five times the window's.
test_a_young_fault_is_named_although_a_path_has_escaped_it() {
	local followed='.loss_events = 2 | .followup_sent = 9000 | .followup_lost = 45 | .followup_events = 25'
	two_planes
	snapshots "if over(\"p1-leaf1:swp1\") and .sent < 5000 then .lost = 2 | $followed else . end" |
		finds "warn link_lossy p1-leaf1:swp1 p1-spine1:swp1" -
}

# The probes of a snapshot's last 100 ms have not timed out yet, so 200 ms of its last second show 100 ms of loss.
test_a_young_faults_interval_allows_for_probes_that_are_still_out() {
	on_uplink "$(buckets 8 100) | .episodes[1].lost = 10 | .lost = 110" | jq -c '.time_ms -= 800 | .window_ms -= 800 |
		.paths[].sent |= (. * 0.91 | round)' | finds "fail link_lossy $UPLINK" -
	holds '.findings[0] | .loss > 0.17 and .loss_low < 0.2 and .loss_high > 0.2'
}

test_loss_is_judged_at_the_mtu_and_down_to_the_least_asked_for() {
	local hour='.sent *= 360 | .large_sent = .sent / 8'
	snapshots "$hour"' | if over("leaf1:Ethernet0") then .lost = (.sent / 20000 | ceil) |
		.large_lost = (.large_sent * 0.00039 | round) else . end' |
		finds "warn link_lossy $UPLINK" -
	holds '.findings[0] | .loss < 0.0001 and .large_loss > 0.00038 and .large_loss < 0.0004'
	snapshots "$hour"' | if over("leaf1:Ethernet0") then .lost = (.sent / 100000 | round) else . end' >faint
	finds "" faint
	finds "warn link_lossy $UPLINK" faint --min-loss 0.0005%
}

test_a_tier_or_a_plane_that_loses_is_one_finding() {
	two_planes
	snapshots '.lost = (.sent * 0.005 * (.route | length) / 4 | round)' | finds "warn tier_lossy" -
	holds '.findings[0] | .tier == "all links" and .loss > 0.0049 and .loss < 0.0051'
	snapshots 'if over("h1:eth2") then .lost = .sent / 500 else . end |
		.lost += .sent / 500 * ((.route | length) / 4 - 1) | .lost |= round' |
		finds "warn tier_lossy, warn link_lossy h1:eth2 p2-leaf1:swp5" -
	holds '.findings[0].tier == "all leaf uplinks"'
	snapshots 'if .route[1] | startswith("p2") then .lost = (.sent * (.route | length) / 4000 | round) else . end' |
		finds "warn tier_lossy" -
	holds '.findings[0].tier | startswith("all links in the plane of p2-")'
}

test_a_host_is_blamed_for_what_all_its_ports_share() {
	local timed='.rtt = {samples: 100, floor_ns: (2000 * (.route | length))}'
	two_planes
	snapshots 'if over("h3:") then .lost = (.sent / 500 | round) else . end' | finds "warn host_lossy h3" -
	action_is investigate
	snapshots "$timed"' | if over("h3:") then .rtt.floor_ns += 250000 else . end' | finds "info host_slow h3" -
	snapshots | jq -c 'select(.node == "h3").stalls = [{message: "h3 drops", cure: "wait", lossy: true}]' |
		finds "warn host_lossy h3" -
}

test_many_slow_links_are_one_finding_and_an_outlier_another() {
	two_planes
	snapshots '.rtt = {samples: 100, floor_ns: 8000} |
		.rtt.floor_ns += 50000 * (.route | unique | map(select(test("leaf(.):swp\\1"))) | length) |
		if over("p1-leaf2:swp3") then .rtt.floor_ns += 900000 else . end' | run 1 fabprobe report - --json
	holds '[.findings[].kind] | sort == ["link_slow", "tier_slow"]'
}

test_a_part_whose_paths_do_not_lose_alike_is_not_blamed() {
	snapshots "if $ONE_PATH then .lost = 200 else . end" | finds "warn path_lossy spine1" -
	action_is investigate
}

test_a_good_path_clears_a_link_only_for_its_own_time() {
	local early='if .node != "h1" then .time_ms -= 15000 else . end'
	local late='if .node != "h1" then .time_ms += 15000 else . end'
	snapshots '.state = "up" | if over("leaf1:Ethernet0") and over("h1:") then .state = "down" |
		.lost = .sent / 2 else . end' >one
	jq -c "$early" one | finds "fail link_down $UPLINK" -
	jq -c "$early"' | del(.paths[] | select(.lost == 625))' one | finds "fail link_down $UPLINK" -
	action_is investigate
	jq -c "$late" one | finds "warn link_down $UPLINK" -
	contains out "was down for 5 s and has recovered"
}

# probe SECOND DEAD FROM [TO]: a snapshot taken at that second, with one path from leaf FROM to the spine, or on to
# leaf TO. It has been down for DEAD seconds.
probe() {
	jq -nc --argjson time "$((END_MS + $1 * 1000))" --argjson dead "$2" --arg from "$3" --arg to "${4:-}" '
		"h\($from)\($to)" as $node | ["\($node):eth1", "leaf\($from):\($node)", "leaf\($from):up", "spine:p\($from)"] +
			if $to == "" then [] else ["spine:p\($to)", "leaf\($to):up"] end |
		{format: "fabprobe-snapshot", version: 1, node: $node, time_ms: $time, window_ms: 10000, paths: [
			{route: .[:2], sent: 1000, lost: 0, state: "up"},
			{route: ., sent: 1000, lost: (100 * $dead), state: (if $dead > 0 then "down" else "up" end)}] |
			map(.route += (.route | reverse))}'
}

# Leaf 2's uplink worked while leaf 1's was down, and died after every direct path's snapshot.
test_one_links_outage_does_not_clear_another_that_died_later() {
	{
		probe 0 8 1
		probe 0 8 1 2
		probe 0 0 2
		probe 0 0 3 4
		probe 6 2 2 3
		probe 7 3 4 2
	} | finds "fail link_down leaf2:up spine:p2, fail link_down leaf1:up spine:p1" -
}

# One path met a delay at the outage's edge, as it would at a full queue; another was being followed up.
test_an_outage_is_not_counted_again_as_loss() {
	local outage='.state = "up" | .lost = (.sent * 0.04 | floor) | .outage_lost = .lost | .loss_events = 1' more
	for more in '.delayed_events = 1' '.followup_sent = 900 | .followup_lost = 60 | .followup_events = 4'; do
		snapshots "if over(\"leaf1:Ethernet0\") then $outage | if over(\"h1:\") then $more else . end else . end" |
			finds "warn link_down $UPLINK" -
	done
}

test_an_outage_that_no_part_explains_is_still_said() {
	snapshots '.state = "up" | if '"$ONE_PATH"' then .lost = 3500 | .outage_lost = 3500 |
		.outages = 1 else . end' | finds "warn path_down spine1" -
}

test_a_job_hears_of_faults_that_only_other_nodes_probe() {
	local prober job
	fabprobe generate --leaves 2 --spines 8 --hosts 8 >fabric.yaml
	FABRIC=fabric.yaml snapshots 'if over("leaf1:swp1") or over("leaf2:swp2") then .lost = .sent / 10 else . end' >all
	for prober in h{1..8}; do
		jq -e --arg node "$prober" -s 'any(.[] | select(.node == $node).paths[]; .lost > 0)' all >/dev/null ||
			job=$prober
	done
	finds "fail link_lossy leaf1:swp1 spine1:swp1" all --nodes "$job"
}

test_a_period_uses_every_snapshot_in_it() {
	local minute
	for minute in 1 2 3; do
		TIME_MS=$((END_MS + 60000 * minute)) snapshots
	done >calm
	{ cat calm && dead 'over("leaf1:Ethernet0")'; } >outage
	finds "" outage
	finds "warn link_down $UPLINK" outage --since 1797999990
	holds '.summary.nodes == 4 and .window_ms == 190000 and .notes == []'
	finds "" outage --since 1798000030
	{ on_uplink '.lost = 500' && cat calm calm; } >lossy
	finds "warn link_lossy $UPLINK" lossy --since 1797999990
	holds '.findings[0].evidence | .nodes == 3 and .lost == 1250 and .sent == 50000'
}

test_the_text_folds_what_comes_in_numbers() {
	two_planes
	snapshots | jq -c 'select(.node | test("^h[1-6]$"))' >six
	run 1 fabprobe report six -t fabric.yaml
	same "$(grep -c node_silent out)" 1
	contains out "and 9 more like it: h8, h9, h10, h11, ..."
}

test_a_standby_path_is_too_sparse_to_clear_a_link_that_reorders_or_duplicates() {
	on_uplink 'if .sent >= 5000 then .reordered = 900 else . end' | finds "warn link_reordering $UPLINK" -
	on_uplink 'if .sent >= 5000 then .duplicated = 6 else . end' | finds "warn link_duplicating $UPLINK" -
}

test_a_link_whose_paths_do_not_reorder_alike_is_not_named() {
	on_uplink "if $ONE_PATH then .reordered = 100 else .reordered = 1 end" | finds "warn path_reordering spine1" -
	holds '.findings[0].message | test("reorder 2.0+% on 1 path, far more than others")'
	on_uplink "if $ONE_PATH then .duplicated = 100 else .duplicated = 1 end" | finds "warn path_duplicating spine1" -
}

test_the_tail_of_slight_reordering_everywhere_is_no_finding() {
	snapshots ".reordered = if $ONE_PATH then 26 else .sent * 0.003 | floor end" | finds "" -
}

test_a_leaf_that_turns_no_probe_round_for_its_hosts_is_not_drained() {
	dead 'over("leaf1:") and (.route | length) == 4' | finds "warn never_answered leaf1" -
}

test_uneven_loss_on_one_link_drains_no_other_part() {
	snapshots 'if over("leaf1:Ethernet0") then .lost = 50 else . end' | run 1 fabprobe report - --json
	holds '[.findings[] | select(.action == "drain").link] == [["leaf1:Ethernet0", "spine1:Ethernet0"]]'
	two_planes
	snapshots 'if over("h1:eth1") then .lost = (.sent / (if .sent == 5000 and over("p1-spine1:") then 100 else
		400 end) | round) else . end' | run 1 fabprobe report - --json
	holds '[.findings[] | select(.action == "drain").link[0]] == ["h1:eth1"]'
}

# followed_up HOSTS EDIT: snapshots in which those hosts' paths over one uplink lost ten probes in 25,000. The edit is
# for their leaf paths.
followed_up() {
	snapshots 'def followed($lost): . + {lost: 1, loss_events: 1, followup_sent: 20000, followup_lost: $lost,
			followup_events: $lost};
		if (.route[0] | test("^('"$1"'):eth1") | not) then . elif over("p1-leaf1:swp1") then followed(9)
		elif (.route | length) == 4 then '"$2"' else . end'
}

test_two_faint_faults_are_not_taken_for_the_link_that_their_paths_share() {
	two_planes
	followed_up 'h1|h2' 'followed(4)' | run 1 fabprobe report - --json
	holds '[.findings[].link[0]] | sort == ["h1:eth1", "h2:eth1"]'
}

test_a_link_that_one_path_accuses_is_drained_only_once_the_others_are_cleared() {
	two_planes
	followed_up h1 '.followup_sent = 10000' | finds "warn link_lossy p1-leaf1:swp1 p1-spine1:swp1" -
	action_is investigate
	followed_up h1 '.followup_sent = 80000' | finds "warn link_lossy p1-leaf1:swp1 p1-spine1:swp1" -
	action_is drain
}

test_followups_on_one_path_convict_no_part() {
	local loop='over("p1-leaf1:swp1") and over("p1-leaf2:swp1") and (.route[1] | startswith("p1-leaf1:"))'
	local spell='.lost = 3 | .loss_events = 3 | .followup_sent = 1173 | .followup_lost = 73 | .followup_events = 12'
	two_planes
	snapshots "if $loop then $spell else . end" | finds "warn path_lossy p1-leaf2" -
}

# One of h1's paths was followed up during a bad spell of its own link, and the rest mostly after it.
test_followups_on_one_of_a_bad_links_paths_blame_no_other_link() {
	two_planes
	snapshots 'if over("h1:eth1") then .lost = (.sent * 0.002 | round) | .loss_events = .lost |
		. + if over("p1-leaf1:swp1") then {followup_sent: 1300, followup_lost: 150, followup_events: 20}
		else {followup_sent: 9000, followup_lost: 20, followup_events: 10} end else . end' |
		finds "warn link_lossy h1:eth1 p1-leaf1:swp5" -
}

test_bursts_that_take_many_followups_are_no_lossy_link() {
	local once='.lost = 2 | .loss_events = 1 | .followup_sent = 30000 | .followup_lost = 16'
	on_uplink "$once | .followup_events = 1" | finds "" -
	on_uplink "$once | .followup_events = 16" | finds "warn link_lossy $UPLINK" -
}

test_scattered_links_that_fail_with_others_elsewhere_are_not_one_optic() {
	local down='.lost = .sent | .state = "down" | .since_ms = 1797999995000'
	local others='leaf1:swp1|leaf3:swp9|leaf4:swp12'
	fabprobe generate --leaves 4 --spines 12 --hosts 12 >fabric.yaml
	FABRIC=fabric.yaml
	snapshots "if any(.route[]; test(\"^(leaf2:swp(2|3|11)|$others)$\")) then $down else . end" |
		run 1 fabprobe report - --json
	holds '[.findings[].kind] | length == 6 and unique == ["link_down"]'
	snapshots "if any(.route[]; test(\"^(leaf2:swp(2|3|4)|$others)$\")) then $down else . end" |
		run 1 fabprobe report - --json
	holds '[.findings[] | select(.kind == "links_failing_together").node] == ["leaf2"]'
}

run_tests
