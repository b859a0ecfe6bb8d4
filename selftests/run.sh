#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# Runs test programs and scripts, which all speak TAP, and adds up their results.
set -uo pipefail
cd "$(dirname "$0")/.." || exit 1

passed=0 failed=0 skipped=0
log=$(mktemp)
trap 'rm -f "$log"' EXIT

export CMOCKA_MESSAGE_OUTPUT=TAP FABPROBE_SEED=${FABPROBE_SEED:-$((RANDOM * 32768 + RANDOM))}
echo "# seed $FABPROBE_SEED; set FABPROBE_SEED to repeat it"

for test in "$@"; do
	start=$SECONDS
	timeout --kill-after=10 "${FABPROBE_TEST_TIMEOUT:-600}" "$test" </dev/null >"$log" 2>&1
	status=$?
	skip=$(grep -cE '^(not )?ok [0-9]+.*# SKIP' "$log")
	good=$(grep -E '^ok [0-9]+' "$log" | grep -vc '# SKIP')
	bad=$(grep -E '^not ok [0-9]+' "$log" | grep -vc '# SKIP')
	# A crash, a time-out, a leak or an empty run is a failure that no test reported.
	if ((bad == 0 && (status != 0 || good + skip == 0))); then
		bad=1
	fi
	printf '%-4s %-62s %3d ok %3d s\n' "$( ((bad)) && echo FAIL || echo ok)" "$test" "$good" $((SECONDS - start))
	if ((bad)); then
		sed 's/^/     /' "$log"
	else
		sed -n 's/^\(not \)\{0,1\}ok [0-9]*\( -\)\{0,1\}\(.*# SKIP.*\)/    \3/p; s/^# verified/     verified/p' "$log"
	fi
	((passed += good, failed += bad, skipped += skip))
done

echo "$passed passed, $failed failed, $skipped skipped"
((failed == 0))
