#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# Runs test programs and scripts, which all speak TAP, $FABPROBE_JOBS at a time, and adds up their results.
set -uo pipefail
cd "$(dirname "$0")/.." || exit 1

results=$(mktemp -d)
trap 'rm -rf "$results"' EXIT

export CMOCKA_MESSAGE_OUTPUT=TAP FABPROBE_SEED=${FABPROBE_SEED:-$((RANDOM * 32768 + RANDOM))}
echo "# seed $FABPROBE_SEED; set FABPROBE_SEED to repeat it"

# run_one TEST LOG: prints its result all at once, and appends its counts to a file.
run_one() {
	local start=$SECONDS log=$2 status skip good bad
	timeout --kill-after=10 "${FABPROBE_TEST_TIMEOUT:-900}" "$1" </dev/null >"$log" 2>&1
	status=$?
	skip=$(grep -cE '^(not )?ok [0-9]+.*# SKIP' "$log")
	good=$(grep -E '^ok [0-9]+' "$log" | grep -vc '# SKIP')
	bad=$(grep -E '^not ok [0-9]+' "$log" | grep -vc '# SKIP')
	# A crash, a time-out, a leak or an empty run is a failure that no test reported.
	if ((bad == 0 && (status != 0 || good + skip == 0))); then
		bad=1
	fi
	{
		printf '%-4s %-62s %3d ok %3d s\n' "$( ((bad)) && echo FAIL || echo ok)" "$1" "$good" $((SECONDS - start))
		if ((bad)); then
			sed 's/^/     /' "$log"
		else
			sed -n 's/^\(not \)\{0,1\}ok [0-9]*\( -\)\{0,1\}\(.*# SKIP.*\)/    \3/p; s/^# verified/     verified/p' \
				"$log"
		fi
	} >"$log.shown"
	cat "$log.shown"
	echo "$good $bad $skip" >>"$results/counts"
}

started=0
for test in "$@"; do
	# Scenarios mostly wait, so there are two more than there are CPUs.
	((started++ < ${FABPROBE_JOBS:-$(nproc) + 2})) || wait -n
	run_one "$test" "$results/$started" &
done
wait

awk -v expected=$# '{ passed += $1; failed += $2; skipped += $3 }
	END {
		failed += expected - NR
		print passed + 0, "passed,", failed, "failed,", skipped + 0, "skipped"
		exit failed > 0
	}' "$results/counts"
