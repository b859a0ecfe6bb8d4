#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# What packets cost on their way in.
#
#            +--> source ==== nic (192.168.0.1), with whatever is being measured
#     load --+
#            +--> other ===== floor, without
# shellcheck source=selftests/bench/lib.sh
source "$(dirname "$0")/lib.sh"

bench_per_packet() {
	local kind
	for kind in tcp udp6 roce roce-tagged roce-srv6 roce-long roce-srv6-long; do
		compare "One packet, beside only passing it: $kind" ns \
			"per_packet $PROGRAMS ours $kind 1 linear" "per_packet $PROGRAMS pass $kind 1 linear"
	done
	for kind in tcp roce roce-srv6-long; do
		compare "The same, with no linear headers: $kind" ns \
			"per_packet $PROGRAMS ours $kind 1 paged" "per_packet $PROGRAMS pass $kind 1 paged"
	done
}

# How many times as many packets two CPUs handle as one.
scaling() {
	calc "2 * $(per_packet "$PROGRAMS" "$1" "$2" 1 linear) / $(per_packet "$PROGRAMS" "$1" "$2" 2 linear)"
}

bench_scaling() {
	local kind
	for kind in roce roce-long; do
		compare "Two CPUs to one destination: $kind" times "scaling ours $kind" "scaling pass $kind"
	done
}

# Replies go to a MAC address that is nobody's.
wire() {
	local link
	ip link add source type veth peer name nic address 02:00:00:00:00:01
	ip link add other type veth peer name floor address 02:00:00:00:00:01
	ip address add 192.168.0.1/24 dev nic
	for link in source nic other floor; do
		ip link set $link up
	done
	ip neighbour add 192.168.0.2 lladdr 02:00:00:00:00:02 dev nic
	ip route add default via 192.168.0.2
}

clean_up() {
	fabprobe detach 2>/dev/null
	[[ -z $(ip link show type veth) ]] || { ip link del nic && ip link del floor; }
}

attach() {
	fabprobe attach --dev nic --speed 400G "$@" >/dev/null
}

# with_xdp INTERFACE PROGRAM COMMAND...
with_xdp() {
	ip link set "$1" xdpdrv obj "$PROGRAMS" program "$2"
	"${@:3}"
	ip link set "$1" xdpdrv off
}

floor_dropping_at_tc() {
	tc qdisc add dev floor clsact
	tc filter add dev floor ingress bpf da obj "$PROGRAMS" sec tc
	"$@"
	tc qdisc del dev floor clsact
}

