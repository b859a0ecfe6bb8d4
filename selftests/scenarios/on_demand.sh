#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# ping, trace and accept.
#
#     spine1   spine2
#        | \   / |
#      leaf1   leaf2
#       / \     / \
#      h1 h2   h3 h4
#
# shellcheck source=selftests/support/lab.sh
source "$(dirname "$0")/../support/lab.sh"
# shellcheck source=selftests/support/schemes.sh
source "$TOP/selftests/support/schemes.sh"

# asks STATUS COMMAND ARGUMENT...: from h1, with the sanitizers watching.
asks() {
	run "$1" on h1 "$TOP/build/sanitized/fabprobe" "$2" -t "$LAB_TOPOLOGY" --json "${@:3}"
}

test_ping_shows_the_loss_of_the_path_it_was_given() {
	local quick=(-c 500 -i 500us --timeout 500ms)
	lab up --leaves 2
	lab fault leaf2 spine2 --loss 30%
	asks 0 ping leaf1 spine2 "${quick[@]}" --size 4200
	holds '.sent == 500 and .lost == 0 and .rtt.clock == "software" and
		.destination == "fcbb:bbbb:1001:5002:1001:9001::"'
	asks 0 ping leaf1 spine1 leaf2 "${quick[@]}"
	asks 1 ping leaf1 spine2 leaf2 "${quick[@]}"
	holds '.loss > 0.2 and .loss < 0.4'
	asks 1 ping --dev eth1 "${quick[@]}" \
		--sids fcbb:bbbb:1001::,fcbb:bbbb:5002::,fcbb:bbbb:1002::/48,fcbb:bbbb:5001:1001::,fcbb:bbbb:9001::
	holds '.loss > 0.08 and .loss < 0.25'
	lab fault leaf1 spine1 --corrupt 100%
	asks 1 ping leaf1 spine1 "${quick[@]}" --size 4000
	holds '.corrupt > 400'
	refuses 2 "leaf1 has no link to leaf2" on h1 fabprobe ping -t "$LAB_TOPOLOGY" leaf1 leaf2
	refuses 2 "the MTU of eth1 is 4200" on h1 fabprobe ping -t "$LAB_TOPOLOGY" leaf1 --size 9000 --json
	fleet_report --window 1h
	holds 'all(.findings[]; .link[0] != "h1:eth1")'
}

test_ping_carries_the_entropy_and_the_o_flag_to_a_reflector() {
	fabprobe generate --leaves 2 | with_probes "peers: true" | lab up -t -
	on h4 fabprobe attach -t "$LAB_TOPOLOGY" --reflect 2001:db8::/64
	start spine2 capture tcpdump -Q in -ni swp1 -c 1 -w probe.pcap 'ip6 proto 43'
	asks 0 ping leaf1 spine2 leaf2 h4 -c 3 -i 1ms --oam --entropy $((0x1234c001)) --dscp 48
	wait $!
	same "$(tshark -r probe.pcap -o udp.check_checksum:TRUE -T fields -E occurrence=f \
		-e ipv6.routing.srh.flags -e ipv6.flow -e ipv6.tclass.dscp -e udp.srcport -e udp.checksum.status |
		xargs)" "0x20 0x001234 48 49153 1"
}

test_trace_stops_at_a_dead_hop() {
	lab up --leaves 2
	asks 0 trace leaf1 spine2 leaf2
	holds '.arrived and [.hops[].port] == ["leaf1:swp3", "spine2:swp1", "leaf2:swp2"]'
	lab fault leaf2 spine2
	asks 1 trace leaf1 spine2 leaf2 --timeout 300ms
	holds '.last_good == "spine2" and [.hops[].lost] == [0, 0, 5]'
}

test_without_sids_entropy_chooses_the_route_and_trace_shows_it() {
	local entropy
	fabprobe generate --leaves 2 --sids none | lab up -t -
	on h4 fabprobe detach
	run 1 on h1 fabprobe trace -t "$LAB_TOPOLOGY" --to h4 -c 1
	contains out "h4 is reached, but does not reflect"
	on h4 fabprobe attach -t "$LAB_TOPOLOGY" --reflect 10.0.0.0/24
	for ((entropy = 49152; entropy < 49252; entropy++)); do
		asks 0 trace --to h4 --entropy $entropy -c 1
		[[ $(jq -r '.hops[1].node' out) == spine1 ]] || break
	done
	holds '[.hops[].port] == ["leaf1:swp3", "spine2:swp1", "leaf2:swp2", "h4:eth1"]'
	lab fault spine2 leaf2 --one-way
	asks 1 trace --to 10.0.0.4 --entropy $entropy -c 1 --timeout 200ms
	holds '.last_good == "spine2" and (.arrived | not)'
	asks 1 ping --to h4 --entropy $entropy -c 3 -i 1ms --timeout 200ms
	holds '.lost == 3'
}

# accept_on STATUS HOST...: all at once; then merges their results into ./out and fabric.xml.
accept_on() {
	local host options
	read -ra options <<<"${ACCEPT_OPTIONS:-}"
	rm -rf results && mkdir results
	for host in "${@:2}"; do
		on "$host" fabprobe accept -t "$LAB_TOPOLOGY" --max-loss 0.5% --interval 500us --cpu "$CPU" \
			"${options[@]}" --json >"results/$host" 2>"$host.err" &
	done
	wait
	run "$1" "$TOP/build/sanitized/fabprobe" accept -t "$LAB_TOPOLOGY" --max-loss 0.5% results --json --junit fabric.xml
}

