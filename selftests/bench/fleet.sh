#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# Reading and planning a fleet, at a tenth of full size and at full size, beside `gzip -dc`.
set -euo pipefail
cd "$(dirname "$0")/../.."
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# Prints the command's elapsed seconds, peak MiB and CPU seconds. Findings are exit status 1.
measure() {
	command time -qo "$scratch/time" -f '%e %M %U %S' "$@" >"${OUTPUT:-/dev/null}" || (($? == 1))
	awk '{ printf "%.2f %d %.2f\n", $1, $2 / 1024, $3 + $4 }' "$scratch/time"
}

# compare WHAT FILE: the run with the median ratio of three, each beside gzip.
compare() {
	for _ in 1 2 3; do
		echo "$(OUTPUT=$scratch/report measure build/fabprobe report --json "$2") $(measure gzip -dc "$2")"
	done | awk '{ print $1 / $4, $0 }' | sort -n | awk -v what="$1" '{ ratio[NR] = $1 }
		NR == 2 { line = sprintf("%s s, %s s of CPU and %s MiB; gzip -dc %s s", $2, $4, $3, $5) }
		END { printf "  report, %s: %s; %.1f times (%.1f to %.1f)\n", what, line, ratio[2], ratio[1], ratio[3] }'
	[[ $(jq '.findings | length' "$scratch/report") == 2 ]]
}

for leaves in 13 128; do
	build/fabprobe generate --planes 32 --leaves $leaves --spines 256 --hosts 256 >"$scratch/fabric.yaml"
	echo "$((leaves * 256)) nodes, $((leaves * 32 * 512)) links"
	build/selftests/bench/simulate "$scratch/fabric.yaml" p3-spine7=100% p9-leaf5:swp40=0.5% | gzip >"$scratch/all.gz"
	compare "all fields" "$scratch/all.gz"
	gzip -dc "$scratch/all.gz" | sed -E 's/,"large_sent":[^}]*\}\}?/}/g; s/,"ports":.*/}/' | gzip >"$scratch/least.gz"
	compare "required fields" "$scratch/least.gz"
	read -r seconds memory _ < <(measure build/fabprobe plan -t "$scratch/fabric.yaml" --out "$scratch/plans")
	echo "  plan --out: $seconds s and $memory MiB"
	rm -r "$scratch/plans"
done
