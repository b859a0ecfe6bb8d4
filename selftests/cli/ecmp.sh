#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# Plain ECMP on files: `discover`'s output and NetBox's addresses, plans, and traced snapshots.
# shellcheck source=selftests/support/lib.sh
source "$(dirname "$0")/../support/lib.sh"

# port NODE PORT ADDRESS [JSON MEMBERS]
port() {
	echo "{\"format\":\"fabprobe-discovery\",\"version\":1,\"node\":\"$1\",\"port\":\"$2\"," \
		"\"addresses\":[\"$3\"]${4:+,$4}}"
}

links() {
	jq -r '[.links[].endpoints | join(" ")] | join(", ")' out
}

test_leaves_are_told_by_lldp_or_else_by_gateways() {
	{
		port b eth10 10.1.0.3/24 '"gateway":"10.1.0.1","gateway_mac":"00:00:5e:00:01:01"'
		port b eth2 10.0.0.3/31 '"gateway":"10.0.0.2","gateway_mac":"02:00:00:00:00:07"'
		port a eth2 10.0.0.1/31 '"gateway":"10.0.0.0","gateway_mac":"02:00:00:00:00:07"'
		port a eth10 10.2.0.3/24 '"gateway":"10.2.0.1","gateway_mac":"00:00:5e:00:01:01"'
		port c eth2 10.0.1.1/31 '"neighbour":{"node":"tor9","port":"02:00:00:00:09:01","description":"swp1"}'
		port c eth10 10.3.0.9/24
	} | sed 's/^/ 3: /' >found
	echo "pdsh@login: d: ssh exited with exit code 255" >>found
	run 0 fabprobe import - --json <found
	same "$(links)" "c:eth2 tor9:swp1, a:eth2 leaf-02-00-00-00-00-07:to-a-eth2, a:eth10 leaf-10.2.0.1:to-a-eth10, \
b:eth2 leaf-02-00-00-00-00-07:to-b-eth2, b:eth10 leaf-10.1.0.1:to-b-eth10, c:eth10 subnet-10.3.0.0:to-c-eth10"
	contains err "a host may be missing" "d: ssh exited" "5 ports"
	holds '[.nodes[] | .role] | sort | unique == ["host", "leaf"]'

	# Rails follow the ports' names, also on a host that has LLDP on only some.
	mv out fabric.json
	run 0 fabprobe plan -t fabric.json --json
	holds '[.paths[] | (.route[0] | split(":")[1]) == (.route[.turn] | split(":")[1])] | length > 0 and all'

	printf 'Device A,Port A,Device B,Port B\na,eth2,leaf1,swp5\n' >cables.csv
	run 0 fabprobe import found cables.csv --json
	holds '.links | map(.endpoints | select(.[0] == "a:eth2")) == [["a:eth2", "leaf1:swp5"]]'
}

test_bad_discoveries_are_refused() {
	port a eth1 10.0.0.1/24 | cut -c 1-70 >short
	refuses 2 "short:1: the line is cut short" fabprobe import short
	port a eth1 10.0.0.300/24 >address
	refuses 2 '"10.0.0.300/24" is not a prefix' fabprobe import address
	port a eth1 10.0.0.1/24 | sed 's/"version":1/"version":2/' >later
	refuses 2 "version 2" fabprobe import later
	refuses 3 "no Ethernet interface absent0" fabprobe discover --dev absent0
}

test_netbox_fills_in_addresses() {
	printf 'Device A,Port A,Device B,Port B\ngpu1,eth1,leaf1,swp1\nleaf1,swp2,spine1,swp1\n' >cables.csv
	printf '%s\n' "IP Address,VRF,Status,Assigned,Interface,Parent" "10.0.0.1/24,Global,Active,True,eth1,gpu1" \
		"10.0.0.2/24,Global,Reserved,True,eth1,gpu1" "10.0.0.3/24,Global,Active,False,," >addresses.csv
	echo '{"count": 2, "results": [{"address": "10.9.0.1/31", "status": {"value": "active"},
		"assigned_object": {"name": "swp1", "device": {"name": "spine1"}}},
		{"address": "10.9.9.9/32", "assigned_object": null}]}' >addresses.json
	run 0 fabprobe import cables.csv addresses.csv addresses.json --json
	holds '[.nodes[].ports[]?.addresses[]?] | sort == ["10.0.0.1", "10.9.0.1"]'
}

# peers LEAVES: each host's peers, a line for each.
peers() {
	fabprobe generate --sids none --planes 2 --leaves "$1" --spines 4 --hosts 4 | fabprobe plan -t - --json |
		jq -r '.paths | group_by(.node)[] | "\(.[0].node) \([.[] | "\(.destination):\(.source_port)"])"' | sort
}

test_a_new_rack_changes_few_plans() {
	peers 40 >before
	peers 41 >after
	# Each of its four hosts takes the place of another's peer on three rings, and may displace one more.
	(($(comm -23 before after | wc -l) <= 24)) || fail "$(comm -23 before after | wc -l) of 160 plans changed"
}

test_a_plan_has_its_sweep_and_prefixes() {
	fabprobe generate --sids none --leaves 16 --spines 2 --hosts 32 >fabric.yaml
	run 0 fabprobe plan -t fabric.yaml --node h1 --json
	# Each of two spines answers once for each of 512 * 3 paths, out or back.
	holds '.prefixes == ["10.0.0.0/16", "2001:db8::/48"] and .sweep_ms == .tracing.sweep_ms and
		1536 / (.sweep_ms / 2000) < 100'
	run 0 fabprobe plan -t fabric.yaml
	contains out "The hosts trace every route in" "ICMP errors a second"
}

# traced OUT BACK LOST: a path from h1 to h3 of the default lab, as a snapshot has it.
traced() {
	jq -nc --arg out "$1" --arg back "$2" --argjson lost "$3" '{route: ["h1:eth1", "leaf1:swp3", null, "leaf2:swp3",
		"h3:eth1", "h3:eth1", "leaf2:swp3", null, "leaf1:swp3", "h1:eth1"], turn: 5, directed: true, sent: 10000,
		lost: $lost, trace: {state: "known", $out, $back, since_ms: 1000, confirmed_ms: 1797999997000}}'
}

snapshot_of() {
	jq -sc '{format: "fabprobe-snapshot", version: 1, node: "h1", time_ms: 1798000000000, window_ms: 10000, paths: .}'
}

test_a_traced_route_is_named_by_the_topology_or_else_by_address() {
	fabprobe generate --sids none >fabric.yaml
	{
		traced "10.128.0.2 10.128.0.9" "10.128.0.10 10.128.0.1" 0
		traced "10.128.0.4 10.128.0.11" "10.128.0.10 10.128.0.1" 500
	} | snapshot_of >h1.json
	run 1 fabprobe report h1.json -t fabric.yaml --nodes h1 --json
	holds '.findings[0].candidates | sort == [["leaf1:swp2", "spine2:swp1"], ["leaf2:swp2", "spine2:swp2"]]'
	run 1 fabprobe report h1.json --json
	holds '[.findings[0].candidates[][0]] | sort == ["leaf1:to-10.128.0.4", "leaf2:10.128.0.11"]'

	# What cannot be read leaves the route unknown.
	traced "10.128.0.4 nonsense" "? ? ? ? ? ? ? ? ? ?" 500 | snapshot_of >odd.json
	run 1 fabprobe report odd.json -t fabric.yaml --nodes h1 --json
	holds 'all(.findings[]; tostring | test("spine") | not)'
}

run_tests
