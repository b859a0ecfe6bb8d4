#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# What follows from a report: denylists, --exec, and findings as metrics.
# shellcheck source=selftests/support/snapshots.sh
source "$(dirname "$0")/../support/snapshots.sh"

export FABPROBE_STATE_DIR=state

# denies STATUS EXPECTED ARGUMENT...: what each listed port is to avoid, for the snapshots on stdin.
denies() {
	run "$1" fabprobe denylist -t "$FABRIC" - --json "${@:3}"
	same "$(jq -r '[.ports[] | "\(.node):\(.port) " + if .avoid_plane then "plane" else
		[.paths[] | "\(.address)/\(.prefix_length)"] | join(" ") end] | join(", ")' out)" "$2"
}

planes() {
	fabprobe generate --planes 2 --leaves 3 --spines 2 --hosts 2 >planes.yaml
	FABRIC=planes.yaml
}

test_an_uplink_is_avoided_from_both_sides_and_loses_its_weight() {
	planes
	snapshots | denies 0 ""
	holds '[.weights[].uplinks[]] | length == 12 and all(. == 100)'
	dead 'over("p2-leaf1:swp2")' | denies 1 "h1:eth2 fcbb:bbbc:1001:5002::/64, h3:eth2 fcbb:bbbc:1002:5002:1001::/80" \
		--for h1,h3
	holds '.ports[0].port_number == 2 and .ports[1].paths[0].via == "p2-leaf2 > p2-spine2 > p2-leaf1"'
	holds '(.denied | map(del(.sids))) == [{link: ["p2-leaf1:swp2", "p2-spine2:swp1"], reason: "link_down"}] and
		.warnings == []'
	holds '[.weights[] | .uplinks.swp1, .uplinks.swp2] == [100, 100, 100, 100, 100, 0, 100, 50]'
	dead 'over("p2-leaf1:swp2")' | run 1 fabprobe denylist -t $FABRIC -
	contains out "h6:eth2    fcbb:bbbc:1003:5002:1001::/80  link_down" "p2-leaf3:swp2  50 of 100"
}

test_a_spine_is_avoided_by_all_and_a_host_link_is_a_plane() {
	planes
	dead 'over("p1-spine1:") or over("h4:eth2")' |
		denies 1 "h1:eth1 fcbb:bbbb:1001:5001::/64, h4:eth1 fcbb:bbbb:1002:5001::/64, h4:eth2 plane" --for h1,h4 \
		--hold-down 0s
	dead 'over("p1-leaf1:swp1") or over("p1-leaf1:swp2")' | denies 1 "h1:eth1 plane" --for h1 --hold-down 0s
	dead 'over("p1-leaf1:")' | denies 1 "h2:eth1 plane" --for h2,h3 --hold-down 0s
	[[ ! -e state ]]
	sed -i 's/^  p2-spine1: {/&drained: true, /' planes.yaml
	snapshots | denies 0 "h1:eth2 fcbb:bbbc:1001:5001::/64" --for h1
}

test_parallel_links_are_avoided_by_their_adjacency() {
	FABRIC=$EXAMPLES/return-paths.yaml
	dead 'over("parallel:up2")' | denies 1 "h1:eth1 fcbb:bbbb:11:20:e006::/80, h5:eth1 fcbb:bbbb:15:e002::/64" --for \
		h1,h5
}

test_a_group_of_parallel_links_loses_its_weight() {
	fabprobe generate --leaves 2 --hosts 1 --parallel 2 >parallel.yaml
	FABRIC=parallel.yaml
	fabprobe plan -t $FABRIC --json | jq -c '.paths | group_by(.node)[] | {format: "fabprobe-snapshot", version: 1,
		node: .[0].node,
		time_ms: 1798000000000, window_ms: 10000,
		paths: map({route, via, sent: 1000, lost: (if .node == "h2" and .via == "spine2" then 1000 else
		0 end)})}' >snapshots
	run 1 fabprobe denylist -t $FABRIC snapshots --json
	holds '[.denied[].link[0]] == ["leaf2:swp3", "leaf2:swp4"]'
}

test_a_flapping_link_stays_denied_until_it_has_been_quiet() {
	local listed="h1:eth1 fcbb:bbbb:10:20::/64"
	dead 'over("leaf1:Ethernet0")' | denies 1 "$listed" --for h1
	TIME_MS=1798000590000 snapshots | denies 0 "$listed" --for h1
	holds '.ports[0].paths[0].reason == "held"'
	TIME_MS=1798000595000 dead 'over("leaf1:Ethernet0")' | denies 1 "$listed" --for h1
	TIME_MS=1798001190000 snapshots | denies 0 "$listed" --for h1
	TIME_MS=1798001200000 snapshots | denies 0 "" --for h1
}

