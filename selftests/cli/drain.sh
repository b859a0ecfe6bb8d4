#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# Drain, prove and restore, on two leaves with four uplinks each: leafN:swpM goes to spineM.
# shellcheck source=selftests/support/journal.sh
source "$(dirname "$0")/../support/journal.sh"

fabric() {
	FABRIC=fabric.yaml
	fabprobe generate --leaves 2 --spines 4 "$@" >$FABRIC
}

# drain STATUS PART [OPTION]...: a minute after $START, unless --at says otherwise.
drain() {
	run "$1" fabprobe drain "$2" -t "$FABRIC" --at $((START + MINUTE)) --json "${@:3}"
}

# undrain STATUS PART OFFSET_MS [OPTION]...: with the snapshots on stdin as evidence.
undrain() {
	run "$1" fabprobe undrain "$2" - --at $((START + $3)) --json "${@:4}"
}

test_a_drain_is_honoured_for_its_period_only() {
	local link="leaf1:swp1 spine1:swp1"
	fabric
	drain 0 spine1:swp1 --for 1h --reason "dirty optic"
	holds '.drained and .safe and .capacity == [{node: "leaf1", share_before: 1, share: 0.75, too_low: false}]'
	lossy_at 0 leaf1:swp1 2 | finds "warn link_lossy $link" -
	lossy_at $((2 * MINUTE)) leaf1:swp1 2 | finds "info link_lossy $link" -
	holds '.findings[0].action == "none"'
	lossy_at $((62 * MINUTE)) leaf1:swp1 2 | finds "warn link_lossy $link" - -t $FABRIC
	lossy_at $((2 * MINUTE)) leaf1:swp1 2 | run 0 fabprobe report - --metrics -
	contains out 'fabprobe_finding{level="info"'
	healthy_at $((2 * MINUTE)) | run 0 fabprobe denylist - -t $FABRIC --json
	holds '[.denied[] | [.link[0], .reason]] == [["leaf1:swp1", "drained"]]'
	healthy_at $((62 * MINUTE)) | run 0 fabprobe denylist - -t $FABRIC --json
	holds '.denied == []'
	run 0 fabprobe incidents --until $((START + 2 * MINUTE))
	contains out "leaf1:swp1 - spine1:swp1" "dirty optic"
}

test_a_drain_counts_what_is_already_drained_or_down() {
	fabric
	drain 0 leaf1:swp1 --dry-run
	[[ ! -e $JOURNAL ]]
	drain 0 leaf1:swp1
	drain 1 leaf1:swp2
	holds '(.drained or .safe | not) and .capacity == [{node: "leaf1", share_before: 0.75, share: 0.5, too_low: true}]'
	drain 1 spine2
	drain 0 spine1 --dry-run
	drain 0 leaf1:swp2 --min-share 50% --dry-run
	# A drain that is still to begin counts too.
	drain 1 leaf1:swp2 --at $START

	lossy_at 0 leaf2:swp3 100 | record 1
	drain 1 leaf2:swp4
	drain 0 leaf2:swp3
	holds '.capacity == []'
	run 1 fabprobe drain leaf2:swp4 -t $FABRIC --at $((START + MINUTE))
	contains out "leaf2 would be left with 50% of its paths, and must keep 75%"
	drain 0 leaf2:swp4 --force
	holds '.drained and (.safe | not)'
}

test_a_leaf_may_go_only_if_its_hosts_have_other_planes() {
	fabric
	drain 1 leaf1
	holds '[.capacity[] | [.node, .share]] == [["h1", 0], ["h2", 0]]'
	drain 0 H1.example.net:eth1
	refuses 2 'did you mean spine1?' fabprobe drain spin1 -t $FABRIC
	refuses 2 'has no link at leaf1:swp99' fabprobe drain leaf1:swp99 -t $FABRIC
	refuses 2 'needs a topology' fabprobe drain leaf1
	fabric --planes 4
	drain 0 p2-leaf2
	drain 1 p3-leaf2
}

test_two_drains_at_once_do_not_both_take_the_slack() {
	local port
	fabric
	for port in 1 2 3 4; do
		fabprobe drain leaf1:swp$port -t $FABRIC --json >>results &
	done
	wait
	same "$(jq -s 'map(select(.drained)) | length' results)" 1
}

test_undrain_wants_proof_and_a_fault_that_returns_is_a_failed_repair() {
	fabric
	lossy_at 0 leaf1:swp1 2 | record 1
	drain 0 leaf1:swp1 --for 2d --reason "ticket 17"
	lossy_at $((2 * MINUTE)) leaf1:swp1 2 | record 0
	healthy_at $((3 * MINUTE)) | record 0
	incidents_are "1 drained link_lossy" --until $((START + 3 * MINUTE))

	lossy_at $DAY leaf1:swp1 2 | undrain 1 leaf1:swp1 $DAY
	contains out "still faulty"
	healthy_at 0 | undrain 1 leaf1:swp1 $DAY
	contains out "from before the drain"
	healthy_at $DAY | jq -c '.paths[].sent = 100' | undrain 1 leaf1:swp1 $DAY
	contains out "take a longer window"
	healthy_at $DAY | jq -c 'del(.paths[] | select(any(.route[]; . == "leaf1:swp1")))' | undrain 1 leaf1:swp1 $DAY
	contains out "no probe crosses it"
	lossy_at $DAY spine1: 100 | undrain 1 leaf1:swp1 $DAY
	run 1 fabprobe undrain leaf1:swp1 --at $((START + DAY)) --pin-root absent
	contains out "stays drained: there is no evidence"

	healthy_at $DAY | undrain 0 spine1:swp1 $DAY
	holds '.proven and .undrained and .loss_bound < 0.001'
	incidents_are "1 closed link_lossy" 1
	holds '[.incidents[0].entries[] | [.event, .text[:9]]] == [["drained", "ticket 17"], ["undrained", "proven: 0"]]'
	refuses 2 "has no drain on record" fabprobe undrain leaf1:swp1 /dev/null --at $((START + DAY))

	lossy_at $((8 * DAY)) leaf1:swp1 2 | record 1
	holds '.findings[0].message | endswith("; second time in 30 days; its last repair has failed")'
	incidents_are "2 open link_lossy, 1 closed link_lossy"
	holds '.offenders[0] | .incidents == 2 and .failed_repairs == 1'
}

