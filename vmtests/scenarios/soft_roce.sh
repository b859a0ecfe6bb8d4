#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# Linux's own RoCE, driven by perftest. Soft-RoCE works only in the first network namespace, so both
# ends of each veth are there, and policy routing sends local packets over the wire all the same.
#
#     a1 ==== b1     a2 ==== b2     a3 ==== b3
#              \_____________|_____________/  bridged, to rx ==== victim
export FABPROBE_ISOLATED=1
# shellcheck source=vmtests/lib.sh
source "$(dirname "$0")/../lib.sh"

# end NAME NUMBER: an RDMA device with the address 10.9.0.NUMBER, on the bridge.
end() {
	ip link add "$1" address "02:00:00:00:09:0$2" mtu 4200 up type veth peer name "$1-b" mtu 4200
	ip link set "$1-b" master fabric up
	ip address add "10.9.0.$2/24" dev "$1"
	sysctl -qw "net.ipv4.conf.$1.accept_local=1" "net.ipv4.conf.$1.rp_filter=0"
	ip route add 10.9.0.0/24 dev "$1" table "10$2"
	ip rule add pref 10 iif lo from "10.9.0.$2" lookup "10$2"
	for other in 1 2 3 9; do
		ip neighbour replace "10.9.0.$other" lladdr "02:00:00:00:09:0$other" dev "$1"
	done
	rdma link add "rxe-$1" type rxe netdev "$1"
}

set_up() {
	modprobe -a rdma_rxe bridge
	! ip rule | grep -q ^0: || { ip rule add pref 100 lookup local && ip rule delete pref 0; }
	ip link add fabric mtu 4200 up type bridge
	end victim 9
	for sender in 1 2 3; do
		end "a$sender" $sender
	done
}

clean_up() {
	local name
	fabprobe detach
	for name in victim a1 a2 a3 fabric bond0 member; do
		ip link delete $name 2>/dev/null || true
	done
	while ip rule delete pref 10 2>/dev/null; do :; done
}

# write SENDER OPTION...: perftest's output is left in SENDER.server and SENDER.client. With the
# usual time-out for acknowledgements, an emulated machine would send some packets twice.
write() {
	local common=(-x 1 -F -m 4096 -s 65536 -t 4 -u 22 -p $((18000 + $1)) "${@:2}")
	ib_write_bw -d rxe-victim "${common[@]}" >"$1.server" 2>&1 &
	await 10 is_listening $((18000 + $1))
	ib_write_bw -d "rxe-a$1" "${common[@]}" 127.0.0.1 >"$1.client" 2>&1 || fail "$(cat "$1".*)"
	wait $!
}

is_listening() {
	[[ $(ss -Hltn "sport = $1") ]]
}

test_perftests_queue_pair_and_bytes_and_an_incast_of_three() {
	local qp senders=()
	set_up
	fabprobe attach --dev victim --dev a1 --sample 1 --speed 2M --egress
	write 1 -n 100
	qp=$(($(sed -n 's/.*local address.*QPN \(0x[0-9a-f]*\).*/\1/p' 1.server)))
	run 0 fabprobe flows --json
	holds ".flows[0] | .source == \"10.9.0.1\" and .qp == $qp and (.bytes / (100 * 65536) | . > 1 and . < 1.05)"
	holds '.roce.sent_bytes / .flows[0].bytes | . > 0.99 and . < 1.01'
	run 0 fabprobe report --json
	holds '.incasts == []'
	run 0 fabprobe nics --json
	holds '.nics[] | select(.device == "rxe-victim/1") | .interface == "victim" and (.totals | has("sequence_errors"))'

	for sender in 1 2 3; do
		write $sender -D 12 &
		senders+=($!)
	done
	wait "${senders[@]}"
	run 0 fabprobe report --json
	holds 'any(.incasts[]; .destination == "10.9.0.9" and
		([.sources[].source] | sort) == ["10.9.0.1", "10.9.0.2", "10.9.0.3"])'
}

says() {
	fabprobe "$1" --json "${@:3}" >out || (($? == 1))
	holds "$2"
}

