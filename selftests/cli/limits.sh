#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# Input that is past a limit is refused with the cause, within 1 GiB of memory.
# shellcheck source=selftests/support/snapshots.sh
source "$(dirname "$0")/../support/snapshots.sh"

# capped TEXT ARGUMENT...: without the sanitizers, which reserve terabytes.
capped() {
	(ulimit -v 1048576 && refuses 2 "$1" "$TOP/build/fabprobe" "${@:2}")
}

# bomb FIRST REPEATED: 8 GiB unpacked.
bomb() {
	echo "$1" | gzip
	{ yes "$2" || true; } | head -c 16M | gzip >piece
	for _ in $(seq 512); do echo piece; done | xargs cat
}

test_a_gzip_bomb() {
	bomb 'version: 1' '# nothing' >topology.gz
	capped "16 MiB" plan -t topology.gz
	bomb 'StartDevice,StartPort,EndDevice,EndPort' ',,,' >cables.gz
	capped "times its packed size" import cables.gz
	bomb "$(snapshots | sed -n 1p)" "$(snapshots | sed -n 1p)" >snapshots.gz
	capped "times its packed size" report snapshots.gz
}

endless() {
	printf '%s' "$1"
	{ yes "$2" || true; } | tr -d '\n' || true
}

test_an_endless_line() {
	endless '{"format": "' a | capped "over the limit" report -
	endless 'version: 1 #' a | capped "16 MiB" plan -t -
	endless 'graph g {' ' ' | capped "over the limit" import -
	endless '{"format": "fabprobe-plan", "paths": [' '[],' | capped "stdin" attach --plan -
}

test_too_many_values_and_too_deep() {
	{ endless '{"paths": [' '1,' | head -c 60M || true; } >many
	echo '1]}' >>many
	capped "values" report many
	{ endless '{"paths": ' '[' | head -c 1M || true; } >deep
	capped "deep" report deep
	capped "million" report --nodes 'n[1-99999][1-99999]' deep
}

test_a_fleet_of_mixed_releases_is_one_report() {
	dead 'over("spine1:")' | jq -c 'if .node == "h1" then .later = {field: [1]} | .paths[].later = "x" |
		.paths[0].state = "a new one" else . end' >mixed
	finds "fail switch_not_forwarding spine1" mixed
}

run_tests