test_losses_from_before_a_proven_repair_do_not_make_it_a_failed_one() {
	local link="leaf1:swp1 spine1:swp1"
	fabric
	lossy_at 0 leaf1:swp1 20 | record 1
	drain 0 leaf1:swp1
	healthy_at $((10 * MINUTE)) | undrain 0 leaf1:swp1 $((10 * MINUTE))
	lossy_at $((11 * MINUTE)) leaf1:swp1 5 | jq -c '.window_ms = 300000 | .paths[].state = "up"' >evidence
	record 0 <evidence
	holds '.notes[0] | contains("reaches back before its repair")'
	incidents_are "1 closed link_lossy"
	# Losses that go on are another matter, and so is a window that began after the repair.
	jq -c '(.paths[] | select(.lost > 0)).state = "lossy"' evidence | finds "warn link_lossy $link" -
	jq -c '.window_ms = 50000' evidence | finds "warn link_lossy $link" -
}

# counted_at OFFSET_MS ERRORS: h1's port has a module, and has counted so many bad frames.
counted_at() {
	healthy_at "$1" | jq -c --argjson errors "$2" 'select(.node == "h1").link_ends = [{port: "h1:eth1", serial: "SN17",
		speed_bps: 400000000000, recent_ms: 10000, totals: {fcs_errors: 9000, lost_codewords: 9000},
		recent: {fcs_errors: $errors, lost_codewords: $errors}}]'
}

test_what_only_counters_showed_is_hidden_while_they_go_unread() {
	fabric
	counted_at 0 500 | record 1
	incidents_are "1 open link_marginal"
	holds '[.incidents[0].modules[].serial] == ["SN17"]'
	healthy_at 30000 | record 0
	incidents_are "1 open link_marginal"
	drain 0 h1:eth1
	healthy_at $((2 * MINUTE)) | undrain 1 h1:eth1 $((2 * MINUTE))
	contains out "the counters of h1:eth1 showed its fault"
	counted_at $((2 * MINUTE)) 0 | undrain 0 h1:eth1 $((2 * MINUTE))
	counted_at $DAY 500 | record 1
	counted_at $((DAY + MINUTE)) 0 | record 0
	incidents_are "2 closed link_marginal, 1 closed link_marginal"
}

test_a_switch_is_proven_by_all_its_links_and_force_proves_nothing() {
	fabric
	lossy_at 0 spine2: 100 | record 1
	drain 0 spine2
	lossy_at $((2 * MINUTE)) leaf2:swp2 2 | undrain 1 spine2 $((2 * MINUTE))
	lossy_at $((2 * MINUTE)) leaf2:swp2 2 | undrain 0 spine2 $((2 * MINUTE)) --force
	holds '.undrained and (.proven | not)'
	incidents_are "1 open switch_not_forwarding"
	drain 0 spine2 --at $((START + 3 * MINUTE))
	healthy_at $((4 * MINUTE)) | undrain 0 spine2 $((4 * MINUTE))
	incidents_are "1 closed switch_not_forwarding"
}

# act STATUS [OPTION]...: on the snapshots on stdin.
act() {
	run "$1" fabprobe report - -t "$FABRIC" --exec 'jq -r ".link[0] // .node" >>actions' --exec-for drain "${@:2}"
}

test_exec_for_drain_goes_through_the_same_check() {
	fabric
	TIME_MS=$START snapshots 'if over("leaf1:swp1") then .lost = 200 elif over("leaf1:swp2") then .lost = 50 else
		. end' |
		grep -v '"node":"h4"' >evidence
	act 1 --dry-run <evidence
	contains err "would run the command for link_lossy leaf1:swp1" "leaf1 would be left with 50%"
	[[ ! -e actions && ! -e $JOURNAL ]]
	act 1 <evidence
	act 1 <evidence
	contains err "withheld link_lossy leaf1:swp2 - spine2:swp1 from the command: leaf1 would be left with 50%"
	same "$(xargs <actions)" leaf1:swp1
	act 1 --exec-for investigate <evidence
	same "$(xargs <actions)" "leaf1:swp1 h4"
	refuses 2 "needs a topology" fabprobe report evidence --exec true --exec-for drain
	refuses 2 '"reboot"' fabprobe report evidence --exec true --exec-for reboot
}

test_the_breaker_trips_when_too_much_fails_at_once() {
	fabric --hosts 4
	TIME_MS=$START snapshots 'if .route[0] | test("^h[1256]:") then .lost = (.sent / 20 | floor) else . end' >evidence
	act 1 <evidence
	contains err "4 parts call for a drain at once"
	[[ ! -e actions ]]
	act 1 --exec-breaker 4 --exec-limit 9 <evidence
	same "$(sort actions | xargs)" "h1:eth1 h2:eth1 h5:eth1 h6:eth1"
}

run_tests
