#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# A HealthCheckProgram for Slurm: drains this node when one of its own links is faulty.
# Tested in the lab with a stand-in for scontrol; not tested with Slurm itself.

# Slurm gives its programs no search path.
PATH=${FABPROBE_PATH:-/usr/local/bin:/usr/bin:/bin}

status=0
report=$(fabprobe report --scope host --window 1m) || status=$?
# Over 1, fabprobe itself is in trouble, which is no reason to give up a node.
[ $status -eq 1 ] || exit $status

# Nor is a stalled pacer, or a mistake in the topology, which would drain every node at once.
reason=$(printf '%s\n' "$report" |
	awk '/^(fail|warn) / && $2 != "probing_stalled" && $2 != "never_answered" { $1 = ""; print; exit }')
[ -z "$reason" ] ||
	scontrol update NodeName="${SLURMD_NODENAME:-$(hostname -s)}" State=DRAIN Reason="fabprobe:$reason"
