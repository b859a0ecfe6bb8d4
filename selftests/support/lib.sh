#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# Sourced by test scripts. Each function named test_* is one test, run in a folder of its own with
# errors fatal. A script ends by calling run_tests.
set -uo pipefail

TOP=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
# Public captures, which are not part of the project.
DATA=${FABPROBE_TEST_DATA:-$TOP/../shared/data}
EXAMPLES=$TOP/docs/examples
PATH=$TOP/build/sanitized:$PATH:/usr/sbin:/sbin
export DATA EXAMPLES LC_ALL=C.UTF-8 ASAN_OPTIONS=exitcode=99 UBSAN_OPTIONS=exitcode=99
# Each test keeps its state in its own folder, so that the machine's is neither read nor changed.
export FABPROBE_STATE_DIR=state
unset FABPROBE_PIN_ROOT FABPROBE_LAB NO_COLOR COLUMNS
RANDOM=${FABPROBE_SEED:-1}
SKIPPED=77

fail() {
	echo "$*" >&2
	exit 1
}

skip() {
	echo "skipped: $*"
	exit $SKIPPED
}

# run STATUS COMMAND...: leaves the command's output in ./out and ./err.
run() {
	local wanted=$1 status=0
	shift
	"$@" >out 2>err || status=$?
	((status == wanted)) || fail "$*: exit status $status, not $wanted: $(head -c 3000 out err)"
}

# contains FILE TEXT...
contains() {
	local file=$1 text
	shift
	for text; do
		grep -qF -- "$text" "$file" || fail "no \"$text\" in: $(head -c 3000 "$file")"
	done
}

# refuses STATUS TEXT COMMAND...: it fails, says why, and prints no data.
refuses() {
	run "$1" "${@:3}"
	contains err "$2"
	[[ ! -s out ]] || fail "${*:3} printed: $(cat out)"
}

same() {
	[[ $1 == "$2" ]] || fail "got \"$1\", expected \"$2\""
}

# holds FILTER [FILE]: the jq filter is true of the JSON in FILE, or else in ./out.
holds() {
	[[ $(jq "$1" "${2:-out}") == true ]] || fail "not true: $1, of: $(head -c 4000 "${2:-out}")"
}

# await SECONDS COMMAND...: until the command succeeds.
await() {
	local deadline=$((SECONDS + $1 * ${FABPROBE_PATIENCE:-1}))
	shift
	until ("$@") >await.log 2>&1; do
		((SECONDS < deadline)) || fail "gave up waiting for $*: $(cat await.log)"
		sleep 0.1
	done
}

# Runs after each test, however it ended.
clean_up() {
	:
}

# A daemon whose peers have gone may never finish stopping, as slurmd does not.
end_test() {
	local job deadline=$((SECONDS + 5 * ${FABPROBE_PATIENCE:-1}))
	for job in $(jobs -p); do
		kill "$job" 2>/dev/null || true
	done
	for job in $(jobs -p); do
		while kill -0 "$job" 2>/dev/null && ((SECONDS < deadline)); do
			sleep 0.02
		done
		kill -KILL "$job" 2>/dev/null || true
	done
	wait
	clean_up
}

run_tests() {
	local number=0 name folder status
	trap 'echo "not ok $((number + 1)) - $name was stopped"; sed "s/^/# /" "$folder.log"; exit 1' TERM
	for name in $(declare -F | awk '$3 ~ /^test_/ { print $3 }' | grep -E "${ONLY:-.}"); do
		folder=$(mktemp -d)
		(
			cd "$folder" || exit 1
			trap end_test EXIT
			trap 'echo "line $LINENO: $BASH_COMMAND failed" >&2' ERR
			set -eE
			[[ -z ${SKIP_ALL:-} ]] || skip "$SKIP_ALL"
			"$name"
		) >"$folder.log" 2>&1
		status=$?
		((++number))
		if ((status == 0)); then
			echo "ok $number - $name"
		elif ((status == SKIPPED)); then
			echo "ok $number - $name # SKIP $(sed -n 's/^skipped: //p' "$folder.log")"
		else
			echo "not ok $number - $name"
			sed 's/^/# /' "$folder.log"
		fi
		rm -rf "$folder" "$folder.log"
	done
}
