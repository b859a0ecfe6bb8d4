#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# Public sFlow, mirror and SRv6 captures against tshark, and NICs' counters from sysfs.
# shellcheck source=selftests/support/snapshots.sh
source "$(dirname "$0")/../support/snapshots.sh"

need_data() {
	[[ -d $DATA/$1 ]] || skip "no public files in $DATA"
}

# as_capture FILE: a bare datagram is wrapped in UDP.
as_capture() {
	if [[ $1 == *.bin ]]; then
		od -Ax -tx1 -v "$1" | text2pcap -q -u 50000,6343 - - 2>/dev/null
	else
		cat "$1"
	fi
}

test_sflow_has_tsharks_samples_and_headers() {
	local file
	need_data sflow
	for file in "$DATA"/sflow/*; do
		run 0 fabprobe replay "$file" --samples --payload --json
		# tshark does not know discard samples.
		if [[ $file == *drop* || $file == *discard* ]]; then
			holds '.drop_reason >= 0 and .agent != null'
			continue
		fi
		as_capture "$file" | tshark -r - -o sflow.enable_dissection:FALSE -T json --no-duplicate-keys 2>/dev/null |
			jq -r '.. | objects |
			select(.["sflow.flow_sample.sampling_rate"]) | .["sflow.flow_sample.sampling_rate"] as $rate | .. |
			objects | select(.["sflow_245.header"]) |
			[$rate, (.["sflow_245.header.frame_length"] |
			tonumber) - (if (.["sflow_245.header.payload_removed"] // .["sflow_245.header.payload_stripped"] |
			tonumber) >= 4 then 4 else 0 end),
				(.["sflow_245.header"] |
				gsub(":"; ""))[:2 * ([256, (.["sflow_245.header.sampled_header_length"] // 256 | tonumber)] | min)]] |
			.[1] = ([.[1], (.[2] | length / 2)] | max) | join(" ")' >theirs
		jq -r 'select(.header != "") | "\(.sample_rate) \(.bytes) \(.header)"' out | diff - theirs ||
			fail "$file differs"
		cat theirs >>all
	done
	(($(wc -l <all) > 25))
	run 0 fabprobe replay "$DATA/sflow/tcpdump-counters-30.pcap" --json
	holds '.packets | .sflow == 25 and .sflow_bad == 5'
	holds ".sflow.counter_samples == $(tshark -r "$DATA/sflow/tcpdump-counters-30.pcap" -T fields -e \
		sflow_245.numsamples 2>/dev/null | awk '{ sum += $1 } END { print sum }')"
}

test_mirrors_have_tsharks_inner_frames() {
	local file
	need_data mirror
	for file in "$DATA"/mirror/*; do
		run 0 fabprobe replay "$file" --samples --payload --json
		tshark -r "$file" -o ip.defragment:FALSE -Y 'gre && count(eth) == 2' -T fields -E occurrence=l -e eth.dst -e \
			eth.src 2>/dev/null | tr -d ':\t' >theirs
		jq -r '.header[:24]' out | diff - theirs || fail "$file differs"
		[[ -s theirs || $file == *ft-7* ]]
	done
	run 0 fabprobe replay "$DATA/mirror/tcpdump-erspan-iii-ft-7.pcap"
	contains out "58  mirror_bad  ERSPAN of an unknown version or frame type"
}

test_srv6_captures_are_walked_and_hold_no_roce() {
	local file
	need_data srv6
	for file in "$DATA"/srv6/*; do
		run 0 fabprobe replay "$file" --json
		holds ".packets.other == $(tshark -r "$file" 2>/dev/null | wc -l) and .flows == []"
	done
}

test_public_sysfs_trees_are_read() {
	local port=$DATA/infiniband/sysfs-procfs/mlx5_0/ports/1/hw_counters
	need_data infiniband
	run 0 fabprobe nics --rdma-root "$DATA/infiniband/sysfs-procfs" --json
	holds '[.nics[].device] == ["hfi1_0/1", "mlx4_0/1", "mlx4_0/2", "mlx5_0/1"] and .nics[0].totals == {}'
	holds ".nics[3].totals.timeouts == $(<"$port/local_ack_timeout_err") + $(<"$port/roce_adp_retrans")"
	holds ".nics[3].totals.sequence_errors == $(<"$port/out_of_sequence") + $(<"$port/packet_seq_err")"
	run 0 fabprobe nics --rdma-root "$DATA/infiniband/sysfs-gpud-h100" --json
	holds '.nics | length == 9 and all(.totals | has("timeouts"))'
	run 0 fabprobe nics --rdma-root "$DATA/infiniband/sysfs-rdma-exporter-efa"
	contains out rdmap0s0/1
}

# device NAME FILE=VALUE...
device() {
	local counter folder=rdma/$1/ports/1/hw_counters
	mkdir -p "$folder"
	for counter in "${@:2}"; do
		echo "${counter#*=}" >"$folder/${counter%%=*}"
	done
}

test_each_drivers_counters_have_the_same_names() {
	device bnxt_re0 rx_ecn_marked_pkts=1 tx_cnp_pkts=2 np_cnp_pkts=2 rx_cnp_pkts=3 oos_drop_count=1 \
		seq_err_naks_rcvd=3 to_retransmits=5
	device ionic0 rx_rdma_ecn_pkts=1 tx_rdma_cnp_pkts=2 rx_rdma_cnp_pkts=3 resp_rx_outouf_seq=3 \
		req_rx_pkt_seq_err=1 tx_rdma_ack_timeout=5
	device irdma0 RxECNMrkd=1 cnpSent=2 cnpHandled=2 cnpIgnored=1 tcpRetransSegs=5
	device mlx5_0 np_ecn_marked_roce_packets=1 np_cnp_sent=2 rp_cnp_handled=3 rp_cnp_ignored=0 out_of_sequence=4 \
		"packet_seq_err=N/A (no PMA)" local_ack_timeout_err=3 roce_adp_retrans=2 out_of_buffer=6 rx_icrc_encapsulated=7
	device rxe0 out_of_seq_request=3 rcvd_seq_err=1 completer_retry_err=5
	mkdir rdma/odd0
	run 0 fabprobe nics --rdma-root rdma --json
	holds '[.nics[].totals | [.[]]] == [[1, 2, 3, 4, 5], [1, 2, 3, 4, 5], [1, 2, 3, 5], [1, 2, 3, 4, 5, 6, 7],
		[4, 5]]'
}

# incast_on PORT START SECONDS: adds one to the first snapshot on stdin. START is seconds into the window.
incast_on() {
	jq -c --arg port "$1" --argjson start "$2" --argjson seconds "$3" '($port | split(":")) as [$node, $name] |
		select(.node == "h1").incasts =
		[{time: (.time_ms - 10000 + 1000 * $start), duration_ms: (1000 * $seconds), node: $node, port: $name,
		destination: "10.0.0.9", bps: 1, seen_by: "sflow"}]'
}

test_loss_only_during_an_incast_is_congestion_and_not_a_bad_link() {
	local link="leaf1:Ethernet0 spine1:Ethernet0"
	snapshots 'if over("leaf1:Ethernet0") then .lost = 60 | .episodes = [[1797999993000, 1000, 60, 900000]] else
		. end' >lossy
	incast_on spine1:Ethernet0 3 1 <lossy | finds "warn link_congested $link" -
	holds '.incasts[0] | .probes_lost == 120 and .probe_rtt_ns == 900000'
	incast_on spine1:Ethernet0 7 1 <lossy | finds "warn link_lossy $link" -
	jq -c '.paths[].lost *= 10' lossy | incast_on spine1:Ethernet0 3 1 | finds "fail link_lossy $link" -
	# Incasts throughout leave no quiet time to compare with, so the counters must decide.
	incast_on spine1:Ethernet0 0 10 <lossy | finds "warn link_congested $link" -
	contains out "and queues at those times"
}

test_what_two_collectors_saw_at_one_port_is_one_incast() {
	snapshots | incast_on spine1:Ethernet0 3 1 | jq -c 'select(.node == "h1") | ., (.node = "collector" |
		.paths = [] | .incasts[0].time += 20)' >twice
	run 0 fabprobe report twice --json
	holds '.incasts | length == 1'
	jq -c 'select(.node == "collector").incasts[0].time += 2000' twice | run 0 fabprobe report - --json
	holds '.incasts | length == 2'
}

run_tests
