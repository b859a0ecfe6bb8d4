#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# Probing with no process, seen from the wire and from the report.
#
#        spine1   spine2
#          | \   / |          every leaf is linked to both spines
#     leaf1 ... leaf4
#      / \       / \
#     h1 h2 ... h7 h8
#
# shellcheck source=selftests/support/lab.sh
source "$(dirname "$0")/../support/lab.sh"

# Prints {"h1": TICKS, ...}.
ticks_by_host() {
	local host
	for host in h1 h2 h3 h4; do
		on $host fabprobe status --json || (($? == 1))
	done | jq -s 'map({(.node): .pacer.ticks}) | add'
}

# Prints {"leaf1:swp1": FRAMES, ...}: what each port of the leaves has sent, by the kernel's count.
frames_by_port() {
	local leaf
	for leaf in leaf1 leaf2; do
		on $leaf ip -j -s link | jq --arg leaf $leaf '.[] | {"\($leaf):\(.ifname)": .stats64.tx.packets}'
	done | jq -s 'add | with_entries(select(.key | test(":swp")))'
}

# The frames are counted between two readings of the ticks, which bound them however long that takes.
count_frames() {
	ticks_by_host >"$1.before"
	frames_by_port >"$1.frames"
	ticks_by_host >"$1.after"
}

has_ticked_since() {
	ticks_by_host >out
	holds "[to_entries[] | .value - $(cat "$1")[.key]] | min > $2"
}

# A busy machine misses ticks, but a pacer that is set too slow never has 40 in a row on time.
# The path has every second one.
ticks_on_time() {
	on leaf1 timeout 60 tcpdump -Q in -ttni swp3 -c 400 "ip6 dst $1" 2>/dev/null |
		awk '{ time[NR] = $1 } NR > 20 && $1 - time[NR - 20] < 0.041 { found = 1 } END { exit !found }'
}

test_every_link_carries_its_planned_rate_with_no_process() {
	local pid
	lab up --leaves 2
	for pid in $(pgrep -x fabprobe || true); do
		[[ $(readlink "/proc/$pid/ns/mnt") != "$(readlink /proc/self/ns/mnt)" ]] || fail "process $pid remains"
	done
	await 10 all_probed 10
	count_frames first
	await 60 has_ticked_since first.after 2000
	count_frames last
	fabprobe plan -t "$LAB_TOPOLOGY" --json >plan.json
	jq -n 'input.paths as $paths | [inputs] as [$t1, $first, $t2, $t3, $last, $t4] |
		def planned($port; $from; $to): [$paths[] |
			(($to[.node] - $from[.node]) / (.quiet_period // .period)) as $probes |
			.route as $route | range(0; $route | length; 2) | select($route[.] == $port) | $probes] | add;
		$last | to_entries | map({port: .key, frames: (.value - $first[.key]),
			least: planned(.key; $t2; $t3), most: planned(.key; $t1; $t4)})' \
		plan.json {first,last}.{before,frames,after} >out
	# The slack is for probes in flight, and for neighbour discovery.
	holds 'length == 8 and all(.least >= 2000 and .frames >= .least - 20 and .frames <= .most + 20)'
	await 60 ticks_on_time "$(jq -r 'first(.paths[] | select(.node == "h1" and .period == 2)).destination' plan.json)"
}

test_tshark_reads_the_probes_as_planned() {
	lab up -t "$EXAMPLES/leaf-spine.yaml"
	on leaf1 timeout 60 tcpdump -Q in -ni Ethernet8 -c 800 -w - 'ip6 proto 41' >probes.pcap
	tshark -r probes.pcap -o udp.check_checksum:TRUE -d udp.port==8620,twamp.test -T fields -E occurrence=f \
		-e ipv6.dst -e ipv6.tclass.dscp -e udp.checksum.status -e frame.len -e twamp.test.seq_number >seen
	same "$(cut -f 1 seen | sort -u)" "$(fabprobe plan -t "$LAB_TOPOLOGY" --node h1 --json |
		jq -r '.paths[].destination' | sort)"
	same "$(cut -f 2-4 seen | sort -u | tr '\t\n' '  ')" "26 1 174 26 1 4214 "
	(($(cut -f 4 seen | grep -cx 4214) >= 97 && $(cut -f 4 seen | grep -cx 4214) <= 103)) ||
		fail "not one in eight is large"
	awk '$1 in last && $5 != last[$1] + 1 { exit 1 } { last[$1] = $5 }' seen || fail "a sequence number is skipped"
}

test_a_lossy_uplink_is_named_with_its_loss() {
	lab up
	lab fault leaf3 spine2 --loss 5%
	await 60 all_probed 2500
	fleet_report --window 1h
	holds '.findings | length == 1 and (.[0] | .kind == "link_lossy" and .link == ["leaf3:swp2", "spine2:swp3"])'
	holds '.findings[0] | .loss > 0.025 and .loss < 0.08 and .loss_low < .loss and .loss < .loss_high'
}

test_each_dead_part_is_named_by_the_tier_table() {
	local fault
	lab up
	await 10 all_probed 10
	for fault in "h3:eth1=link_down h3:eth1 leaf2:swp3" "leaf4:swp1=link_down leaf4:swp1 spine1:swp4" \
		"spine2=switch_not_forwarding spine2" "leaf1=switch_not_forwarding leaf1"; do
		lab fault "${fault%=*}"
		await 15 fleet_finds "fail ${fault#*=}" --window 1s
		lab heal
	done
	await 15 fleet_finds "" --window 1s
}

test_a_pulled_cable_is_down_though_nothing_is_sent() {
	lab up --leaves 2
	await 10 all_probed 10
	on leaf1 ip link set swp3 down
	await 10 fleet_finds "fail link_down h1:eth1 leaf1:swp3"
	holds '.findings[0].message | test("no carrier")'
	await 10 node_says h1 status '.ports[0].probes | .no_carrier + .queue_full > 100'
	run 1 on h1 fabprobe report --scope host
	run 0 on h2 fabprobe report --scope host
}

test_a_flapping_cable_is_named_though_it_is_up_now() {
	local flap
	lab up --leaves 2
	for flap in 1 2 3; do
		await 10 node_says h3 snapshot '.paths | all(.state == "up")'
		on leaf2 ip link set swp3 down
		await 10 node_says h3 snapshot ".paths | all(.outages == $flap)"
		lab heal
	done
	await 10 node_says h3 snapshot '.paths | all(.state == "up")'
	fleet_finds "fail link_flapping h3:eth1 leaf2:swp3" --window 1h
	run 0 on h1 ping -c 1 -w 10 10.0.0.3
}

test_events_reach_every_listener_and_the_recorder() {
	local name
	lab up --leaves 2
	await 10 all_probed 10
	start h1 first fabprobe tail --only events --json
	start h1 second fabprobe tail --only path_down,path_recovered,path_lossy --json
	lab fault spine1
	await 10 grep -q 'path_down.*spine1:swp1","spine1:swp1' first.out
	lab heal
	await 10 grep -q 'path_recovered.*spine1:swp1","spine1:swp1' first.out
	lab fault leaf1 spine2 --loss 2%
	for name in first second; do
		await 20 grep -q 'path_lossy.*spine2:swp1","spine2:swp1' $name.out
		jq -s '[.[] | select(.route | length == 8) | [.kind, .route[3]]]' $name.out >out
		holds '.[:2] == [["path_down", "spine1:swp1"], ["path_recovered", "spine1:swp1"]] and any(. ==
			["path_lossy", "spine2:swp1"])'
	done
	run 0 on h1 fabprobe tail --recent 100 --duration 1ms --only events
	contains out "path_down       h1:eth1 > leaf1 > spine1" path_recovered path_lossy
}

