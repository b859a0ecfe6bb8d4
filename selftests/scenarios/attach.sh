#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# Attaching, reconfiguring and detaching, and what happens when each cannot be done.
# shellcheck source=selftests/support/lab.sh
source "$(dirname "$0")/../support/lab.sh"
# shellcheck source=selftests/support/host.sh
source "$TOP/selftests/support/host.sh"

FOREIGN=$TOP/build/selftests/support/foreign.bpf.o

is_gone() {
	! bpftool map show id "$1"
}

test_each_mode_probes_and_detach_leaves_nothing() {
	local before mode map
	bare_lab --mode generic
	before=$(system_state)
	for mode in native generic tc; do
		run 0 attach --mode $mode
		contains out "h1 is attached on 2 ports"
		await 10 all_probed 200
		node_says h1 status "[.ports[].mode] == [\"$mode\", \"$mode\"] and .packets.probe > 400"
		node_says h1 report '.findings == [] and .summary.lost == 0'
		map=$(on h1 fabprobe dump manifest --json | jq '.manifest[0].value.id')
		run 0 on h1 fabprobe detach
		same "$(system_state)" "$before"
		await 10 is_gone "$map"
	done
	run 0 on h1 fabprobe detach
	refuses 3 "nothing is attached" on h1 fabprobe status
}

test_a_second_attach_changes_settings_and_keeps_history() {
	local program
	bare_lab
	attach
	await 10 all_probed 1000
	program=$(on h1 ip -j link show eth1 | jq '.[0].xdp.prog.id')
	attach --interval 5ms --sample 7 --size 200,1000
	node_says h1 status '.pacer.interval_ns == 5000000 and .sample_rate == 7'
	same "$(on h1 ip -j link show eth1 | jq '.[0].xdp.prog.id')" "$program"
	all_probed 1000
	on p1-leaf1 timeout 30 tcpdump -Q in -ni swp2 -c 20 -w - 'ip6 proto 41' >probes.pcap
	same "$(tshark -r probes.pcap -T fields -e frame.len | sort -nu | xargs)" "214 1014"
	node_says h1 report '.summary.lost == 0'

	run 0 on h1 fabprobe attach --dev eth2
	contains err "probing stops" "eth1 is no longer attached"
	node_says h1 status '.pacer == null and [.ports[].name] == ["eth2"]'
	same "$(on h1 ip -j link | jq -c '[.[] | [.ifname, has("xdp")]]')" '[["lo",false],["eth1",false],["eth2",true]]'
}

test_a_plan_file_is_all_that_a_node_needs() {
	bare_lab
	fabprobe plan -t "$LAB_TOPOLOGY" --out plans
	gzip <plans/h1.json | on h1 fabprobe attach --plan -
	await 10 all_probed 100
	node_says h1 report '.summary | .healthy_links == 4 and .lost == 0'
	refuses 2 "is the plan of h1, not of h2" on h1 fabprobe attach --plan plans/h1.json --node h2
}

test_a_plan_whose_far_leaves_make_no_sense_is_refused() {
	local edit
	fabprobe generate --leaves 8 --spines 1 --hosts 1 | fabprobe plan -t - --node h1 --json >plan.json
	for edit in '.egresses[0] = ["swp3"]=[PORT, ADDRESS]' '.egresses[0][0] = "p" * 48=under 48 bytes' \
		'.egresses[0][1] = "far"="far"' '.egresses |= [range(8193) as $n | .[0]]=over 8192 far leaves' \
		'.destination = "fcbb:bbbb:1001:9001::"=turn round at a spine'; do
		jq ".far_leaves[0] |= (${edit%=*})" plan.json | refuses 2 "${edit##*=}" fabprobe attach --plan -
	done
}

