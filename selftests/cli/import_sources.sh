#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# Files as NetBox, LLDP, FRR, containerlab and InfiniBand's tools really write them, and --assign.
# shellcheck source=selftests/support/lib.sh
source "$(dirname "$0")/../support/lib.sh"
# shellcheck source=selftests/support/lab_folder.sh
source "$TOP/selftests/support/lab_folder.sh"
# shellcheck source=selftests/support/inventories.sh
source "$TOP/selftests/support/inventories.sh"

# links EXPECTED FILE...
links() {
	run 0 fabprobe import --json "${@:2}"
	same "$(jq -r '[.links[].endpoints | sort | join(" ")] | sort | join(", ")' out)" "$1"
}

# table ROW...
table() {
	printf '%s\n' "Source Device,Source Port,Destination Device,Destination Port" "$@"
}

test_netboxs_own_export() {
	netbox_export >cables.csv
	links "gpu1:eth1 leaf1:Ethernet8, leaf1:Ethernet0 spine1:Ethernet0, leaf1:Ethernet4 spine1:Ethernet4" cables.csv -v
	holds '[.links[] | [.label, .drained]] == [["C1", null], ["C2", null], ["C4 + T1 + C5", true]]'
	holds '(.nodes | map_values(.rack)) == {leaf1: "R1", spine1: "R9", gpu1: "R2"}'
	contains err "it is a breakout" "it is not installed" "carries no data" "1 link through patch panels assumes"
	mv out once
	cat cables.csv cables.csv | run 0 fabprobe import - --json
	cmp out once
	sed 's/ (/\xc2\xa0(/g' cables.csv | tr '\n' '\r' | run 0 fabprobe import - --json
	cmp out once
}

test_netboxs_api_with_panels_trunks_and_breakouts() {
	netbox_cables "interface:leaf1:swp1 frontport:a:1" "interface:leaf1:swp2 frontport:a:2" \
		"rearport:a:mpo rearport:b:mpo" "frontport:b:1 interface:spine1:swp1" "frontport:b:2 interface:spine2:swp1" \
		"interface:leaf1:swp3,interface:leaf1:swp4 interface:gpu1:eth1,interface:gpu2:eth1 trunk-2c1p" \
		"interface:leaf1:swp5 interface:gpu3:eth1,interface:gpu4:eth1" "powerport:leaf1:1 poweroutlet:x:1" >cables.json
	local hosts="gpu1:eth1 leaf1:swp3, gpu2:eth1 leaf1:swp4"
	links "$hosts, leaf1:swp1 spine1:swp1, leaf1:swp2 spine2:swp1" cables.json
	contains err "the cable at leaf1:swp5: it is a breakout"
	# The second cassette is crossed, which only its front ports show.
	printf '%s\n' "Device,Name,Rear Port,Position" a,1,mpo,1 a,2,mpo,2 b,1,mpo,2 b,2,mpo,1 >front.csv
	links "$hosts, leaf1:swp1 spine2:swp1, leaf1:swp2 spine1:swp1" cables.json front.csv
	! grep assume err || fail "nothing was assumed"
	jq '.count = 120' cables.json | run 0 fabprobe import -
	contains err "only 8 of NetBox's 120 cables"
}

test_netboxs_interfaces_and_devices() {
	jq -n '[{device: {name: "a"}, name: "1", mtu: null, speed: 400000000, cable: {label: "C7"},
		connected_endpoints_type: "dcim.interface", connected_endpoints: [{device: {name: "b"}, name: "2"}]}]' >i.json
	jq -n '{results: [{name: "a", device_type: {manufacturer: {}}, role: {name: "Server"}, rack: {name: "R3"}}]}' \
		>d.json
	links "a:1 b:2" i.json d.json
	holds '.nodes.a == {role: "host", rack: "R3"} and (.links[0] | .speed == "400G" and .label == "C7")'
}

test_a_way_through_a_panel_is_not_guessed() {
	table gpu1,eth1,leaf1,swp9 leaf1,swp1,panel1,2 leaf1,swp2,panel1,7 "panel1,Rear 1,panel2,Rear 1" \
		"panel1,Rear 2,panel3,Rear 2" panel3,2,spine1,swp1 leaf1,swp3,, >cables.csv
	links "gpu1:eth1 leaf1:swp9" cables.csv
	contains err "the way through a patch panel is unknown" "leaf1:swp3, which is cabled to no device"
	echo "Near,Far" | refuses 2 "StartDevice,StartPort,EndDevice,EndPort" fabprobe import -
}