links_that() {
	jq -r "[.links[] | select(.verdict == \"$1\") | [.link[0], .kind // empty] | join(\" \")] | join(\", \")" out
}

test_accept_passes_a_clean_lab_and_is_inconclusive_for_an_absent_node() {
	local before
	stay_on_one_cpu
	lab up --leaves 2 --interval 50ms --cpu "$CPU"
	before=$(on h1 ip -br link && on h1 tc qdisc && ls /run/fabprobe/lab/bpf)
	asks 0 accept --max-loss 0.5% --interval 500us --dry-run
	holds '.probes == 1270 and .duration_ms > 1270 and .duration_ms < 1400'
	accept_on 0 h{1..4}
	holds '.verdict == "pass" and (.links | length == 8 and all(.loss_bound < 0.005 and .loss_bound * .sent > 2.99))'
	holds '.verdict == "pass" and (.links | length) == 3' results/h1
	contains h1.err "takes 1,270 probes on each link, and 1.3" "50%, "
	same "$(on h1 ip -br link && on h1 tc qdisc && ls /run/fabprobe/lab/bpf)" "$before"
	fleet_finds "" --window 1h

	rm results/h3
	run 1 fabprobe accept -t "$LAB_TOPOLOGY" --max-loss 0.5% results --json
	same "$(jq -r .verdict out): $(links_that inconclusive)" "inconclusive: h3:eth1"
	run 1 fabprobe accept -t "$LAB_TOPOLOGY" --max-loss 1e-6 results
	contains out "too few probes crossed it"
}

test_accept_fails_exactly_the_bad_links() {
	stay_on_one_cpu
	fabprobe generate --leaves 3 | with_probes "peers: true" | lab up -t - --no-attach
	lab fault leaf1 spine1 --corrupt 2%
	lab fault leaf2 spine2 --mtu 4000
	lab fault h6:eth1 --loss 3%
	accept_on 1 h{1..6}
	same "$(links_that fail)" "h6:eth1 link_lossy, leaf1:swp1 link_corrupting, leaf2:swp2 mtu_black_hole"
	same "$(links_that inconclusive)" ""
	same "$(xmllint --xpath 'concat(count(//testcase), " ", count(//failure), " ", /testsuite/@failures)' \
		fabric.xml)" "12 3 3"
	# A topology that has only good links does not hide the others.
	fabprobe import "$LAB_TOPOLOGY" --json | jq '.links |= map(select(.endpoints[0] | test("^h[1-5]")))' >fewer.json
	run 1 fabprobe accept -t fewer.json --max-loss 0.5% results --json
	holds '.verdict == "fail" and ([.links[] | select(.verdict == "fail")] | length) == 3'
}

test_accept_without_sids_shares_no_session_and_fails_no_absent_peer() {
	stay_on_one_cpu
	fabprobe generate --leaves 2 --sids none | lab up -t - --no-attach
	attach_all "$LAB_TOPOLOGY" --interval 5ms --stamp-port 9000 --cpu "$CPU"
	on h4 fabprobe detach
	lab fault h1 leaf1 --loss 20% --one-way
	ACCEPT_OPTIONS="--stamp-port 9000" accept_on 1 h1 h2 h3
	same "$(links_that fail)" "h1:eth1 link_lossy"
	holds '.links[] | select(.link[0] == "h4:eth1") | .reason == "its node is absent"'
	node_says h1 snapshot '[.paths[].lost_back // 0] | add == 0'
}

test_an_accept_that_is_stopped_or_killed_leaves_nothing_in_the_way() {
	lab up --leaves 1 --no-attach
	for signal in KILL TERM; do
		fabprobe lab exec h1 fabprobe accept -t "$LAB_TOPOLOGY" 2>/dev/null &
		await 10 is_accepting $!
		refuses 3 "another \`fabprobe accept\` is running" on h1 fabprobe accept -t "$LAB_TOPOLOGY"
		kill -$signal $!
		wait $! || true
	done
	same "$(on h1 ip -j link | jq -r '.[].ifname' | xargs)" "lo eth1"
}

test_a_lab_and_an_acceptance_run_keep_their_pacers_on_the_chosen_cpus() {
	local last=$(($(nproc) - 1))
	refuses 2 "this machine's CPUs are" lab up --cpu 9999
	lab up --leaves 1 --cpu 0
	node_says h2 status '.pacer | .cpu == 0 and .cpu_pinned'
	refuses 2 "this machine's CPUs are" on h1 fabprobe accept -t "$LAB_TOPOLOGY" --cpu 9999
	refuses 2 "are for a run" fabprobe accept "$LAB_TOPOLOGY" --cpu 0
	taskset -c 0 fabprobe lab exec h1 fabprobe accept -t "$LAB_TOPOLOGY" --cpu "$last" 2>/dev/null &
	await 10 is_accepting $!
	holds ".pacer | .cpu == $last and .cpu_pinned"
}

# Leaves the status of the run's instance in ./out.
# shellcheck disable=SC2016 # For the shell on the node.
is_accepting() {
	on h1 sh -c 'fabprobe status --json --pin-root "$FABPROBE_PIN_ROOT-accept"' >out || (($? == 1))
	grep -q anon_inode:bpf-map "/proc/$1/maps"
	holds '.pacer.ticks > 10'
}

run_tests
