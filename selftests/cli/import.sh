#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# Topologies from other tools' files.
# shellcheck source=selftests/support/lib.sh
source "$(dirname "$0")/../support/lib.sh"
# shellcheck source=selftests/support/lab_folder.sh
source "$TOP/selftests/support/lab_folder.sh"

CABLES="gpu1:eth1 leaf1:swp9, leaf1:swp1 spine1:swp1, leaf1:swp2 spine1:swp2"

# cables EXPECTED FILE...
cables() {
	run 0 fabprobe import --json "${@:2}"
	same "$(jq -r '[.links[].endpoints | sort | join(" ")] | sort | join(", ")' out)" "$1"
}

test_a_labs_folder_joins_wiring_with_sids() {
	lab_folder lab
	cables "gpu1:eth1 leaf1:Ethernet4, gpu2:eth1 leaf2:eth2, leaf1:Ethernet0 spine1:eth1, leaf2:eth1 spine1:eth2" lab \
		--dscp 26
	holds '[.nodes | to_entries[] | "\(.key) \(.value.role)"] | sort == ["gpu1 host", "gpu2 host", "leaf1 leaf",
		"leaf2 leaf", "spine1 spine"]'
	contains err "oob-mgmt:eth1 - gpu2:eth9, a management link"
	! grep missing err || fail "nothing is missing"
	run 0 fabprobe plan -t lab --json
	holds '[.paths[] | select(.standby | not).destination] | sort ==
		["fc00:0:11:20:11:e009:d001:0", "fc00:0:11:e009:d001::", "fc00:0:12:20:12:d000::", "fc00:0:12:d000::"]'
}

test_each_list_of_cables_gives_the_same_fabric() {
	cables_csv >sonic.csv
	cables "$CABLES" sonic.csv
	holds '[.links[].speed] == ["400G", "400G", "200G"]'
	cat >netbox.csv <<-EOF
		side_a_device,side_a_type,side_a_name,side_b_device,side_b_type,side_b_name,status
		leaf1,dcim.interface,swp1,spine1,dcim.interface,swp1,connected
		leaf1,dcim.interface,swp2,spine1,dcim.interface,swp2,connected
		gpu1,dcim.interface,eth1,leaf1,dcim.interface,swp9,connected
		leaf1,dcim.powerport,psu1,strip1,dcim.poweroutlet,1,connected
	EOF
	cables "$CABLES" netbox.csv
	sed 's/$/\r/' >air.dot <<-EOF
		# From the planning tool
		strict graph "fabric" {
		  "spine1" [function="spine"]  "oob" [function="oob-switch"]  "fake" [function="fake"]
		  "leaf1":"swp1" -- "spine1":"swp1"; "leaf1":"swp2" -- "spine1":"swp2"
		  "gpu1":"eth1" -- "leaf1":"swp9"
		  "leaf1":"eth0" -- "oob":"swp1"; "leaf1":"swp50" -- "fake":"swp1"
		}
	EOF
	cables "$CABLES" air.dot
	for format in dot sflow-rt; do
		fabprobe import sonic.csv --format $format >written 2>err
		cables "$CABLES" written
	done
	jq -n '{lldp: {interface: ([["swp1", "spine1.example.net", "swp1"], ["swp2", "spine1.example.net", "swp2"],
		["swp9", "gpu1", "eth1"]] |
		map({(.[0]): {chassis: {(.[1]): {id: {type: "mac", value: "02:00:00:00:00:01"}}}, port: {id: {type: "ifname",
		value: .[2]}}}}))}}' >leaf1.json
	cables "$CABLES" sonic.csv leaf1.json
}

test_a_table_as_people_save_it() {
	cables_csv | fabprobe import - >clean 2>err
	cables_csv | sed 's/$/\r/; 1s/^/\xef\xbb\xbf/' >excel
	cables_csv | iconv -t UTF-16 >unicode
	cables_csv | tr , ';' >semicolons
	cables_csv | tr , '\t' | sed '1s/.*/\U&/' >./tabs
	cables_csv | sed '1s/^/Cabling of hall 2,,,,\n\n/; 3s/^/,,,,\n/' >titled
	cables_csv | sed '2s/400000/400G/; 3s/400000/"400 Gbps"/; 3s/leaf1/LEAF1/' >spelled
	for file in excel unicode semicolons tabs titled spelled; do
		run 0 fabprobe import $file
		cmp out clean
	done
	cables_csv | sed 's/200000/200/' >vague
	refuses 2 'vague:4: the speed is "200"' fabprobe import vague
	cables_csv | tail -n +2 >headless
	refuses 2 "a table needs its header row" fabprobe import headless
}

