#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# "Was it the network?", on three leaves: h1 and h2 are under leaf1, h3 and h4 under leaf2, and so on.
# Host N has the address 10.0.0.N.
# shellcheck source=selftests/support/journal.sh
source "$(dirname "$0")/../support/journal.sh"

fabric() {
	FABRIC=fabric.yaml
	fabprobe generate --leaves 3 >$FABRIC
}

# verdict_is VERDICT FILE [OPTION]...
verdict_is() {
	run "$([[ $1 == clean ]] && echo 0 || echo 1)" fabprobe job "$2" -t "$FABRIC" --json "${@:3}"
	holds ".verdict == \"$1\""
}

test_a_lossy_uplink_is_blamed_only_for_a_job_across_it() {
	fabric
	lossy_at 0 leaf1:swp1 10 >evidence
	verdict_is network evidence --nodes h2,h5
	holds '[.findings[].link] == [["leaf1:swp1", "spine1:swp1"]]'
	verdict_is clean evidence --nodes 'h[3-6]'
	holds '.links == 8 and .findings == [] and .loss_bound > 1e-4 and .loss_bound < 1e-3'
	# These two never send beyond their leaf.
	verdict_is clean evidence --nodes h1,h2
	holds '.links == 2'
	run 1 fabprobe job evidence -t $FABRIC --nodes h2,h5
	contains out "network: " "leaf1:swp1 - spine1:swp1"
	# Another host's bad link, which shares the probing of an uplink, is not held against that.
	lossy_at 0 h1:eth1 20 >evidence
	verdict_is clean evidence --nodes h2,h3
}

test_what_is_missing_is_named_and_is_never_clean() {
	fabric
	healthy_at 0 >evidence
	verdict_is clean evidence --nodes h1,h3 --since $((START - 10000)) --until "$START"
	verdict_is unknown evidence --nodes h1,h3 --since $((START - MINUTE)) --until "$START"
	contains out "covers only 17% of the period"
	verdict_is unknown evidence --nodes h1,h3 --since $((START + DAY))
	contains out "no snapshot is of those nodes and that time"
	verdict_is unknown evidence --nodes h1,h3,login1
	contains out "login1 is not a host"
	grep -v '"node":"h3"' evidence >partial
	verdict_is unknown partial --nodes h1,h3
	contains out "such as h3:eth1"
	refuses 2 "say which job" fabprobe job evidence -t $FABRIC
	refuses 2 "is not a Slurm job id" fabprobe job evidence -t $FABRIC --id '1; reboot'
}

test_an_incast_counts_for_the_jobs_that_met_it() {
	fabric
	healthy_at 0 | jq -c 'select(.node == "h4").incasts = [{time: (.time_ms - 5000), duration_ms: 900, node: "h4",
		port: "eth1", destination: "10.0.0.4", bps: 4e11, sources: [{source: "10.0.0.1", bps: 4e11}]}]' >evidence
	verdict_is network evidence --nodes h3,h4
	holds ".incasts[0].time == $START - 5000"
	verdict_is clean evidence --nodes h5,h6
}

test_the_jobs_last_moments_and_short_outages_are_not_averaged_away() {
	fabric
	healthy_at 0 | jq -c '.window_ms = 3600000' >evidence
	verdict_is clean evidence --nodes h1,h3 --since $((START - 60 * MINUTE)) --until "$START"
	verdict_is unknown evidence --nodes h1,h3 --since $((START - 60 * MINUTE)) --until $((START + MINUTE))
	contains out "does not reach the end of the period"
	snapshots '.sent *= 100000 | if over("leaf1:swp1") then .lost = 9000 | .outage_lost = 9000 | .outages = 1 else
		. end' >evidence
	run 1 fabprobe job evidence -t $FABRIC --nodes h1,h3
	contains out leaf1:swp1
	verdict_is clean evidence --nodes h3,h4
}

