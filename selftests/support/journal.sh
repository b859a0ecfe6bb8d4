#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# Sourced by tests of incidents, drains and jobs: evidence at any time after $START.
# shellcheck source=selftests/support/snapshots.sh
source "$(dirname "${BASH_SOURCE[0]}")/snapshots.sh"

export FABPROBE_STATE_DIR=state JOURNAL=state/fabprobe.db
# No cluster is asked for its jobs.
export SLURM_CONF=/dev/null
export START=1798000000000 MINUTE=60000 DAY=86400000

# lossy_at OFFSET_MS PORT_OR_NODE: PERCENT: every path over it loses that share.
lossy_at() {
	TIME_MS=$((START + $1)) snapshots "if over(\"$2\") then .lost = (.sent * $3 / 100 | floor) else . end"
}

healthy_at() {
	TIME_MS=$((START + $1)) snapshots
}

# record STATUS [OPTION]...: files the snapshots on stdin, and leaves the report in ./out.
record() {
	run "$1" fabprobe report - --record --json "${@:2}"
}

# incidents_are "ID STATE KIND, ..." [OPTION]...
incidents_are() {
	run 0 fabprobe incidents --json "${@:2}"
	same "$(jq -r '[.incidents[] | "\(.id) \(.state) \(.kind)"] | join(", ")' out)" "$1"
}
