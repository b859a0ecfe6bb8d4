#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# Life on a real node: CNIs, pods, network managers, missing NICs and lost pins. None may blame a link.
# shellcheck source=selftests/support/lab.sh
source "$(dirname "$0")/../support/lab.sh"
# shellcheck source=selftests/support/host.sh
source "$TOP/selftests/support/host.sh"

FOREIGN=$TOP/build/selftests/support/foreign.bpf.o
SMALL=(--max-paths 16)

has_no_xdp() {
	same "$(on h1 ip -j link | jq '.[].xdp // empty')" ""
}

# xdp_requests [STRACE OPTION]... COMMAND...: counts the netlink requests by which it sets XDP.
xdp_requests() {
	on h1 strace -f -qq -o trace -e trace=sendto,sendmsg "$@" >/dev/null 2>err || true
	grep -c IFLA_XDP trace || true
}

test_an_attach_that_fails_has_touched_no_port() {
	local attach=(fabprobe attach -t "$LAB_TOPOLOGY" "${SMALL[@]}")
	bare_lab
	# The pacer cannot be steered to its CPU.
	same "$(xdp_requests -e trace=fsmount,sendto,sendmsg -e inject=fsmount:error=EPERM "${attach[@]}" --cpu 0)" 0
	contains err "cannot keep the pacer on CPU 0"
	on h1 ip link set eth2 xdp obj "$FOREIGN" sec xdp.frags
	same "$(xdp_requests "${attach[@]}" --mode native)" 0
	contains err "in the way on eth2"
	(($(xdp_requests "${attach[@]}") > 0))
	same "$(xdp_requests "${attach[@]}" --interval 2ms)" 0
}

test_a_kernel_out_of_memory_is_not_called_too_old() {
	bare_lab
	refuses 3 "cgroup" on h1 strace -f -qq -o /dev/null -e inject=bpf:error=ENOMEM fabprobe attach --dev eth1
}

test_auto_takes_tc_and_never_generic_where_the_driver_has_no_xdp() {
	needs_kernel 6.3
	bare_lab
	on h1 ip link add plain up type ifb
	same "$(xdp_requests fabprobe attach --dev eth1 --dev plain --mode native "${SMALL[@]}")" 1
	contains err "cannot attach native XDP to plain"
	run 0 on h1 fabprobe attach --dev eth1 --dev plain "${SMALL[@]}"
	contains err "cannot attach native XDP to plain" "using tc"
	node_says h1 status '[.ports[].mode] == ["native", "tc"]'
}

test_tcx_runs_before_a_cnis_filter_and_keeps_probes_from_the_stack() {
	needs_kernel 6.6
	bare_lab
	on h1 tc qdisc add dev eth1 clsact
	on h1 tc filter add dev eth1 ingress prio 1 bpf da obj "$FOREIGN" sec tc
	overtake_with_tcx eth2
	attach --mode tc "${SMALL[@]}"
	await 10 all_probed 200
	is_all_clear
	(($(on h1 awk '$1 == "Ip6InReceives" { print $2 }' /proc/net/snmp6) < 100))
}

test_a_program_that_overtakes_ours_is_a_stall_until_the_next_attach() {
	needs_kernel 6.6
	bare_lab
	attach --mode tc "${SMALL[@]}"
	await 10 all_probed 50
	overtake_with_tcx eth1
	await 10 node_says h1 snapshot 'any(.paths[]; .lost > 200)'
	fleet_finds "fail probing_stalled h1"
	contains out their_filter
	node_says h1 doctor 'any(.findings[]; .kind == "other_programs" and .level == "warn")'
	attach --mode tc "${SMALL[@]}"
	keeps_probing
	is_all_clear
}

test_allow_missing_probes_from_the_ports_that_exist() {
	needs_kernel 6.2
	bare_lab
	on h1 ip link set eth2 name away
	refuses 3 "there is no interface eth2" attach
	refuses 75 "there is no interface eth2" attach --tempfail
	refuses 3 "is not on a bpffs" attach --tempfail --allow-missing --pin-root "$PWD/pins"
	refuses 3 "nor any other" on h1 fabprobe attach --allow-missing --dev eth8 --dev eth9
	run 0 attach --allow-missing "${SMALL[@]}"
	contains err "there is no interface eth2"
	await 10 node_says h1 report '[.findings[].kind] == ["probing_stalled"] and .summary.healthy_links == 2'
	contains out h1:eth2
	on h1 ip link set away name eth2
	attach --allow-missing "${SMALL[@]}"
	await 10 node_says h1 status '.stalls == [] and .ports[1].probes.sent > 0'
}

