#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# Probes and counters together, in snapshots: one verdict, and no blame for the victims of pauses.
# shellcheck source=selftests/support/snapshots.sh
source "$(dirname "$0")/../support/snapshots.sh"

UPLINK="leaf1:Ethernet0 spine1:Ethernet0"
LOSSY='if over("leaf1:Ethernet0") then .lost = (.sent / 500 | floor) else . end'

# with_ends ENDS: gives h1's snapshot on stdin those ends, which jq can write as read(PORT; RECENT).
with_ends() {
	jq -c 'def read($port; $recent): {port: $port, recent_ms: 10000, speed_bps: 400e9, recent: $recent,
			source: (if $port[:1] == "h" then "host" else "prometheus" end), serial: "SN-\($port)"};
		if .node == "h1" then .link_ends = ['"$1"'] else . end'
}

test_loss_that_counts_alone_leave_open_is_damage_or_congestion_by_the_counters() {
	snapshots "$LOSSY" >bare
	finds "warn link_lossy $UPLINK" bare
	holds '.findings[0].action == "investigate" and .counters.links == 0'
	with_ends 'read("spine1:Ethernet0"; {lost_codewords: 900}), read("leaf1:Ethernet0"; {lost_codewords: 800})' <bare |
		finds "warn link_lossy $UPLINK" -
	holds '.findings[0] | .action == "drain" and .marginal and .repair == "replace_cable" and .loss > 0 and
		[.modules[].serial] == ["SN-leaf1:Ethernet0", "SN-spine1:Ethernet0"] and (.ends | length == 2)'
	with_ends 'read("spine1:Ethernet0"; {fcs_errors: 0}), read("leaf1:Ethernet0"; {fcs_errors: 0, discards: 5000})' \
		<bare | finds "warn link_congested $UPLINK" -
	holds '.findings[0].action == "none" and .summary.faulty_links == 0'
	# Nothing is known of errors in the other direction.
	with_ends 'read("leaf1:Ethernet0"; {fcs_errors: 0, discards: 5000})' <bare | finds "warn link_lossy $UPLINK" -
	holds '.findings[0].action == "investigate" and .counters.one_end == 1'
}

test_counters_settle_an_ambiguous_finding_only_if_one_candidate_has_errors() {
	snapshots 'select(over("h1:") and over("spine1:")) | .lost = 200' >bare
	finds "warn ambiguous" bare
	with_ends 'read("spine1:Ethernet0"; {lost_codewords: 900})' <bare | finds "warn link_lossy $UPLINK" -
	holds '.findings[0] | .action == "drain" and (has("candidates") | not)'
	with_ends 'read("spine1:Ethernet0"; {lost_codewords: 900}), read("h1:eth1"; {lost_codewords: 900})' <bare |
		run 1 fabprobe report - --json
	holds '[.findings[].kind] | sort == ["ambiguous", "link_marginal", "link_marginal"]'
	# Five errors are too few to be why 200 probes were lost.
	with_ends 'read("h1:eth1"; {lost_codewords: 5})' <bare | run 1 fabprobe report - --json
	holds '[.findings[].kind] | sort == ["ambiguous", "link_marginal"]'
}

STORM='read("h3:eth1"; {pausing_us: 9.9e6, paused_us: 0, rx_bytes: 0}), read("spine1:Ethernet4"; {paused_us: 9e6}),
	read("leaf1:Ethernet0"; {paused_us: 9e6}), read("h1:eth1"; {paused_us: 8e6, pausing_us: 0})'

test_the_victims_of_a_storm_are_not_blamed_and_other_faults_still_are() {
	dead 'over("spine1:")' >bare
	finds "fail switch_not_forwarding spine1" bare
	with_ends "$STORM" <bare >storm
	finds "fail pause_storm h3" storm
	holds '.findings[0] | .cause == "host" and .action == "drain" and
		[.victims[].port] == ["leaf2:Ethernet8", "spine1:Ethernet4", "leaf1:Ethernet0", "h1:eth1"]'
	finds "fail pause_storm h3" storm --nodes h1
	dead 'over("h4:")' | with_ends "$STORM" | finds "fail pause_storm h3, fail link_down h4:eth1 leaf2:Ethernet12" -
}

test_a_nic_that_sends_900000_pauses_a_second_is_named_with_no_path_and_no_switch() {
	echo '{"format": "fabprobe-snapshot", "version": 1, "node": "h1", "time_ms": 1, "window_ms": 1, "paths": []}' |
		with_ends 'read("h1:eth1"; {pauses_sent: 9e6, pauses_received: 0})' | finds "warn pause_storm h1" -
	contains out "900,000 frames a second"
}

test_a_paused_host_passes_its_own_health_check() {
	snapshots | grep '"node":"h1"' | with_ends 'read("h1:eth1"; {paused_us: 8e6, pausing_us: 0})' >victim
	finds "warn pause_storm leaf1" victim
	contains out "the root is not in view"
	finds "info pause_storm leaf1" victim --scope host
}

test_time_outs_and_sequence_errors_are_in_the_report() {
	snapshots | jq -c 'if .node == "h2" then .nics = [{device: "mlx5_0/1", recent_ms: 10000,
		totals: {timeouts: 90, sequence_errors: 99}, recent: {timeouts: 7, sequence_errors: 31}}] else . end' >fleet
	finds "" fleet
	holds '.retransmitting | length == 1 and .[0].node == "h2" and .[0].recent.timeouts == 7'
	run 0 fabprobe report fleet
	grep -qE '^h2 mlx5_0/1 +7 +31 ' out || fail "$(cat out)"
}

test_a_marginal_link_fails_acceptance_though_it_lost_no_probe() {
	snapshots '.sent = 1000000 | .large_sent = 1000' >clean
	run 0 fabprobe accept clean -t "$FABRIC"
	with_ends 'read("h1:eth1"; {fcs_errors: 500})' <clean | run 1 fabprobe accept - -t "$FABRIC"
	contains out "h1:eth1 - leaf1:Ethernet8 is marginal"
}

test_bad_ends_and_bad_tables_of_metrics_are_named() {
	local ask=(fabprobe report fleet --switch-prometheus http://127.0.0.1:1 --switch-metrics table)
	snapshots >fleet
	with_ends 'read("h1"; {})' <fleet | run 0 fabprobe report -
	contains err "must be named as node:port"
	with_ends 'read("h1:eth1"; {}) | .rx_nw.lanes = [range(9)]' <fleet | run 0 fabprobe report -
	contains err "lanes has over 8 entries"
	echo 'metrics: [{name: crc, means: crc_errors}]' >table
	refuses 2 'table:1: means is "crc_errors"; choose from' "${ask[@]}"
	echo 'metrics: [{name: "crc{a=1}", means: fcs_errors}]' >table
	refuses 2 "without labels" "${ask[@]}"
	echo 'metrics: [{name: crc, means: rx_power, unit: W}]' >table
	refuses 2 "write dBm or mW" "${ask[@]}"
	refuses 2 "go with --prometheus" fabprobe report fleet --switch-metrics table
}

run_tests
