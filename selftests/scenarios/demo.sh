#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# The demo, and the lab's own comings and goings.
# shellcheck source=selftests/support/lab.sh
source "$(dirname "$0")/../support/lab.sh"

traces() {
	ip -o link
	cat /proc/self/mounts
	find /run /sys/fs/bpf
}

# The ids of the maps that the process has pinned, in its own mount namespace.
maps_of() {
	local pin
	for pin in "/proc/$1/root"/run/fabprobe/demo/bpf/*/fp_config; do
		bpftool -j map show pinned "$pin" | jq .id
	done
}

all_gone() {
	local id
	for id; do
		! bpftool map show id "$id" || return 1
	done
}

test_the_demo_names_its_three_faults_and_nothing_else() {
	local before
	before=$(traces)
	run 0 fabprobe demo --json
	same "$(findings)" "fail switch_not_forwarding spine2, warn link_lossy leaf2:swp1 spine1:swp2"
	holds '.findings[1].loss | . > 0.004 and . < 0.02'
	holds '.incasts | length == 1 and .[0].node == "leaf4" and .[0].port == "swp4" and .[0].destination == "10.0.0.8"'
	holds '([.incasts[0].sources[].node] | sort) == ["h1", "h3", "h5"]'
	contains err "$PWD/fabprobe-demo.html"
	contains fabprobe-demo.html "spine2 forwards nothing" "Incast to h8 at leaf4:swp4" "<title>h3 to leaf2: " \
		"<title>leaf4 to h8: "
	same "$(traces)" "$before"
}

test_the_demo_leaves_nothing_however_it_is_stopped() {
	local before signal maps status demo
	before=$(traces)
	for signal in INT KILL; do
		fabprobe demo >demo.out 2>demo.err &
		demo=$!
		await 30 grep -q "starts to lose" demo.err
		mapfile -t maps < <(maps_of $demo)
		same "${#maps[@]}" 8
		kill -$signal $demo
		wait $demo && status=0 || status=$?
		same "$status" $((128 + $(kill -l $signal)))
		await 20 all_gone "${maps[@]}"
		same "$(traces)" "$before"
		rm demo.err
	done
}

test_a_lab_comes_and_goes_without_a_trace() {
	local before
	before=$(traces)
	lab up --leaves 1
	refuses 3 "is up already" lab up
	refuses 2 "did you mean spine1?" lab fault spin1
	refuses 2 "has no link to" lab fault h1 spine1
	refuses 2 "would send to itself" lab traffic --from h1 --to h1
	same "$(on h2 hostname)" h2
	lab topology --json >lab.json
	same "$(fabprobe plan -t lab.json)" "$(fabprobe plan -t "$LAB_TOPOLOGY")"
	lab down
	same "$(traces)" "$before"
	refuses 3 "no lab named lab is up" lab heal
	refuses 2 "over the limit of 256 nodes" lab up --leaves 200
	refuses 2 "cannot name a lab" lab up --lab ../x
	same "$(traces)" "$before"
}

run_tests
