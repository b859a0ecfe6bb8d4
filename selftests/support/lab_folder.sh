#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# Sourced by tests of `import`: one small fabric, as other tools describe it.
#
#     spine1
#      /  \
#   leaf1  leaf2       leaf1 is SONiC, and has a uA toward gpu1; leaf2 is FRR
#     |      |
#   gpu1   gpu2

# lab_folder DIR
lab_folder() {
	mkdir -p "$1"/{leaf1,leaf2,spine1}
	cat >"$1/topology.clab.yml" <<-'EOF'
		name: small
		topology:
		  kinds:
		    linux: {image: alpine}
		  nodes:
		    spine1: {kind: linux}
		    leaf1: {kind: sonic-vs, image: "${SONIC:=sonic-vs}"}
		    leaf2: {kind: linux}
		    gpu1:
		      kind: linux
		      exec:
		        - ip -6 addr add 2001:DB8:1::2/64 dev eth1
		        - ip -6 route add fc00:0:d001::/48 encap seg6local action End.DT6 table 0 dev eth1
		    gpu2:
		      kind: linux
		      exec: [ip addr add 2001:db8:2::2/64 dev eth1]
		    oob-mgmt: {kind: linux}
		  links:
		    - endpoints: ["leaf1:eth1", "spine1:eth1"]
		    - endpoints: [leaf2:eth1, spine1:eth2]
		    - type: veth
		      endpoints: [{node: leaf1, interface: eth2}, {node: gpu1, interface: eth1}]
		    - endpoints: ["leaf2:eth2", "gpu2:eth1"]
		    - endpoints: ["oob-mgmt:eth1", "gpu2:eth9"]
	EOF
	cat >"$1/leaf1/config_db.json" <<-'EOF'
		{"DEVICE_METADATA": {"localhost": {"hostname": "leaf1"}},
		 "PORT": {"Ethernet0": {"alias": "etp1", "speed": "400000"}, "Ethernet4": {"alias": "etp2", "speed": "400000"}},
		 "SRV6_MY_LOCATORS": {"main": {"prefix": "fc00:0:11::", "block_len": "32", "node_len": "16"}},
		 "SRV6_MY_SIDS": {"main|fc00:0000:0011::/48": {"action": "uN"},
		                  "main|fc00:0:e009::/48": {"action": "uA", "interface": "Ethernet4"}}}
	EOF
	frr_config leaf2 12 'sid fc00:0:d000::/48 locator main behavior uDT6 vrf default' >"$1/leaf2/frr.conf"
	frr_config spine1 20 >"$1/spine1/frr.conf"
}

# frr_config NAME USID [SID LINE]
frr_config() {
	cat <<-EOF
		frr version 10.3
		hostname $1
		segment-routing
		 srv6
		  locators
		   locator main
		    prefix fc00:0:$2::/48 block-len 32 node-len 16 func-bits 16
		    behavior usid
		   exit
		  exit
		  static-sids
		   sid fc00:0:$2::/48 locator main behavior uN
		   ${3:-}
		  exit
		 exit
		exit
	EOF
}

cables_csv() {
	cat <<-EOF
		StartDevice,StartPort,EndDevice,EndPort,BandWidth
		leaf1,swp1,spine1,swp1,400000
		leaf1,swp2,spine1,swp2,400000
		gpu1,eth1,leaf1,swp9,200000
	EOF
}
