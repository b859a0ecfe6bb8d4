#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# Sourced after lab.sh.
# InfiniBand under ibsim, managed by real opensm instances. ibsim gives each program one port.
#
#     sm1   h1          h2   sm2          sm3   h3
#       \   /            \   /              \   /
#       east ------------ west              apart

declare -A MANAGER=() GUID=()

# become HOST COMMAND...: runs it there, in the shell's place.
become() {
	# shellcheck disable=SC2016 # For the inner shell.
	exec unshare --uts sh -c 'hostname "$0" && exec "$@"' "$1" env SIM_HOST="$1" \
		FABPROBE_STATE_DIR="$PWD/state/$1" LD_PRELOAD="$(echo /usr/lib/*/umad2sim/libumad2sim.so)" "${@:2}"
}

at() (
	become "$@"
)

# The simulator takes commands on descriptor 9.
simulate() {
	local host
	cat >net <<-EOF
		Switch 4 "east"
		[1] "sm1"[1]
		[2] "h1"[1]
		[3] "west"[3]

		Switch 4 "west"
		[1] "sm2"[1]
		[2] "h2"[1]
		[3] "east"[3]

		Switch 4 "apart"
		[1] "sm3"[1]
		[2] "h3"[1]
	EOF
	printf '\nHca 1 "%s"\n[1] "%s"[%s]\n' sm1 east 1 h1 east 2 sm2 west 1 h2 west 2 sm3 apart 1 h3 apart 2 >>net
	mkfifo console
	exec 9<>console
	ibsim -s net <&9 >ibsim.log 2>&1 &
	await 10 grep -q sim:ctl /proc/net/unix
	for host in sm1 sm2 sm3; do
		# shellcheck disable=SC2034 # For the tests.
		GUID[$host]=$(at "$host" ibstat -p)
	done
}

# manage HOST PRIORITY [SETTING]
manage() {
	mkdir -p "$1"
	printf '%s\n' "sminfo_polling_timeout 300" "polling_retry_number 3" "${3:-}" >"$1/opensm.conf"
	OSM_CACHE_DIR=$PWD/$1 OSM_TMP_DIR=$PWD/$1 become "$1" \
		opensm -F "$1/opensm.conf" -p "$2" -s 1 -f "$PWD/$1/log" >"$1/out" 2>&1 &
	MANAGER[$1]=$!
}

# A program whose simulator has gone does not end on request.
end_test() {
	local job
	for job in $(jobs -p); do
		kill -KILL "$job" 2>/dev/null || true
	done
	wait 2>/dev/null
	clean_up
}

# managers_are HOST STATES: as infiniband-diags sees them from there. 3 is the master, 2 a standby.
# The master's own list is not asked for: it sometimes lacks a standby that has just started.
managers_are() {
	local lid
	same "$(for lid in $(at "$1" saquery -t 200 -s | sed -n 's/.*EndPortLid\.*//p'); do
		at "$1" sminfo -t 200 "$lid" | sed 's/.* state \(.\) .*/\1/' || echo silent
	done | sort | xargs)" "$2"
	at "$1" ibstat | grep "State: Active"
}

stop_manager() {
	kill "${MANAGER[$1]}"
	wait "${MANAGER[$1]}"
}

# master_is HOST GUID
master_is() {
	at "$1" sminfo -t 200 | grep "guid $(printf %#x "$2"), .* state 3"
}
