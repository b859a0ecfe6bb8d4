#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# What users stored with the release opens whole: topologies and state files. live.sh has the plans,
# snapshots and pinned maps, which take a kernel to make or to use.
# shellcheck source=selftests/support/lib.sh
source "$(dirname "$0")/../support/lib.sh"
# shellcheck source=selftests/support/release.sh
source "$TOP/selftests/support/release.sh"

FABRIC=$RELEASE_TREE/docs/examples/leaf-spine.yaml

# fleet TIME_MS LOST: snapshots in which each path over spine1 has lost so many of 1,000 probes.
fleet() {
	"$RELEASE" plan -t "$FABRIC" --json | jq -c --argjson time "$1" --argjson lost "$2" '
		.paths | group_by(.node)[] | {format: "fabprobe-snapshot", version: 1, node: .[0].node,
			time_ms: $time, window_ms: 10000, paths: map({route, sent: 1000,
				lost: (if any(.route[]; startswith("spine1:")) then $lost else 0 end)})}'
}

test_topologies_open_whole_as_yaml_and_as_json() {
	local topology
	"$RELEASE" generate --shape clos3 --parallel 2 --sids both >generated.yaml
	for topology in "$FABRIC" "$RELEASE_TREE/docs/examples/ways-home.yaml" generated.yaml; do
		"$RELEASE" import "$topology" >stored.yaml
		"$RELEASE" import "$topology" --json >stored.json
		keeps values import stored.yaml
		keeps values import stored.json
		kept values stored.json out
	done
}

test_a_part_that_the_release_denied_stays_held() {
	fleet 1798000000000 1000 >dead.json
	fleet 1798000060000 0 >healed.json
	run 1 "$RELEASE" denylist dead.json -t "$FABRIC" --state hold.json
	run 0 fabprobe denylist healed.json -t "$FABRIC" --state hold.json --json
	holds '[.denied[] | [.node, .reason]] == [["spine1", "held"]]'
}

test_a_finding_that_the_release_acted_on_is_not_acted_on_again() {
	fleet 1798000000000 1000 >dead.json
	run 1 "$RELEASE" report dead.json --exec 'cat >>released' --state exec.json
	run 1 fabprobe report dead.json --exec 'cat >>again' --state exec.json
	[[ ! -e again ]]
	run 1 fabprobe report dead.json --exec 'cat >>fresh' --state other.json
	kept fields released fresh
}

run_tests