test_attach_restores_reseeding() {
	local pacer setting
	bare_lab
	attach "${SMALL[@]}"
	pacer=$(pacer_interface)
	for setting in "$pacer.accept_ra=0" "$pacer.disable_ipv6=1"; do
		on h1 sysctl -qw "net.ipv6.conf.$setting"
		node_says h1 doctor 'any(.findings[]; .kind == "no_reseeding")'
		attach "${SMALL[@]}"
		node_says h1 doctor 'all(.findings[]; .kind != "no_reseeding")'
	done
	node_says h1 status true
	# With its qdisc's queue emptied, the token is gone.
	on h1 tc qdisc replace dev "$pacer" root handle 2: tbf rate 8mbit burst 1400 limit 4000
	await 10 node_says h1 status ".pacer.seeds > $(jq .pacer.seeds out)"
	keeps_probing
}

test_a_port_that_was_in_a_pod_during_detach_is_recognised() {
	local cure
	bare_lab
	ip netns add pod
	for cure in "attach --dev eth1 --mode native ${SMALL[*]}" "detach --force"; do
		on h1 fabprobe attach --dev eth1 "${SMALL[@]}"
		on h1 ip link set eth1 netns pod
		run 0 on h1 fabprobe detach
		contains err "if it comes back"
		# shellcheck disable=SC2016 # The inner shell's process id.
		on h1 sh -c 'ip -n pod link set eth1 netns $$'
		refuses 3 "left orphans (a program on eth1)" on h1 fabprobe status
		node_says h1 doctor 'any(.findings[]; .kind == "orphaned")'
		# shellcheck disable=SC2086 # Its words.
		run 0 on h1 fabprobe $cure
		contains err "left behind: a program on eth1"
		on h1 fabprobe detach
		has_no_xdp
	done
	ip netns delete pod
}

# Leaves an instance running whose bpffs has gone, and mounts a new one in its place.
orphan() {
	attach "${SMALL[@]}" "$@"
	umount /run/pins
	mount -t bpf pins /run/pins
}

test_an_instance_whose_pins_are_gone_is_found_and_removed() {
	local before root=(--pin-root /run/pins/h1)
	bare_lab
	mkdir /run/pins
	mount -t bpf pins /run/pins
	before=$(system_state)

	orphan "${root[@]}" --span eth2 --mode tc
	run 0 on h1 fabprobe detach --force "${root[@]}"
	same "$(system_state)" "$before"

	orphan "${root[@]}" --span eth2
	refuses 3 "left orphans (the pacer fabp" on h1 fabprobe status "${root[@]}"
	refuses 3 "detach --force" on h1 fabprobe detach "${root[@]}"
	run 0 on h1 fabprobe detach --force --pin-root /run/pins/other
	contains err "nothing is attached"
	run 0 on h1 fabprobe detach --force "${root[@]}"
	same "$(system_state)" "$before"

	orphan "${root[@]}"
	run 0 attach "${SMALL[@]}" "${root[@]}"
	contains err "left behind: the pacer fabp"
	same "$(on h1 ip -br link | grep -c ^fabp)" 2
	await 10 is_all_clear "${root[@]}"
	on h1 fabprobe status --json "${root[@]}" >out
	holds '.orphans == null and [.ports[].mode] == ["native", "native"]'
	on h1 fabprobe detach "${root[@]}"
	same "$(system_state)" "$before"
	umount /run/pins
}

# In RDMA's exclusive namespace mode, a device that a pod has taken vanishes from sysfs.
test_a_nic_that_vanishes_leaves_the_others_their_baselines() {
	local counters=ports/1/hw_counters
	bare_lab
	mkdir -p rdma/mlx5_{0,1}/$counters
	echo 100 >rdma/mlx5_0/$counters/np_cnp_sent
	echo 7 >rdma/mlx5_1/$counters/np_cnp_sent
	attach "${SMALL[@]}" --rdma-root rdma
	rm -r rdma/mlx5_0
	echo 12 >rdma/mlx5_1/$counters/np_cnp_sent
	node_says h1 snapshot '[.nics[] | [.device, .recent.cnps_sent]] == [["mlx5_1/1", 5]]'
}

is_blocked_on_a_pipe() {
	grep -q pipe_write "/proc/$1/wchan"
}

test_a_reader_that_cannot_print_holds_no_lock_and_a_wait_is_announced() {
	local root command holder waiter
	bare_lab
	attach "${SMALL[@]}"
	root=$(on h1 printenv FABPROBE_PIN_ROOT)
	mkfifo full
	exec 7<>full
	dd if=/dev/zero of=full oflag=nonblock 2>/dev/null || true
	for command in "status --json" status snapshot report metrics doctor "attach --dev eth1"; do
		# shellcheck disable=SC2086 # Its words.
		fabprobe lab exec h1 fabprobe $command >full 2>&1 &
		await 10 is_blocked_on_a_pipe $!
		flock --nonblock "$root" true || fail "$command holds the lock while it prints"
		kill $!
	done

	flock --shared --no-fork "$root" sleep 60 &
	holder=$!
	await 10 grep -q "READ $holder " /proc/locks
	fabprobe lab exec h1 fabprobe detach 2>err &
	waiter=$!
	await 10 contains err "waiting up to 20 s for process $holder"
	kill $holder
	wait $waiter
}

run_tests