test_a_last_working_path_is_never_denied_in_silence() {
	snapshots 'if over("h1:") then .lost = 100 else . end' | denies 1 "" --hold-down 0s
	contains err "h1:eth1 - leaf1:Ethernet8 (link_lossy) is not denied: it is on the last working path of h1"
	snapshots 'if over("leaf1:Ethernet0") then .lost = .sent elif over("leaf1:Ethernet4") then .lost = 99 else . end' |
		denies 1 "h2:eth1 fcbb:bbbb:10:20::/64" --for h2 --hold-down 0s
	holds '.warnings | length == 1 and (.[0] | test("leaf1:Ethernet4.*last working path"))'
	dead 'over("h1:")' | denies 1 "h1:eth1 plane" --hold-down 0s
	contains err "h1 has no working path left"
	dead 'over("leaf1:Ethernet0") or over("leaf2:Ethernet4")' | run 1 fabprobe denylist -t "$FABRIC" - --hold-down 0s
	contains err "every shortest path from leaf1 to leaf2 is denied"
}

test_bad_state_and_usage_are_refused_and_left_alone() {
	snapshots >clean
	refuses 2 "needs a topology" fabprobe denylist clean
	refuses 2 "leaf1, which is not a host" fabprobe denylist clean -t "$FABRIC" --for leaf1
	cp "$FABRIC" precious
	refuses 2 "is not a state file" fabprobe denylist clean -t "$FABRIC" --state precious
	cmp precious "$FABRIC"
	refuses 3 "cannot keep state in absent/file" fabprobe denylist clean -t "$FABRIC" --state absent/file
	refuses 2 "goes with --exec" fabprobe report clean --dry-run
}

acted_on() {
	same "$(jq -r '.node // .link[0]' actions | xargs)" "$1"
}

test_a_command_gets_each_finding_once() {
	dead 'over("spine1:")' >one
	dead 'over("spine1:") or over("h4:")' >two
	run 1 fabprobe report one --exec 'cat >>actions' --dry-run
	contains err "would run the command for switch_not_forwarding spine1"
	[[ ! -e actions ]]
	run 1 fabprobe report one --json --exec 'cat >>actions; echo chatter'
	same "$(jq -c '.findings[]' out)" "$(cat actions)"
	run 1 fabprobe report two --exec 'cat >>actions'
	snapshots | run 0 fabprobe report - --exec 'cat >>actions'
	run 1 fabprobe report two --exec 'cat >>actions'
	acted_on "spine1 h4:eth1"

	# Hours later: what never went away is not new, and what was gone is.
	jq '.entries[].time_ms -= 7200000' state/fabprobe-exec.json >older && mv older state/fabprobe-exec.json
	run 1 fabprobe report one --exec 'cat >>actions'
	run 1 fabprobe report two --exec 'cat >>actions'
	acted_on "spine1 h4:eth1 h4:eth1"
}

test_actions_are_capped_across_runs_even_at_once() {
	planes
	dead 'over("h1:eth1") or over("h3:eth2") or over("h5:eth1") or over("h6:eth2")' >four
	for _ in 1 2 3; do
		fabprobe report four --exec 'cat >>actions' --exec-limit 2 >/dev/null 2>>said &
	done
	wait
	acted_on "h1:eth1 h3:eth2"
	contains said "2 findings withheld"
	run 1 fabprobe report four --exec 'cat >>actions'
	acted_on "h1:eth1 h3:eth2 h5:eth1"
}

test_configuration_and_maintenance_are_never_acted_on() {
	snapshots 'if over("spine1:") then .lost = .sent | .state = "never_answered" else . end' |
		finds "warn never_answered spine1" - --exec 'touch actions'
	sed 's/^  spine1: {/&drained: true, /' "$FABRIC" >drained.yaml
	dead 'over("spine1:")' | finds "info switch_not_forwarding spine1" - -t drained.yaml --exec 'touch actions'
	[[ ! -e actions ]]
}

test_a_command_that_fails_or_hangs_is_tried_again_within_the_cap() {
	dead 'over("spine1:")' >one
	run 3 fabprobe report one --exec 'exit 7'
	contains err "exited with status 7"
	run 3 fabprobe report one --exec 'sleep 600' --exec-timeout 50ms
	contains err "was killed after 50 ms"
	run 1 fabprobe report one --exec 'cat >>actions'
	acted_on spine1
}

test_failures_use_up_no_limit_and_hold_up_no_other_finding() {
	planes
	dead 'over("h1:eth1") or over("h3:eth2") or over("h5:eth1") or over("h6:eth2")' >four
	run 3 fabprobe report four --exec 'grep h6 >>actions'
	same "$(grep -c 'exited with status 1' err)" 3
	run 3 fabprobe report four --exec 'grep h6 >>actions'
	acted_on h6:eth2
	run 1 fabprobe report four --exec 'cat >>actions'
	acted_on "h6:eth2 h1:eth1 h3:eth2"
}

