#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# `report` on every simulated scenario that it passes, at 128 links and with a fixed seed.
# shellcheck source=selftests/support/lib.sh
source "$(dirname "$0")/../support/lib.sh"

# The evidence of these two does not decide at this size and seed, as docs/performance.md explains.
# an-hour only takes too long.
LEFT_OUT='dying-uplinks|hole-leaves|an-hour'

test_every_scenario_meets_its_criterion() {
	local judge=$TOP/selftests/sim/judge.py names
	mapfile -t names < <("$judge" --list | cut -d ' ' -f 1 | grep -vxE "$LEFT_OUT")
	"$judge" --seed 1 --jobs 1 --complaints 5 "${names[@]}"
}

run_tests