test_a_fault_is_placed_in_time_and_one_that_came_later_is_not_blamed() {
	fabric
	{ healthy_at 0 && lossy_at 10000 leaf1:swp1 10 && healthy_at 20000; } >evidence
	verdict_is network evidence --nodes h1,h3 --since $((START - 10000)) --until $((START + 20000))
	holds ".findings[0] | .from_ms == $START and .to_ms == $START + 10000"
	snapshots "if over(\"leaf1:swp1\") then .lost = 300 | .state = \"down\" | .since_ms = $START - 300 else . end" \
		>evidence
	verdict_is network evidence --nodes h1,h3 --since $((START - 9000)) --until "$START"
	verdict_is unknown evidence --nodes h1,h3 --since $((START - 9000)) --until $((START - 5000))
	contains out "began after the period"
}

test_a_drain_excuses_a_link_only_where_the_job_had_another() {
	fabric
	fabprobe drain h1:eth1 -t $FABRIC --at $((START - MINUTE))
	fabprobe drain leaf2:swp1 -t $FABRIC --at $((START - MINUTE)) --force
	lossy_at 0 h1:eth1 100 >evidence
	verdict_is network evidence --nodes h1,h3
	lossy_at 0 leaf2:swp1 10 >evidence
	verdict_is clean evidence --nodes h3,h5
	holds '.notes[0] | contains("kept off a drained part: leaf2:swp1")'
}

test_a_fault_that_may_be_on_another_jobs_link_decides_nothing() {
	fabric
	# Only h1 probes, and only through the spines, so its link and its leaf's uplinks fail alike.
	snapshots 'select(.route | length > 4) | select(over("spine1:")) | .lost = .sent / 10' |
		jq -c 'select(.node == "h1") | .paths |= .[:1]' >evidence
	run 1 fabprobe report evidence --json
	holds '[.findings[].kind] == ["ambiguous"]'
	verdict_is network evidence --nodes h1,h3
	verdict_is unknown evidence --nodes h1,h2
	contains out "whether this fault is on one of the job's links"
}

test_the_journal_answers_when_the_evidence_has_gone() {
	local period=(--since $((START - MINUTE)) --until $((START + MINUTE)))
	fabric
	lossy_at 0 leaf1:swp1 10 | record 1
	healthy_at $((2 * MINUTE)) | record 0
	run 1 fabprobe job -t $FABRIC --pin-root absent --nodes h1,h3 "${period[@]}" --json
	holds '.verdict == "network" and .findings == [] and [.incidents[].id] == [1]'
	run 1 fabprobe job -t $FABRIC --pin-root absent --nodes h3,h5 "${period[@]}"
	contains out "unknown: " "give snapshots, --gather or --prometheus"
}

test_a_nics_pause_frames_are_listed_and_many_leave_a_doubt() {
	local frames
	fabric
	for frames in 100:clean 60000:unknown; do
		healthy_at 0 | jq -c --argjson frames "${frames%:*}" 'select(.node == "h3").nics = [{device: "mlx5_0/1",
			interface: "eth1", totals: {pauses: 99999}, recent_ms: 10000, recent: {pauses: $frames}}]' >evidence
		verdict_is "${frames#*:}" evidence --nodes h1,h3
	done
	# 6,000 frames a second, of 83.9 us each at 400G.
	holds '.pauses | length == 1 and .[0].port == "h3:eth1" and (.[0].paused_at_most - 0.503 | fabs) < 0.001'
	verdict_is clean evidence --nodes h1,h5
	holds '.pauses == []'
}