test_sources_that_disagree_are_both_named() {
	cables_csv >planned.csv
	echo 'graph g { "gpu1":"eth1" -- "leaf1":"swp8" }' >seen.dot
	run 1 fabprobe import planned.csv seen.dot
	contains err "conflict: seen.dot:1: gpu1:eth1 is cabled to leaf1:swp8 here, and to leaf1:swp9 in planned.csv:4"
}

test_what_is_missing_is_listed_and_can_be_assigned() {
	cables_csv >cables.csv
	run 0 fabprobe import cables.csv
	contains err "missing: gpu1:eth1 needs a sid" "missing: leaf1 has no uN" "missing: spine1 has no uN" \
		"the DSCP of RoCE"
	! grep sid: out || fail "a SID was invented"
	run 0 fabprobe import cables.csv --assign --dscp 26 --block fc00:1::/32
	! grep missing err || fail "nothing is missing"
	mv out assigned.yaml
	run 0 fabprobe plan -t assigned.yaml --json
	holds '.paths[0].destination == "fc00:1:1001:9001::"'
	run 0 fabprobe import cables.csv --assign --block fc00:1::/32 --config frr
	contains out "sid fc00:1:1002::/48 locator fabprobe behavior uN" "ipv6 route fc00:1:9001::/48 NEXT_HOP swp9"
}

# counts PATH NODES LINKS
counts() {
	fabprobe import "$DATA/$1" --json >out 2>err
	same "$1 $(jq -r '"\(.nodes | length) \(.links | length)"' out)" "$*"
}

