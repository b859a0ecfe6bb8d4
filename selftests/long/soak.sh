#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# Random faults, one after another, with every CPU busy. `make soak` runs this for 15 minutes.
# shellcheck source=selftests/support/lab.sh
source "$(dirname "$0")/../support/lab.sh"

# Every finding in ./out touches the faulty part.
blames_only() {
	holds "all(.findings[] | select(.level != \"info\"); [.node // empty, (.link // [])[],
		(.links // .candidates // [])[][]] | any(. == \"$1\" or startswith(\"$1:\")))"
}

# watch_until EXPECTED PART: a report is wrong if it blames another part at any time on the way.
watch_until() {
	local deadline=$((SECONDS + 30))
	# shellcheck disable=SC2053 # It is a pattern.
	while fleet_report --window 2s && blames_only "$2" && [[ $(findings) != $1 ]]; do
		((SECONDS < deadline)) || fail "wanted \"$1\", and have: $(cat out)"
		sleep 0.2
	done
}

# The last few probes of a fault may be no finding in one window, and one in the next.
window_is_clean() {
	lab snapshot --window 2s | jq -s . >out
	holds '[.[].paths[] | .lost + (.corrupt // 0)] | add == 0'
}

strike() {
	local leaf=$((1 + RANDOM % 4)) spine=$((1 + RANDOM % 2)) host=$((1 + RANDOM % 8)) part kind options=()
	case $((RANDOM % 6)) in
	0) part=spine$spine kind="switch_not_forwarding spine$spine" ;;
	1) part=h$host:eth1 kind="link_down h$host:eth1 *" ;;
	2) part=leaf$leaf:swp$spine kind="link_down $part *" ;;
	3) part=leaf$leaf:swp$spine kind="link_lossy $part *" options=(--loss $((1 + RANDOM % 9))%) ;;
	4) part=leaf$leaf:swp$spine kind="link_corrupting $part *" options=(--corrupt 5%) ;;
	5) part=leaf$leaf:swp$spine kind="mtu_black_hole $part *" options=(--mtu 1500) ;;
	esac
	lab fault "$part" "${options[@]}" >/dev/null
	watch_until "???? $kind" "$part"
	lab heal "$part" >/dev/null
	watch_until "" "$part"
	await 10 window_is_clean
}

kernel_kib() {
	awk '/^(SUnreclaim|VmallocUsed|Percpu):/ { sum += $2 } END { print sum }' /proc/meminfo
}

test_every_fault_is_named_and_nothing_else() {
	local seconds=${FABPROBE_SOAK_SECONDS:-8} faults=0 deadline maps
	lab up
	for _ in $(seq "$(nproc)"); do
		timeout $((seconds + 120)) sh -c 'while :; do :; done' &
	done
	await 10 all_probed 100
	maps=$(on h1 fabprobe status --json | jq .memory_bytes)
	for ((deadline = SECONDS + seconds; SECONDS < deadline; faults++)); do
		strike
		[[ -z ${FABPROBE_SOAK_LOG:-} ]] || echo "$SECONDS s, $((faults + 1)) faults, $(kernel_kib) KiB" \
			>>"$FABPROBE_SOAK_LOG"
	done
	node_says h1 status ".memory_bytes == $maps and .stalls == []"
}

run_tests
