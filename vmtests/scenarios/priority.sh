#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# The priority of probes, as a qdisc and a VLAN tag show it, and doctor's view of DCB. iproute2's dcb
# writes the tables, and the kernel's dcbnl keeps them, for a veth that dcb/veth_dcb.c has equipped.
# shellcheck source=vmtests/host.sh
source "$(dirname "$0")/../host.sh"

MODULE=$TOP/build/vm/dcb/veth_dcb.ko

load_dcb() {
	[[ $(modinfo -F vermagic "$MODULE") == "$(uname -r) "* ]] || skip "the DCB module is built only for Debian's 6.12"
	[[ -d /sys/module/veth_dcb ]] || insmod "$MODULE"
	echo 0 >/sys/module/veth_dcb/parameters/trusted
}

# dcb fails with a protocol error now and then on a slow machine, apparently when the clock's second, which
# numbers its requests, changes between two of them. Each command here may safely be repeated.
set_dcb() {
	await 10 dcb "$@"
}

vlan_cable() {
	cables 1
	ip link set eth1 up
	ip -n leaf link set swp1 up
	ip link add link eth1 name eth1.7 type vlan id 7 "$@"
	ip -n leaf link add link swp1 name swp1.7 type vlan id 7
	route_over eth1.7 swp1.7
}

# Gives eth1 a queue for each skb->priority, as a NIC with DCB has.
add_queues() {
	tc qdisc add dev eth1 root handle 1: prio bands 8 priomap 0 1 2 3 4 5 6 7 0 0 0 0 0 0 0 0
}

# queue_has_sent PRIORITY PACKETS
queue_has_sent() {
	(($(tc -s class show dev eth1 classid "1:$(($1 + 1))" | awk '$1 == "Sent" { print $4 }') >= $2))
}

# tags_have PCP: the leaf receives probes with that priority in their VLAN tag.
tags_have() {
	timeout 60 ip netns exec leaf tcpdump -i swp1 -Q in -c 3 -Z root -en 'vlan and ip6[6] == 41' >tags
	same "$(grep -o 'vlan 7, p [0-7]' tags | sort -u)" "vlan 7, p $1"
}

# doctor_finds KINDS [TEXT]: those are its findings about priorities.
doctor_finds() {
	says doctor "[.findings[] | select(.kind | test(\"^(trust|pfc|priority)_\"))] |
		map(.kind) == [$1] and all(.message | contains(\"${2:-}\"))" -t fabric.yaml --node h1
}

test_the_option_gives_probes_and_replies_their_queue() {
	one_cable
	add_queues
	attach eth1 --mode tc --priority "5,$DSCP:3" --reflect 2001:db8::1
	await 20 queue_has_sent 3 20
	! queue_has_sent 5 1 || fail "probes went in the queue of other classes"
	reflects
	queue_has_sent 5 2
}

test_the_app_table_gives_probes_their_queue_and_doctor_checks_it() {
	load_dcb
	one_cable
	add_queues
	describe eth1
	set_dcb pfc set dev eth1 prio-pfc all:off
	doctor_finds '"pfc_off"'
	set_dcb pfc set dev eth1 prio-pfc 3:on
	doctor_finds '"trust_mode"' "trusts PCP and sends no VLAN tag"
	set_dcb app add dev eth1 dscp-prio 48:6
	doctor_finds '"trust_mode"' "gives DSCP $DSCP no priority"

	set_dcb app add dev eth1 dscp-prio $DSCP:3
	attach eth1
	await 20 queue_has_sent 3 20
	doctor_finds ''
	set_dcb app replace dev eth1 dscp-prio $DSCP:4
	says doctor '[.findings[].message] | index("DSCP 26 goes in priority 4 on eth1, and PFC is on only for 3") and
		index("probes on eth1 have priority 3, and the APP table gives RoCE priority 4")'
	set_dcb pfc set dev eth1 prio-pfc 4:on
	attach eth1
	await 20 queue_has_sent 4 20
	set_dcb app add dev eth1 dgram-port-prio 4791:3
	doctor_finds '"priority_mismatch"' "UDP port priority 3"

	# A driver that lists what it trusts is believed, whatever its table holds. 255 is PCP.
	set_dcb app del dev eth1 dgram-port-prio 4791:3
	echo 255 >/sys/module/veth_dcb/parameters/trusted
	doctor_finds '"trust_mode"' "trusts PCP"
	echo 5 >/sys/module/veth_dcb/parameters/trusted
	doctor_finds ''
}

test_on_a_vlan_the_tag_gets_roces_priority_through_the_egress_map() {
	load_dcb
	vlan_cable
	set_dcb pfc set dev eth1 prio-pfc all:off 3:on
	set_dcb app add dev eth1 dgram-port-prio 4791:3
	attach eth1.7
	tags_have 0
	doctor_finds '"priority_mismatch"' "never sets that PCP"
	# The RDMA connection manager maps a type of service to an skb->priority of 4, so sites map that.
	ip link set eth1.7 type vlan egress 4:3
	attach eth1.7
	tags_have 3
	doctor_finds ''
}

run_tests
