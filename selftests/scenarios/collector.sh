#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# The switches' sFlow and mirrors, on 4 leaves, 2 spines and hosts h1 to h8; and exports to other collectors.
# shellcheck source=selftests/support/lab.sh
source "$(dirname "$0")/../support/lab.sh"

# As in roce.sh: slow enough that a stalled sender does not split an incast.
up() {
	lab up --speed 40M --interval 20ms --collector h2 "$@"
}

test_from_sflow_alone_an_incast_has_its_leaf_port_sources_and_paths() {
	up
	start h2 other tcpdump -ni eth1 -c 50 -w other.pcap 'udp port 6343'
	lab traffic --from h1,h3,h5 --to h8 --load 100% --sflow 2 --duration 1500ms
	wait $!
	node_says h2 report '.incasts | length == 1 and (.[0] | .node == "leaf4" and .port == "swp4" and .ifindex == "4" and
		.flows == {merged: 3, full: 3} and (([.sources[].bps] | add) / .bps | . > 0.99 and . < 1.01))'
	# Leaf N has the host 2N-1 on swp3 and spine M on swpM, and spine M has leaf N on swpN.
	holds '[.incasts[0].paths[] | (.keys.ipsource[-1:] | tonumber + 1) as $twice | .path[1].node[-1:] as $spine |
		[.path[] | "\(.node):\(.port) \(.values[0])"] ==
		["leaf\($twice / 2):swp3 64", "spine\($spine):swp\($twice / 2) 63", "leaf4:swp\($spine) 62"] and
		.path[2].remoteport == "swp4"] == [true, true, true]'
	same "$(tshark -r other.pcap -Y 'sflow_245.version == 5 && infiniband.bth' 2>/dev/null | wc -l)" 50

	lab traffic --to h7 --load 100% --sflow 2 --duration 1500ms --ipv6
	lab traffic --from h1 --to h6 --load 100% --sflow 2 --duration 1s
	fleet_report --window 1h
	holds '.incasts | length == 2 and (.[] | select(.port == "swp3") | (.sources | length) == 7 and
		(.also_seen | contains("h7:eth1")))'
	holds '.sampling.sflow | .senders >= 5 and .sample_rate == 2 and .shortest_ns > 800000000 and
		.shortest_ns < 810000000'
}

test_a_mirror_session_is_named_as_its_switch_port() {
	up --leaves 2
	start h2 wire tcpdump -ni eth1 -c 20 -w wire.pcap 'ip proto 47'
	lab traffic --from h1,h3 --to h4 --load 100% --sflow 0 --mirror leaf2:swp4 --duration 1s
	wait $!
	node_says h2 report '.incasts | length == 1 and (.[0] | .node == "leaf2" and .port == "swp4" and
		.seen_by == "mirror" and (.sources | length) == 2)'
	same "$(tshark -r wire.pcap -Y 'erspan.spanid == 4 && infiniband.bth' 2>/dev/null | wc -l)" 20
}

test_the_tables_come_when_asked_for_and_span_and_egress_go_with_detach() {
	local small before
	lab up --leaves 1 --interval 10ms --sample 1
	before=$(on h1 ip -d link show eth1 | grep -o 'promiscuity [0-9]*' && on h1 tc qdisc show dev eth1)
	await 10 all_probed 50
	small=$(on h1 fabprobe status --json | jq .memory_bytes)
	on h1 fabprobe attach -t "$LAB_TOPOLOGY" --interval 10ms --sflow 10.0.0.0/8 --max-flows 100000 \
		--span eth1=leaf1:swp3 --egress --sample 1
	node_says h1 status ".max_flows == 131072 and .memory_bytes > $small + 40000000"
	node_says h1 snapshot '.paths | all(.sent >= 50 and .lost == 0)'
	on h1 ip -d link show eth1 | grep -q 'promiscuity 1'
	lab traffic --from h1 --to h2 --duration 100ms --json >sent.json
	node_says h1 flows "(.flows[] | select(.seen == \"sent\") | .bytes) == $(jq '.flows[0].bytes' sent.json)"
	on h1 fabprobe detach
	same "$(on h1 ip -d link show eth1 | grep -o 'promiscuity [0-9]*' && on h1 tc qdisc show dev eth1)" "$before"
}

