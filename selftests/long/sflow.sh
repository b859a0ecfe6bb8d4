#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# A live collector, h2, fed by a leaf that samples as each vendor's switch does.
#
#     h1, h3 --RoCE--> leaf1 --> h4
#                        `--sFlow--> h2
# shellcheck source=selftests/support/lab.sh
source "$(dirname "$0")/../support/lab.sh"

# Slow enough that a stalled sender does not split an incast.
up() {
	lab up --leaves 1 --hosts 4 --speed 40M --interval 20ms --collector h2
}

incast() {
	lab traffic --from h1,h3 --to h4 --load 100% "$@" >/dev/null
}

# The filter of a report whose last incast is the one that `incast` makes.
FOUND='.incasts | sort_by(.time) | last | .node == "leaf1" and .port == "swp6" and (.sources | length) == 2'

# dissect FIELD: prints what tshark reads there in each datagram.
dissect() {
	tshark -r wire.pcap -T fields "${@/#/-e}" 2>/dev/null
}

test_each_vendors_samples_show_the_incast_at_its_port() {
	local vendor
	up
	for vendor in sonic cumulus eos nxos junos; do
		on h2 fabprobe detach
		on h2 fabprobe attach -t "$LAB_TOPOLOGY" --interval 20ms --sflow 0.0.0.0/0
		incast --vendor $vendor --sflow 5 --duration 4s
		node_says h2 report "$FOUND"
		# Sampled in both directions, a packet still counts once.
		holds '.incasts | length == 1 and .[0].utilization < 1.3'
	done
}

test_sonics_defaults_are_judged_and_status_and_doctor_advise_alike() {
	local advice
	up
	start h2 wire tcpdump -ni eth1 -U -w wire.pcap 'udp port 6343'
	incast --vendor sonic --duration 25s
	stop $!
	node_says h2 report "$FOUND"
	same "$(dissect sflow.flow_sample.sampling_rate | tr , '\n' | sort -u | xargs)" 40
	same "$(dissect sflow.flow_sample.output_interface_value | tr , '\n' | sort -u | xargs)" 0
	same "$(dissect sflow_245.ifspeed | tr , '\n' | sort -u | xargs)" 40000000

	node_says h2 status '[.agents[] | select(.node == "leaf1").advice[]] | length == 1'
	advice=$(jq -r '.agents[].advice[]?' out)
	[[ $advice == "samples 1 in 40, too few to show an incast of 5 s at 40 Mbit/s; sample 1 in 12,"* ]] ||
		fail "$advice"
	node_says h2 doctor 'any(.findings[]; .kind == "sflow_falls_short")'
	contains out "(leaf1) $advice"
}

test_a_collector_for_100_switches_takes_under_64_mib() {
	fabprobe generate --leaves 68 --spines 32 --hosts 32 >fabric.yaml
	lab up --leaves 1 --no-attach
	on h1 fabprobe attach --dev eth1 --max-paths 16 -t fabric.yaml --sflow 172.16.0.0/16
	node_says h1 status '.max_flows == 32768 and .memory_bytes < 64 * 1048576'
}

# The datagrams that h2's stack has refused, for want of a socket.
refused() {
	on h2 nstat -asz UdpNoPorts | awk '$1 == "UdpNoPorts" { print $2 }'
}

test_consumed_datagrams_are_decoded_and_never_reach_the_stack() {
	local before suggested='any(.findings[]; .kind == "sflow_unanswered" and (.message | contains("--sflow-consume")))'
	up
	incast --sflow 2 --duration 200ms
	(($(refused) > 0)) || fail "the datagrams were not passed on"
	node_says h2 doctor "$suggested"
	mkdir files
	on h2 sfcapd -w files >sfcapd.log 2>&1 &
	await 10 node_says h2 doctor "$suggested | not"

	on h2 fabprobe attach -t "$LAB_TOPOLOGY" --interval 20ms --sflow 0.0.0.0/0 --sflow-consume
	kill $!
	wait $! || true
	node_says h2 doctor "$suggested | not"
	before=$(refused)
	incast --sflow 2 --duration 1500ms
	node_says h2 report "$FOUND"
	same "$(refused)" "$before"
}

test_an_incast_is_in_the_metrics_with_its_port_and_time() {
	local start
	up
	incast --sflow 2 --duration 1500ms
	node_says h2 report "$FOUND"
	on h2 fabprobe metrics >exposed
	promtool check metrics <exposed
	start=$(awk '/^fabprobe_incast_start_timestamp_seconds.*device="leaf1",port="swp6"/ { print $NF }' exposed)
	holds ".incasts[0].time / 1000 - $start | fabs < 0.1"
}

run_tests