test_public_files_have_their_own_numbers_of_nodes_and_links() {
	local infiniband=infiniband/ibnetdiscover-topograph.out
	[[ -d $DATA/topology ]] || skip "no public topologies in $DATA"
	counts topology/clab/containerlab-clos02.clab.yml 14 16
	counts topology/clab/containerlab-extended-links.clab.yml 2 3
	counts topology/clab/containerlab-link-vars.clab.yml 3 4
	counts topology/clab/sflow-rt-rocev2.yml 6 6
	counts topology/clab/sflow-rt-srlinux.yml 3 2
	counts topology/csv 12 77
	counts topology/lab-sonic-mgmt-7nodes 7 13
	counts topology/lldp/sonic-interface_only.json 3 2
	counts topology/lldp/sonic-lldpctl.json 3 32
	counts topology/sflow-rt/fabric-view-topology.json 4 8
	# Each link is listed from both ends. An adapter that names no host is a node by itself.
	counts $infiniband \
		"$(grep -E '^(Ca|Switch)' "$DATA/$infiniband" | grep -v Aggregation | awk -F '"' '{ split($4, words, " ")
			seen[/^Switch/ || words[1] ~ /^(MT4129|localhost)/ ? $2 : words[1]] }
			END { for (node in seen) print node }' | wc -l)" \
		$((($(grep -c '^\[' "$DATA/$infiniband") - 2 * $(grep -c '^Ca.*Aggregation' "$DATA/$infiniband")) / 2))
}

test_the_public_two_plane_lab_keeps_its_sids() {
	local lab=$DATA/topology/lab-srv6-ai-fabric-2p-4x8
	[[ -d $lab ]] || skip "no public topologies in $DATA"
	counts topology/lab-srv6-ai-fabric-2p-4x8 40 96
	contains err "green-host00:eth1 enters p0-leaf00:Ethernet32 in VRF Vrf-green, which has no route to the SIDs"
	holds '[.nodes[] | select(.role != "host" and .sid)] | length == 24'
	cat "$lab"/topology.clab.yaml "$lab"/config/*/* | python3 -c '
import ipaddress, re, sys
for prefix in set(re.findall(r"fc00:[0-9a-f:]*::/48", sys.stdin.read())): print(ipaddress.ip_network(prefix))' |
sort -u >written
	same "$(jq -r '.. | .sid?, .decap_sid? | strings' out | sort -u | comm -23 - written)" ""
	run 0 fabprobe plan -t "$lab" --json
	holds '.coverage.covered == 96 and all(.paths[]; (.node | .[:5]) as $colour |
		.destination | test(if $colour == "green" then ":d000(:|$)" else ":e009:d001" end))'
}

test_assigned_blocks_are_free_whole_and_as_long_as_asked() {
	fabprobe generate --planes 2 --leaves 2 --spines 2 --hosts 1 --json >whole.json
	jq '(.nodes[] | .. | select(.sid? // "" | startswith("fcbb:bbbc"))) |= del(.sid) |
		.nodes["p2-spine2"].drained = true' whole.json >half.json
	run 0 fabprobe import half.json --assign --json
	holds '[.nodes | to_entries[] | select(.value.sid) | .key[:2] + .value.sid[4:9]] | unique == ["p1:bbbb", "p2:bbbc"]'
	refuses 2 "--block has 48 bits" fabprobe import half.json --assign --block fc00:1:2::/48
	cables_csv | run 0 fabprobe import - --assign --block fc00:1:2::/48 --json
	holds '.block_bits == 48 and .nodes.leaf1.sid == "fc00:1:2:1001::/64"'
}

test_a_switch_without_a_un_needs_the_uas_that_face_it() {
	fabprobe generate --leaves 2 --spines 1 --hosts 1 --json | jq 'del(.nodes.spine1.sid)' >bare.json
	jq '.nodes.spine1.ports = {swp1: {sid: "fcbb:bbbb:e001::/48"}, swp2: {sid: "fcbb:bbbb:e002::/48"}}' bare.json |
		run 0 fabprobe import -
	contains err "spine1 has no uN"
	jq '.nodes["leaf1", "leaf2"].ports.swp1.sid = "fcbb:bbbb:e001::/48"' bare.json | run 0 fabprobe import -
	! grep "no uN" err || fail "it is reached by uAs"
}

test_damage_is_refused_rather_than_passed_over() {
	cables_csv | sed '3s/swp2/"swp2/' >open.csv
	refuses 2 "open.csv:3: a quote is never closed" fabprobe import open.csv
	mkdir folder
	cables_csv >folder/a.csv
	cables_csv | gzip | head -c 60 >folder/b.csv.gz
	refuses 2 "b.csv.gz: the gzip data is cut short" fabprobe import folder
	refuses 2 "is not JSON" fabprobe import folder/a.csv --format dot --json
}

test_our_own_file_stands_and_is_known_by_its_short_names() {
	cables_csv >cables.csv
	fabprobe import cables.csv --json 2>err | sed 's/leaf1/&.example.net/g' |
		jq -cS 'del(.block_bits) | .nodes.spine1.role = "switch" | .nodes.spine1.agent = "10.0.0.1"' >own.json
	cables "${CABLES//leaf1/leaf1.example.net}" own.json cables.csv
	holds '.nodes.spine1.role == "switch"'
	jq '.nodes.spine1.agent = "10.0.0.2" | .nodes.spine1.ports.swp1.ifindex = 7' own.json |
		fabprobe import - --format sflow-rt >other.json 2>err
	run 1 fabprobe import own.json other.json --json
	contains err "spine1 has the agent 10.0.0.2 here, and 10.0.0.1 elsewhere"
	holds '.nodes.spine1.agent == "10.0.0.1"'
}

test_ordinary_variations_change_nothing() {
	lab_folder lab
	sed -i 's/ip addr add 2001:db8:2::2.64 dev eth1/ip addr add dev eth1 2001:db8:2::2\/64/
		s/kind: linux$/kind: Linux/
		s/^    oob-mgmt: .*/&\n    unused:\n      env:\n        VERSION: 2/' lab/topology.clab.yml
	printf 'interface eth0\n ip address dhcp\ninterface eth1.7\n ip address 10.0.0.0/31\n' >>lab/leaf2/frr.conf
	printf 'interface eth2.7\n ip address 10.0.0.1/31\n' >>lab/spine1/frr.conf
	lab_folder plain
	fabprobe import plain >clean 2>err
	run 0 fabprobe import lab
	diff out clean
	cables_csv | cut -d, -f1-4 | sed '1c Device A,Termination A,Device B,Termination B' >netbox.csv
	cat netbox.csv netbox.csv | cables "$CABLES" -
}

test_the_chips_of_a_modular_switch_stay_apart() {
	cat >fabric.txt <<-EOF
		switchguid=0x1
		Switch 40 "S-1" # "MF0;big:CS8500/L01/U1"
		[1] "S-2"[1] # "MF0;big:CS8500/S01/U1" lid 2 4xHDR
		Switch 40 "S-2" # "MF0;big:CS8500/S01/U1"
		[1] "S-1"[1] # "MF0;big:CS8500/L01/U1" lid 1 4xHDR
	EOF
	cables "S-1:1 S-2:1" fabric.txt
}

run_tests