test_without_samples_the_nics_counters_name_victim_and_contributor() {
	local host
	lab up --leaves 1 --no-attach
	for host in h1 h2; do
		mkdir -p $host/mlx5_0/ports/1/hw_counters
		echo 4294967000 | tee $host/mlx5_0/ports/1/hw_counters/{np_cnp_sent,rp_cnp_handled} >/dev/null
		on $host fabprobe attach -t "$LAB_TOPOLOGY" --interval 10ms --rdma-root $host
	done
	echo 900000 | tee h1/mlx5_0/ports/1/hw_counters/np_cnp_sent >h2/mlx5_0/ports/1/hw_counters/rp_cnp_handled
	fleet_finds ""
	holds '[.victims[], .contributors[] | [.node, .recent.cnps_sent, .recent.cnps_received]] ==
		[["h1", 900296, 0], ["h2", 0, 900296]]'
	fabprobe report snapshots.json | grep -E '^victim +h1 mlx5_0/1'
	on h1 fabprobe metrics | grep -F 'fabprobe_nic_cnps_sent_total{prober="h1",device="mlx5_0/1"} 900000'
}

# collect PROGRAM PORT: nfdump's collector, on this namespace's loopback. $! is its process.
collect() {
	mkdir "$1"
	"$1" -b 127.0.0.1 -p "$2" -B 4000000 -w "$1" >"$1.log" 2>&1 &
	await 10 is_listening "$2"
}

is_listening() {
	[[ $(ss -Hlun "sport = $1") ]]
}

is_drained() {
	[[ $(ss -Hlun "sport = $1" | awk '{ print $2 }') == 0 ]]
}

# has_totals PROGRAM PORT PID PACKETS BYTES: its file is whole only once it has ended.
has_totals() {
	await 10 is_drained "$2"
	kill -TERM "$3"
	wait "$3" || true
	same "$(nfdump -R "$1" -N -q -o 'fmt:%pkt %byt' |
		awk '{ packets += $1; bytes += $2 } END { print packets, bytes }')" "$4 $5"
}

test_nfdump_takes_both_exports_and_has_the_same_totals() {
	local sflow ipfix packets bytes
	lab up --leaves 1 --interval 10ms --sample 3
	collect sfcapd 6343 && sflow=$!
	collect nfcapd 4739 && ipfix=$!
	fabprobe export --pin-root "$(on h2 printenv FABPROBE_PIN_ROOT)" --sflow 127.0.0.1 --ipfix 127.0.0.1 --json >out \
		2>err &
	await 10 grep -q listening err
	lab traffic --from h1 --to h2 --qps 3 --duration 300ms
	lab traffic --from h1 --to h2 --duration 300ms --ipv6
	stop $!
	packets=$(jq .packets out) bytes=$(jq .bytes out)
	node_says h2 flows "[([.flows[].packets] | add), ([.flows[].bytes] | add)] == [$packets, $bytes] and $packets > 500"
	# sFlow counts a frame with its FCS, and IPFIX the IP packet.
	has_totals sfcapd 6343 "$sflow" "$packets" $((bytes + 4 * packets))
	has_totals nfcapd 4739 "$ipfix" "$packets" $((bytes - 14 * packets))
}

test_ipfix_carries_the_srh_and_nothing_exported_has_keys_or_payload() {
	/usr/bin/python3 - <<-'EOF'
		from scapy.all import IPv6, IPv6ExtHdrSegmentRouting, UDP, Ether, wrpcap
		write_only = bytes.fromhex("0a00ffff 00000123 00000001") + b"ADDRESS!" + b"KEY!"
		write_only += bytes([0, 0, 0, 8]) + b"PAYLOAD!" + bytes(4)
		wrpcap("srv6.pcap", Ether(src="02:00:00:00:00:01", dst="02:00:00:00:00:02") / IPv6(dst="fcbb:bbbb:20::") /
		       IPv6ExtHdrSegmentRouting(addresses=["fcbb:bbbb:30::", "fcbb:bbbb:20::"], tag=77) /
		       IPv6(src="2001:db8::1", dst="2001:db8::2") / UDP(sport=49152, dport=4791) / write_only)
	EOF
	collect nfcapd 4739
	collect sfcapd 6343
	tcpdump -ni lo -c 2 -w exported.pcap udp 2>capture.err &
	await 10 grep -q listening capture.err
	run 0 fabprobe export srv6.pcap --sflow 127.0.0.1 --ipfix 127.0.0.1:4739
	wait $!
	! grep -aE 'ADDRESS|KEY!|PAYLOAD' exported.pcap || fail "it was not blanked"
	same "$(tshark -r exported.pcap -Y sflow -T fields -e infiniband.reth.dmalen -e infiniband.bth.destqp \
		2>/dev/null | xargs)" "8 0x000123"
	tshark -r exported.pcap -Y cflow -V 2>/dev/null >out
	contains out "SrcAddr: 2001:db8::1" "fc bb bb bb 00 30 00 00 00 00 00 00 00 00 00 00 fc bb bb bb 00 20"
	! grep Malformed out || fail "tshark objects"
	refuses 2 "cannot find the collector" fabprobe export srv6.pcap --sflow 127.0.0.1:99999
}

run_tests