test_the_pacer_stays_on_the_chosen_cpu() {
	local cpu
	bare_lab
	for cpu in $(($(nproc) - 1)) 0; do
		attach --cpu "$cpu"
		await 10 node_says h1 status ".pacer | .cpu == $cpu and .cpu_pinned"
		for _ in 1 2 3 4 5; do
			node_says h1 status ".pacer.cpu == $cpu"
		done
	done
}

test_a_failed_attach_names_the_cause_and_changes_nothing() {
	local before
	bare_lab
	before=$(system_state)
	refuses 3 "there is no interface eth9" attach --dev eth9
	refuses 3 "is not on a bpffs" attach --pin-root "$PWD/pins/h1"
	[[ ! -e pins ]]
	ln -s nowhere /sys/fs/bpf/dangling
	refuses 3 "leads nowhere" attach --pin-root /sys/fs/bpf/dangling
	rm /sys/fs/bpf/dangling
	refuses 3 "CAP_NET_ADMIN is missing" on h1 setpriv --bounding-set -net_admin fabprobe attach --dev eth1
	refuses 3 "no privilege to attach" on h1 setpriv --bounding-set -all fabprobe attach --dev eth1
	refuses 2 "exceeds the MTU of eth1" attach --size 9000 --pin-root /sys/fs/bpf/deep/er
	refuses 2 "is too small" attach --size 100
	refuses 2 "this machine's CPUs are" attach --cpu 9999
	refuses 2 "only hosts probe" attach --node p1-leaf1
	same "$(system_state)" "$before"
}

test_another_xdp_program_is_named_and_left_alone() {
	local before
	bare_lab
	on h1 ip link set eth2 xdp obj "$FOREIGN" sec xdp.frags
	before=$(system_state)
	refuses 3 "another XDP program is in the way on eth2: their_firewall" attach --mode native
	contains err "--mode tc"
	same "$(system_state)" "$before"

	on h1 fabprobe attach --dev eth1 --sample 3
	refuses 3 "their_firewall" attach --sample 4 --mode native
	node_says h1 status '.sample_rate == 3 and .pacer == null and [.ports[].name] == ["eth1"]'
	on h1 fabprobe detach

	run 0 attach
	contains err "in the way on eth2: their_firewall" "using tc"
	await 10 all_probed 100
	node_says h1 status '[.ports[].mode] == ["native", "tc"]'
	on h1 fabprobe detach
	same "$(system_state)" "$before"
}

test_detach_spares_what_others_added_meanwhile() {
	bare_lab
	attach --mode tc
	on h1 tc qdisc replace dev eth1 clsact
	on h1 tc filter add dev eth1 egress bpf da obj "$FOREIGN" sec tc
	on h1 fabprobe detach
	run 0 on h1 tc filter show dev eth1 egress
	contains out their_filter

	attach
	on h1 ip -force link set eth1 xdp obj "$FOREIGN" sec xdp.frags
	await 10 fleet_finds "fail probing_stalled h1"
	on h1 fabprobe detach
	same "$(on h1 ip -j link show eth1 | jq -r '.[0].xdp.prog.name')" their_firewall
}

test_losses_of_our_own_making_are_taken_back() {
	bare_lab
	attach
	await 10 all_probed 100
	on h1 ip link set eth1 xdp off
	# The leaf is replaced, and the neighbour table still has the old one.
	on h1 ip -6 neigh replace fe80::99 dev eth2 router nud stale \
		lladdr "$(on p2-leaf1 ip -j link show swp2 | jq -r '.[0].address')"
	on p2-leaf1 ip link set swp2 address 02:00:00:00:99:99
	await 10 node_says h1 snapshot 'any(.paths[]; .lost > 200)'
	attach
	await 10 node_says h1 snapshot '.paths | all(.state == "up")'
	await 10 ticks_beyond $(($(on h1 fabprobe status --json | jq .pacer.ticks) + 300))
	fleet_finds "" --window 1h
	holds '.summary.lost == 0'
}

