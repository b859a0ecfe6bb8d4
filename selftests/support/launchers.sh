#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# Sourced after lib.sh, by tests of how snapshots travel through launchers.

export CHUNK=$TOP/build/selftests/tools/chunk

# node_snapshots NODES PATHS: writes n0.json and so on, of about 330 bytes a path. Their numbers are
# random, so that they compress no better than real ones.
node_snapshots() {
	awk -v nodes="$1" -v paths="$2" -v seed=$RANDOM 'function draw() { return int(rand() * 1e6) }
	BEGIN {
		srand(seed)
		for (n = 0; n < nodes; n++) {
			file = "n" n ".json"
			printf "{\"format\":\"fabprobe-snapshot\",\"version\":1,\"node\":\"n%d\",", n >file
			printf "\"time_ms\":1798000000000,\"window_ms\":10000,\"paths\":[" >file
			for (p = 0; p < paths; p++) {
				host = "\"n" n ":eth" p "\""
				leaf = "\"léaf" p ":swp" n "\""
				printf "%s{\"route\":[%s,%s,%s,%s],", p ? "," : "", host, leaf, leaf, host >file
				printf "\"sent\":%d,\"lost\":0,\"state\":\"up\",", 1000 + draw() >file
				printf "\"destination\":\"fcbb:bbbb:%x::\",\"episodes\":[", draw() % 65536 >file
				printf "[1798000%06d,1000,0,%d],", draw(), draw() >file
				printf "[1798000%06d,1000,0,%d]],", draw(), draw() >file
				printf "\"rtt\":{\"samples\":%d,\"floor_ns\":9000,", 100 + draw() >file
				printf "\"max_ns\":%d,\"p50_ns\":%d,", draw(), draw() >file
				printf "\"p99_ns\":%d,\"clock\":\"software\"}}", draw() >file
			}
			print "],\"stalls\":[]}" >file
			close(file)
		}
	}'
}

# arrives_whole FILE: the report of FILE is clean, and has every probe of every n*.json.
arrives_whole() {
	local wanted
	wanted=$(jq -sc '[length, ([.[].paths[]] | length), ([.[].paths[].sent] | add)]' n*.json)
	run 0 fabprobe report --json "$@"
	same "$(jq -c '.summary | [.nodes, .paths, .sent]' out)" "$wanted"
	holds '.notes == []'
}
