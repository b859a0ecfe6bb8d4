#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# The pacer's tracing, held to Linux's own routing and ICMP as tshark sees them.
#
#     h1 - leaf1 = spine1, spine2 = leaf2 - h2
#
# shellcheck source=selftests/support/lab.sh
source "$(dirname "$0")/../support/lab.sh"
# shellcheck source=selftests/support/ecmp.sh
source "$(dirname "$0")/../support/ecmp.sh"

# traced_over_spine1 out|back: the source ports of h1's paths whose trace says so.
traced_over_spine1() {
	fabprobe plan -t fabric.json --node h1 --json >plan.json
	on h1 fabprobe snapshot | jq -r --slurpfile plan plan.json --slurpfile fabric fabric.json --arg way "$1" '
		[$fabric[0].nodes.spine1.ports[].addresses[]] as $spine | .paths | to_entries[] |
		select(.value.trace[$way] | split(" ")[0] | IN($spine[])) | $plan[0].paths[.key].source_port' | sort | xargs
}

# seen_on_spine1 FILTER FIELD: the ports of the full-sized probes, which no query resembles.
seen_on_spine1() {
	tshark -r spine.pcap -Y "$1" -T fields -e "$2" | sort -u | xargs
}

# traced_as_routed FIELD ADDRESS: h1's probes cross spine1 where its traces say so, and only there.
traced_as_routed() {
	on spine1 timeout 60 tcpdump -ni swp1 -c 400 -s 128 -w - udp and greater 1000 >spine.pcap
	same "$(traced_over_spine1 out)" "$(seen_on_spine1 "$1.src == $2 && udp.dstport == 862" udp.srcport)"
	same "$(traced_over_spine1 back)" "$(seen_on_spine1 "$1.dst == $2 && udp.srcport == 862" udp.dstport)"
	[[ -n $(traced_over_spine1 out) ]] || fail "no path crosses spine1"
}

test_ipv4_routes_are_those_that_the_probes_take() {
	routed_fabric --leaves 2 --hosts 1 >fabric.json
	lab up -t fabric.json --interval 250us
	await 60 routes_known
	traced_as_routed ip 10.0.0.1

	start leaf1 capture tcpdump -ni swp3 -c 40 -U -w seen.pcap 'icmp or (udp and (ip[2:2] == 92 or ip[2:2] == 52))'
	run 0 on h1 fabprobe trace --learn -t fabric.json --json
	holds '.paths == 16 and .learnt == 16 and .changed == 0'
	wait $!
	tshark -r seen.pcap -o udp.check_checksum:TRUE -o ip.check_checksum:TRUE -Y '!icmp' -T fields \
		-e ip.checksum.status -e udp.checksum.status | sort -u >sums
	same "$(xargs <sums)" "1 1"

	# The host's stack has seen none of those errors, and still gets its own.
	same "$(on h1 nstat -asz IcmpInTimeExcds | awk '/Icmp/ { print $2 }')" 0
	run 1 on h1 ping -n -c 1 -t 2 10.0.0.2
	contains out "Time to live exceeded"
	node_says h1 status '.tracer.queries * 50 <= ([.ports[].probes.sent] | add)'
}

test_ipv6_routes_are_traced_on_tc() {
	routed_fabric --leaves 2 --hosts 1 | jq '(.nodes[].ports[]?.addresses) |=
		(map(sub("^10\\.128\\.0\\."; "2001:db8:ffff::1:")) | map(select(contains(":"))))' >fabric.json
	lab up -t fabric.json --interval 250us --mode tc
	await 60 routes_known
	traced_as_routed ipv6 2001:db8::1
	same "$(on h1 nstat -asz Icmp6InTimeExcds | awk '/Icmp/ { print $2 }')" 0
}

# The leaf is a bridge and has no address, so there is no gateway.
test_peers_on_the_ports_own_subnet_are_discovered_and_probed() {
	local host
	ip link add name leaf up type bridge
	for host in 1 2 3; do
		ip netns add "n$host"
		ip link add "swp$host" up master leaf type veth peer name eth1 netns "n$host"
		ip -n "n$host" address add "10.0.0.$host/24" dev eth1
		ip -n "n$host" link set eth1 up
		nsenter --net="/run/netns/n$host" fabprobe discover --no-lldp --node "n$host"
	done | fabprobe import - >fabric.yaml
	for host in 1 2 3; do
		in_host $host attach -t fabric.yaml --node "n$host" --mode tc --peer "10.0.0.$(((host + 1) % 3 + 1))"
	done
	for host in 1 2 3; do
		await 20 reaches_both_peers $host
	done
}

in_host() {
	nsenter --net="/run/netns/n$1" fabprobe "${@:2}" --pin-root "/sys/fs/bpf/n$1"
}

reaches_both_peers() {
	in_host "$1" snapshot >out
	holds '.paths | length == 2 and all(.state == "up" and .sent > 100)'
}

clean_up() {
	local host
	for host in 1 2 3; do
		[[ ! -e /run/netns/n$host ]] || { in_host $host detach || true; ip netns delete "n$host"; }
	done
	[[ ! -d /run/fabprobe ]] || fabprobe lab down
}

run_tests