test_an_instance_is_not_detached_from_another_namespace() {
	bare_lab
	attach --pin-root /sys/fs/bpf/h1
	refuses 3 "another network namespace" fabprobe detach --pin-root /sys/fs/bpf/h1
	run 0 fabprobe status --pin-root /sys/fs/bpf/h1
	lab down
	run 0 fabprobe detach --pin-root /sys/fs/bpf/h1 --force
	[[ ! -e /sys/fs/bpf/h1 ]]
}

test_one_dead_port_does_not_keep_the_others_from_probing() {
	bare_lab
	lab fault h1:eth2
	run 0 attach
	contains err "no router answered on eth2"
	await 10 node_says h1 report '[.findings[].kind] == ["probing_stalled"] and .summary.healthy_links == 2'
	lab heal
	attach
	await 10 node_says h1 report '.findings == [] and .summary.healthy_links == 4'
}

# The manual's own commands, on the installed objects.
test_objects_loaded_with_bpftool_are_configured_and_read() {
	local program
	bare_lab
	make -sC "$TOP" install DESTDIR="$PWD" >/dev/null
	sed -n '/^## Loading with bpftool/,/^[A-Z].*then/s/^    //p' "$TOP/docs/running.md" |
		sed "s|/usr/local|$PWD&|" >recipe
	grep -v '^fabprobe' recipe | on h1 bash -e
	program=$(on h1 ip -j link show eth1 | jq '.[0].xdp.prog.id')
	refuses 3 "loaded but not configured" on h1 fabprobe status --pin-root /sys/fs/bpf/fabprobe
	cp "$LAB_TOPOLOGY" fabric.yaml
	grep '^fabprobe' recipe | on h1 env -u FABPROBE_PIN_ROOT bash -e
	await 10 sh -c "fabprobe report --pin-root /sys/fs/bpf/fabprobe --json |
		jq -e '.summary | .healthy_links == 4 and .lost == 0'"
	same "$(on h1 ip -j link show eth1 | jq '.[0].xdp.prog.id')" "$program"
	program=$(bpftool -j prog show pinned /sys/fs/bpf/fabprobe/fabprobe_pacer | jq .id)
	on h1 bpftool -j net show >out
	holds "[.[0].tc[].id] == [$program]"
	bpftool map dump pinned /sys/fs/bpf/fabprobe/fp_config >out
	holds '.[0].value | .node == "h1" and .ports[1].name == "eth2"'
	on h1 fabprobe detach --pin-root /sys/fs/bpf/fabprobe
	same "$(ls /sys/fs/bpf/fabprobe)$(on h1 ip -j link | jq '.[].xdp // empty')" ""
}

test_the_nics_clock_is_tried_and_software_takes_over() {
	bare_lab
	run 0 attach --clock nic
	contains err "probes on eth2 are timed in software"
	await 10 all_probed 100
	holds '.[0].paths | all(.lost == 0 and .rtt.clock == "software")'
}

test_dump_names_every_field_but_withholds_the_key() {
	bare_lab
	attach
	await 10 all_probed 10
	node_says h1 dump '.config[0].value | .key == "withheld" and .ports["1"].name == "eth2" and .probe_port == 8620'
	holds '(.states | length) == 4 and .states[0].value.health == "FP_HEALTH_UP"'
	run 0 on h1 fabprobe dump pacer
	contains out "token_serial:"
	refuses 2 "choose from manifest, config" on h1 fabprobe dump nonsense
}

test_tcx_shares_a_port_with_an_ingress_qdisc_and_extras_are_removed_again() {
	local before
	needs_kernel 6.6
	bare_lab
	on h1 tc qdisc add dev eth2 ingress
	attach --mode tc
	before=$(system_state)
	attach --egress --span eth1
	await 10 node_says h1 report '.findings == [] and .summary.healthy_links == 4'
	[[ $(system_state) != "$before" ]]
	attach
	same "$(system_state)" "$before"
}

run_tests
