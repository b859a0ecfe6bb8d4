#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# What packets cost on their way in.
#
#     load --> source ==== nic (192.168.0.1), with whatever is being measured
# shellcheck source=selftests/bench/lib.sh
source "$(dirname "$0")/lib.sh"

bench_per_packet() {
	local kind
	for kind in tcp udp6 roce roce-long roce-srv6; do
		compare "One packet, beside only passing it: $kind" ns \
			"per_packet $PROGRAMS ours $kind 1" "per_packet $PROGRAMS pass $kind 1"
	done
}

# How many times as many packets two CPUs handle as one.
scaling() {
	calc "2 * $(per_packet "$PROGRAMS" "$1" "$2" 1) / $(per_packet "$PROGRAMS" "$1" "$2" 2)"
}

bench_scaling() {
	local kind
	for kind in roce roce-long; do
		compare "Two CPUs to one destination: $kind" times "scaling ours $kind" "scaling pass $kind"
	done
}

# Replies go to a MAC address that is nobody's.
wire() {
	ip link add source type veth peer name nic address 02:00:00:00:00:01
	ip address add 192.168.0.1/24 dev nic
	ip link set source up
	ip link set nic up
	ip neighbour add 192.168.0.2 lladdr 02:00:00:00:00:02 dev nic
	ip route add default via 192.168.0.2
}

clean_up() {
	fabprobe detach 2>/dev/null
	[[ -z $(ip link show type veth) ]] || ip link del nic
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

dropping_at_tc() {
	tc qdisc add dev nic clsact
	tc filter add dev nic ingress bpf da obj "$PROGRAMS" sec tc
	"$@"
	tc qdisc del dev nic clsact
}

# The CPU for each frame of $LOAD, which is the arguments of `load`; making it is included.
frame_ns() {
	local ns
	ns=$(cpu_ns taskset -c 0 load source "${LOAD[@]}")
	calc "$ns / $(frames)"
}

frames() {
	echo $((LOAD[1] * LOAD[2] * 64))
}

# listen COMMAND...: starts it, and waits until it says that it is listening. $! is its process.
listen() {
	"$@" >log 2>&1 &
	await 20 grep -q listening log
}

# tail_added MODE COMMAND...: the command measures a frame with nothing of ours there.
tail_added() {
	local without with
	without=$("${@:2}")
	attach --mode "$1"
	listen fabprobe tail -w ours.pcapng
	with=$(frame_ns)
	stop $!
	fabprobe detach
	(($(capinfos -TMrc ours.pcapng | cut -f2) > $(frames) * 9 / 10240))
	calc "$with - $without"
}

# It cannot sample, so it writes every header; to nowhere, which spares it the disk.
tcpdump_added() {
	local without with
	without=$(frame_ns)
	listen tcpdump -i nic -B 65536 -s 192 -w /dev/null udp dst port 4791
	with=$(frame_ns)
	stop $!
	calc "$with - $without"
}

# A veth copies every frame to give it to XDP, as no NIC does. The last row leaves that out.
bench_capture() {
	LOAD=(roce 1 30000 0)
	wire
	compare "Headers to a file, beside tcpdump: tc" "ns added" "tail_added tc frame_ns" tcpdump_added
	compare "The same: XDP" "ns added" "tail_added native frame_ns" tcpdump_added
	compare "The same: XDP, less veth's copy" "ns added" "tail_added native with_xdp nic only_pass frame_ns" tcpdump_added
}

# per_cpu_second UNITS FLOOR_NS: millions of units of work, of which a frame has so many. The floor
# is the cost of making a frame, and of dropping it where the work would begin.
per_cpu_second() {
	local ns
	ns=$(frame_ns)
	calc "$1 * 1000 / ($ns - $2)"
}

replies() {
	ip -j -s link show source | jq '.[0].stats64.rx.packets'
}

# reflections FLOOR_NS
reflections() {
	local before
	before=$(replies)
	per_cpu_second 1 "$1"
	(($(replies) - before >= $(frames))) || fail "only $(($(replies) - before)) replies"
}

# A veth takes XDP_TX only where there is XDP.
xdp_reflections() {
	local floor
	floor=$(with_xdp nic only_drop frame_ns)
	attach --reflect 172.16.0.0/16 --reflect-rate 100000000
	with_xdp source only_drop reflections "$floor"
	fabprobe detach
}

# On the sender's CPU it wakes to full batches, with the frames still in its cache.
socket_reflections() {
	local floor
	floor=$(dropping_at_tc frame_ns)
	taskset -c 0 chrt --batch 0 socket_reflector &
	await 10 sh -c 'ss -uln | grep -q :862'
	reflections "$floor"
	stop $! || true
}

bench_reflections() {
	LOAD=(stamp 1000 8 1000)
	wire
	compare "Reflections, beside a socket reflector" "M/CPU-s" xdp_reflections socket_reflections
}

overflows() {
	nstat -asz UdpRcvbufErrors | awk 'NR > 1 { print $2 }'
}

xdp_samples() {
	local floor
	floor=$(with_xdp nic only_drop frame_ns)
	attach --sflow 172.16.0.0/16
	per_cpu_second 7 "$floor"
	fabprobe flows --json >out
	holds ".sflow.roce_samples == $(frames) * 7"
	fabprobe detach
}

# daemon_samples COMMAND...
daemon_samples() {
	local before floor
	before=$(overflows) floor=$(dropping_at_tc frame_ns)
	chrt --batch 0 "$@" >log 2>&1 &
	await 20 sh -c 'ss -uln | grep -q :6343'
	per_cpu_second 7 "$floor"
	kill -INT $!
	wait $! || true
	same "$(overflows)" "$before"
}

bench_sflow() {
	LOAD=(sflow 300 4 5000)
	wire
	compare "sFlow samples, beside sfcapd" "M/CPU-s" xdp_samples \
		"daemon_samples sfcapd -4 -p 6343 -B 8000000 -w ."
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
	compare "sFlow samples, beside sfacctd" "M/CPU-s" xdp_samples "daemon_samples sfacctd -f sfacctd.conf"
}

run_benches
