#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# A minute in the life of a healthy lab, on a machine with no CPU to spare.
# shellcheck source=selftests/support/lab.sh
source "$(dirname "$0")/../support/lab.sh"

test_a_healthy_lab_gives_no_finding_with_every_cpu_busy() {
	local seconds=${FABPROBE_HEALTHY_SECONDS:-60} deadline
	lab up
	for _ in $(seq $((2 * $(nproc)))); do
		timeout $((seconds + 30)) sh -c 'while :; do :; done' &
	done
	for ((deadline = SECONDS + seconds; SECONDS < deadline; )); do
		sleep 2
		fleet_finds ""
	done
	fleet_finds "" --window 1h
	holds '.summary | .healthy_links == 16 and .lost == 0 and .sent > 0'
}

run_tests
