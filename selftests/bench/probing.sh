#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# What probing costs, how steady it is, and how soon it tells.
# shellcheck source=selftests/bench/lib.sh
source "$(dirname "$0")/lib.sh"

one_host() {
	lab up --leaves 1 --spines 1 --hosts 1 --no-attach >/dev/null
}

plan_of() {
	fabprobe plan -t "$LAB_TOPOLOGY" --node h1 --json | many_paths "$1" >plan.json
}

attach() {
	on h1 fabprobe attach --plan plan.json "$@" >/dev/null
}

detach() {
	on h1 fabprobe detach
}

# at_leaf FRAMES FILE: captures the probes that h1 sends.
at_leaf() {
	on leaf1 tcpdump -i any -y LINUX_SLL2 -Q in -B 65536 -s 256 -c "$1" -w "$2" 'ip6 proto 41' 2>/dev/null
}

# Leaves h1 detached, with plan.json for our prober and probes.pcap for the other.
sixty_four_paths() {
	one_host
	plan_of 64
	attach --size min
	on h1 tcpdump -i eth1 -Q out -c 256 -w probes.pcap 'ip6 proto 41' 2>/dev/null
	detach
}

probes_heard() {
	on h1 fabprobe status --json | jq .packets.probe
}

# These three print the share of one core that 64,000 probes a second take, in percent.
kernel_share() {
	local ns before start
	measure_rest
	attach --size min --cpu 1
	before=$(probes_heard) start=$EPOCHREALTIME
	ns=$(cpu_ns sleep 2)
	calc "$ns / 2e7 * 64000 * ($EPOCHREALTIME - $start) / ($(probes_heard) - $before)"
	detach
}

socket_share() {
	measure_rest
	calc "$(cpu_ns fabprobe lab exec h1 taskset -c 1 socket_prober eth1 probes.pcap 2) / 2e7"
}

# fping will not send so fast, so its figure is scaled up from the 32,000 echoes that it sends.
fping_share() {
	measure_rest
	calc "$(cpu_ns fabprobe lab exec h1 taskset -c 1 sh -c \
		'fping -q -b 120 -i 0.001 -p 1 -c 500 -f targets 2>/dev/null') / 32000 * 64000 / 1e7"
}

bench_probes() {
	sixty_four_paths
	compare "64,000 probes/s, beside a socket prober" "% of a core" kernel_share socket_share
	for _ in $(seq 64); do
		on h1 ip -j -6 route show default | jq -r '.[0].gateway + "%eth1"'
	done >targets
	compare "64,000 probes/s, beside fping" "% of a core" kernel_share fping_share
}

# The 99th percentile of how far from 1 ms apart one path's probes reach the leaf, in microseconds.
interval_error() {
	tshark -r "$1" -T fields -E occurrence=l -e frame.time_relative -e ipv6.src 2>/dev/null |
		awk '$2 in last { error = ($1 - last[$2]) * 1e6 - 1000; print error < 0 ? -error : error } { last[$2] = $1 }' |
		percentile 99
}

kernel_error() {
	attach --size min
	at_leaf 64000 leaf.pcap
	detach
	interval_error leaf.pcap
}

socket_error() {
	on h1 socket_prober eth1 probes.pcap 2 &
	at_leaf 64000 leaf.pcap
	wait $!
	interval_error leaf.pcap
}

bench_steadiness() {
	sixty_four_paths
	for cpu in $(seq 0 $(($(nproc) - 1))); do
		taskset -c "$cpu" timeout 600 sh -c 'while :; do :; done' &
	done
	compare "p99 error of the interval, every CPU busy" us kernel_error socket_error
}

bench_alarm() {
	lab up --leaves 1 --spines 2 --hosts 1 >/dev/null
	mkfifo feed
	fabprobe lab exec h1 fabprobe tail --only events --json >feed 2>log &
	alarm leaf1 spine2 11 <feed >delays
	printf '%-52s %9.1f intervals (%.1f to %.1f)\n' "Link dead to event in tail" \
		"$(percentile 50 <delays)e-3" "$(percentile 0 <delays)e-3" "$(percentile 100 <delays)e-3"
}

# Milliseconds of CPU, with the default window filled.
snapshot_ms() {
	local TIMEFORMAT='%3U %3S' root
	plan_of "$1"
	attach
	sleep 2
	root=$(on h1 printenv FABPROBE_PIN_ROOT)
	{ time for _ in $(seq 10); do fabprobe snapshot --pin-root "$root" >snapshot.json; done; } 2>&1 |
		awk '{ print ($1 + $2) * 100 }'
	holds ".paths | length == $1" snapshot.json
	detach
}

bench_snapshot() {
	one_host
	compare "snapshot of 4,096 paths, beside 409" ms "snapshot_ms 4096" "snapshot_ms 409"
}

median_rtt_us() {
	plan_of "$1"
	attach
	sleep 3
	on h1 fabprobe snapshot | jq '[.paths[].rtt.p50_ns] | sort | .[length / 2 | floor] / 1000'
	detach
}

bench_rtt() {
	one_host
	compare "Median RTT with 64 paths, beside one" us "median_rtt_us 64" "median_rtt_us 1"
}

bench_memory() {
	lab up --planes 32 --leaves 1 --spines 1 --hosts 1 --no-attach >/dev/null
	on h1 fabprobe attach -t "$LAB_TOPOLOGY" >/dev/null
	printf '%-52s %9.1f MiB\n' "Kernel memory, 32 ports and $(nproc) CPUs" \
		"$(on h1 fabprobe status --json | jq '.memory_bytes / 1048576')"
}

run_benches
