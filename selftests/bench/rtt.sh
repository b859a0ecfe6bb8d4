#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# The median RTT of a host's leaf path when it is probed alone, and when it is one of 64.
# shellcheck source=selftests/support/lab.sh
source "$(dirname "$0")/../support/lab.sh"
set -e
[[ -z ${SKIP_ALL:-} ]] || fail "$SKIP_ALL"
scratch=$(mktemp -d)
trap 'clean_up; rm -rf "$scratch"' EXIT
cd "$scratch"

# median_ns PATHS: over all of them, which differ only in an address.
median_ns() {
	fabprobe plan -t "$LAB_TOPOLOGY" --node h1 --json |
		jq ".paths |= [.[0] | range($1) as \$n | .inner_source = \"2001:db8:ffff::\(\$n + 1)\"]" >plan.json
	on h1 fabprobe attach --plan plan.json >/dev/null
	sleep 3
	on h1 fabprobe snapshot | jq '[.paths[].rtt.p50_ns] | sort | .[length / 2 | floor]'
	on h1 fabprobe detach
}

lab up --leaves 1 --spines 1 --hosts 1 --no-attach >/dev/null
for _ in 1 2 3 4 5; do
	echo "$(median_ns 1) $(median_ns 64)"
done | awk '{ print $2 / $1, $0 }' | sort -n | awk '{ ratio[NR] = $1 } NR == 3 { one = $2; many = $3 }
	END { printf "Median RTT: %.1f us with one path, %.1f us with 64; %.2f times (%.2f to %.2f)\n", one / 1000, many / 1000, ratio[3], ratio[1], ratio[5] }'
