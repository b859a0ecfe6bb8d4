#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# Each fault that the lab can put into counters, from `lab fault` to the report; and doctor's view of RoCE.
# shellcheck source=selftests/support/lab.sh
source "$(dirname "$0")/../support/lab.sh"

LINK="h1:eth1 leaf1:swp3"

# gives EXPECTED FILTER FAULT...: the findings, each of which the filter holds for.
gives() {
	lab heal
	lab fault "${@:3}"
	await 10 fleet_finds "$1"
	holds "all(.findings[]; $2)"
}

test_each_fault_gets_its_finding_and_its_repair() {
	lab up --leaves 3 --spines 2 --hosts 2 --interval 20ms
	gives "warn link_marginal $LINK" '.repair == "clean_connector" and .repair_at == "h1:eth1"' h1:eth1 --counters dirty
	run 1 on h1 fabprobe top --json --count 1
	holds '.findings[0].kind == "link_marginal" and .link_ends[0].rx_nw.lanes[2] < 250000'
	run 0 on h1 fabprobe metrics
	promtool check metrics <out
	contains out 'fabprobe_link_rx_watts{prober="h1",port="h1:eth1",lane="3",reading="now"}'
	gives "warn link_marginal $LINK" '.repair == "replace_cable"' h1:eth1 --counters bent
	gives "warn link_marginal $LINK" '.repair == "replace_module" and .repair_at == "leaf1:swp3"' \
		leaf1 h1 --counters laser
	gives "warn link_marginal $LINK" '.repair == "reseat_module" and .repair_at == "h1:eth1"' h1:eth1 --counters loose
	gives "$(printf 'warn link_marginal leaf%s:swp1 spine1:swp%s\n' 1 1 2 2 3 3 | paste -sd , | sed 's/,/, /g')" \
		'.repair == "replace_shared_part" and (.repair_at | startswith("spine1:"))' spine1:swp1 --counters shared
	gives "fail pause_storm h1" '.cause == "host" and (.victims | length == 12)' h1:eth1 --counters pausing
	gives "warn pause_storm leaf1" '.cause == "incast" and .port == "leaf1:swp3"' h1:eth1 --counters incast
	gives "fail pause_deadlock leaf1" '.port == "leaf1:swp1"' leaf1 spine1 --counters deadlock
	gives "warn config_drift h1" '.port == "h1:eth1"' h1:eth1 --counters drift
	refuses 2 "name its port first" lab fault leaf1 h1 --counters pausing
	refuses 2 "no cycle of four" lab fault h2:eth1 --counters deadlock
	refuses 2 "is for a link" lab fault spine1 --counters dirty
	lab heal h1:eth1
	fleet_finds ""
	holds '.counters | .links == 12 and .both_ends + .one_end == 0'
	on h4 ip link set eth1 mtu 9000
	await 10 fleet_finds "warn config_drift h4"
	contains out "MTU 9000 on eth1, where its peers have 4200"
}

# put FILE TEXT: in the folder of the RDMA device.
put() {
	mkdir -p "$(dirname "rdma/mlx5_0/$1")"
	echo "$2" >"rdma/mlx5_0/$1"
}

# finds_of_roce EXPECTED
finds_of_roce() {
	FABPROBE_RDMA_ROOT=rdma fabprobe doctor --dev eth1 --json >out || (($? == 1))
	same "$(jq -r '[.findings[] | select(.kind | test("^(rdma|gid|pcie)_")) |
		"\(.level) \(.kind)"] | join(", ")' out)" "$1"
}

test_doctor_checks_what_rdma_needs_and_probes_do_not() {
	ip link add eth1 mtu 4200 up type veth peer name swp1
	ip link set swp1 up
	ip address add 192.0.2.1/24 dev eth1
	put ports/1/link_layer Ethernet
	put ports/1/gid_attrs/ndevs/0 eth1
	finds_of_roce ""
	holds '[.unverified[].what | select(contains("mlx5_0"))] | length == 3'
	put ports/1/state "4: ACTIVE"
	put ports/1/gids/2 0000:0000:0000:0000:0000:ffff:c000:0201
	put ports/1/gid_attrs/types/2 "IB/RoCE v1"
	put device/current_link_width 16
	put device/max_link_width 16
	put device/current_link_speed "32.0 GT/s PCIe"
	put device/max_link_speed "32.0 GT/s PCIe"
	finds_of_roce "fail gid_missing"
	put ports/1/gids/3 0000:0000:0000:0000:0000:ffff:c000:0201
	put ports/1/gid_attrs/types/3 "RoCE v2"
	finds_of_roce ""
	run 0 fabprobe links eth1 --rdma-root rdma --json
	holds '.link_ends[0] | .gid_index == "3" and .totals == {}'
	put device/current_link_width 4
	finds_of_roce "info pcie_degraded"
	put device/current_link_speed "2.5 GT/s PCIe"
	put ports/1/state "1: DOWN"
	ip link set eth1 mtu 4191
	finds_of_roce "fail rdma_port_down, warn rdma_mtu, warn pcie_degraded"
	contains out "an active MTU of 2048"
	ip link delete eth1
}

run_tests
