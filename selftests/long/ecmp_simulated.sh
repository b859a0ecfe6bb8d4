#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# Simulated routed fabrics in which 1% of the links are lossy, and routes change every minute.
# shellcheck source=selftests/support/lib.sh
source "$(dirname "$0")/../support/lib.sh"

# The bounds are statistical, so every run has the same seed.
simulate() {
	"$TOP/build/selftests/tools/ecmp_simulator" 1 "$@" >out
	holds '.blamed_healthy == 0 and .falsely_bypassed == 0 and .most_errors_in_a_second < 100 and .added_packets < 0.02'
}

test_lossy_links_are_named_while_others_leave_and_rejoin_ecmp() {
	simulate clos 1 32 32 32 0 links 60
	holds '.named >= .lossy - 1'
	holds '.since_change_ms < 1.5 * .sweep_ms or .bypassed >= .withdrawn - 1'
}

test_every_link_of_a_wide_core_is_on_a_route() {
	simulate clos3 4 8 4 8 32 links 60
	holds '.on_no_route == 0 and .named >= .lossy - 1'
}

test_no_link_is_blamed_for_routes_that_have_just_changed() {
	simulate clos 1 32 32 32 0 everything 10
}

run_tests
