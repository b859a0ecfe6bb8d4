#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# Traffic comes out as it went in, names from the wire stay text, and commands need what the manual says.
# shellcheck source=selftests/support/lab.sh
source "$(dirname "$0")/../support/lab.sh"
# shellcheck source=selftests/support/host.sh
source "$TOP/selftests/support/host.sh"

#     in ==== hooked --(whatever is passed)--> relay ==== out
test_a_million_mixed_packets_come_out_unchanged_in_every_mode() {
	local mode expected
	sysctl -qw net.ipv6.conf.default.disable_ipv6=1
	ip link add in mtu 9216 up type veth peer name hooked mtu 9216
	ip link add relay index 4242 mtu 9216 up type veth peer name out mtu 9216
	ip link set hooked up
	ip link set out up
	tc qdisc add dev hooked clsact
	tc filter add dev hooked ingress prio 50000 bpf da obj "$TOP/build/selftests/support/relay.bpf.o" sec tc
	expected=$("$TOP/build/selftests/tools/stream" in out 1000000 | tail -n 1)
	[[ $expected == "1000000 "* ]]
	for mode in native generic tc; do
		fabprobe attach --dev hooked --mode $mode --sample 16 --speed 1G --sflow 0.0.0.0/0 --mirror 0.0.0.0/0 \
			--max-flows 1 --reflect 192.0.2.1 >/dev/null
		same "$("$TOP/build/selftests/tools/stream" in out 1000000 | tail -n 1)" "$expected"
		fabprobe status --json >out
		holds '.packets | add == 1000000 and ([.roce, .fragment, .sflow, .mirror, .lldp, .probe_foreign, .bad_ip,
			.truncated_udp] | min > 50)'
		fabprobe detach
	done
	ip link delete in
	ip link delete relay
}

test_a_neighbours_name_stays_text_in_every_output() {
	local command
	bare_lab
	attach --interval 10ms
	lab fault p1-leaf1
	on p1-leaf1 /usr/bin/python3 - <<-'EOF'
		import socket
		def tlv(kind, value): return (kind << 9 | len(value)).to_bytes(2, "big") + value
		name = b'p9-leaf1.\x1b[31m"\\\n<script>$(touch pwned)\xff'
		out = socket.socket(socket.AF_PACKET, socket.SOCK_RAW)
		out.bind(("swp2", 0))
		out.send(bytes.fromhex("0180c200000e 020000000009 88cc") + tlv(1, b"\x07" + name) +
		         tlv(2, b"\x05" + name) + tlv(3, b"\x01\x00") + tlv(5, name) + tlv(0, b""))
	EOF
	await 10 fleet_finds "fail miscabled h1:eth1 p1-leaf1:swp2"
	on h1 fabprobe metrics | promtool check metrics
	for command in report doctor metrics snapshot "dump neighbours" "report --exec cat --state state" \
		"report --html -"; do
		# shellcheck disable=SC2086 # Its words.
		on h1 fabprobe $command >out 2>&1 || (($? == 1))
		[[ $command == dump* ]] || contains out 'x1b[31m'
		iconv -f UTF-8 out >/dev/null
		! grep -P '\x1b' out || fail "$command passes an escape on"
		[[ $command != *html* ]] || ! grep -F '<script>$' out || fail "the page has the neighbour's script"
	done
	[[ ! -e pwned ]]
}

# with CAPABILITIES COMMAND...: as root, but with only those.
with() {
	on h1 setpriv --bounding-set "-all$1" --inh-caps -all "${@:2}"
}

test_each_command_works_with_the_capabilities_that_the_manual_gives_it() {
	local command root
	bare_lab
	run 0 with ,+sys_admin,+net_admin,+net_raw fabprobe attach -t "$LAB_TOPOLOGY"
	await 10 all_probed 50
	for command in status report snapshot metrics flows dump; do
		run 0 with "" fabprobe $command
	done
	run 0 with ,+bpf fabprobe tail --duration 1ms
	run 0 with ,+net_raw fabprobe ping -t "$LAB_TOPOLOGY" p1-leaf1 -c 1
	refuses 3 CAP_NET_RAW with "" fabprobe ping -t "$LAB_TOPOLOGY" p1-leaf1 --json

	root=$(on h1 printenv FABPROBE_PIN_ROOT)
	same "$(stat -c %a "$root" "$root"/* | sort -u | xargs)" "1700 600"
	cp "$TOP/build/fabprobe" /run/fabprobe.copy
	cp "$LAB_TOPOLOGY" /run
	lab snapshot >/run/snapshots
	refuses 3 "no privilege" setpriv --reuid 65534 /run/fabprobe.copy status --pin-root "$root"
	for command in "report /run/snapshots" "plan -t /run/topology.yaml" "import /run/topology.yaml"; do
		# shellcheck disable=SC2086 # Its words.
		run 0 setpriv --reuid 65534 --bounding-set -all /run/fabprobe.copy $command
	done
	run 0 with ,+sys_admin,+net_admin,+net_raw fabprobe detach
}

run_tests
