#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# What probing costs the node alone, at MTU 9000. The fabric is one XDP_TX, which every sender pays.
#
#     sender --> ethN ==== turnN (XDP_TX)
#
# shellcheck source=selftests/bench/lib.sh
source "$(dirname "$0")/lib.sh"

SECONDS_METERED=${SECONDS_METERED:-2}

# wire PORTS: also writes node.json, the plan of a node that has an uplink's worth of work for each port.
wire() {
	local port
	for port in $(seq "$1"); do
		ip link add "eth$port" mtu 9000 type veth peer name "turn$port" mtu 9000
		sysctl -qw "net.ipv6.conf.eth$port.disable_ipv6=1" "net.ipv6.conf.turn$port.disable_ipv6=1"
		ip link set "turn$port" xdpdrv obj "$FLOOR" program turn_round
		# A veth takes XDP_TX only where there is XDP or GRO.
		ethtool -K "eth$port" gro on
		ip link set "turn$port" up
		ip link set "eth$port" up
	done
	fabprobe generate --planes "$1" --leaves 8 --spines 8 --hosts 8 >fabric.yaml
	fabprobe plan -t fabric.yaml --node h1 --json | jq '.ports[].gateway_mac = "02:00:00:00:00:02"' >node.json
	many_paths 64 <node.json | jq '.ports |= .[:1]' >plan.json
	fabprobe attach --plan plan.json --size min >/dev/null
	tcpdump -i eth1 -p -Q out -c 256 -w probes.pcap 'ip6 proto 41' 2>/dev/null
	fabprobe detach
}

clean_up() {
	fabprobe detach 2>/dev/null
	ip -j link show type veth | jq -r '.[].ifname | select(test("^(eth|paced)"))' | xargs -rn 1 ip link del
}

probes_heard() {
	fabprobe status --json | jq .packets.probe
}

frames_sent() {
	ip -j -s link show eth1 | jq '.[0].stats64.tx.packets'
}

# probe_ns COUNTER: the CPU that each probe takes while the kernel sends them.
probe_ns() {
	local before start ns
	before=$($1) start=$EPOCHREALTIME
	ns=$(cpu_ns sleep "$SECONDS_METERED")
	calc "$ns / $SECONDS_METERED * ($EPOCHREALTIME - $start) / ($($1) - $before)"
}

# ours PLAN [ATTACH OPTION]...
ours() {
	measure_rest
	fabprobe attach --plan "$@" --cpu 1 >/dev/null
	probe_ns probes_heard
	fabprobe status --json | jq .pacer.probes_per_second >rate
	fabprobe detach
}

socket() {
	measure_rest
	calc "$(cpu_ns taskset -c 1 socket_prober eth1 probes.pcap "$SECONDS_METERED") / $SECONDS_METERED / 64000"
}

floor() {
	measure_rest
	ip link add paced type veth peer name ticking
	sysctl -qw net.ipv6.conf.{paced,ticking}.disable_ipv6=1
	tc qdisc add dev paced root tbf rate 160kbps burst 176 limit 1000
	tc qdisc add dev ticking clsact
	tc filter add dev ticking ingress bpf da obj "$FLOOR" sec tc
	ip link set eth1 xdpdrv obj "$PROGRAMS" program only_drop
	ip link set ticking up
	ip link set paced up
	taskset -c 1 python3 -c 'import socket, struct
token = struct.pack("II", socket.if_nametoindex("eth1"), socket.if_nametoindex("paced")).ljust(160, b"\x60")
socket.socket(socket.AF_PACKET, socket.SOCK_RAW).sendto(token, ("paced", 0))'
	probe_ns frames_sent
	ip link del paced
	ip link set eth1 xdpdrv off
}

bench_probe() {
	wire 1
	compare "A small probe, beside a socket prober's" ns "ours plan.json --size min" socket
	compare "A probe of the default sizes, beside its small one" ns "ours plan.json" socket
	compare "A bare sender's small probe, beside the same" ns floor socket
}

node_share() {
	local ns
	ns=$(ours node.json)
	calc "$ns * $(cat rate) / 1e7"
}

socket_share() {
	calc "$(socket) * 64000 / 1e7"
}

bench_node() {
	wire 32
	compare "A 32-port node, beside the prober at 64,000/s" "% of a core" node_share socket_share
	printf '%-52s %9d\n' "Its probes a second" "$(cat rate)"
}

run_benches