test_lldp_tells_switches_of_one_factory_name_apart() {
	lldp "eth1 sonic 0a:01 ifname Ethernet8" "eth2 sonic 0a:02 ifname Ethernet8" >gpu1.json
	links "gpu1:eth1 sonic-0a-01:Ethernet8, gpu1:eth2 sonic-0a-02:Ethernet8" gpu1.json
	table gpu1,eth1,leaf1,Ethernet8 gpu1,eth2,leaf2,Ethernet8 >cables.csv
	links "gpu1:eth1 leaf1:Ethernet8, gpu1:eth2 leaf2:Ethernet8" gpu1.json cables.csv
}

test_lldp_has_other_names_for_a_port() {
	local both="leaf1:Ethernet0 spine1:Ethernet36, leaf1:Ethernet4 spine1:Ethernet32"
	lldp "Ethernet0 spine1 0a:02 local etp10" "Ethernet4 spine1 0a:02 local etp9" >leaf1.json
	lldp "Ethernet32 leaf1 0a:01 local etp2" "Ethernet36 leaf1 0a:01 local etp1" >spine1.json
	links "$both" leaf1.json spine1.json
	table leaf1,Ethernet0,spine1,Ethernet36 leaf1,Ethernet4,spine1,Ethernet32 >cables.csv
	links "$both" leaf1.json spine1.json cables.csv
	lldp "eth1 leaf1 0a:01 local 531 et-0/0/9" >gpu1.json
	table gpu1,eth1,leaf1,et-0/0/9 | links "gpu1:eth1 leaf1:et-0/0/9" - gpu1.json
	table gpu1,eth1,leaf1,et-0/0/8 | run 1 fabprobe import - gpu1.json
	contains err "gpu1:eth1 is cabled to leaf1:et-0/0/9 here"
	lldp "swp9 - 0b:02 mac 0b:01" "swp9 gpu1 0b:09 mac 0b:01 eth1" >leaf1.json
	lldp_json0 >gpu1.json
	links "gpu1:eth1 leaf1:swp9" leaf1.json
	links "gpu1:eth1 leaf1:swp9" gpu1.json
}

test_one_name_in_two_domains_is_two_nodes() {
	table gpu1.dc1,eth1,leaf1,swp1 gpu1.dc2,eth1,LEAF1.dc1,swp2 >cables.csv
	links "gpu1.dc1:eth1 leaf1:swp1, gpu1.dc2:eth1 leaf1:swp2" cables.csv
	table gpu1,eth2,leaf1,swp3 | run 1 fabprobe import cables.csv -
	contains err "nodes in several domains are called gpu1"
}

test_frr_with_two_hostnames_two_locators_and_a_next_hop() {
	{
		echo "hostname sonic"
		frr_config leaf1 10 'sid fc00:1:10::/48 locator other behavior uN'
		echo "sid fc00:0:e009::/48 locator main behavior uA interface swp9 nexthop 2001:db8:1::2"
	} >frr.conf
	table gpu1,eth1,leaf1,swp9 | run 0 fabprobe import - frr.conf --json
	holds '.nodes | .leaf1.sid == "fc00:0:10::/48" and .gpu1.ports.eth1.addresses == ["2001:db8:1::2"]'
	contains err "fc00:1:10::/48, a second SID of leaf1"
}

test_containerlab_with_a_vm_commands_of_a_kind_and_a_long_configuration() {
	cat >lab.yml <<-EOF
		topology:
		  kinds: {generic_vm: {exec: ["ip addr add 2001:db8:1::2/64 dev eth1"]}}
		  nodes:
		    leaf1: {kind: nokia_srlinux, startup-config: "$(seq -f 'set interface %g' -s ' ' 2000)"}
		    vm1: {kind: generic_vm, exec: ["ip link set eth1 up"]}
		  links: [{endpoints: ["leaf1:e1-1", "vm1:eth1"]}]
	EOF
	links "leaf1:e1-1 vm1:eth1" lab.yml
	holds '.nodes.vm1 == {role: "host", ports: {eth1: {addresses: ["2001:db8:1::2"]}}}'
}

