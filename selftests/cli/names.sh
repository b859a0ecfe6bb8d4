#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# What things are called: the rule for nodes' names in every command, cables' labels and racks.
# shellcheck source=selftests/support/snapshots.sh
source "$(dirname "$0")/../support/snapshots.sh"

# edited FILTER: $FABRIC as JSON, after the jq filter.
edited() {
	fabprobe import "$FABRIC" --json 2>/dev/null | jq "$1"
}

test_a_host_is_found_with_or_without_its_domain() {
	edited . | sed 's/"h1/&.dc1.example.net/' >long.json
	for name in h1 H1 h1.dc1 h1.dc1.example.net.; do
		run 0 fabprobe plan -t long.json --node $name --json
		holds '.node == "h1.dc1.example.net"'
	done
	run 0 fabprobe plan -t long.json --node H2.example.net --json
	holds '.node == "h2"'
	refuses 2 'no node "h1.dc2"' fabprobe plan -t long.json --node h1.dc2
	sed 's/"h2/"h1.dc2.example.net/' long.json >twins.json
	refuses 2 'several nodes called "h1"' fabprobe plan -t twins.json --node h1
}

test_a_node_that_reports_under_another_form_of_its_name_is_not_silent() {
	snapshots >short
	finds "" short --nodes 'H[1-4].example.net'
	jq -c '.node += ".example.net"' short >long
	finds "" long --nodes 'h[1-4]'
	finds "" long -t "$FABRIC"
	finds "warn node_silent h4.example.org" long --nodes 'h[1-3],h4.example.org'
	run 0 fabprobe denylist short -t "$FABRIC" --for H1.example.net --hold-down 0s
}

test_one_snapshot_does_not_answer_for_two_nodes() {
	snapshots >short
	finds "warn node_silent h1.dc1, warn node_silent h1.dc2" short --nodes 'h1.dc[1-2],h[2-4]'
}

test_a_finding_gives_the_cables_label_and_the_racks() {
	edited '.nodes.leaf1.rack = "R1" | .nodes.spine1.rack = "R9" |
		.links[] |= . + {label: (.endpoints | map(.[:1] + (split(":")[0] | .[-1:])) | join("-"))}' >racked.json
	dead 'over("leaf1:Ethernet0")' >one_link
	run 1 fabprobe report one_link -t racked.json --json
	holds '.findings[0] | .cables == ["l1-s1"] and .racks == {leaf1: "R1", spine1: "R9"}'
	run 1 fabprobe report one_link -t racked.json
	contains out "(cable l1-s1; leaf1 in rack R1; spine1 in rack R9)"
	dead 'over("spine1:")' >switch
	run 1 fabprobe report switch -t racked.json --json
	holds '.findings[0] | .cables == null and .racks == {spine1: "R9"}'
	run 1 fabprobe report one_link -t "$FABRIC" --json
	holds '.findings[0] | has("cables") or has("racks") | not'
}

test_a_sid_within_the_locator_does_not_repeat_the_un() {
	edited '.nodes.leaf1.decap_sid = "fcbb:bbbb:10:fe06::/64" | del(.nodes.h1.ports.eth1.sid)' >decap.json
	run 0 fabprobe plan -t decap.json --node h1 --json
	holds '[.paths[].destination][:2] == ["fcbb:bbbb:10:fe06::", "fcbb:bbbb:10:20:10:fe06::"]'
}

run_tests