# The CPU that $DAEMON, its threads and its children have used, by the scheduler's exact count.
daemon_ns() {
	local pid
	for pid in ${DAEMON:+$DAEMON $(pgrep -P "$DAEMON" || true)}; do
		cat /proc/"$pid"/task/*/schedstat
	done | awk '{ sum += $1 } END { printf "%.0f\n", sum }'
}

# $LOAD is the first arguments of `load`.
frames() {
	echo $((LOAD[1] * LOAD[2] * 64))
}

# The CPU that each frame takes beyond the floor's, in the kernel and in $DAEMON.
added_ns() {
	local before kernel
	before=$(daemon_ns)
	kernel=$(taskset -c 0 load "${LOAD[@]}" other source)
	calc "($kernel + $(daemon_ns) - $before) / $(frames)"
}

# serve READY COMMAND...: starts it as $DAEMON, and waits for the shell command READY. On the
# sender's CPU, and unable to preempt it, a daemon wakes to full batches that are still in cache.
serve() {
	taskset -c 0 chrt --batch 0 "${@:2}" >log 2>&1 &
	DAEMON=$!
	await 20 sh -c "$1"
}

dismiss() {
	kill -"${1:-TERM}" "$DAEMON"
	wait "$DAEMON" || true
}

tail_added() {
	attach --mode "$1"
	serve "grep listening log" fabprobe tail -w ours.pcapng
	added_ns
	dismiss
	fabprobe detach
	(($(capinfos -TMrc ours.pcapng | cut -f2) > $(frames) * 8 / 10240))
}

# It cannot sample, so it writes every header; to nowhere, which spares it the disk.
tcpdump_added() {
	serve "grep listening log" tcpdump -i nic -B 65536 -s 192 -w /dev/null udp dst port 4791
	added_ns
	dismiss
}

# A veth copies every frame to give it to XDP, as no NIC does. The last row leaves that out.
bench_capture() {
	LOAD=(roce 600 16 0)
	wire
	compare "Headers to a file, beside tcpdump: tc" "ns added" "tail_added tc" tcpdump_added
	compare "The same: XDP" "ns added" "tail_added native" tcpdump_added
	compare "The same: XDP, less veth's copy" "ns added" "with_xdp floor only_pass tail_added native" tcpdump_added
}

# per_cpu_second UNITS: millions of units of work, of which a frame has so many. The floor drops
# its frames where the work would begin.
per_cpu_second() {
	local ns
	ns=$(added_ns)
	calc "$1 * 1000 / $ns"
}

replies() {
	ip -j -s link show source | jq '.[0].stats64.rx.packets'
}

reflections() {
	local before
	before=$(replies)
	per_cpu_second 1
	(($(replies) - before >= $(frames))) || fail "only $(($(replies) - before)) replies"
}

# A veth takes XDP_TX only where there is XDP.
xdp_reflections() {
	attach --reflect 172.16.0.0/16 --reflect-rate 100000000
	with_xdp floor only_drop with_xdp source only_drop reflections
	fabprobe detach
}

bare_reflections() {
	ip link set nic xdpdrv obj "$FLOOR" program turn_round
	with_xdp floor only_drop with_xdp source only_drop reflections
	ip link set nic xdpdrv off
}

socket_reflections() {
	serve "ss -uln | grep :862" socket_reflector
	floor_dropping_at_tc reflections
	dismiss
}

bench_reflections() {
	LOAD=(stamp 500 8 2000)
	wire
	compare "Reflections, beside a socket reflector" "M/CPU-s" xdp_reflections socket_reflections
	compare "A bare XDP_TX, beside the same" "M/CPU-s" bare_reflections socket_reflections
}

overflows() {
	nstat -asz UdpRcvbufErrors | awk 'NR > 1 { print $2 }'
}

xdp_samples() {
	attach --sflow 172.16.0.0/16 "$@"
	with_xdp floor only_drop per_cpu_second 7
	fabprobe flows --json >out
	holds ".sflow.roce_samples == $(frames) * 7"
	fabprobe detach
}

# daemon_samples COMMAND...
daemon_samples() {
	local before
	before=$(overflows)
	serve "ss -uln | grep :6343" "$@"
	floor_dropping_at_tc per_cpu_second 7
	dismiss INT
	same "$(overflows)" "$before"
}

bench_sflow() {
	local sfcapd="daemon_samples sfcapd -4 -p 6343 -B 8000000 -w ."
	LOAD=(sflow 200 4 5000)
	wire
	compare "sFlow samples, beside sfcapd" "M/CPU-s" xdp_samples "$sfcapd"
	compare "The same, consumed" "M/CPU-s" "xdp_samples --sflow-consume" "$sfcapd"
	cat >sfacctd.conf <<-END
		sfacctd_ip: 192.168.0.1
		sfacctd_pipe_size: 8000000
		sfacctd_disable_checks: true
		plugins: memory
		aggregate: peer_src_ip, src_host, dst_host, src_port, out_iface
		plugin_buffer_size: 102400
		plugin_pipe_size: 102400000
		imt_path: $PWD/sfacctd.pipe
		imt_buckets: 65537
		imt_mem_pools_number: 0
	END
	compare "sFlow samples, consumed, beside sfacctd" "M/CPU-s" "xdp_samples --sflow-consume" \
		"daemon_samples sfacctd -f sfacctd.conf"
}

run_benches
