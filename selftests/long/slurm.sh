#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# A link's life from fault to repair, and the health check, in a lab whose hosts are nodes of
# Debian's Slurm.
# shellcheck source=selftests/support/lab.sh
source "$(dirname "$0")/../support/lab.sh"
# shellcheck source=selftests/support/slurm.sh
source "$TOP/selftests/support/slurm.sh"

export FABPROBE_STATE_DIR=journal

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
	job=$(start_job h1)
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
	scancel "$job"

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
	# What our own health check has taken out still wants repairing.
	scontrol update NodeName=h1 State=DRAIN Reason="fabprobe: link_down"
	run 1 fabprobe report snapshots.json -t "$LAB_TOPOLOGY" --slurm
}

# Each slurmd runs the example every 2 s. Only its fabprobe goes into the host, since Slurm
# listens out here. ./checks-NODE has a line for each run that has ended.
use_the_health_check() {
	mkdir bin
	cat >bin/fabprobe <<-EOF
		#!/bin/sh
		exec "$TOP/build/fabprobe" lab exec "\$SLURMD_NODENAME" "$TOP/build/fabprobe" "\$@"
	EOF
	cat >check <<-EOF
		#!/bin/sh
		export SLURM_CONF=$PWD/slurm.conf FABPROBE_STATE_DIR=$PWD/journal FABPROBE_PATH=$PWD/bin:/usr/bin:/bin
		export FABPROBE_FAULT_WINDOW=2s FABPROBE_CLEAN_WINDOW=4s FABPROBE_MAX_LOSS=\$(/bin/cat $PWD/max_loss)
		"$EXAMPLES/slurm-health.sh"
		echo \$? >>"$PWD/checks-\$SLURMD_NODENAME"
	EOF
	chmod +x bin/fabprobe check
	printf '%s\n' "HealthCheckProgram=$PWD/check" HealthCheckInterval=2 >slurm.extra
	touch checks-h{1,2,3}
}

node_is() {
	same "$(sinfo --noheader --Node --nodes "$1" --format '%T %E')" "$2"
}

has_lines() {
	(($(wc -l <"$1") >= $2))
}

# Until a check that began after now has ended.
await_check() {
	await 60 has_lines "checks-$1" $(($(wc -l <"checks-$1") + 2))
}

is_clean() {
	on "$1" fabprobe report --scope host --window 4s --max-loss 5%
}

test_the_health_check_drains_keeps_others_reasons_and_resumes_on_proof() {
	local ours="drained fabprobe: link_lossy h3:eth1 - leaf2:swp3"
	lab up --leaves 2 --interval 2ms
	use_the_health_check
	echo 1e-9 >max_loss
	start_slurm h1 h2 h3

	# Neither an uplink nor trouble with fabprobe itself costs a node.
	lab fault leaf1 spine1
	await 30 node_says h1 report '.findings | any(.level != "info")'
	await_check h1
	node_is h1 "idle none"
	lab heal
	scontrol update NodeName=h2 State=DRAIN Reason="new GPU"
	on h1 fabprobe detach
	await_check h1
	same "$(tail -n 1 checks-h1)" 1
	node_is h1 "idle none"

	lab fault h2:eth1 --loss 20%
	lab fault h3:eth1 --loss 20%
	await 60 node_is h3 "$ours"
	await 30 node_says h2 report 'any(.findings[]; .action == "drain" and .link[0] == "h2:eth1")'
	await_check h2
	node_is h2 "drained new GPU"

	# It is not enough that the fault has gone: no window proves a loss of 1e-9.
	lab heal
	await 60 is_clean h3
	await_check h3
	contains <(sinfo --noheader --nodes h3 --format '%T %E') "drained fabprobe: "
	echo 5% >max_loss
	await 60 node_is h3 "idle none"
	await 60 is_clean h2
	await_check h2
	node_is h2 "drained new GPU"
}

run_tests
