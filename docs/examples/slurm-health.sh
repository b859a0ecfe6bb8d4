#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# A HealthCheckProgram for Slurm. It drains this node when one of its own links is faulty, and takes
# that back once they are proven clean. A node that has anybody else's reason is left as it is.
set -u

# Slurm gives its programs no search path.
PATH=${FABPROBE_PATH:-/usr/local/bin:/usr/bin:/bin}
node=${SLURMD_NODENAME:-$(hostname -s)}
# A fault within the first drains the node. It returns after the second without one, if the probes
# of that time prove a loss under the third.
fault_window=${FABPROBE_FAULT_WINDOW:-1m}
clean_window=${FABPROBE_CLEAN_WINDOW:-10m}
max_loss=${FABPROBE_MAX_LOSS:-0.1%}

# Prints the worst finding that blames this node's hardware, or that cuts the node off. A stalled
# pacer or a mistake in the topology is neither, and would drain every node at once.
worst_fault() {
	grep -E '^fabprobe_finding_info.*(action="drain"|level="fail",kind="(ambiguous|miscabled|ib_port_(down|init))")' |
		sed -n '1s/.*kind="\([^"]*\)",where="\([^"]*\)".*/\1 \2/p'
}

# findings OPTION...: status 1 only means that there are some.
findings() {
	fabprobe report --scope host --metrics - "$@" || [ $? -eq 1 ]
}

# A host that is only slow, or is set up unlike its peers, would never have been drained.
is_proven() {
	metrics=$(findings --window "$clean_window" --max-loss "$max_loss") &&
		! printf '%s\n' "$metrics" | grep -E '^fabprobe_finding\{level="(fail|warn)"' |
			grep -qvE 'kind="(host_slow|link_slow|config_drift)"'
}

# If fabprobe itself is in trouble, that is no reason to give up a node or to take it back.
metrics=$(findings --window "$fault_window") || exit 1
fault=$(printf '%s\n' "$metrics" | worst_fault)

reason=$(sinfo --all --noheader --Node --nodes "$node" --format %E | sort -u)
case $reason in
none | fabprobe:*) ;;
*) exit 0 ;;
esac

if [ -n "$fault" ]; then
	[ "$reason" = "fabprobe: $fault" ] || scontrol update NodeName="$node" State=DRAIN Reason="fabprobe: $fault"
elif [ "$reason" != none ] && is_proven; then
	# Unlike RESUME, this does not bring back a node that is also down.
	scontrol update NodeName="$node" State=UNDRAIN
fi