test_json_is_known_by_its_keys() {
	printf '%s\n' '{"NTP": {"a": {' '"version": 4, "note": "\ud83d\ude80"}}, "PORT": {"Ethernet0": {}},' \
		'"DEVICE_NEIGHBOR": {"Ethernet0": {"name": "spine1", "port": "Ethernet8"}}}' >leaf1.json
	links "leaf1:Ethernet0 spine1:Ethernet8" leaf1.json
	jq --tab . out >own.json
	links "leaf1:Ethernet0 spine1:Ethernet8" own.json
}

test_infinibands_other_listings() {
	ibnetdiscover_ports | links "gpu1:mlx5_0 ib1:7, gpu5:1 ib1:8" -
	holds '[.links[].speed] == ["200G", "400G"]'
	printf 'Switch\t4 "sw1"\n[3]\t"node1"[1]\n\nHca\t1 "node1"\n[1]\t"sw1"[3]\n' | links "node1:1 sw1:3" -
}

test_a_folder_that_links_to_itself_is_read_once() {
	mkdir folder
	cables_csv >folder/cables.csv
	echo notes >folder/notes
	for name in {a..z}; do ln -s . "folder/$name"; done
	run 0 fabprobe import folder -v
	same "$(grep -c notes err)" 1
}

# Whichever SIDs a fabric of up to three tiers lacks, --assign leaves no link unprobed.
test_assign_gives_a_full_plan() {
	local shape parallel
	for shape in clos clos3 rail dragonfly torus; do
		parallel=$((RANDOM % 3 + 1))
		fabprobe generate --shape $shape --groups 2 --leaves $((RANDOM % 3 + 1)) --sides 2x3 --parallel $parallel \
			--json >whole.json
		fabprobe import whole.json --format dot >bare.dot 2>err
		jq --argjson seed "$RANDOM" 'delpaths([paths | select(.[-1] == "sid")] | to_entries |
			map(select((.key + 3) * $seed % 7 < 3).value))' whole.json >some.json
		for file in bare.dot some.json; do
			run 0 fabprobe import $file --assign
			grep -qE "will cover ([0-9]+) of \1 links" err || fail "$shape, $parallel parallel, $file: $(cat err)"
			mv out assigned.yaml
			run 0 fabprobe plan -t assigned.yaml --json
			holds '.coverage | .links > 0 and .covered == .links'
		done
	done
}

test_import_says_what_the_plan_will_not_cover() {
	{ cables_csv && echo spine8,swp1,spine9,swp1,400G; } >cables.csv
	run 0 fabprobe import cables.csv
	contains err "0 of 4 links will be probed" "leaf1:swp1 - spine1:swp1 is one of parallel links"
	run 0 fabprobe import cables.csv --assign
	contains err "the plan will cover 3 of 4 links" "not covered: 1, such as spine8:swp1 - spine9:swp1"
}

test_a_sonic_configuration_names_its_sflow_agent_and_ports() {
	table gpu1,eth1,leaf1,Ethernet8 >cables.csv
	jq -n '{DEVICE_METADATA: {localhost: {hostname: "leaf1"}}, PORT: {Ethernet8: {}},
		LOOPBACK_INTERFACE: {Loopback0: {}, "Loopback0|fc00::1/128": {}, "Loopback0|10.1.0.1/32": {}},
		SFLOW: {global: {admin_state: "up", agent_id: "Loopback0"}}}' >config_db.json
	run 0 fabprobe import cables.csv config_db.json --json
	holds '.nodes.leaf1 | .agent == "10.1.0.1" and .ports.Ethernet8.ifindex == 9'
	jq 'del(.SFLOW)' config_db.json | run 0 fabprobe import cables.csv - --json
	holds '.nodes.leaf1 | .agent == null and .ports.Ethernet8.ifindex == null'
}

test_sonic_is_told_not_to_advertise_the_sids() {
	cables_csv | run 0 fabprobe import - --assign --config sonic
	contains out "'STATIC_ROUTE|default|fcbb:bbbb::/32' blackhole true" "config save -y" "action uA interface swp2"
	same "$(grep -c 'STATIC_ROUTE.* advertise false$' out) $(grep -c STATIC_ROUTE out)" "3 3"
	contains err "NEXT_HOP stands 5 times"
}

run_tests
