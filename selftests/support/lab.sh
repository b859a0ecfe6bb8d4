#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# Sourced by scenarios, which need root. The script runs again in mount and network namespaces of
# its own, so the machine's interfaces are out of reach and nothing can outlive it.
if ((EUID == 0)) && [[ -z ${FABPROBE_ISOLATED:-} ]]; then
	FABPROBE_ISOLATED=1 exec unshare --mount --net --propagation private "$0" "$@"
fi

# shellcheck source=selftests/support/lib.sh
source "$(dirname "${BASH_SOURCE[0]}")/lib.sh"
PATH=$TOP/build:$PATH
# Where `lab up` saves what it built.
export LAB_TOPOLOGY=/run/fabprobe/lab/topology.yaml

if ((EUID == 0)); then
	mount -t tmpfs scenario /run || exit 1
	mount -t bpf scenario /sys/fs/bpf || exit 1
	ip link set lo up || exit 1
elif [[ -n ${CI:-} ]]; then
	fail "this needs root, and CI must run it"
else
	SKIP_ALL="needs root"
fi

clean_up() {
	[[ ! -d /run/fabprobe ]] || fabprobe lab down
}

lab() {
	fabprobe lab "$@"
}

# on NODE COMMAND...
on() {
	fabprobe lab exec "$@"
}

# Keeps this test on the CPU that it is on, and sets $CPU for its pacers' --cpu. Senders on two CPUs
# can otherwise make the lab reorder probes, as docs/lab.md explains.
stay_on_one_cpu() {
	local self=$BASHPID
	CPU=$(ps -o psr= -p "$self" | xargs)
	taskset -pc "$CPU" "$self" >/dev/null
}

# start NODE NAME COMMAND...: runs a tail or a tcpdump in the background, with its output in
# NAME.out and NAME.err, and returns once it listens. $! is its process.
start() {
	fabprobe lab exec "$1" "${@:3}" >"$2.out" 2>"$2.err" &
	await 10 grep -q listening "$2.err"
}

# stop PID
stop() {
	kill -TERM "$1"
	wait "$1"
}

# fleet_report [SNAPSHOT OPTION]...: leaves the JSON report of all hosts in ./out.
fleet_report() {
	lab snapshot "$@" >snapshots.json
	fabprobe report snapshots.json -t "$LAB_TOPOLOGY" --json >out || (($? == 1))
}

# The findings in ./out, as a sorted line of "level kind where", joined by commas.
findings() {
	jq -r '[.findings[] | "\(.level) \(.kind) \(.node // (.link // [] | join(" ")))"] | sort | join(", ")' out
}

# fleet_finds EXPECTED [SNAPSHOT OPTION]...
fleet_finds() {
	fleet_report "${@:2}"
	same "$(findings)" "$1"
}

# node_says NODE COMMAND FILTER: the filter holds for the command's JSON.
node_says() {
	on "$1" fabprobe "$2" --json >out || (($? == 1))
	holds "$3"
}

# Every path of every host has settled this many probes.
all_probed() {
	lab snapshot --window 1h | jq -s . >out
	holds "[.[].paths[].sent] | min >= $1"
}