test_every_return_path_works_and_parallel_links_are_told_apart() {
	lab up -t "$EXAMPLES/return-paths.yaml"
	await 10 all_probed 500
	fleet_finds ""
	holds '.summary | .healthy_links == 11 and .lost == 0'
	lab fault parallel:up2
	await 10 fleet_finds "fail link_down parallel:up2 spine:p6"
}

test_a_wrong_sid_is_configuration_not_a_dead_switch() {
	lab up --leaves 2 --no-attach
	sed 's/bbbb:5002:/bbbb:5999:/' "$LAB_TOPOLOGY" >wrong.yaml
	for host in h1 h2 h3 h4; do
		on $host fabprobe attach -t wrong.yaml
	done
	await 10 fleet_finds "warn never_answered spine2"
}

test_32_ports_and_4096_paths_rotate_within_the_budget() {
	lab up --planes 32 --leaves 1 --spines 1 --hosts 1 --no-attach
	on h1 fabprobe attach -t "$LAB_TOPOLOGY" --node h1
	node_says h1 status ".memory_bytes < 32 * 1048576 + $(nproc --all) * 262144"
	# The fabric's 32 spine paths, each in 127 variants.
	fabprobe plan -t "$LAB_TOPOLOGY" --node h1 --json | jq '.paths |= [.[] |
		if (.route | length) == 4 then . else range(127) as $n | .inner_source = "2001:db8:ffff::\($n + 1)" end]' \
		>plan.json
	on h1 fabprobe detach
	on h1 fabprobe attach --plan plan.json --budget 128
	await 60 all_probed 20
	node_says h1 status '.paths == 4096 and (.ports | length) == 32 and .pacer.rotating and
		.pacer.probes_per_second <= 128000'
	holds ".memory_bytes < 50 * 1048576 + $(nproc --all) * 262144"
	# So many probes fill the CPU, on which the lab's switches run too: its links may really be slow.
	node_says h1 report 'all(.findings[]; .kind == "link_slow") and .summary.lost == 0 and
		.summary.healthy_links + .summary.faulty_links == 64'
	lab fault p17-leaf1 p17-spine1
	await 20 node_says h1 report '[.findings[] | select(.kind != "link_slow") | .kind, .link[]] ==
		["link_down", "p17-leaf1:swp1", "p17-spine1:swp1"]'
}

run_tests
