#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# The pacer finds a port's leaf by itself, and never takes a fault of the fabric for a change of leaf.
# shellcheck source=selftests/support/lab.sh
source "$(dirname "$0")/../support/lab.sh"
# shellcheck source=selftests/support/host.sh
source "$TOP/selftests/support/host.sh"

NEW_MAC=02:00:00:00:99:99

gateway_is() {
	node_says h1 status ".stalls == [] and .ports[0].gateway_mac == \"$1\""
}

leaf_mac() {
	on "$1" ip -j link show swp2 | jq -r '.[0].address'
}

test_a_port_that_gets_carrier_late_starts_probing() {
	bare_lab
	on p1-leaf1 ip link set swp2 down
	on h1 ip -6 neigh flush dev eth1 nud all
	run 0 attach --max-paths 16
	contains err "no router answered on eth1"
	lab heal
	await 20 gateway_is "$(leaf_mac p1-leaf1)"
	await 10 all_probed 100
	is_all_clear
}

test_a_leaf_that_changes_its_mac_is_followed_and_no_link_is_blamed() {
	bare_lab
	attach --max-paths 16
	await 10 all_probed 100
	start p1-leaf1 queries tcpdump -Q in -U -ni swp2 -w queries.pcap icmp6
	on p1-leaf1 ip link set swp2 address $NEW_MAC
	await 20 gateway_is $NEW_MAC
	keeps_probing
	is_all_clear
	holds '.summary.lost == 0'
	await 10 has_both_queries
}

# By tshark: a router solicitation and an echo request, each with a good checksum.
has_both_queries() {
	same "$(tshark -r queries.pcap -Y 'ipv6.dst == ff02::2' -T fields -e icmpv6.type -e icmpv6.checksum.status |
		sort -u | xargs)" "128 1 133 1"
}

test_a_leaf_without_ipv6_is_followed_by_arp() {
	local far=(nsenter --net=/run/netns/far) options=(--mode tc --max-paths 16)
	ip netns add far
	ip link add near type veth peer name cable netns far
	ip -n far link set cable arp off up
	# As a NIC would, a macvlan takes only frames to its own address.
	ip -n far link add far link cable type macvlan
	sysctl -qw net.ipv6.conf.near.disable_ipv6=1
	"${far[@]}" sysctl -qw net.ipv6.conf.far.disable_ipv6=1
	ip address add 10.7.0.1/24 dev near
	ip -n far address add 10.7.0.2/24 dev far
	ip link set near up
	ip -n far link set far arp on up
	"${far[@]}" fabprobe attach --dev far --reflect 10.7.0.1 "${options[@]}" --pin-root /sys/fs/bpf/far
	fabprobe attach --peer 10.7.0.2 "${options[@]}"
	await 10 says snapshot '.paths[0].state == "up"'
	ip -n far link set far address $NEW_MAC
	"${far[@]}" fabprobe attach --dev far --reflect 10.7.0.1 "${options[@]}" --pin-root /sys/fs/bpf/far
	await 20 says dump '.gateways[0].value.ports["0"].adoptions == 1'
	await 10 says snapshot '.paths[0].state == "up"'
	says status ".ports[0].gateway_mac == \"$NEW_MAC\""
	fabprobe detach
	"${far[@]}" fabprobe detach --pin-root /sys/fs/bpf/far
	ip link delete near
}

says() {
	fabprobe "$1" --json >out || (($? == 1))
	holds "$2"
}

# The leaf's port gets a second router, which answers queries and forwards no probe.
test_another_router_on_the_link_does_not_hide_a_dead_leaf() {
	local leaf
	bare_lab
	leaf=$(leaf_mac p1-leaf1)
	attach --max-paths 16
	await 10 all_probed 100
	on p1-leaf1 python3 - <<-'EOF' &
		import socket, time
		link = socket.socket(socket.AF_PACKET, socket.SOCK_RAW)
		link.bind(("swp2", 0))
		header = "333300000001 020000007777 86dd 6000000000103aff fe80" + "0" * 27 + "7 ff02" + "0" * 27 + "1"
		for _ in range(300):
		    link.send(bytes.fromhex(header + "86" + "00" * 15))
		    time.sleep(0.1)
	EOF
	on p1-leaf1 sysctl -qw net.ipv6.conf.swp2.disable_ipv6=1
	lab fault p1-leaf1
	await 20 node_says h1 dump '.gateways[0].value.ports["0"].failed_trials > 1'
	await 10 node_says h1 report 'any(.findings[]; .level == "fail" and .kind != "probing_stalled")'
	await 10 gateway_is "$leaf"
	node_says h1 dump '.gateways[0].value.ports["0"].adoptions // 0 | . == 0'
}

run_tests
