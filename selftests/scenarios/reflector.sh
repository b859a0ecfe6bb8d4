#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# The reflector as scapy and tshark see it, and probes to it.
#
#     h1 - leaf1 - h2
#
# shellcheck source=selftests/support/lab.sh
source "$(dirname "$0")/../support/lab.sh"

two_hosts() {
	fabprobe generate --leaves 1 --spines 1 --sids none | lab up -t - --no-attach "$@" >/dev/null
}

# sender ADDRESS answered|silent
sender() {
	on h1 "$TOP/selftests/support/stamp_sender.py" "$@"
}

test_a_scapy_sender_gets_correct_replies_in_each_mode() {
	local mode
	two_hosts --mode generic
	for mode in native generic tc; do
		on h2 fabprobe attach --dev eth1 --mode $mode --reflect 10.0.0.0/24 --reflect 2001:db8::1
		sender 10.0.0.2 answered
		sender 2001:db8::2 answered
		node_says h2 status '.packets | .reflected == 10 and .stamp_reflection == 2'
		on h2 fabprobe detach
	done
}

test_it_is_silent_to_senders_outside_its_prefixes() {
	two_hosts
	on h2 fabprobe attach --dev eth1 --reflect 10.0.0.128/25
	sender 10.0.0.2 silent
	sender 2001:db8::2 silent
	node_says h2 status '.packets | .reflected == 0 and .stamp_refused == 2'
	refuses 2 "write an IP address" on h2 fabprobe attach --dev eth1 --reflect everybody
}

test_tshark_decodes_our_probes_and_reflections() {
	two_hosts
	on h2 fabprobe attach --dev eth1 --reflect 10.0.0.1 --reflect 2001:db8::1
	on h1 fabprobe attach --peer 10.0.0.2 --peer 2001:db8::2
	on leaf1 timeout 60 tcpdump -ni swp2 -c 1200 -w - udp >seen.pcap
	tshark -r seen.pcap -o udp.check_checksum:TRUE -o ip.check_checksum:TRUE -d udp.port==862,twamp.test \
		-T fields -E separator=, \
		-e udp.srcport -e ip.checksum.status -e udp.checksum.status -e twamp.test.sender_ttl -e frame.len | sort -u |
		xargs >seen
	same "$(cat seen)" "862,,1,63,134 862,,1,63,4214 862,1,1,63,114 862,1,1,63,4214 \
8621,,1,0,134 8621,,1,0,4214 8621,1,1,0,114 8621,1,1,0,4214"
	node_says h1 snapshot '.paths | length == 2 and all(.directed and .lost == 0 and .corrupt == null and
		.state == "up")'
	holds '.paths[1].route[2] == "2001.db8..2:stamp"'
}

loses_only() {
	node_says h1 snapshot ".paths[0] | .lost > 100 and $1"
}

test_only_a_stateful_reflector_tells_the_direction() {
	two_hosts
	# Before the reflector runs; what that loses is taken back.
	on h1 fabprobe attach -t "$LAB_TOPOLOGY"
	await 10 node_says h1 snapshot '.paths[0].state == "never_answered"'
	on h2 fabprobe attach -t "$LAB_TOPOLOGY"
	await 10 node_says h1 snapshot '.paths[0] | .state == "up" and .lost == 0'
	await 10 all_probed 300
	fleet_finds ""
	lab fault h2 leaf1 --loss 20% --one-way
	await 20 loses_only '.lost_back == .lost'
	lab heal
	on h1 fabprobe detach
	on h2 fabprobe attach -t "$LAB_TOPOLOGY" --stateless
	on h1 fabprobe attach -t "$LAB_TOPOLOGY"
	lab fault h2 leaf1 --loss 20% --one-way
	await 20 loses_only '.directed == null and .lost_back == null'
}

test_drops_for_the_rate_are_not_blamed_on_a_link() {
	two_hosts
	on h2 fabprobe attach -t "$LAB_TOPOLOGY" --reflect-rate 300
	on h1 fabprobe attach -t "$LAB_TOPOLOGY"
	await 20 loses_only true
	fleet_finds "fail probing_stalled h2"
	holds '.findings[0].next_step | test("--reflect-rate")'
}

run_tests
