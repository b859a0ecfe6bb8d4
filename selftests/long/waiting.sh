#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# What a command waits for, and for how long at most.
# shellcheck source=selftests/support/lab.sh
source "$(dirname "$0")/../support/lab.sh"
# shellcheck source=selftests/support/host.sh
source "$TOP/selftests/support/host.sh"

test_attach_gives_up_on_a_reader_that_has_stopped() {
	local root holder
	bare_lab
	attach --max-paths 16
	root=$(on h1 printenv FABPROBE_PIN_ROOT)
	flock --shared --no-fork "$root" sleep 300 &
	holder=$!
	await 10 grep -q "READ $holder " /proc/locks
	refuses 75 "is still locked by process $holder" attach --tempfail
	keeps_probing
}

test_a_snapshot_of_64_silent_ports_waits_for_nothing_and_lists_no_interfaces() {
	local plane
	lab up --planes 64 --leaves 1 --spines 1 --hosts 1 --no-attach >/dev/null
	attach --interval 20ms --max-paths 128
	await 20 all_probed 5
	for plane in $(seq 64); do
		lab fault "p$plane-leaf1" >/dev/null
	done
	await 20 node_says h1 snapshot '.paths | all(.state == "down")'
	on h1 strace -o trace fabprobe snapshot >out
	holds '.stalls // [] | length == 0'
	! grep -E '^(p?poll|p?select|(clock_)?nanosleep)|RTM_GETLINK, nlmsg_flags=[A-Z_|]*DUMP' trace ||
		fail "snapshot waits, or dumps all interfaces"
}

run_tests
