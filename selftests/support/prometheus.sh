#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# Sourced after lab.sh: Debian's node_exporter and Prometheus, on the loopback of this script's network namespace.

export PROMETHEUS=http://127.0.0.1:9090

# start_exporter TEXTFILES: serves the folders that match, on port 9100.
start_exporter() {
	prometheus-node-exporter --web.listen-address 127.0.0.1:9100 --collector.disable-defaults --collector.textfile \
		--collector.textfile.directory "$1" --web.disable-exporter-metrics 2>exporter.log &
}

# start_prometheus CONFIG [OPTION]...
start_prometheus() {
	prometheus --storage.tsdb.path tsdb --web.listen-address 127.0.0.1:9090 --config.file "$@" 2>prometheus.log &
}

write_metrics() {
	local host
	trap 'exit 0' TERM
	for ((deadline = SECONDS + 600; SECONDS < deadline; )); do
		for host in "${@:2}"; do
			on "$host" fabprobe metrics -o "textfiles/$host.prom"
		done
		date +%s%3N >>rounds
		sleep "$1"
	done
}

# export_metrics PAUSE HOST...: keeps the lab hosts' metrics on the exporter. ./rounds has the time of each round.
export_metrics() {
	mkdir textfiles
	write_metrics "$@" &
	start_exporter textfiles
}
