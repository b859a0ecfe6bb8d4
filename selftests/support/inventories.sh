#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# Sourced by the tests of `import` and by the fuzzer's seeds: NetBox's, LLDP's and InfiniBand's files.

netbox_export() {
	cat <<-EOF
		ID,Label,Termination A,Termination B,Status,Type,Device A,Device B,Rack A,Rack B
		1,C1,Ethernet0,Ethernet0,Connected,SMF,leaf1 (A-17),spine1,R1,R9
		2,C2,"Ethernet8 (p3, top)",eth1,Connected,SMF,leaf1 (A-17),gpu1,R1,R2
		3,,"Ethernet16,Ethernet20","eth1,eth1",Connected,SMF,leaf1 (A-17),"gpu3,gpu2",R1,R1
		4,C4,Ethernet4,1,Connected,SMF,leaf1 (A-17),panel-a,R1,R1
		5,C5,1,Ethernet4,Decommissioning,SMF,panel-b,spine1,R9,R9
		6,T1,Rear1,Rear1,Connected,SMF,panel-a,panel-b,R1,R9
		7,,Ethernet24,eth1,Planned,SMF,leaf1 (A-17),gpu9,R1,R1
		8,,1,3,Connected,Power,leaf1 (A-17),rack1-a,R1,R1
		9,,PSU1,Outlet 4,Connected,,gpu1,rack1-a,R2,R1
	EOF
}

# netbox_cables CABLE...: a page of the REST API. A cable is "END END [PROFILE]", and an end is
# connectors such as "interface:leaf1:swp1", joined by commas.
netbox_cables() {
	jq -n 'def terminations: split(",") | map(split(":") |
			{object_type: "dcim.\(.[0])", object: {device: {name: .[1]}, name: .[2]}});
		$ARGS.positional | map(split(" ") | {a_terminations: (.[0] | terminations),
			b_terminations: (.[1] | terminations), status: {value: "connected"}, profile: {value: .[2]}}) |
		{count: length, next: null, results: .}' --args "$@"
}

# lldp NEIGHBOUR...: each is "LOCAL-PORT NAME CHASSIS-ID PORT-ID-TYPE PORT-ID [DESCRIPTION]". NAME may be "-".
lldp() {
	jq -n '{lldp: {interface: $ARGS.positional | map(split(" ") | {id: {type: "mac", value: .[2]}} as $chassis |
		{(.[0]): {chassis: (if .[1] == "-" then $chassis else {(.[1]): $chassis} end),
			port: {id: {type: .[3], value: .[4]}, descr: .[5]}}})}}' --args "$@"
}

lldp_json0() {
	jq -n '{lldp: [{interface: [{name: "eth1", port: [{id: [{type: "ifname", value: "swp9"}]}],
		chassis: [{id: [{type: "mac", value: "02:00:00:00:01:00"}], name: [{value: "leaf1"}]}]}]}]}'
}

ibnetdiscover_ports() {
	cat <<-EOF
		CA    10  1 0x00000000000000b0 4x HDR - SW     2  7 0x00000000000000a1 ( 'gpu1 mlx5_0' - 'MF0;ib1:QM/U1' )
		SW     2  7 0x00000000000000a1 4x HDR - CA    10  1 0x00000000000000b0 ( 'MF0;ib1:QM/U1' - 'gpu1 mlx5_0' )
		SW     2  8 0x00000000000000a1 4x NDR - CA    11  1 0x00000000000000b1 ( 'MF0;ib1:QM/U1' - 'gpu5' )
		SW     2  9 0x00000000000000a1 4x ???                                    'MF0;ib1:QM/U1'
	EOF
}
