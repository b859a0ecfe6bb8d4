#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# `report` on snapshots made from a plan with jq, as another prober might write them.
# shellcheck source=selftests/support/lib.sh
source "$(dirname "$0")/../support/lib.sh"

FABRIC=$EXAMPLES/leaf-spine.yaml

# snapshots [EDIT]: a line per host with only the required fields. The jq filter edits each path,
# and can ask `over("node:port")` or `over("node:")`.
snapshots() {
	fabprobe plan -t "$FABRIC" --json | jq -c '
		def over($name): any(.route[]; startswith($name));
		.paths | group_by(.node)[] | {format: "fabprobe-snapshot", version: 1, node: .[0].node,
			time_ms: 1798000000000, window_ms: 10000,
			paths: map({route, sent: (10000 / .period), lost: 0} | '"${1:-.}"')}'
}

dead() {
	snapshots "if $1 then .lost = .sent else . end"
}

# finds EXPECTED ARGUMENT...: the findings, as "level kind where" joined by commas.
finds() {
	run "$([[ $1 =~ fail|warn ]] && echo 1 || echo 0)" fabprobe report --json "${@:2}"
	same "$(jq -r '[.findings[] | [.level, .kind, .node // empty, (.link // [])[]] | join(" ")] | join(", ")' out)" "$1"
}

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
	snapshots 'if over("leaf1:Ethernet0") then .lost = 50 else . end' | finds "warn link_lossy leaf1:Ethernet0 spine1:Ethernet0" -
	holds '.findings[0] | .loss > 0.0099 and .loss < 0.0101 and .loss_low > 0.008 and .loss_low < 0.0084 and
		.loss_high > 0.0119 and .loss_high < 0.0123 and .evidence == {paths: 2, nodes: 2, sent: 10000, lost: 100}'
	snapshots 'if over("leaf1:Ethernet0") then .lost = 50 else . end' | finds "" - --min-loss 2%
	snapshots 'if over("spine2:") then .lost = 500 else . end' | finds "fail switch_lossy spine2" -
	snapshots 'if over("h3:") and over("spine1:") then .lost = 2 else . end' | finds "" -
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
	contains err "mixed:1: the snapshot is cut short" "mixed:2: not a snapshot" "mixed:7: a path lost 99,999 of 10,000" \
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
		dead 'over("h2:")' | jq -c 'if .node == "h2" then .time_ms -= 3600000 elif .node == "h3" then .time_ms += 90000 | .window_ms = 60000 else . end'
	} >uneven
	finds "warn node_silent h2" uneven
	holds '.notes | map(capture("\\((?<node>.*)\\): (?<why>[a-z0-9 ]*)") | .node + " " + .why) ==
		["h1 duplicate", "h2 stale", "h3 over 30 s from the time of most", "h3 of a different window than most"]'

	snapshots | head -n 3 >three
	finds "" three
	finds "warn node_silent h4" three -t "$FABRIC"
	holds '.unknown == [{link: ["h4:eth1", "leaf2:Ethernet12"], reason: "unprobed"}]'
}

test_nodes_scope_and_drained_parts() {
	dead 'over("spine1:") or over("h4:")' >faults
	finds "fail switch_not_forwarding spine1, fail link_down h4:eth1 leaf2:Ethernet12" faults
	finds "fail link_down leaf1:Ethernet0 spine1:Ethernet0, warn node_silent h5" faults --nodes 'h[1-2,5]'
	finds "info link_down leaf1:Ethernet0 spine1:Ethernet0" faults --nodes h1 --scope host
	finds "fail link_down h4:eth1 leaf2:Ethernet12" faults --nodes h4 --scope host
	sed 's/^  spine1: {/&drained: true, /; s/"leaf2:Ethernet12"\]/&, drained: true/' "$FABRIC" >drained.yaml
	finds "info switch_not_forwarding spine1, info link_down h4:eth1 leaf2:Ethernet12" faults -t drained.yaml
	refuses 2 "of those nodes and that time" fabprobe report faults --since 1798000001
}

test_an_unknown_way_is_blamed_as_such() {
	snapshots 'if over("spine1:") then (if over("leaf1:") then .lost = 100 else . end | .route |= .[:2] + [null] + .[-2:]) else . end' |
		finds "warn path_lossy leaf1" -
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

run_tests
