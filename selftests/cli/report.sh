#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# `report` on stored snapshots.
# shellcheck source=selftests/support/snapshots.sh
source "$(dirname "$0")/../support/snapshots.sh"

test_the_tier_table() {
	snapshots | finds "" -
	dead 'over("h1:")' | finds "fail link_down h1:eth1 leaf1:Ethernet8" -
	dead 'over("leaf1:")' | finds "fail switch_not_forwarding leaf1" -
	dead 'over("leaf2:Ethernet4")' | finds "fail link_down leaf2:Ethernet4 spine2:Ethernet4" -
	dead 'over("spine1:")' | finds "fail switch_not_forwarding spine1" -
	holds '.unknown | map(.link[1]) == ["spine1:Ethernet0", "spine1:Ethernet4"]'
	dead 'over("leaf1:") and (.route | length) == 4' | finds "warn never_answered leaf1" -
}

test_loss_is_placed_and_measured() {
	snapshots 'if over("leaf1:Ethernet0") then .lost = 50 else . end' |
		finds "warn link_lossy leaf1:Ethernet0 spine1:Ethernet0" -
	holds '.findings[0] | .loss > 0.0099 and .loss < 0.0101 and .loss_low > 0.008 and .loss_low < 0.0084 and
		.loss_high > 0.0119 and .loss_high < 0.0123 and .evidence == {paths: 2, nodes: 2, sent: 10000, lost: 100}'
	snapshots 'if over("leaf1:Ethernet0") then .lost = 50 else . end' | finds "" - --min-loss 2%
	snapshots 'if over("spine2:") then .lost = 500 else . end' | finds "fail switch_lossy spine2" -
	snapshots 'if over("h3:") and over("spine1:") then .lost = 2 else . end' | finds "" -
}

test_links_that_cannot_be_told_apart_are_one_finding() {
	snapshots 'select(over("h1:") and over("spine1:")) | .lost = 200' | finds "warn ambiguous" -
	holds '.findings[0].candidates == [["h1:eth1", "leaf1:Ethernet8"], ["leaf1:Ethernet0", "spine1:Ethernet0"]]'
	snapshots 'select(over("h1:") and over("spine1:")) | .lost = .sent' | finds "fail ambiguous" -
}

test_a_slow_link_stands_out_from_its_peers() {
	local timed='.rtt = {samples: 100, floor_ns: (2000 * (.route | length))}'
	fabprobe generate --leaves 4 --spines 3 >fabric.yaml
	FABRIC=fabric.yaml
	snapshots "$timed"' | if over("h2:") then .rtt.floor_ns += 60000 else . end' | finds "" -
	snapshots "$timed"' | if over("leaf2:swp3") then .rtt.floor_ns += 60000 else . end' |
		finds "warn link_slow leaf2:swp3 spine3:swp2" -
	holds '.findings[0].extra_rtt_ns == 60000'
	snapshots "$timed"' | if over("h2:") then .rtt.floor_ns += 500000 else . end' |
		finds "warn link_slow h2:eth1 leaf1:swp5" -
}

test_one_optic_or_one_nic_is_one_finding_with_its_time() {
	local down='.lost = .sent | .state = "down" | .since_ms = 1797999995000'
	local optic='over("p1-leaf2:swp1") or over("p1-leaf2:swp2") or over("p1-leaf2:swp3")'
	fabprobe generate --planes 4 --leaves 3 --spines 6 >fabric.yaml
	FABRIC=fabric.yaml
	snapshots "if $optic then $down else . end" | finds "fail links_failing_together p1-leaf2" -
	holds '.findings[0] | (.links | length) == 3 and .since_ms == 1797999995000'
	snapshots "if $optic then $down | .since_ms -= 60000 * (.route[2][-1:] | tonumber) else . end" |
		run 1 fabprobe report - --json
	holds '[.findings[].kind] == ["link_down", "link_down", "link_down"]'
	snapshots "if over(\"h3:eth3\") or over(\"h3:eth4\") then $down else . end" |
		jq -c '.ports = [range(4) as $n | {port: "\(.node):eth\($n + 1)", nic: "nic\($n / 2 | floor)"}]' |
		finds "fail nic_failing h3" -
	holds '[.findings[0].links[][0]] == ["h3:eth3", "h3:eth4"]'
}

test_the_way_cluster_tools_leave_them() {
	local wanted="fail switch_not_forwarding spine1"
	dead 'over("spine1:")' >plain
	mkdir -p folder/deeper
	split -l 1 plain folder/part-
	gzip folder/part-aa
	mv folder/part-ab folder/deeper
	awk '{ print "h" NR ".cluster: " $0 }' plain >pdsh
	awk '{ printf "%3d: %s\r\n", NR, $0 }' plain >srun
	awk '{ print "---------------\nh" NR "\n---------------\n" $0 }' plain >clush
	jq . plain >pretty
	jq -s . plain | iconv -t UTF-16 >array
	sed 's/^/\xef\xbb\xbf/' plain | head -c -1 >joined
	for input in plain folder pdsh srun clush pretty array joined; do
		finds "$wanted" $input
		holds '.summary.nodes == 4 and .notes == []'
	done
}