has_user_queue_pair() {
	rdma resource show qp link "$1/1" | grep -q ' pid '
}

# Each server makes its queue pair, and then waits for a client that never comes.
test_a_queue_pairs_process_is_named_with_its_job() {
	local cgroups=/run/fabprobe-test-cgroups
	modprobe rdma_rxe
	ip link add victim up type veth peer name victim-b
	ip link set victim-b up
	ip address add 10.9.0.9/24 dev victim
	rdma link add rxe-victim type rxe netdev victim
	fabprobe attach --dev victim --mode tc --max-paths 16
	mkdir -p $cgroups
	mount -t cgroup2 test $cgroups
	mkdir -p $cgroups/slurmstepd.scope/job_4712
	SLURM_JOB_ID=4711 ibv_rc_pingpong -d rxe-victim -g 1 -p 18001 >first 2>&1 &
	SLURM_JOB_ID=forged ibv_rc_pingpong -d rxe-victim -g 1 -p 18002 >second 2>&1 &
	echo $! >$cgroups/slurmstepd.scope/job_4712/cgroup.procs
	umount $cgroups
	await 20 is_listening 18001
	await 20 is_listening 18002
	says snapshot "[.queue_pairs[] | [.address, .job, .command]] | sort ==
		[[\"10.9.0.9\", \"4711\", \"ibv_rc_pingpong\"], [\"10.9.0.9\", \"4712\", \"ibv_rc_pingpong\"]]"
	same "$(jq -r ".queue_pairs[] | select(.pid == $!).numbers" out)" \
		"$(rdma -j resource show qp | jq ".[] | select(.pid == $!).lqpn")"
}

test_attaching_beside_running_perftest_takes_tc_and_perftest_sees_no_error() {
	local job
	set_up
	write 1 -D 60 &
	job=$!
	await 20 has_user_queue_pair rxe-a1
	run 0 fabprobe attach --dev victim --dev a2 --max-paths 16
	contains err "victim has RDMA queue pairs in use" "using tc"
	# The idle device has only the kernel's own queue pair.
	says status '[.ports[] | [.name, .mode]] == [["victim", "tc"], ["a2", "native"]]'
	await 10 says status '.roce.packets > 100'
	wait $job
	! grep -iE 'error|fail' 1.client 1.server || fail "perftest complained"
	# A packet that is lost from the stream is a sequence error. Time-outs come with a slow machine too.
	says nics '[.nics[].totals.sequence_errors] | length == 4 and all(. == 0)'
	says doctor 'any(.findings[]; .kind == "xdp_mode" and (.message | contains("RDMA was in use")))'

	fabprobe detach
	fabprobe attach --dev victim --max-paths 16
	says status '.ports[0].mode == "native"'
}

# A bond stands in for a driver that is not known to replace XDP programs without a reset.
test_an_upgrade_beside_a_job_does_not_go_through_the_driver() {
	local program
	modprobe rdma_rxe
	ip link add bond0 type bond mode balance-xor
	ip link add member type veth peer name member-b
	ip link set member master bond0
	ip link set member-b up
	ip link set bond0 up
	ip address add 10.8.0.1/24 dev bond0
	rdma link add rxe-bond0 type rxe netdev bond0
	fabprobe attach --dev bond0 --max-paths 16
	run 0 fabprobe attach --dev bond0 --max-paths 17
	contains err "warning: the bonding driver may drop the carrier of bond0"

	# It makes its queue pair, and then waits for a client.
	ibv_rc_pingpong -d rxe-bond0 -g 0 >server 2>&1 &
	await 20 has_user_queue_pair rxe-bond0
	program=$(ip -j link show bond0 | jq '.[0].xdp.prog.id')
	run 0 fabprobe attach --dev bond0 --max-paths 18
	contains err "the new program runs on tc"
	same "$(ip -j link show bond0 | jq '.[0].xdp.prog.id')" "$program"
	says status '.ports[0] | .mode == "tc" and .hook == "shared"'
	run 0 fabprobe detach
	contains err "warning: bond0 has RDMA queue pairs in use"
	same "$(ip -j link show bond0 | jq '.[0].xdp')" null
}

run_tests
