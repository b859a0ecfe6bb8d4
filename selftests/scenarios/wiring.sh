#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# doctor, and cables that are not where they should be.
# shellcheck source=selftests/support/lab.sh
source "$(dirname "$0")/../support/lab.sh"

# diagnoses NODE EXPECTED: doctor's failures and warnings there, as "kind port" joined by commas.
diagnoses() {
	run "$([[ $2 ]] && echo 1 || echo 0)" on "$1" "$TOP/build/sanitized/fabprobe" doctor -t "$LAB_TOPOLOGY" --json
	same "$(jq -r '[.findings[] | select(.level != "info") | [.kind, .port // empty] | join(" ")] | sort |
		join(", ")' out)" "$2"
}

test_two_swapped_cables_are_one_finding_that_names_both() {
	lab up --leaves 2 --swap h1:eth1,h3:eth1 --interval 5ms
	await 10 all_probed 10
	fleet_finds "fail miscabled h1:eth1 leaf1:swp3"
	holds '.findings[0].links == [["h1:eth1", "leaf1:swp3"], ["h3:eth1", "leaf2:swp3"]]'
	diagnoses h1 "miscabled h1:eth1"
	contains out "by LLDP goes to leaf2:swp3, where h3:eth1 belongs"
	diagnoses h2 ""
	holds '[.unverified[].what] == ["the cables between switches"]'
	on h2 fabprobe doctor --metrics - | promtool check metrics
}

test_without_lldp_the_sids_that_answer_show_a_port_on_the_wrong_plane() {
	lab up --leaves 2 --planes 2 --hosts 1 --swap h1:eth1,h2:eth2 --no-lldp --interval 5ms
	await 10 fleet_finds "warn never_answered h1:eth1 p1-leaf1:swp3, warn never_answered h2:eth2 p2-leaf2:swp3"
	diagnoses h1 "miscabled h1:eth1"
	contains out "by the SIDs that answer goes to p2-leaf2:swp3, in another plane"
	on h2 fabprobe detach
	diagnoses h2 "miscabled h2:eth2, not_attached"
	node_says h1 report '[.findings[].kind] == ["miscabled"]'
}

# announces SWITCH NAME: the real lldpd runs there, under that name.
announces() {
	printf '%s\n' "configure system hostname $2" "configure lldp portidsubtype ifname" "configure lldp tx-interval 1" \
		>"/run/$1.conf"
	fabprobe lab exec "$1" lldpd -d -u "/run/$1.socket" -O "/run/$1.conf" 2>"$1.log" &
}

test_lldpd_is_heard_and_passed_on_and_another_name_is_no_fault() {
	fabprobe generate --leaves 2 --hosts 2 | lab up -t - --swap h1:eth1,h2:eth1 --no-lldp --interval 5ms
	announces leaf1 LEAF01.example.net
	announces leaf2 rack7-tor
	start h1 capture tcpdump -ni eth1 -c 1 ether proto 0x88cc
	wait $!
	await 20 node_says h3 snapshot '.ports[0].neighbour | .node == "rack7-tor" and .port == "swp3" and
		.source == "lldp"'
	await 20 fleet_finds "fail miscabled h1:eth1 leaf1:swp3"
	holds '.findings[0].links | length == 2'
	diagnoses h3 ""
	contains out "calls itself rack7-tor"
}

test_trouble_on_the_node_is_named_with_its_cure() {
	lab up --leaves 1 --planes 2 --hosts 1 --interval 5ms
	on h1 ip link add eth7 up type veth peer name eth8
	on h1 ip link set eth2 mtu 1500
	on h1 ip link set eth8 up
	diagnoses h1 "mtu h1:eth2, undeclared_port h1:eth7, undeclared_port h1:eth8"
	on h1 ip link delete eth7
	on h1 ip link set eth2 mtu 4200
	on h1 ip link set eth1 xdp off
	on h1 ip link set eth1 xdp object "$TOP/build/selftests/support/foreign.bpf.o" section xdp.frags
	diagnoses h1 "probing_stalled h1:eth1"
	contains out "eth1 has another XDP program on it"
	holds 'all(.findings[]; .cure | length > 10)'
	run 1 on h1 fabprobe doctor --pin-root "$PWD/pins" --dev eth9 --json
	holds '[.findings[].kind] | sort == ["no_bpffs", "not_attached", "port_missing"]'
	run 1 on h1 setpriv --bounding-set -sys_admin fabprobe doctor --json
	holds '.findings[0].kind == "no_privilege" and (.unverified[0].what | contains("kernel"))'
	mkdir -p rdma/mlx5_0/ports/1 && echo Ethernet >rdma/mlx5_0/ports/1/link_layer
	FABPROBE_RDMA_ROOT=rdma run 1 on h1 fabprobe doctor
	contains out "RoCE on mlx5_0 is done by the NIC"
}

test_a_fault_in_the_public_two_plane_lab_has_that_labs_names() {
	[[ -d $DATA/topology ]] || skip "no public topologies in $DATA"
	lab up -t "$DATA/topology/lab-srv6-ai-fabric-2p-4x8" --interval 20ms
	await 20 all_probed 10
	holds '[.[].paths[].lost] | add == 0'
	lab fault p1-leaf03 p1-spine02
	await 20 fleet_finds "fail link_down p1-leaf03:Ethernet8 p1-spine02:Ethernet12" --window 2s
}

run_tests
