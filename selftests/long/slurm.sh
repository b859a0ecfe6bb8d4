#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# A link's life from fault to repair, in a lab whose host h1 is a node of Debian's Slurm.
# shellcheck source=selftests/support/lab.sh
source "$(dirname "$0")/../support/lab.sh"
# shellcheck source=selftests/support/slurm.sh
source "$TOP/selftests/support/slurm.sh"

export FABPROBE_STATE_DIR=journal

is_running() {
	squeue --noheader --states=RUNNING --format %i | grep -x "$1"
}

# says STATUS FILTER COMMAND...: of the lab's snapshots of the last $WINDOW.
says() {
	lab snapshot --window "${WINDOW:-1h}" >snapshots.json
	run "$1" fabprobe "${@:3}" snapshots.json -t "$LAB_TOPOLOGY" --json
	holds "$2"
}

test_a_link_is_blamed_for_a_job_drained_repaired_and_proven() {
	local job
	lab up --leaves 2
	start_slurm h1
	job=$(sbatch --parsable --output /dev/null --time 10 \
		--wrap 'while [ -e slurm.conf ] && [ ! -e stop ]; do sleep 0.2; done')
	await 60 is_running "$job"
	await 60 says 0 '.verdict == "clean" and .nodes == ["h1"] and .since_ms > 0' job --id "$job"
	refuses 2 "knows of a job 999" fabprobe job --id 999 snapshots.json -t "$LAB_TOPOLOGY"

	lab fault h1:eth1 --loss 20%
	await 60 says 1 '.verdict == "network" and .findings[0].link[0] == "h1:eth1"' job --id "$job"
	await 60 says 0 '.verdict == "clean"' job --nodes h2,h3
	says 1 '[.findings[].incident] == [1]' report --record
	run 0 fabprobe drain h1:eth1 -t "$LAB_TOPOLOGY" --json
	holds ".jobs == [\"$job\"]"
	run 0 fabprobe drain h3:eth1 -t "$LAB_TOPOLOGY" --dry-run --json
	holds '.jobs == []'
	touch stop

	await 60 says 1 '.message | test("still faulty")' undrain h1:eth1
	lab heal
	WINDOW=3s await 60 says 0 .proven undrain h1:eth1 --max-loss 1%
	run 0 fabprobe incidents --json
	holds '[.incidents[].state] == ["closed"]'
}

test_a_node_that_slurm_has_down_raises_nothing() {
	lab up --leaves 1
	start_slurm h1
	await 10 all_probed 100
	lab snapshot | grep -v '"node":"h1"' >snapshots.json
	run 1 fabprobe report snapshots.json -t "$LAB_TOPOLOGY" --slurm
	scontrol update NodeName=h1 State=DOWN Reason=test
	run 0 fabprobe report snapshots.json -t "$LAB_TOPOLOGY" --slurm --json
	holds 'any(.findings[]; .kind == "node_silent" and .node == "h1" and .level == "info")'
}

run_tests
