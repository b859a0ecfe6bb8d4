#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# The host drops or holds what it receives, or its token is of the wrong kind. No link is blamed.
# shellcheck source=selftests/support/lab.sh
source "$(dirname "$0")/../support/lab.sh"
# shellcheck source=selftests/support/host.sh
source "$TOP/selftests/support/host.sh"

# Gives eth1 a NAPI thread, and prints its id. A name that no other interface has identifies it.
napi_thread() {
	on h1 sh -c "ip link set eth1 down && ip link set eth1 name n$$ up"
	on h1 unshare --mount sh -c "mount -t sysfs sys /sys && echo 1 >/sys/class/net/n$$/threaded"
	pgrep --oldest "^napi/n$$-"
}

blames_only_the_host() {
	fleet_report --since "$1"
	holds '.findings != [] and all(.findings[]; .node == "h1")'
}

test_an_overrun_ring_is_the_hosts() {
	local thread since
	bare_lab
	attach --mode native >/dev/null
	thread=$(napi_thread)
	await 10 node_says h1 snapshot '.stalls == [] and all(.paths[]; .state == "up")'
	await 30 fleet_finds "" --window 2s
	since=$(date -u +%FT%TZ)
	# With 1 ms of CPU in each second, the thread leaves its ring of 256 frames full most of the time.
	chrt --deadline --sched-runtime 1000000 --sched-period 1000000000 --pid 0 "$thread" ||
		skip "needs SCHED_DEADLINE"
	await 30 node_says h1 snapshot 'any(.stalls[]; .lossy and (.message | test("ring overran")))'
	chrt --other --pid 0 "$thread"
	await 10 node_says h1 snapshot 'all(.paths[]; .state != "down")'
	keeps_probing
	blames_only_the_host "$since"
	await 30 fleet_finds "" --window 2s
}

test_a_udp_packet_does_not_become_the_token() {
	local veth
	bare_lab
	on h1 ethtool -K eth1 tx off >/dev/null
	attach >/dev/null
	await 10 all_probed 50
	veth=$(pacer_interface)
	await 10 on h1 sh -c "ip -6 addr show dev $veth scope link | grep -q inet6"
	# The token is dropped, and datagrams then follow far more often than router solicitations.
	on h1 tc qdisc change dev "$veth" root handle 1: tbf rate 8mbit burst 1400 limit 1
	await 10 node_says h1 status '.stalls != []'
	on h1 python3 - "$veth" <<-'END'
		import socket, subprocess, sys, time
		sender = socket.socket(socket.AF_INET6, socket.SOCK_DGRAM)
		subprocess.run(f"tc qdisc change dev {sys.argv[1]} root handle 1: tbf rate 8mbit burst 1400 limit 4000".split())
		for _ in range(20):
		    sender.sendto(bytes(40), ("ff02::fb", 5353, 0, socket.if_nametoindex(sys.argv[1])))
		    time.sleep(0.005)
	END
	keeps_probing
	node_says h1 snapshot 'all(.paths[]; .lost == 0 and (.corrupt // 0) == 0)'
	on p1-leaf1 timeout 30 tcpdump -Q in -ni swp2 -c 20 -w - 'ip6 proto 41' >probes.pcap 2>/dev/null
	same "$(tshark -r probes.pcap -o udp.check_checksum:TRUE -T fields -e udp.checksum.status | sort -u)" 1
}

test_a_twamp_light_peer_that_does_not_copy_padding_is_measured() {
	local peer address
	fabprobe generate --leaves 1 --spines 1 --sids none | lab up -t - --no-attach >/dev/null
	address=$(on h2 ip -j -4 addr show eth1 | jq -r '.[0].addr_info[0].local')
	# It answers with RFC 5357's 41 bytes, and drops one request in ten.
	fabprobe lab exec h2 timeout 120 python3 -c 'import socket, sys
peer = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
peer.bind((sys.argv[1], 862))
while True:
    got, sender = peer.recvfrom(9000)
    if int.from_bytes(got[:4], "big") % 10 != 5:
        peer.sendto(got[:14] + bytes(2) + got[4:12] + got[:14] + bytes([0, 0, 255]), sender)' "$address" &
	peer=$!
	await 20 on h2 sh -c 'ss -uln | grep -q :862'
	on h1 fabprobe attach --dev eth1 --peer "$address" --interval 10ms --timeout 1s --size min >/dev/null
	await 60 node_says h1 snapshot '.paths[0] | .sent > 100 and .lost > 0.05 * .sent and .lost < 0.15 * .sent'
	holds '.paths[0] | .state == "lossy" and .rtt.floor_ns > 0 and (.corrupt // 0) == 0'
	kill "$peer"
}

run_tests
