#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# Sourced after lib.sh or lab.sh, by the tests that hold this build to the release. Their inputs
# come from the release's own tree, so that no later edit can bend them.

RELEASE_TREE=$TOP/build/released
RELEASE=$RELEASE_TREE/build/fabprobe
# shellcheck disable=SC2034 # For run_tests.
[[ -x $RELEASE ]] || SKIP_ALL="the git history lacks the released commit"

# kept values|fields OLD NEW: see kept.py.
kept() {
	"$TOP/selftests/support/kept.py" "$@"
}

# both ARGUMENT...: runs the release and this build, on the lab node $NODE if that is set. They must
# exit alike. Their output is left in ./old and ./out.
both() {
	local status=0 there=()
	[[ -z ${NODE:-} ]] || there=(fabprobe lab exec "$NODE")
	"${there[@]}" "$RELEASE" "$@" >old 2>old.err || status=$?
	run $status "${there[@]}" fabprobe "$@"
}

# keeps values|fields ARGUMENT...: as `both`, with --json, and this build keeps the release's output.
keeps() {
	both "${@:2}" --json
	kept "$1" old out || fail "in the output of: ${*:2}"
}

# series FILE: each metric of a Prometheus text file with each of its labels, and each metric's type.
series() {
	sed -E 's/="([^"\\]|\\.)*"//g' "$1" | awk -F '[{}, ]' '
		/^# TYPE/ { print $3, "is a", $4 }
		/^[a-z]/ { for (i = 2; i < NF; i++) if ($i != "") print $1, "has the label", $i }' | sort -u
}

# keeps_series OLD NEW
keeps_series() {
	[[ -s $1 ]] || fail "$1 is empty"
	same "$(comm -23 <(series "$1") <(series "$2"))" ""
}
