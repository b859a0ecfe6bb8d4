#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# Linux's netem makes the faults, on the way from spine2 to leaf2.
#
#     spine1 spine2 spine3
#         \    |    /          each leaf is linked to every spine
#        leaf1   leaf2
#          |       |
#          h1      h2
#
# shellcheck source=vmtests/lib.sh
source "$(dirname "$0")/../lib.sh"

LINK="leaf2:swp2 spine2:swp2"

# names KIND WINDOW: the report has that finding and no other. Emulation makes any link look slow at times.
names() {
	fleet_report --window "$2"
	same "$(jq -r --arg kind "$1" '[.findings[] | select(.kind == $kind or (.kind | endswith("_slow") | not)) |
		"\(.kind) \(.link // [] | join(" "))"] | join(", ")' out)" "$1 $LINK"
}

netem() {
	on spine2 tc qdisc del dev swp2 root 2>/dev/null || true
	on spine2 tc qdisc add dev swp2 root netem "$@"
}

measures_delay() {
	names link_slow 6s
	holds '.findings[0].extra_rtt_ns | . > 27000000 and . < 33000000'
}

test_each_fault_is_named_with_its_kind() {
	fabprobe generate --leaves 2 --spines 3 --hosts 1 | up --no-attach
	attach_all "$LAB_TOPOLOGY" --interval $INTERVAL --timeout 2s
	await 20 all_probed 20
	netem loss 20%
	await 20 names link_lossy 6s
	netem delay 30ms
	await 20 measures_delay
	netem duplicate 20%
	await 20 names link_duplicating 4s
	netem delay 50ms reorder 50%
	await 20 names link_reordering 6s
	netem corrupt 30%
	await 20 names link_corrupting 6s
	netem loss 100%
	await 20 names link_down 2s
}

test_one_way_loss_on_ipv4_ecmp() {
	fabprobe generate --leaves 3 --spines 2 --hosts 2 --sids none | up
	for host in h{1..6}; do
		await 20 run 0 on "$host" fabprobe trace --learn -t "$LAB_TOPOLOGY"
	done
	netem loss 20%
	await 20 is_one_way
}

is_one_way() {
	names link_lossy 15s
	holds '.findings[0].from == "spine2:swp2"'
}

run_tests