test_a_corrupt_line_is_named_and_sinks_nothing() {
	dead 'over("spine1:")' >good
	{
		head -c 150 good && echo
		echo 'pdsh@login: h9: ssh exited with exit code 255'
		cat good
		head -n 1 good | jq -c '.node = "h7" | .paths[0].lost = 99999'
		head -n 1 good | jq -c '.version = 2'
		head -n 1 good | jq -c '.paths[0].route |= .[1:]'
		echo '{"a": nonsense}'
	} >mixed
	finds "fail switch_not_forwarding spine1" mixed
	contains err "mixed:1: the snapshot is cut short" "mixed:2: not a snapshot" \
		"mixed:7: a path lost 99,999 of 10,000" \
		"mixed:8: this is snapshot version 2" "mixed:9: a route has 3 ports" "mixed:10: broken JSON"
	holds '.summary.nodes == 4 and (.notes | length) == 6'

	(head -n 3 good | gzip && tail -n 1 good | gzip | head -c 40) >cut.gz
	finds "fail switch_not_forwarding spine1" cut.gz
	contains err "gzip data is cut short"
	refuses 2 "no snapshot was found" fabprobe report "$FABRIC"
	refuses 2 "no snapshot was found" fabprobe report /dev/null
	refuses 2 "cannot read absent" fabprobe report good absent
}

test_stale_duplicate_skewed_and_missing_nodes_are_said() {
	{
		dead 'over("h1:")' | jq -c 'select(.node == "h1") | .time_ms -= 20000'
		dead 'over("h2:")' | jq -c 'if .node == "h2" then .time_ms -= 3600000 elif .node == "h3" then
			.time_ms += 90000 | .window_ms = 60000 else . end'
	} >uneven
	finds "warn node_silent h2" uneven
	holds '.notes | map(capture("\\((?<node>.*)\\): (?<why>[a-z0-9 ]*)") | .node + " " + .why) ==
		["h1 duplicate", "h2 stale", "h3 over 30 s from the time of most", "h3 of a different window than most"]'

	snapshots | sed -n 1,3p >three
	finds "" three
	finds "warn node_silent h4" three -t "$FABRIC"
	holds '.unknown == [{link: ["h4:eth1", "leaf2:Ethernet12"], reason: "unprobed"}]'
}

test_findings_read_the_same_in_every_time_zone() {
	snapshots | jq -c 'if .node == "h2" then .time_ms -= 3600000 else . end' >stale
	TZ=JST-9 run 1 fabprobe report stale --json
	mv out tokyo
	TZ=PST8 run 1 fabprobe report stale --json
	cmp out tokyo
	holds '.findings[0].message | endswith("2026-12-23 03:26:40 UTC")'
}

test_nodes_scope_and_drained_parts() {
	dead 'over("spine1:") or over("h4:")' >faults
	finds "fail switch_not_forwarding spine1, fail link_down h4:eth1 leaf2:Ethernet12" faults
	finds "fail switch_not_forwarding spine1, warn node_silent h5" faults --nodes 'h[1-2,5]'
	finds "info switch_not_forwarding spine1" faults --nodes h1 --scope host
	finds "fail link_down h4:eth1 leaf2:Ethernet12, info switch_not_forwarding spine1" faults \
		--nodes h4 --scope host
	sed 's/^  spine1: {/&drained: true, /; s/"leaf2:Ethernet12"\]/&, drained: true/' "$FABRIC" >drained.yaml
	finds "info switch_not_forwarding spine1, info link_down h4:eth1 leaf2:Ethernet12" faults -t drained.yaml
	refuses 2 "of those nodes and that time" fabprobe report faults --since 1798000001
}

test_an_unknown_segment_is_blamed_as_such() {
	snapshots 'if over("spine1:") then (if over("leaf1:") then .lost = 100 else . end |
		.route |= .[:2] + [null] + .[-2:]) else . end' |
		finds "warn path_lossy leaf1" -
}

test_slight_loss_or_another_plane_explains_no_dead_segment() {
	local other='{route: ["h1:eth2", "b1:down", null, "b2:down", "h2:eth2"], sent: 1000, lost: 1000},
		{route: ["h1:eth2", "b1:down", "b1:down", "h1:eth2"], sent: 1000, lost: 0},
		{route: ["h1:eth2", "b1:down", "b1:up", "b2:up", "b2:down", "h2:eth2"], sent: 1000, lost: 0}'
	snapshots 'if over("spine1:") then .lost = .sent / 100 else . end' |
		jq -c "select(.node == \"h1\").paths += [$other]" >slight
	finds "fail path_down b1, warn switch_lossy spine1" slight
	dead 'over("spine1:")' | jq -c "select(.node == \"h1\").paths += [$other]" >apart
	finds "fail switch_not_forwarding spine1, fail path_down b1" apart
}

