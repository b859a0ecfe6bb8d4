#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# RoCE through the lab's ordinary IP forwarding, on 4 leaves, 2 spines and hosts h1 to h8.
# shellcheck source=selftests/support/lab.sh
source "$(dirname "$0")/../support/lab.sh"

# A sender that stalls for a third of a second at 100M would split an incast. At this speed it
# takes 1.7 s.
SLOW=(--speed 20M)

# tshark_flows CAPTURE: "source destination qp packets", a line each.
tshark_flows() {
	tshark -r "$1" -Y 'udp.dstport == 4791 && infiniband.bth && !icmp && !icmpv6' \
		-T fields -E occurrence=l -E separator=' ' \
		-e ip.src -e ipv6.src -e ip.dst -e ipv6.dst -e infiniband.bth.destqp 2>/dev/null | sort | uniq -c |
		while read -r packets source destination qp; do
			echo "$source $destination $((qp)) $packets"
		done | sort
}

our_flows() {
	jq -r '.flows[] | "\(.source) \(.destination) \(.qp) \(.packets)"' | sort
}

flows_are() {
	same "$(on "$1" fabprobe flows --json | our_flows)" "$2"
}

test_an_even_seven_to_one_incast_is_one_event_with_all_its_sources() {
	lab up "${SLOW[@]}" --interval 10ms
	lab traffic --to h8 --duration 2s --load 100%
	lab traffic --to h1 --duration 2s --load 100% --ipv6
	fleet_finds ""
	holds '.incasts | length == 2 and all(.event == "incast_congestion" and .utilization > 0.8 and .duration_ms > 1000)'
	holds '.incasts[] | select(.node == "h8") | .port == "eth1" and .destination == "10.0.0.8" and
		([.sources[].source] | sort) == [range(1; 8) | "10.0.0.\(.)"]'
	holds '.incasts[] | select(.node == "h1") | .destination == "2001:db8::1" and
		([.sources[].node] | sort) == [range(2; 9) | "h\(.)"]'
	holds '.incasts | all(. as $all | .sources | all(.bps > $all.bps / 9 and .bps < $all.bps / 5))'
	run 0 on h8 fabprobe report
	contains out "10.0.0.8 (h8:eth1)" "10.0.0.7"
}

test_a_ring_at_line_rate_and_a_lone_sender_raise_nothing() {
	lab up "${SLOW[@]}" --interval 10ms
	lab traffic --ring --load 100% --duration 2s
	lab traffic --from h1 --to h8 --qps 16 --load 100% --duration 1s --ipv6
	fleet_finds ""
	holds '.incasts == []'
	node_says h4 flows '.roce | .opcodes.RC_ACK > 0 and .bytes > 4000000'
}

test_tail_writes_what_tshark_reads_and_replay_agrees() {
	local sent
	lab up --leaves 2 --sample 1 --interval 10ms
	start h4 live fabprobe tail -w samples.pcapng --json
	lab traffic --from 'h[1-3]' --to h4 --qps 2 --duration 1s --json >sent.json
	sent=$(our_flows <sent.json)
	await 10 flows_are h4 "$sent"
	stop $!
	same "$(tshark_flows samples.pcapng)" "$sent"
	same "$(tshark -r samples.pcapng -o ip.check_checksum:TRUE -T fields -e frame.interface_name -e frame.cap_len \
		-e ip.checksum.status -e ip.ttl -Y 'ip.src == 10.0.0.1' | sort -u | xargs)" "eth1 256 1 61"
	holds '.kind == "incast" and (.sources | length) == 3' <(head -n 1 live.out)

	run 0 fabprobe replay samples.pcapng -t "$LAB_TOPOLOGY" --json
	same "$(our_flows <out)" "$sent"
	holds "([.flows[].bytes] | add) == $(jq '[.flows[].bytes] | add' sent.json)"
	holds '.incasts[0] | .node == "h4" and ([.sources[].node] | sort) == ["h1", "h2", "h3"]'
	# A host without a speed is not judged at the others'.
	fabprobe import "$LAB_TOPOLOGY" --json |
		jq 'del(.links[] | select(any(.endpoints[]; . == "h4:eth1")) | .speed)' >speedless.json
	run 0 fabprobe replay samples.pcapng -t speedless.json --json
	holds '.incasts == []'
}

test_lab_traffic_is_valid_roce_to_tshark() {
	lab up --leaves 2 --no-attach
	start leaf1 wire tcpdump -ni swp3 -c 34 -w - 'udp port 4791'
	lab traffic --from h1 --to h4 --duration 500ms --size 1024 --rate 1M
	wait $!
	same "$(tshark -r wire.out -T fields -e infiniband.bth.opcode -e infiniband.reth.dmalen -e _ws.malformed |
		sort -n | uniq -c | xargs)" "2 6 16384 28 7 2 8 2 17"
}

test_tail_reports_a_full_disk() {
	lab up --leaves 1 --interval 10ms
	run 3 on h1 fabprobe tail -w /dev/full --duration 5s
	contains err "No space left on device"
}

test_jumbo_frames_and_fragments_pass_in_every_mode() {
	local mode
	lab up --leaves 1 --mtu 9216 --no-attach --mode generic
	for mode in native generic tc; do
		on h1 fabprobe attach -t "$LAB_TOPOLOGY" --mode $mode
		run 0 on h2 ping -c 3 -i 0.01 -w 20 -s 9100 -M "do" -p a55a 10.0.0.1
		run 0 on h2 ping -c 3 -i 0.01 -w 20 -s 20000 -p a55a 2001:db8::1
		! grep -q wrong out || fail "the payload was changed"
		await 10 node_says h1 snapshot '.paths | all(.large_sent > 10 and .lost == 0)'
		on h1 fabprobe detach
	done
}

test_public_captures_give_tsharks_counts_replayed_and_live() {
	local capture expected
	[[ -d $DATA/roce ]] || skip "no public captures"
	lab up --leaves 1 --hosts 1 --mtu 9216 --no-attach
	for capture in "$DATA"/roce/*.pcap; do
		expected=$(tshark_flows "$capture")
		[[ $capture != *rxe* || -n $expected ]]
		same "$(fabprobe replay "$capture" --json | our_flows)" "$expected"
		on h1 fabprobe attach --dev eth1 --sample 1
		on leaf1 tcpreplay --pps 5000 -i swp3 "$capture" >/dev/null
		await 10 flows_are h1 "$expected"
		on h1 fabprobe detach
	done
}

run_tests
