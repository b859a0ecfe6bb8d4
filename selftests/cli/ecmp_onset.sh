#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# The first moments of a fault in a routed fabric, when most paths that lose still await a trace.
# The fabric is the default lab's, in which h5 and h6 are under leaf3.
# shellcheck source=selftests/support/lib.sh
source "$(dirname "$0")/../support/lib.sh"

# report_with FILTER [EARLY]: reports on snapshots in which each host probes its neighbour, and each far host
# by all four pairs of spines. The filter changes each path, and sees its hosts and spines in .via.
# A host that is left without paths sends no snapshot, and the hosts in the JSON list EARLY sent
# theirs eight seconds before the rest.
report_with() {
	fabprobe generate --sids none >fabric.yaml
	jq -nc --argjson early "${2:-[]}" 'def leaf: (. + 1) / 2 | floor;
		def down: ["leaf\(leaf):swp\(4 - . % 2)", "h\(.):eth1"];
		def leg($a; $b): ($a | down | reverse) + [null | select(($a | leaf) != ($b | leaf))] + ($b | down);
		def hops($a; $spine; $b):
			"10.128.0.\(8 * ($a | leaf) + 2 * $spine - 8) 10.128.0.\(8 * ($b | leaf) + 2 * $spine - 9)";
		def path_of($a; $b):
			{route: (leg($a; $b) + leg($b; $a)), turn: (leg($a; $b) | length), via: {from: $a, to: $b}};
		def ends_at($host): IN(.via.from, .via.to; $host);
		def on_uplink: (ends_at(5) or ends_at(6)) and IN(.via.out, .via.back; 2);
		def loses($count): .lost = $count | .loss_events = $count;
		def pending: if .trace then .trace = {state: "pending"} else . end;
		def dies($ms): .state = "down" | .since_ms = 1798000000000 - $ms | .outages = 1 | .loss_events = 1 |
			.lost = .sent * $ms / 10000 | .outage_lost = .lost;
		def earlier($ms): .earlier = true | .sent *= 1 - $ms / 10000 | .trace.confirmed_ms = 1798000000000 - $ms;
		range(1; 9) as $a | {format: "fabprobe-snapshot", version: 1, node: "h\($a)",
			time_ms: (if IN($a; $early[]) then 1797999992000 else 1798000000000 end), window_ms: 10000,
			paths: [range(1; 9) as $b | select($b != $a) | path_of($a; $b) |
				if ($a | leaf) == ($b | leaf) then .sent = 1000 else
					(1, 2) as $out | (1, 2) as $back | .sent = 500 | .via += {$out, $back} |
					.trace = {state: "known", out: hops($a; $out; $b), back: hops($b; $back; $a),
						since_ms: 1000, confirmed_ms: 1797999999000} end |
				.lost = 0 | .state = "up" | '"$1"' | del(.via)]} | select(.paths != []) |
		.earlier_paths = [.paths[] | select(.earlier) | del(.earlier)] |
		del(.paths[] | select(.earlier))' >snapshots.json
	run 1 fabprobe report snapshots.json -t fabric.yaml --json
}

findings_are() {
	same "$(jq -c '[.findings[] | [.kind, .action, .link // .node]]' out)" "$1"
}

# young_uplink FILTER: leaf3:swp2 has lost a probe on each such path, and a few have been traced since.
young_uplink() {
	report_with "if on_uplink and $1 then loses(1) |
		if IN(.via.from; 5, 6) and .via.out != .via.back and .via.to % 2 == 1 then . else pending end else . end"
}

test_an_uplinks_first_losses_do_not_name_its_leaf() {
	young_uplink true
	findings_are '[["path_lossy","investigate","leaf3"]]'
}

test_an_uplinks_first_losses_do_not_name_a_hosts_link() {
	young_uplink 'ends_at(5)'
	findings_are '[["path_lossy","investigate","leaf3"]]'
}

test_two_hosts_links_do_not_hide_the_path_that_clears_both() {
	report_with 'pending | if .trace == null then . elif ends_at(5) then loses(3)
		elif ends_at(6) then loses(1) else . end'
	holds '.findings != [] and all(.findings[]; .kind == "path_lossy" and .node == "leaf3")'
}

test_two_hosts_links_that_lose_on_every_path_are_both_named() {
	report_with 'if .trace == null then .sent = 5000 else pending end |
		loses(.sent / 500 * ((if ends_at(5) then 9 else 0 end) + (if ends_at(6) then 2 else 0 end)))'
	findings_are '[["link_lossy","drain",["h5:eth1","leaf3:swp3"]],["link_lossy","drain",["h6:eth1","leaf3:swp4"]]]'
}

test_an_uplink_is_named_by_half_traced_routes() {
	report_with 'if on_uplink | not then . elif .via.out != .via.back then loses(10) | .trace.back = null
		elif ends_at(1) then loses(20) else empty end'
	holds 'any(.findings[]; .link == ["leaf3:swp2", "spine2:swp3"] and .kind == "link_lossy")'
}

