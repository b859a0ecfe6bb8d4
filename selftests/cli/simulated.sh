#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# `report` on simulated fabrics of 128 links. The seed is fixed, as the criteria allow for a few
# misses in twenty. selftests/long/simulated.sh has the slower scenarios.
# shellcheck source=selftests/support/lib.sh
source "$(dirname "$0")/../support/lib.sh"

judge() {
	"$TOP/selftests/sim/judge.py" --seed 1 --jobs 1 --complaints 5 "$@"
}

test_healthy_hardware_is_not_drained_and_faults_are_named() {
	judge --fabprobe "$TOP/build/sanitized/fabprobe" congested-uplinks total-incasts lossy-uplinks lossy-hosts \
		rack-off lossy-links young-heavy aging-optic bad-probers detours half-off
}

test_the_judge_fails_a_report_that_finds_nothing_or_drains_everything() {
	cat >blind <<-'END'
		#!/bin/sh
		echo '{"findings": [], "unknown": []}'
	END
	cat >hasty <<-'END'
		#!/bin/sh
		echo '{"unknown": [], "findings": [{"level": "fail", "kind": "link_down", "action": "drain",
			"message": "", "link": ["h1:eth1", "elsewhere:swp1"]}]}'
	END
	chmod +x blind hasty
	run 1 judge --size tiny --keep runs --fabprobe ./blind dead-links
	contains out "not named: link"
	run 1 judge --size tiny --keep runs --fabprobe ./hasty quiet
	contains out "false drain"
}

run_tests
