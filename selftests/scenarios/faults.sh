#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# What can befall a host. It heals, or says `probing_stalled` with the cure; and no link is blamed.
# shellcheck source=selftests/support/lab.sh
source "$(dirname "$0")/../support/lab.sh"
# shellcheck source=selftests/support/host.sh
source "$TOP/selftests/support/host.sh"

probing() {
	bare_lab "$@"
	# As on a usual host, the kernel makes the link-local addresses.
	on h1 sysctl -qw net.ipv6.conf.{default,eth1,eth2}.addr_gen_mode=0
	attach >/dev/null
	await 10 all_probed 50
}

# stalls CAUSE CURE: status, report and metrics all say so.
stalls() {
	await 10 node_says h1 status "any(.stalls[]; (.message | test(\"$1\")) and (.cure | test(\"$2\")))"
	fleet_finds "fail probing_stalled h1"
	on h1 fabprobe metrics | grep "^fabprobe_probing_stalled.*$1.*$2"
}

# Nothing is wrong now, and nothing in the whole history is laid at a link's door.
is_well() {
	keeps_probing
	await 10 fleet_finds "" --window 1h
	holds '.summary.healthy_links == 4'
}

test_the_nic_goes_down_and_up() {
	probing
	on h1 ip link set eth1 down
	stalls "administratively down" "bring it up"
	lab heal
	is_well
}

test_the_nic_is_renamed_and_changes_its_mtu_and_its_queues() {
	probing --queues 4
	on h1 ethtool -L eth1 rx 4 tx 2
	on h1 ip link set eth1 mtu 1500
	is_well
	on h1 ethtool -L eth1 tx 4
	on h1 ip link set eth1 mtu 4200
	on h1 sh -c 'ip link set eth2 down && ip link set eth2 name rdma2 up'
	is_well
	on h1 fabprobe detach
	same "$(on h1 ip -j link | jq '.[].xdp // empty')" ""
}

test_the_nic_disappears_and_returns() {
	probing
	on h1 ip link set eth1 netns $$
	stalls "the interface is gone" "attach"
	ip link set eth1 netns "$(on h1 sh -c 'echo /run/fabprobe/lab/ns/${FABPROBE_PIN_ROOT##*/}')"
	lab heal
	attach
	is_well
}

test_a_gateway_mac_that_has_gone_stale_is_no_dead_link() {
	bare_lab
	fabprobe plan -t "$LAB_TOPOLOGY" --out plans
	jq --arg mac "$(on p1-leaf1 ip -j link show swp2 | jq -r '.[0].address')" '.ports[0].gateway_mac = $mac' \
		plans/h1.json >plan.json
	on h1 fabprobe attach --plan plan.json
	await 10 all_probed 50
	on p1-leaf1 ip link set swp2 address 02:00:00:00:99:99
	on h1 fabprobe attach --plan plan.json
	stalls "now answers from 02:00:00:00:99:99" "gateway_mac"
}

test_lost_carrier_is_not_taken_for_our_own_doing() {
	probing
	on p1-leaf1 ip link set swp2 down
	await 20 ticks_beyond 2500
	lab heal
	await 10 fleet_finds "warn link_down h1:eth1 p1-leaf1:swp2" --window 1h
}

test_a_dead_leaf_is_no_excuse() {
	probing
	lab fault p1-leaf1
	await 10 fleet_finds "fail link_down h1:eth1 p1-leaf1:swp2"
}

test_the_pacers_link_flaps() {
	local pacer
	probing
	pacer=$(pacer_interface)
	on h1 ip link set "$pacer" down
	stalls "has not ticked" "attach"
	on h1 ip link set "$pacer" up
	is_well
	node_says h1 status '.pacer.seeds >= 2'
}

test_without_its_qdisc_the_pacer_stops_rather_than_spin() {
	local before
	probing
	on h1 tc qdisc del dev "$(pacer_interface)" root
	stalls "qdisc is gone" "attach"
	# Each seed goes round a few times, and that is all.
	node_says h1 status '.pacer.runaway_tokens > 0'
	before=$(jq .pacer.runaway_tokens out)
	await 10 node_says h1 status ".pacer.runaway_tokens > $before"
	holds '.pacer.early_tokens < 20 * .pacer.runaway_tokens + .pacer.ticks'
	attach
	is_well
}

test_tokens_are_dropped_and_multiplied() {
	local pacer start_ms
	probing
	pacer=$(pacer_interface)
	on h1 tcpdump -Q out -ni "$pacer" -c 50 -w tokens.pcap 2>/dev/null
	on h1 tc qdisc change dev "$pacer" root handle 1: tbf rate 8mbit burst 1400 limit 1
	stalls "has not ticked" "attach"
	on h1 tc qdisc change dev "$pacer" root handle 1: tbf rate 8mbit burst 1400 limit 4000
	is_well
	on h1 tcpreplay -i "$pacer" --loop 100 --pps 5000 tokens.pcap >/dev/null 2>&1
	is_well
	start_ms=$(on h1 fabprobe status --json | tee out | jq .attached_ms)
	holds ".pacer.ticks < $(date +%s%3N) - $start_ms + 100"
}

test_someone_detaches_our_program() {
	probing
	on h1 ip link set eth1 xdp off
	stalls "has been removed" "attach"
	await 10 node_says h1 snapshot '.paths | any(.lost > 2500)'
	fleet_finds "fail probing_stalled h1" --until 1s
	attach
	is_well
}

test_a_transmit_queue_stalls() {
	probing
	# A queue that holds everything, as under a PFC pause, and then lets it go.
	on h1 tc qdisc add dev eth1 root handle 1: tbf rate 8bit burst 5000 limit 100000000
	stalls "transmit queue" "PFC"
	await 10 node_says h1 snapshot '[.paths[].lost] | add > 200'
	on h1 tc qdisc change dev eth1 root handle 1: tbf rate 500mbit burst 50000 limit 100000000
	is_well
	node_says h1 status '.packets.probe_late > 100'
}

traffic_fills_the_disk() {
	lab traffic --from h2 --to h1 --duration 200ms --size 256 --rate 2M
	contains live.err "No space left on device"
}

test_a_full_disk_under_tail_leaves_a_whole_capture() {
	bare_lab --hosts 2
	attach --sample 1
	mkdir /run/small
	mount -t tmpfs -o size=64k small /run/small
	start h1 live fabprobe tail -w /run/small/roce.pcapng
	await 30 traffic_fills_the_disk
	run 3 wait $!
	run 0 tshark -r /run/small/roce.pcapng
	(($(wc -l <out) > 150))
	umount /run/small
	keeps_probing
}

run_tests
