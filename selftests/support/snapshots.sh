#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# Sourced by tests of the analysis: snapshots made from a plan with jq, as another prober might
# write them.
# shellcheck source=selftests/support/lib.sh
source "$(dirname "${BASH_SOURCE[0]}")/lib.sh"

FABRIC=$EXAMPLES/leaf-spine.yaml

# snapshots [EDIT]: a line per host of $FABRIC with only the required fields, at $TIME_MS. The jq
# filter edits each path, and can ask `over("node:port")` or `over("node:")`. Standby paths are left out
# unless $STANDBY is true.
snapshots() {
	fabprobe plan -t "$FABRIC" --json | jq -c --argjson standby "${STANDBY:-false}" \
		--argjson time "${TIME_MS:-1798000000000}" '
		def over($name): any(.route[] // ""; . == $name or ($name[-1:] == ":" and startswith($name)));
		.paths | map(select($standby or (.standby | not))) |
		group_by(.node)[] | {format: "fabprobe-snapshot", version: 1, node: .[0].node,
			time_ms: $time, window_ms: 10000,
			paths: map({route, sent: (10000 / .period | floor), lost: 0} | '"${1:-.}"')}'
}

dead() {
	snapshots "if $1 then .lost = .sent else . end"
}

# finds EXPECTED ARGUMENT...: the findings, as "level kind where" joined by commas.
finds() {
	run "$([[ $1 =~ fail|warn ]] && echo 1 || echo 0)" fabprobe report --json "${@:2}"
	same "$(jq -r '[.findings[] | [.level, .kind, .node // empty, (.link // [])[]] | join(" ")] | join(", ")' out)" "$1"
}
