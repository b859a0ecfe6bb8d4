#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# Sourced by the scenarios of one host. The script's own namespace is the host, and the leaf is a
# namespace with Linux's SRv6.
# shellcheck source=vmtests/lib.sh
source "$(dirname "${BASH_SOURCE[0]}")/lib.sh"

DSCP=26

clean_up() {
	fabprobe detach
	[[ ! -e /run/netns/leaf ]] || ip netns delete leaf
	ip link delete bond0 2>/dev/null || true
	await 10 has_no_cable
}

has_no_cable() {
	! ip link | grep -q eth
}

add_leaf() {
	ip netns add leaf
	ip netns exec leaf sysctl -qw net.ipv6.conf.all.forwarding=1 net.ipv6.conf.default.accept_dad=0
	sysctl -qw net.ipv6.conf.default.accept_dad=0
}

# cables COUNT: veths from eth1, eth2 and so on to the leaf's swp1, swp2 and so on.
cables() {
	local n
	add_leaf
	for n in $(seq "$1"); do
		ip link add "eth$n" type veth peer name "swp$n" netns leaf
		ip netns exec leaf ethtool -K "swp$n" gro on
	done
}

# route_over HOST_INTERFACE LEAF_INTERFACE
route_over() {
	ip link set "$1" up
	ip address add 2001:db8::2/64 dev "$1"
	ip -n leaf -batch - <<-EOF
		link set $2 up
		address add 2001:db8::1/64 dev $2
		route add fcbb:bbbb:10::/48 encap seg6local action End flavors next-csid dev $2
		route add fcbb:bbbb:100::/48 via 2001:db8::2
	EOF
	# The leaf must know the host before the first probe, or it would drop some while it asks.
	await 10 ip netns exec leaf ping -c 1 -W 5 2001:db8::2
}

# describe PORTS: writes the topology to fabric.yaml.
describe() {
	local port
	{
		echo "dscp: $DSCP"
		echo 'nodes: {leaf: {role: leaf, sid: "fcbb:bbbb:10::/48"}, h1: {role: host, ports: {'
		for port in $1; do echo "  $port: {sid: \"fcbb:bbbb:100::/48\", addresses: \"2001:db8::2\"},"; done
		echo '  }}}'
		echo 'links:'
		for port in $1; do echo "  - endpoints: [\"h1:$port\", \"leaf:$port\"]"; done
	} >fabric.yaml
}

# attach PORTS OPTION...
attach() {
	describe "$1"
	run 0 fabprobe attach -t fabric.yaml --node h1 --interval $INTERVAL --timeout 2s --max-paths 16 "${@:2}"
}

# says COMMAND FILTER [OPTION]...: the filter holds for the command's JSON.
says() {
	fabprobe "$1" --json "${@:3}" >out || (($? == 1))
	holds "$2"
}

# all_return PROBES
all_return() {
	await 20 says snapshot ".paths | all(.sent >= $1)" --window 1h
	holds '.paths | length > 0 and all(.lost == 0)'
}

# The leaf sends STAMP requests, with ping.
reflects() {
	ip -n leaf link set lo up
	await 10 run 0 nsenter --net=/run/netns/leaf fabprobe ping --to 2001:db8::2 -c 2 --timeout 5s
}

one_cable() {
	cables 1
	route_over eth1 swp1
}