test_losses_on_congested_uplinks_confirm_no_other_part() {
	report_with 'if .trace == null or (ends_at(5) or ends_at(6) | not) then .
		elif ends_at(1) then .sent = 5000 | loses(10) | .delayed_events = 10 | .delayed = 60
		elif ends_at(5) then loses(2) | pending
		else pending end'
	holds 'all(.findings[]; .kind == "link_congested" and .link[0] != "h5:eth1")'
	holds 'any(.findings[]; .node == "leaf3" and (.message | test("routes that are not known")))'
}

test_a_hosts_link_is_named_before_any_route_is_confirmed() {
	report_with 'if ends_at(5) then loses(.sent / 500) |
		.episodes = [[1797999999000, 1000, .lost, 0]] | pending else . end'
	findings_are '[["link_lossy","drain",["h5:eth1","leaf3:swp3"]]]'
}

test_an_uplink_whose_paths_all_await_a_trace_is_not_bypassed() {
	report_with 'if on_uplink then loses(1) | pending else . end'
	findings_are '[["path_lossy","investigate","leaf3"]]'
}

test_a_stray_loss_does_not_hide_a_bypassed_uplink() {
	report_with 'if .via == {from: 5, to: 1, out: 1, back: 1} then loses(1) | pending else select(on_uplink | not) end'
	findings_are '[["link_bypassed","investigate",["leaf3:swp2","spine2:swp3"]]]'
}

test_losses_choose_no_candidates_for_other_symptoms() {
	report_with 'if .via.out == 2 then .trace.out |= sub("^[0-9.]+"; "?") else . end |
		if .via.back == 2 then .trace.back |= sub("^[0-9.]+"; "?") else . end |
		if on_uplink then loses(20) else . end |
		if .via.from == 1 and .via.to == 7 and .via.out == 2 then .duplicated = 100 else . end'
	holds 'any(.findings[]; .candidates == [["leaf3:swp2", "spine2:swp3"]])'
	holds 'any(.findings[]; .kind == "path_duplicating" and .candidates == null)'
}

test_hosts_that_go_off_within_the_window_are_only_silent() {
	report_with 'if .via.from > 6 then empty
		elif .via.to < 7 then .
		elif .via.out == 1 and .via.back == 1 then earlier(3000), (dies(2000) | .sent = 150 | pending)
		else dies(2000) end'
	findings_are '[["node_silent","investigate","h7"],["node_silent","investigate","h8"]]'
}

test_a_host_that_is_off_is_not_alive_on_a_path_that_has_yet_to_notice() {
	report_with 'if .via.from == 8 then empty
		elif .via.to < 8 then .
		elif .via == {from: 1, to: 8, out: 1, back: 1} then loses(9) | .loss_events = 1
		else dies(200) end'
	findings_are '[["node_silent","investigate","h8"]]'
}

test_a_host_that_stops_after_its_snapshot_gets_no_link_drained() {
	report_with 'if .via.to == 8 then dies(2000) else . end' '[8]'
	findings_are '[["link_down","investigate",["h8:eth1","leaf4:swp4"]]]'
	holds '.findings[0].message | test("stopped reflecting")'
	report_with 'if .via.to == 8 then dies(3000) | .state = "up" | .outages = 3 else . end' '[8]'
	holds 'all(.findings[]; .action != "drain")'
}

test_a_rack_that_stops_after_its_snapshots_gets_no_leaf_drained() {
	report_with 'if .via.from < 7 and .via.to > 6 then dies(2000) else . end' '[7, 8]'
	findings_are '[["switch_not_forwarding","investigate","leaf4"]]'
}

test_one_hosts_own_probes_confirm_that_its_link_or_leaf_is_down() {
	report_with 'if .via.from == 8 then dies(2000) else . end' '[1, 2, 3, 4, 5, 6, 7]'
	findings_are '[["link_down","drain",["h8:eth1","leaf4:swp4"]]]'
	report_with 'if .via.from != 7 and (ends_at(7) or ends_at(8)) then dies(2000) else . end' '[7]'
	findings_are '[["switch_not_forwarding","drain","leaf4"]]'
}

test_probes_from_before_a_link_died_do_not_clear_it() {
	report_with 'if on_uplink | not then .
		elif .via == {from: 5, to: 1, out: 2, back: 2} then earlier(3000), (dies(2000) | .sent = 150 | pending)
		else dies(2000) end'
	findings_are '[["link_down","drain",["leaf3:swp2","spine2:swp3"]]]'
}

test_probes_from_after_an_outage_do_not_clear_its_link() {
	report_with 'if on_uplink | not then .
		elif .via == {from: 5, to: 1, out: 2, back: 2} then .sent = 100 | .trace.since_ms = 1797999998000
		else dies(2000) | .state = "up" | .since_ms = 1797999993000 end'
	holds '[.findings[].link] == [["leaf3:swp2", "spine2:swp3"]]'
}

run_tests
