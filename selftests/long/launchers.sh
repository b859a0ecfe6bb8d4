#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# Snapshots through Debian's Slurm, pdsh and clush. One slurmd runs every task, and pdsh and clush
# run local commands in place of ssh, all in this script's own network and mount namespaces.
# shellcheck source=selftests/support/lab.sh
source "$(dirname "$0")/../support/lab.sh"
# shellcheck source=selftests/support/launchers.sh
source "$TOP/selftests/support/launchers.sh"
# shellcheck source=selftests/support/slurm.sh
source "$TOP/selftests/support/slurm.sh"

# launch LAUNCHER COUNT SCRIPT: runs SCRIPT so many times at once, with $1 counting from 0.
launch() {
	local nodes="[0-$(($2 - 1))]"
	case $1 in
	srun*)
		# shellcheck disable=SC2016,SC2086 # The task's own variable, and the launcher's options.
		timeout 120 $1 --overcommit --ntasks "$2" sh -c 'exec "$0" "$SLURM_PROCID"' "$3" </dev/null
		;;
	pdsh) timeout 120 pdsh -S -f 64 -R exec -w "$nodes" "$3" %h ;;
	clush*)
		# shellcheck disable=SC2086 # The launcher's options.
		timeout 120 $1 --nostdin -R exec -w "$nodes" "$3" %h
		;;
	esac
}

# script NAME COMMAND
script() {
	printf '#!/bin/sh\ncd %s && %s\n' "$PWD" "$2" >"$1"
	chmod +x "$1"
}

# shellcheck disable=SC2016 # The scripts' own arguments.
through_every_launcher() {
	local launcher
	script chunked '"$CHUNK" "n$1" <"n$1.json"'
	script plain 'cat "n$1.json"'
	start_slurm node
	for launcher in srun "srun --label" "srun --unbuffered" pdsh clush "clush -b"; do
		launch "$launcher" "$1" "$PWD/chunked" >gathered
		arrives_whole gathered
	done
	launch "srun --label" "$1" "$PWD/plain" >gathered
	(($(wc -l <gathered) > 900))
	arrives_whole gathered
}

test_a_snapshot_of_a_megabyte_arrives_whole() {
	node_snapshots 1 3500
	(($(wc -c <n0.json) > 1000000))
	through_every_launcher 1
	launch pdsh 1 "$PWD/plain" >gathered
	refuses 2 "pdsh keeps only the last 128 KiB" fabprobe report gathered
}

test_64_snapshots_of_40_kilobytes_arrive_whole() {
	local status=0
	node_snapshots 64 140
	(($(wc -c <n0.json) > 40000))
	through_every_launcher 64
	# Whether srun splices plain snapshots is up to timing, but each is either read or named.
	launch srun 64 "$PWD/plain" | fabprobe report - --json >out 2>err || status=$?
	((status != 2)) || contains err "spliced it with another task's"
	((status == 2)) || holds '.summary.paths == 140 * .summary.nodes and all(.findings[]; .kind == "node_silent") and
		.summary.nodes + (.findings | length) == 64'
}

# shellcheck disable=SC2016 # The scripts' own arguments.
test_a_labs_fault_is_found_from_chunks() {
	lab up --leaves 2 --spines 2 --hosts 2 --interval 2ms
	start_slurm node
	script snapshot 'fabprobe lab exec "h$(($1 + 1))" fabprobe snapshot --window 2s --chunked'
	lab fault leaf1 spine2 --loss 20%
	await 60 srun_finds "fail link_lossy leaf1:swp2 spine2:swp1"
}

srun_finds() {
	launch srun 4 "$PWD/snapshot" | run 1 fabprobe report - --json
	same "$(findings)" "$1"
	holds '.summary.nodes == 4'
}

# shellcheck disable=SC2016 # The scripts' own arguments.
test_acceptance_is_merged_from_chunks() {
	local task
	lab up --leaves 2 --spines 2 --hosts 2 --no-attach
	script accept 'fabprobe lab exec "h$(($1 + 1))" fabprobe accept -t "$LAB_TOPOLOGY" --max-loss 1% --chunked ||
		test $? = 1'
	launch pdsh 4 "$PWD/accept" >results
	for task in 0 1 2 3; do
		grep "^$task: fabprobe-chunk " results | cut -d ' ' -f 7 | base64 -d | gunzip
	done >decoded
	fabprobe accept -t "$LAB_TOPOLOGY" --max-loss 1% decoded --json >expected || (($? == 1))
	fabprobe accept -t "$LAB_TOPOLOGY" --max-loss 1% results --json >out || (($? == 1))
	cmp out expected
	holds '.links | length == 8 and all(.sent > 0)'
}

run_tests
