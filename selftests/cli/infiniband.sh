#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# A fleet's InfiniBand findings, from snapshots of fabrics too many or too wide to simulate.
# shellcheck source=selftests/support/snapshots.sh
source "$(dirname "$0")/../support/snapshots.sh"

# fleet FILTER: the filter makes nodes with `node(NAME; PORT, ...)`. Fabric N has managers 0xN1
# and 0xN2, and a subnet prefix of its own.
fleet() {
	jq -nc 'def on($n; $told): {state: "active", answer: "all_managers", told: $told,
			subnet_prefix: "0xfe8\($n)", master: "0x\($n)1",
			managers: [{guid: "0x\($n)1", role: "master"}, {guid: "0x\($n)2", role: "standby"}]};
		def node($name; ports): {format: "fabprobe-snapshot", version: 1, node: $name,
			time_ms: 1798000000000, window_ms: 0, paths: [],
			infiniband: ([ports] | to_entries | map(.value + {port: "\($name):mlx5_\(.key)/1"}))};
		'"$1" >fleet.json
}

FABRIC_1=fabric-0x0000000000000011

test_names_are_compared_with_fabrics() {
	fleet 'node("h1", "h2"; on(1; "compute"), on(2; "storage"))'
	finds "" fleet.json
	holds '[.ib_fabrics[] | [.told, .ports, .standbys]] == [["compute", 2, 1], ["storage", 2, 1]]'
	fleet 'node("h1", "h2"; on(1; "compute"), on(2; "storage")), node("h3"; on(2; "compute"), on(2; "storage"))'
	finds "fail ib_wrong_fabric h3" fleet.json
	holds '.findings[0].port == "h3:mlx5_0/1"'
	fleet 'node("h1"; on(1; "compute")), node("h2"; on(2; "compute"))'
	finds "fail ib_fabric_split fabric-0x0000000000000021" fleet.json
	fleet 'node("h1"; on(1; "compute"), on(1; "storage"))'
	finds "warn ib_fabrics_joined $FABRIC_1" fleet.json
	fleet 'node("h1"; on(1; "0x12")), node("h2", "h3"; on(2; "0x12"))'
	finds "fail ib_wrong_fabric h2, fail ib_wrong_fabric h3" fleet.json
}

test_a_shared_prefix_matters_where_a_node_is_on_both() {
	fleet 'node("h1"; on(1; null)), node("h2"; on(2; null) | .subnet_prefix = "0xfe81")'
	finds "info ib_shared_prefix $FABRIC_1" fleet.json
	fleet 'node("h1"; on(1; null), (on(2; null) | .subnet_prefix = "0xfe81"), on(3; null))'
	finds "warn ib_shared_prefix $FABRIC_1" fleet.json
	contains out "2 separate fabrics" "h1 is on more than one"
}

test_a_change_of_master_is_a_finding_for_an_hour() {
	local changed='node("h1"; on(1; null) + {master_changes: 3, previous_master: "0x12",
		master_change_ms: (1798000000000 - 60000 * minutes)})'
	fleet "def minutes: 59; $changed"
	finds "warn ib_failover $FABRIC_1" fleet.json
	contains out "3 changes in the last day"
	fleet "def minutes: 61; $changed"
	finds "" fleet.json
	holds '.ib_fabrics[0].master_changes == 3'
}

test_what_could_not_be_asked_is_not_a_missing_standby() {
	fleet 'node("h1"; on(1; "0x12") | .answer = "one_manager" | del(.managers[1])), node("h2"; {state: "active"},
		{state: "down"})'
	finds "info ib_unverified infiniband" fleet.json
}

test_one_fault_is_one_finding_and_stale_nodes_do_not_count() {
	fleet 'node("h\(range(1000))"; on(1; null), {state: "init"}),
		(node("old"; on(1; null) | .master = "0x12") | .time_ms -= 3600000)'
	finds "warn ib_port_init infiniband, warn node_silent old" fleet.json
	contains out "the same holds for 999 more ports"
}

test_bad_ports_are_refused_and_names_stay_text() {
	fleet 'node("h1"; on(1; null) | .master = "12")'
	refuses 2 "master is no GUID" fabprobe report fleet.json
	fleet 'node("h1"; range(513) | {})'
	refuses 2 "limit of 512 InfiniBand ports" fabprobe report fleet.json
	fleet 'node("h1"; {managers: [range(65) | {guid: "0x1"}]})'
	refuses 2 "limit of 64 managers" fabprobe report fleet.json
	fleet 'node("h1"; on(1; "a\u001b[2J"), on(1; "b"))'
	run 1 fabprobe report fleet.json
	contains out 'a\x1b[2J' "INFINIBAND FABRIC"
	same "$(tr -d '\n -~' <out)" ""
}

run_tests