test_an_incast_names_the_jobs_that_owned_its_queue_pairs_then() {
	fabric
	healthy_at 0 | jq -c '
		def flow($qp): {keys: {ipsource: "10.0.0.1", ipdestination: "10.0.0.4", ibbtdestinationqp: $qp}, path: []};
		def owner($numbers; $job; $age): {address: "::ffff:10.0.0.4", numbers: $numbers, job: $job,
			since_ms: (.time_ms - $age)};
		if .node == "h6" then .incasts = [{time: (.time_ms - 5000), duration_ms: 900, destination: "10.0.0.4",
			bps: 4e11, paths: [flow("19"), flow("33"), flow("21"), flow("40")]}]
		elif .node == "h4" then .queue_pairs = [owner("17-20,33"; "4711"; 9000), owner("40"; "4712"; 1000)]
		elif .node == "h3" then .queue_pairs = [owner("21"; "4713"; 9000) | .address = "10.0.0.3"]
		else . end' >evidence
	run 0 fabprobe report evidence --json
	holds '.incasts[0] | .jobs == ["4711"] and [.paths[].job] == ["4711", "4711", null, null]'
	run 0 fabprobe report evidence
	contains out "flows of job 4711"
	sed 's/17-20/17 to 20/' evidence | fabprobe report - 2>err >out || true
	contains err "are no ranges"
}

test_every_form_of_nccls_completion_error_is_read() {
	local peer text socket='from peer 192.168.7.5<41222>'
	fabric
	lossy_at 0 leaf3:swp1 10 >evidence
	while read -r peer text; do
		printf '%s\n' "step 100: loss 2.5" "3: h1:4242:4301 [0] transport/net_ib.cc:99 NCCL WARN NET/IB$text" >log
		verdict_is "$([[ $peer == h5 ]] && echo network || echo unknown)" evidence --log log
		holds "(.nodes[1] // \"none\") == \"$peer\""
		[[ $peer == h5 ]] || contains out "does not say which host was the peer"
	done < <(printf '%s\n' \
		"none : Got completion with error 12, opcode 1, len 32739, vendor err 129" \
		"h5 : Got completion from peer 10.0.0.5<41222> with error 12, opcode 0, len 0, vendor err 129" \
		"h5 : Got completion $socket with error 12, opcode 0, len 0, vendor err 129 (Send) $(gids ' ')" \
		"h5 : Got completion $socket with status=12 opcode=0 len=0 vendor err 129 (Recv) $(gids s)" \
		"h5 : Got completion $socket with status=12 opcode=0 len=0 vendor err 129 (Recv) $(gids s) hca mlx5_0" \
		"h5 : Got completion $socket with status=IBV_WC_RETRY_EXC_ERR(12) opcode=IBV_WC_SEND(0) reqSize=8 \
vendor_err=129 req_type=Send $(gids s) hca mlx5_0" \
		"h5 : Got completion $socket with status=IBV_WC_RETRY_EXC_ERR(12) opcode=IBV_WC_SEND(0) \
vendor_err=129 $(gids s) hca mlx5_0")
	# Without a time, healthy evidence may be of some other hour than the job's.
	healthy_at 0 >evidence
	verdict_is unknown evidence --log log
	verdict_is clean evidence --log log --until "$START"
	refuses 2 "has no line of NCCL's" fabprobe job evidence -t $FABRIC --log $FABRIC
}

# gids SEPARATOR: from NCCL 2.20 on, an "s" stands where the blank was.
gids() {
	echo "localGid ::ffff:10.0.0.1 remoteGid$1::ffff:10.0.0.5"
}

test_the_minute_before_a_logs_first_error_is_judged() {
	local error='net_ib.cc:99 NCCL WARN NET/IB: Got completion from peer 10.0.0.5<1> with status=12 opcode=0'
	fabric
	{ lossy_at 0 leaf3:swp1 10 && healthy_at "$DAY"; } >evidence
	printf '[%s] %s:1:2 [0] %s\n' "$(date -d @$((START / 1000 + 300)) '+%F %T')" h3 "$error" \
		"$(date -d @$((START / 1000 + 30)) '+%F %T')" h1 "$error" >log
	verdict_is network evidence --log log
	holds ".nodes == [\"h3\", \"h1\", \"h5\"] and .since_ms == $START - 30000 and .until_ms == $START + 30000"
}

run_tests
