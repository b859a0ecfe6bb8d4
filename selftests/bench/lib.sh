#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# Sourced by the benchmarks that need root. Each function named bench_* prints rows of a table;
# ONLY picks among them.
# shellcheck source=selftests/support/lab.sh
source "$(dirname "${BASH_SOURCE[0]}")/../support/lab.sh"
set -e
shopt -s inherit_errexit
[[ -z ${SKIP_ALL:-} ]] || fail "$SKIP_ALL"
PATH=$TOP/build/selftests/bench:$PATH
export PROGRAMS=$TOP/build/selftests/bench/empty.bpf.o FLOOR=$TOP/build/selftests/bench/floor.bpf.o
ROUNDS=${ROUNDS:-7}

calc() {
	awk "BEGIN { printf \"%.6f\\n\", $1 }"
}

# percentile N: of the numbers on stdin.
percentile() {
	sort -g | awk -v n="$1" '{ value[NR] = $1 } END { print value[int((NR - 1) * n / 100 + 1.5)] }'
}

# compare WHAT UNIT OURS PEER: the two are commands that print a number, and are run in turn.
compare() {
	local round ours peer
	for ((round = 0; round < ROUNDS; round++)); do
		ours=$($3)
		peer=$($4)
		echo "$ours $peer $(calc "$ours / $peer")"
	done >rounds
	ours=$(cut -d' ' -f1 rounds | percentile 50)
	peer=$(cut -d' ' -f2 rounds | percentile 50)
	printf '%-52s %9.4g beside %9.4g %-10s %6.2f (%.2f to %.2f)\n' "$1" "$ours" "$peer" "$2" \
		"$(calc "$ours / $peer")" "$(cut -d' ' -f3 rounds | percentile 0)" "$(cut -d' ' -f3 rounds | percentile 100)"
}

# cpu_ns COMMAND...: what the machine spends while it runs, less what it spends at rest.
cpu_ns() {
	local measured lost took
	measured=$(meter "$@")
	read -r lost took <<<"${measured##*$'\n'}"
	calc "$lost - $took * $AT_REST"
}

measure_rest() {
	AT_REST=$(for _ in 1 2 3 4 5; do meter sleep 0.2 | awk '{ print $1 / $2 }'; done | percentile 50)
}

# many_paths COUNT: gives the plan on stdin so many paths to the first leaf, which differ only in an address.
many_paths() {
	jq ".paths |= [.[0] | del(.quiet_period) | range($1) as \$n | .inner_source = \"2001:db8:ffff::\(\$n + 1)\"]"
}

run_benches() {
	local name folder
	for name in $(declare -F | awk '$3 ~ /^bench_/ { print $3 }' | grep -E "${ONLY:-.}"); do
		folder=$(mktemp -d)
		(
			cd "$folder"
			trap 'end_test; rm -rf "$folder"' EXIT
			"$name"
		)
	done
}
