#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# `routes` on files: BMP that support/bmp.py writes, and real routers' captures.
# shellcheck source=selftests/support/snapshots.sh
source "$(dirname "$0")/../support/snapshots.sh"

bmp() {
	"$TOP/selftests/support/bmp.py" "$1"
}

# routes STATUS EXPRESSION [OPTION]...
routes() {
	bmp "$2" >input
	run "$1" fabprobe routes input --json "${@:3}"
}

# places TEXT [MORE TEXT]
places() {
	same "$(jq -r '[.prefixes[] | "\(.prefix) \(.leaves | join("+"))"] | join(", ")' out)" "$1${2:+, $2}"
}

# agrees_with_tshark CAPTURE: on the number of messages of each type.
agrees_with_tshark() {
	tshark -r "$1" -d tcp.port==1790,bmp -d tcp.port==10000,bmp -d tcp.port==5000,bmp \
		-T fields -e bmp.type 2>/dev/null | tr , '\n' >types
	holds "[.summary.messages[]] == $(jq -s '. as $all |
		[range(8) as $type | $all | map(select(. == $type)) | length]' types)"
}

test_public_captures_are_read_as_tshark_reads_them() {
	local capture
	[[ -d $DATA/bmp ]] || skip "no captures in \$FABPROBE_TEST_DATA/bmp"
	for capture in "$DATA"/bmp/*; do
		fabprobe routes "$capture" --json >out || (($? == 1))
		holds '.summary.malformed == 0 and .notes == [] and .summary.prefixes > 0'
		agrees_with_tshark "$capture"
	done
	capture=$DATA/bmp/netgauze-different-caps.pcap
	run 0 fabprobe routes "$capture" --json
	tshark -r "$capture" -d tcp.port==1790,bmp -V 2>/dev/null |
		sed -nE 's/^ *(MP Reach NLRI IPv[46] prefix|NLRI prefix): //p' | sort -u >theirs
	(($(wc -l <theirs) > 20))
	same "$(jq -r '.prefixes[].prefix | sub("/.*"; "")' out | sort -u | comm -13 - theirs)" ""

	run 1 fabprobe routes "$DATA/bmp/netgauze-evpn.pcap" --json
	holds '[.resets[].reason] == ["the router closed it: administrative reset",
		"the peer closed it: administrative reset"]'
	# Version 4, which tshark does not decode.
	run 0 fabprobe routes "$DATA/bmp/netgauze-path-marking.pcap" --json
	places "111.1.1.1/32 1.1.1.1, 111.1.1.2/32 1.1.1.1, 112.1.1.1/32 "
}

test_every_family_is_placed_and_withdrawn() {
	local announced='both + leaf1.announce("10.1.0.0/24") +
		leaf1.announce("2001:db8:1::/64", family=(2, 1), hop="::ffff:10.255.0.1") +
		leaf1.announce(nlri("10.2.0.1", b"\0\1\0\0\2\1"), family=(1, 4)) +
		leaf2.announce(nlri("10.3.0.0/25", b"\0\1\1" + bytes(8)), family=(1, 128)) +
		leaf2.announce(evpn(2, "10.4.0.1"), evpn(5, "2001:db8:5::/48"), family=(25, 70)) +
		leaf2.announce(b"\5\1\x18\x0a\0\0", family=(1, 133))'
	routes 0 "pcap(segments($announced))"
	places "10.1.0.0/24 leaf1, 2001:db8:1::/64 leaf1, 10.2.0.1/32 leaf1" \
		"10.3.0.0/25 leaf2, 10.4.0.1/32 leaf2, 2001:db8:5::/48 leaf2"
	holds '.summary.other_family_updates == 1 and .summary.malformed == 0'
	agrees_with_tshark input
	routes 0 "$announced"' + leaf1.withdraw("10.1.0.0/24") + leaf1.withdraw("2001:db8:1::/64", family=(2, 1)) +
		leaf1.withdraw(nlri("10.2.0.1", b"\x80\0\0"), family=(1, 4)) +
		leaf2.withdraw(nlri("10.3.0.0/25", b"\x80\0\0" + bytes(8)), family=(1, 128)) +
		leaf2.withdraw(evpn(2, "10.4.0.1", label=bytes(3)), evpn(5, "2001:db8:5::/48"), family=(25, 70))'
	holds '.prefixes == [] and [.peers[].tables.pre_policy | .paths, .announced, .withdrawn] == [0, 3, 3, 0, 3, 3]'
}

test_path_ids_are_read_as_negotiated_or_as_sent() {
	local peer='(p := Peer("10.255.0.4", path_ids=True))'
	local paths='p.announce(b"\0\0\0\1" + nlri("10.1.0.1"), hop="10.255.0.1") +
		p.announce(b"\0\0\0\2" + nlri("10.1.0.1"), hop="10.255.0.2")'
	routes 0 "both + $peer.up() + $paths"
	places "10.1.0.1/32 leaf1+leaf2"
	routes 0 "both + $peer.about(1, 0, bytes(4)) + $paths"
	places "10.1.0.1/32 leaf1+leaf2"
	routes 0 "both + $peer.up() + p.announce('10.1.0.7', hop='10.255.0.2')"
	places "10.1.0.7/32 leaf2"
}

# 10.2.0.0/31 is also an identifier and the default route, and two /24s are also an identifier and one.
test_routes_that_also_parse_with_path_ids_are_read_as_the_router_writes_them() {
	local up='(p := Peer("10.255.0.1", "leaf1", path_ids=True)).up()'
	local either='p.announce("10.2.0.0/31") + p.announce("10.3.0.0/24", "10.4.0.0/24")'
	local held="10.2.0.0/31 leaf1, 10.3.0.0/24 leaf1, 10.4.0.0/24 leaf1"
	routes 0 "init('rr', b'FRRouting 8.4.4') + $up + $either"
	places "$held"
	holds '.notes == []'
	routes 0 "init('rr', b'FRRouting 8.4.4') + $up + $either + p.withdraw('10.2.0.0/31')"
	places "${held#*, }"
	# Of another make, one route that can be read only one way decides, whenever it comes.
	routes 0 "init('rr') + $up + $either + p.announce('10.5.0.0/16')"
	places "$held" "10.5.0.0/16 leaf1"
	holds '.notes == []'
	routes 0 "init('rr') + $up + $either"
	places "$held"
	holds '.notes[0] | contains("both with ADD-PATH identifiers and without")'
	routes 0 "init('rr') + $up + p.announce(b'\0\0\0\1' + nlri('10.1.0.1')) +
		p.announce(b'\x18\x0a\3\0' + nlri('10.4.0.0/24'))"
	places "10.1.0.1/32 leaf1, 10.4.0.0/24 leaf1"
	holds '.notes == []'
}

test_parallel_unnumbered_sessions_hold_a_route_until_the_last_is_down() {
	local route='"2001:db8:1::/64", family=(2, 1)'
	local two="init('spine1') + (p := Peer('fe80::1', 'leaf1', 65001)).up(port=1) + p.up(port=2) +
		p.announce($route) + p.announce($route)"
	routes 1 "$two + p.down(at=9)"
	places "2001:db8:1::/64 leaf1"
	holds '[.peers[] | .state, .sessions, .sessions_up] == ["up", 2, 1] and (.notes[0] | contains("2 parallel")) and
		[.findings[].kind] == ["session_down"] and (.findings[0].message | contains("down on 1 of 2 parallel links"))'
	# FRR withdraws the routes of a session that has gone down. Other routers repeat the Peer Down.
	routes 1 "$two + p.down(at=9) + p.withdraw($route, at=9) + Peer('fe80::1', asn=65001, flags=0x40).down(at=9)"
	places "2001:db8:1::/64 leaf1"
	routes 1 "$two + p.down(at=9) + p.withdraw($route, at=60)"
	places ""
	routes 1 "$two + p.down(at=9) + p.down(at=10)"
	holds '.prefixes == [] and .peers[0].state == "down" and [.resets[].paths_lost] == [0, 1]'
	routes 1 "$two + p.down(at=9) + p.down(at=10) + p.up(at=11, port=3)"
	holds '[.findings[].kind] == ["session_down"] and .peers[0].sessions_up == 1'
	routes 1 "$two + p.down(at=9) + p.up(at=11, port=3)"
	holds '[.findings[].kind] == ["session_reset"] and .peers[0].sessions_up == 2'
	routes 1 "$two + p.down(at=9) + init('spine1') + p.up(at=11, port=1)"
	holds '[.findings[].kind] == ["session_down"]'
	# A Peer Up that is repeated for another table is no second session.
	routes 1 "init('spine1') + (p := Peer('fe80::1', 'leaf1', 65001)).up() + p.up() + p.announce($route) + p.down()"
	holds '.prefixes == [] and .notes == []'
}

test_unnumbered_peers_of_one_address_and_as_differ_by_bgp_identifier() {
	routes 1 'init("leaf1") + (a := Peer("fe80::1", "spine1", 65100, bgp_id="10.0.0.1")).up() +
		(b := Peer("fe80::1", "spine2", 65100, bgp_id="10.0.0.2")).up() +
		a.announce("10.1.0.1") + b.announce("10.1.0.1") + a.down()'
	places "10.1.0.1/32 spine2"
	holds '[.peers[] | .name, .state] == ["spine1", "down", "spine2", "up"] and .notes == []'
}

test_a_router_on_the_way_is_not_taken_for_the_leaf() {
	routes 0 'both + spine1.up() + leaf1.announce("0.0.0.0/0", "10.0.0.0/8") +
		spine1.announce("10.1.0.1", path=(65100, 65001)) +
		spine1.announce("10.1.0.2", path=(65100, 65002), hop="10.255.0.2") +
		leaf1.announce("10.1.0.3", originator="10.255.0.2") +
		Peer("10.255.0.2", flags=0x10).announce("10.1.0.4")' \
		--locate 10.1.0.1 --locate 10.1.0.2 --locate 10.1.0.3 --locate 10.1.0.4 --locate 11.0.0.1
	holds '[.located[] | [.prefix, .leaves[]]] ==
		[["10.1.0.1/32"], ["10.1.0.2/32", "leaf2"], ["10.1.0.3/32"], ["10.0.0.0/8", "leaf1"], [null]]'
	routes 0 'spine1.up() + spine1.announce("10.1.0.1", path=(65100,))' -t "$FABRIC"
	places "10.1.0.1/32 "
}

test_a_move_is_told_from_multihoming_and_from_a_reset() {
	routes 1 'both + leaf1.announce("10.1.0.1", "10.1.0.2", "10.1.0.3", "10.1.0.4") +
		leaf2.announce("10.1.0.3", at=1) + leaf1.withdraw("10.1.0.1", "10.1.0.4", at=100) +
		leaf2.announce("10.1.0.1", "10.1.0.2", at=101) + leaf1.announce("10.1.0.4", at=101) +
		leaf1.withdraw("10.1.0.2", "10.1.0.3", at=102)'
	holds '[.findings[] | [.kind, .prefix, .from_leaf, .to_leaf, .since_ms]] ==
		(["10.1.0.1/32", "10.1.0.2/32"] | map(["address_moved", ., "leaf1", "leaf2", 1798000101000]))'
}

test_resets_have_their_bursts_and_the_link_findings_of_their_time() {
	local session='init("leaf2") + leaf1.down() + spine1.up() + spine1.announce("10.1.0.1", "10.1.0.2") +
		spine1.down(at=5) + spine1.down(at=6) + spine1.up(at=8) + spine1.announce("10.1.0.1", at=20) +
		spine1.announce("10.1.0.2", "10.1.0.3", at=22) + spine1.announce("10.1.0.4", at=40)'
	TIME_MS=1798000010000 dead 'over("h1:") or (over("leaf2:") and over("spine1:"))' >snapshots.json
	fabprobe report snapshots.json --json >now.json || (($? == 1))
	jq '.time_ms -= 3600000' now.json >earlier.json
	routes 1 "$session" --report earlier.json --report now.json
	holds '.resets | length == 1 and (.[0] | .reason == "the router closed it: hold timer expired" and
		.paths_lost == 2 and .up_ms - .down_ms == 3000 and .burst.announced == 3 and .burst.duration_ms == 14000)'
	holds '[.resets[0].link_findings[] | [.kind, .routers_named]] == [["link_down", 2], ["link_down", 0]]'
	run 1 fabprobe routes input --report now.json
	contains out "leaf2's session with spine1 was reset, and it re-sent 3 routes" "at the same time: leaf2:"

	routes 1 "$session + spine1.down(at=50, why=b'\4')"
	holds '[.findings[].kind] == ["session_down"] and .prefixes == [] and (.resets | length) == 2'
	fabprobe import "$FABRIC" --json | jq '.nodes.spine1.drained = true' >drained.json
	routes 0 "$session" -t drained.json
	holds '[.findings[].level] == ["info"]'
}

test_a_router_that_reconnects_starts_afresh() {
	routes 0 'both + leaf1.announce("10.1.0.1") + leaf2.announce("10.2.0.1") +
		init("rr") + leaf1.up() + leaf1.announce("10.1.0.2")'
	places "10.1.0.2/32 leaf1"
	holds '.resets == [] and .routers[0].connections == 2'
}

test_a_topology_is_filled_and_then_shows_what_moved() {
	cat >fabric.yaml <<-EOF
		version: 1
		nodes:
		  leaf1: {role: leaf, ports: {p2: {addresses: [10.1.2.0]}}}
		  tor2: {role: leaf, agent: 10.255.0.2}
		  h1: {role: host, ports: {eth1: {addresses: [10.1.1.1]}}}
		  h2: {role: host}
		  h3: {role: host}
		links:
		  - {endpoints: ["h1:eth1", "leaf1:p1"]}
		  - {endpoints: ["h2:eth1", "leaf1:p2"]}
		  - {endpoints: ["h3:eth1", "tor2:p1"]}
	EOF
	routes 0 'both + leaf1.announce("10.255.0.1", "10.1.1.1", "10.1.2.0/31", "10.1.9.9", "10.1.9.8", "10.7.0.0/24") +
		leaf1.announce("10.1.5.5", hop="10.1.1.1") + leaf2.announce("10.2.0.1")' -t fabric.yaml --fill
	holds '[.nodes[] | .ports | map_values(.addresses)] == [{p2: ["10.1.2.0"], bgp: ["10.1.9.8", "10.1.9.9"]},
		{eth1: ["10.1.1.1", "10.1.5.5"]}, {eth1: ["10.1.2.1"]}, {eth1: ["10.2.0.1"]}]' <(jq 'del(.nodes.tor2)' out)
	cp out filled.json
	run 0 fabprobe routes input -t filled.json --fill --json
	cmp out filled.json

	routes 1 'both + leaf2.announce("10.1.9.9", "10.1.1.1", "10.1.2.0")' -t filled.json
	holds '[.findings[].message] == ["10.1.1.1 is routed to tor2, and the topology has it behind leaf1 (h1:eth1)",
		"10.1.9.9 is routed to tor2, and the topology has it behind leaf1 (leaf1:bgp)"]'
	run 1 fabprobe routes input -t filled.json --fill --json
	holds '.nodes.leaf1.ports.bgp.addresses == ["10.1.9.8"] and
		.nodes.h3.ports.eth1.addresses == ["10.2.0.1", "10.1.9.9"]'
}

test_incast_sources_are_placed() {
	snapshots | sed -n 1p | jq -c '.incasts = [{time: .time_ms, destination: "10.2.0.1", bps: 9e10, speed_bps: 1e11,
		sources: [{source: "10.1.0.7", bps: 5e10}, {source: "10.9.0.1", bps: 4e10}]}]' >snapshot.json
	fabprobe report snapshot.json --json >report.json
	routes 0 'both + leaf1.announce("10.1.0.7") + leaf2.announce("10.2.0.0/24")' --report report.json
	holds '.incasts[0] | .leaves == ["leaf2"] and [.sources[].leaves] == [["leaf1"], []]'
	run 0 fabprobe routes input --report report.json
	contains out "10.1.0.7/32  leaf1" "no route"
	fabprobe routes input -t "$FABRIC" --fill >filled.yaml
	run 0 fabprobe report snapshot.json -t filled.yaml --scope host --json
	holds '.incasts[0].sources[0].node == "leaf1"'
	run 0 fabprobe plan -t filled.yaml
}

test_tcp_is_put_in_order() {
	local capture
	for capture in 'pcap(segments(many(300), 3))' 'pcap(segments(many(300), 60000), ipv6=True)' \
		'pcap((s := segments(many(300), 97))[:1] + shuffled(s[1:] + segments(many(300), 211)[1:]))' \
		'pcap(segments(b"GET / HTTP/1.1" * 99, port=80) + segments(many(300))[1:])'; do
		routes 0 "$capture"
		holds '.summary.placed == 300 and .summary.messages.route_monitoring == 300 and .notes == []'
	done
	editcap -F pcapng input - | gzip | run 0 fabprobe routes - --json
	holds '.summary.placed == 300'
}

test_a_capture_with_holes_is_read_around_them() {
	routes 0 'pcap((s := segments(many(300)))[:5] + s[6:])'
	holds '.summary.placed > 285 and .summary.placed < 300 and .summary.malformed == 0'
	contains out "the capture lacks 1,000 bytes that 192.0.2.1 sent"
	routes 0 'pcap(segments(many(300))[4:])'
	holds '.summary.placed > 260 and .summary.malformed == 0 and .leaves[0].name == "10.255.0.1"'
	editcap -s 96 input short.pcap
	refuses 2 "capture with tcpdump -s 0" fabprobe routes short.pcap
}

test_damage_is_named_and_what_came_before_is_shown() {
	routes 2 'many(3)[:-1]'
	contains err "is cut short"
	holds '.summary.placed == 2'
	refuses 2 "is cut short" fabprobe routes input -t "$FABRIC" --fill
	routes 2 'many(3) + b"\3\xff\xff\xff\xff\0"'
	contains err "claims 4,294,967,295 bytes, and the limits are 6 and 1,048,576"
	routes 0 'both + leaf1.announce(b"\x21\1\2\3\4\5") + message(99, b"new") + leaf1.announce("10.1.0.1")'
	holds '.summary | .malformed == 1 and .placed == 1 and .messages.other == 1'
}

test_other_input_and_bad_usage_are_refused() {
	bmp 'message(4, b"", version=1)' >old
	bmp 'pcap(segments(b"SSH-2.0" * 9))' >ssh.pcap
	refuses 2 "gives BMP version 1, and only 3 and 4 are read" fabprobe routes old
	refuses 2 "has no BMP of version 3 or 4 in its 2 frames" fabprobe routes ssh.pcap
	bmp 'pcap(segments(message(200, bytes(99)) * 2))' >other.pcap
	refuses 2 "has no BMP" fabprobe routes other.pcap
	refuses 2 "it is empty" fabprobe routes /dev/null
	refuses 2 "is neither BMP nor a capture" fabprobe routes /dev/zero
	refuses 2 "this is no report" fabprobe routes old --report "$FABRIC"
	refuses 2 "either a capture" fabprobe routes
	refuses 2 "needs the topology" fabprobe routes old --fill
	refuses 2 "write an IP address" fabprobe routes old --locate gpu1
	refuses 2 "write a port up to 65535" fabprobe routes --listen 70000
}

test_names_from_the_wire_stay_text() {
	routes 1 'init("r\x1b[2J\xff\n") + (p := Peer("10.255.0.1", "\x9b\"x\x07")).up() +
		p.down() + p.up() + p.announce("10.1.0.1")'
	holds '.routers[0].name == "r\\x1b[2J\\xff\\x0a" and .leaves[0].name == "\\x9b\"x\\x07"'
	run 1 fabprobe routes input
	contains out 'r\x1b[2J'
	same "$(tr -d '\n -~' <out)" ""
}

test_a_router_is_the_same_router_after_reconnecting() {
	routes 0 'pcap(segments(many(300))[4:] + segments(many(2), port=40001))'
	holds '[.routers[].name] == ["rr"] and .summary.placed == 2'
	routes 0 'pcap((s := segments(many(300), fin=True))[:5] + s[6:] + segments(many(2), port=40001))'
	holds '.summary.placed == 2'
	routes 1 'both + init("rr") + leaf1.down(at=9) + spine1.down(at=9) + leaf2.up(at=9)'
	holds '[.findings[].kind] == ["session_down"] and (.resets | length) == 1'
}

test_a_leaf_that_prepends_its_as_is_still_the_leaf() {
	routes 0 'init("spine1") + (p := Peer("10.255.0.1", "leaf1", 65001)).up() +
		p.announce("10.1.0.1", path=(65001, 65001, 65001))'
	places "10.1.0.1/32 leaf1"
}

run_tests