test_a_path_that_died_between_two_nodes_snapshots_is_no_alarm_yet() {
	local one='.route[0] == "h1:eth1" and over("spine1:")'
	snapshots ".state = \"up\" | if $one then .state = \"down\" | .lost = 4 else . end" |
		finds "info path_down spine1" -
	contains out "take the snapshots again"
	snapshots ".state = \"up\" | if $one then .state = \"down\" | .lost = .sent else . end" |
		finds "warn path_down spine1" -
}

# The self-probes lose a tenth. One peer's probes cross the link one way first, and another's the other.
test_one_way_loss_has_its_direction_where_there_is_no_background_loss() {
	fabprobe generate --leaves 3 | sed '1a probes: {peers: true}' >fabric.yaml
	# shellcheck disable=SC2016 # For jq.
	FABRIC=fabric.yaml snapshots '(.route | index(["spine2:swp3", "leaf3:swp2"])) as $at |
		if $at then .lost = .sent / 10 else . end |
		if (.route | length) == 16 then .turn = 8 | .directed = true | .lost_back = (if $at > 8 then .lost else
		0 end) else . end' |
		finds "fail link_lossy leaf3:swp2 spine2:swp3" -
	holds '.findings[0].from == "spine2:swp3"'
}

# shellcheck disable=SC2016 # For jq.
# heard EDIT: snapshots whose ports have the neighbours of their routes, and then the jq edit.
heard() {
	snapshots | jq -c '.paths[0].route as $route | ($route[1] | split(":")) as [$node, $port] |
		.ports = [{port: $route[0], neighbour: ({node: $node, port: $port, chassis: $node} | '"$1"')}]'
}

test_a_switch_has_one_name_and_a_name_one_switch() {
	heard '.port = "etp" + .port[8:] | .node += ".example.net"' | finds "" -
	heard '.chassis = "same"' | finds "warn name_clash leaf2" -
	contains out "leaf1 and leaf2 are two names for one switch"
	heard '.chassis = $route[0]' | finds "warn name_clash leaf1, warn name_clash leaf2" -
	contains out "the name leaf1 covers two switches"
}

test_names_stay_text_and_colour_stays_on_terminals() {
	dead 'over("spine1:")' | sed 's/spine1/s\\u001b[2J%s\\"/g' >odd
	run 1 fabprobe report odd
	contains out 's\x1b[2J%s" forwards nothing'
	! grep -q $'\e' out || fail "an escape reached a pipe"
	TERM=xterm script -qec "fabprobe report odd" /dev/null >screen || true
	contains screen $'\e[1;31mfail'
	! grep -q $'\e\[2J' screen || fail "a name reached the terminal"
	TERM=xterm NO_COLOR=1 script -qec "fabprobe report odd" /dev/null >screen || true
	! grep -q $'\e' screen || fail "NO_COLOR was ignored"
}

test_what_follows_a_broken_line_or_lies_beside_a_broken_file_is_read() {
	dead 'over("spine1:")' >good
	{ printf '[' && head -c 150 good && echo && cat good; } >list
	{ head -c 150 good && echo && sed 's/^/  /' good; } >indented
	mkdir folder
	cp good folder/b
	truncate -s 65M folder/a
	for input in list indented folder; do
		finds "fail switch_not_forwarding spine1" $input
		holds '.summary.nodes == 4 and (.notes | length) == 1'
	done
}

test_a_moment_of_outage_does_not_hide_lasting_loss() {
	local link="h1:eth1 leaf1:Ethernet8"
	snapshots 'if over("h1:") then .no_carrier = 20 | .outages = 1 | .lost = 1 else . end' |
		finds "warn link_down $link" -
	snapshots 'if over("h1:") then .no_carrier = 20 | .outages = 1 | .lost = (.sent * 0.3 | floor) else . end' |
		finds "fail link_lossy $link" -
}

test_a_dead_port_does_not_make_its_lossy_neighbours_dead() {
	fabprobe generate --planes 3 --leaves 2 --spines 2 --hosts 2 >fabric.yaml
	FABRIC=fabric.yaml dead 'over("h1:")' | finds "fail nic_failing h1" -
	FABRIC=fabric.yaml snapshots 'if over("h1:eth1") then .lost = .sent elif over("h1:") then .lost = (.sent / 100 |
		floor) else . end' >mixed
	run 1 fabprobe report mixed --json
	holds '[.findings[].kind] == ["link_down", "link_lossy", "link_lossy"]'
}

test_only_the_snapshots_that_are_used_count_towards_sampling() {
	snapshots | jq -c '.sampling = {sflow: {senders: 1, sample_rate: 100, received: 10}} | (.time_ms -= 1000), .' |
		finds "" -
	holds '.sampling.sflow | .senders == 4 and .received == 40'
}

test_max_loss_wants_proof_and_not_only_the_lack_of_a_finding() {
	snapshots >fleet.json
	finds "" fleet.json --max-loss 0.1%
	finds "warn evidence_incomplete" fleet.json --max-loss 0.001%
	snapshots 'if .route | length > 4 then .sent = 10 else . end' | grep '"node":"h1"' >own.json
	finds "warn evidence_incomplete" own.json --max-loss 0.1%
	finds "" own.json --max-loss 0.1% --scope host
}

run_tests
