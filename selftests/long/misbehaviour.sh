#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# Each kind of trouble that the simulator plays, seen once with real packets.
# shellcheck disable=SC2016 # The dollars are jq's.
# shellcheck source=selftests/support/lab.sh
source "$(dirname "$0")/../support/lab.sh"

# lost_over PORT FILTER: the filter holds for the list of paths that cross the port.
lost_over() {
	lab snapshot --window 1h | jq -s --arg port "$1" '[.[].paths[] | select(any(.route[]; . == $port))]' >out
	holds "$2"
}

# reports FILTER: the filter holds for one of the fleet's findings.
reports() {
	fleet_report
	holds "any(.findings[]; $1)"
}

test_bursts_lose_probes_only_in_runs() {
	lab up --leaves 2 --spines 2 --hosts 2
	await 10 all_probed 20
	lab fault leaf1 spine1 --burst 20ms --every 200ms
	# The window also holds the time before the fault, so only the runs say how much is lost.
	await 30 lost_over spine1:swp1 '(map(.lost) | add) as $lost | $lost > 300 and
		$lost > 2 * (map(.loss_events // 0) | add) and any(.outage_lost > 0)'
	holds '(map(.lost) | add) < (map(.sent) | add) / 2'
	refuses 2 "shorter than --every" lab fault leaf1 spine1 --burst 1s
}

overflow() {
	lab traffic --from h1,h2 --to h3 --rate 20M --duration 200ms >/dev/null
	lost_over h3:eth1 "$1"
}

test_an_incast_overflows_a_real_queue_and_delays_the_probes_that_survive() {
	lab up --leaves 2 --spines 2 --hosts 2 --speed 20M
	await 10 all_probed 20
	lab fault h3:eth1 --queue 20000
	on leaf2 tc qdisc show dev swp3 >qdiscs
	contains qdiscs "tbf"
	# A full queue takes 8 ms to drain.
	await 30 overflow '(map(.lost) | add) > 100 and any(.rtt.max_ns > 4000000)'
	lab heal
	on leaf2 tc qdisc show dev swp3 >qdiscs
	! grep -q tbf qdiscs || fail "the queue is still there"
}

test_probes_for_a_withdrawn_link_return_four_hops_longer() {
	lab up --leaves 3 --spines 2 --hosts 1
	await 10 all_probed 20
	lab fault leaf1 spine1 --detour
	on leaf1 timeout 20 tcpdump -Q out -vni swp3 -c 100 'ip6 proto 41' >returned
	grep -q 'hlim 57' returned || fail "no probe crossed seven switches: $(head returned)"
	await 30 reports '.kind == "link_bypassed" and .link == ["leaf1:swp1", "spine1:swp1"]'
	refuses 2 "between two switches" lab fault h1:eth1 --detour
}

test_a_spine_that_drops_some_flows_is_a_black_hole() {
	lab up --leaves 3 --spines 2 --hosts 2
	await 10 all_probed 20
	lab fault spine2 --flows 5%
	await 60 reports '.kind == "switch_black_hole" and .node == "spine2"'
}

# The lab's switch chooses its pairs by a fixed hash, and no standby loop crosses these.
test_far_leaves_find_port_pairs_that_no_path_crosses() {
	lab up --leaves 12 --spines 1 --hosts 1 --interval 2ms
	fabprobe plan -t "$LAB_TOPOLOGY" --out plans
	await 20 all_probed 200
	# A plan from a file has the same far leaves, and so they keep their state.
	on h3 fabprobe attach --plan plans/h3.json --interval 2ms
	lab fault spine1 --port-pairs 3%
	await 60 fleet_finds "fail switch_black_hole spine1" --window 4s
	contains out "leaf3 > spine1 > leaf6"
	jq -c 'del(.dead_far_leaves)' snapshots.json | run 0 fabprobe report -
	on h3 fabprobe metrics >series
	contains series 'fabprobe_far_leaf_lost{prober="h3",port="h3:eth1",ingress="spine1:swp3",egress="spine1:swp6"}'
	lab heal
	await 20 fleet_finds "" --window 4s
}

run_tests