test_no_action_is_lost_with_another_output() {
	local act=(fabprobe report one --exec 'cat >>actions')
	dead 'over("spine1:")' >one
	"${act[@]}" --state closed >/dev/null 2>&- || true
	"${act[@]}" --state closed >/dev/null 2>&- || true
	acted_on spine1
	# Descriptor 4 is a pipe whose reader has gone.
	mkfifo pipe
	exec 3<>pipe
	exec 4>pipe 3<&-
	"${act[@]}" --state broken >&4 2>&4 || true
	acted_on "spine1 spine1"
	run 3 "${act[@]}" --state unwritten --html absent/report.html
	contains err absent/report.html
	acted_on "spine1 spine1 spine1"
	run 2 timeout 60 "${act[@]}" --state pipe
	contains err "pipe is not a regular file"
}

test_names_stay_text_for_commands_and_in_metrics() {
	# shellcheck disable=SC2016 # It is meant not to be expanded.
	dead 'over("spine1:")' | sed 's/spine1/$(touch ran)\\"\\\\\\n}/g' >odd
	for _ in 1 2; do
		run 1 fabprobe report odd --exec 'cat >>actions' --metrics findings.prom
	done
	[[ ! -e ran && $(wc -l <actions) == 1 ]]
	promtool check metrics <findings.prom
	# shellcheck disable=SC2016
	contains findings.prom 'kind="switch_not_forwarding",where="$(touch ran)\"\\\\x0a}"} 1'
}

test_findings_as_metrics_and_the_rules_that_use_them() {
	snapshots 'if over("leaf1:Ethernet0") then .lost = 50 else . end' | run 1 fabprobe report - --metrics -
	promtool check metrics <out
	contains out \
		'fabprobe_finding_loss_ratio{level="warn",kind="link_lossy",where="leaf1:Ethernet0 - spine1:Ethernet0"} 0.0' \
		'fabprobe_report_links{state="healthy"} 7' 'fabprobe_report_findings{level="warn"} 1'
	promtool check rules "$TOP/docs/monitoring/alerts.yaml"
	promtool test rules "$TOP/selftests/cli/alerts_test.yaml"
}

test_a_command_that_is_interrupted_or_fails_unseen_is_not_taken_for_done() {
	dead 'over("spine1:")' >one
	run 3 env --ignore-signal=CHLD fabprobe report one --exec 'exit 7'
	contains err "exited with status 7"
	# shellcheck disable=SC2016 # For that shell.
	run 143 fabprobe report one --exec 'kill $PPID; sleep 600'
	contains err "was interrupted"
	run 1 fabprobe report one --exec 'cat >>actions'
	acted_on spine1
}

test_a_link_that_nobody_can_see_is_not_released() {
	dead 'over("leaf1:Ethernet0")' | run 1 fabprobe denylist -t "$FABRIC" -
	TIME_MS=1798000700000 dead 'over("spine1:")' | run 1 fabprobe denylist -t "$FABRIC" - --json
	holds 'any(.denied[]; del(.sids) == {link: ["leaf1:Ethernet0", "spine1:Ethernet0"], reason: "held"})'
	TIME_MS=1798001400000 snapshots | denies 0 ""
}

test_what_is_written_keeps_its_permissions_its_links_and_its_kind() {
	snapshots >clean
	install -m 640 /dev/null real.prom
	ln -s real.prom link.prom
	run 0 fabprobe report clean --metrics link.prom
	same "$(stat -c '%a %F' real.prom link.prom | xargs)" "640 regular file 777 symbolic link"
	mkfifo pipe
	cat pipe >piped &
	run 0 fabprobe report clean --metrics pipe
	[[ -p pipe ]]
	wait $!
	cmp piped real.prom
}

test_any_name_can_be_remembered() {
	dead 'over("spine1:")' | sed 's/spine1/a \\u2028 \\u0085\\ufffe\\uffff\\ufeff\\ud83d\\ude00/g' >odd
	for _ in 1 2; do
		run 1 fabprobe report odd --exec 'cat >>actions'
	done
	same "$(wc -l <actions)" 1
}

test_the_compact_list_grows_with_the_faults_alone() {
	local leaves
	FABRIC=fabric.yaml
	for leaves in 4 16; do
		fabprobe generate --leaves $leaves --spines 3 --hosts 2 >$FABRIC
		dead 'over("spine1:") or over("spine2:swp3")' >snapshots
		run 1 fabprobe denylist -t $FABRIC snapshots --compact --hold-down 0s
		mv out compact-$leaves
	done
	cmp compact-4 compact-16
	holds '[.denied[].sids] == [[["fcbb:bbbb:5001::/48"]],
		[["fcbb:bbbb:1003::/48", "fcbb:bbbb:5002::/48"], ["fcbb:bbbb:5002::/48", "fcbb:bbbb:1003::/48"]]]' compact-4
	refuses 2 "not both" fabprobe denylist -t $FABRIC snapshots --compact --for h1
}

test_a_fabric_without_sids_gets_one_warning() {
	FABRIC=with_sids.yaml
	fabprobe generate --leaves 8 >$FABRIC
	fabprobe generate --leaves 8 --sids none >plain.yaml
	dead 'over("spine1:")' >snapshots
	run 1 fabprobe denylist -t plain.yaml snapshots --json --hold-down 0s
	holds '.warnings | length == 1 and (.[0] | contains("leaf1 and 7 more leaves"))'
}

run_tests
