#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# Sourced after lab.sh: Debian's node_exporter, Prometheus and Alertmanager on this script's loopback.
# shellcheck source=selftests/support/prometheus.sh
source "$(dirname "${BASH_SOURCE[0]}")/prometheus.sh"

# start_alerting TEXTFILES FOLDER: scrapes the folders that the first matches, and takes alerts.yaml
# and alertmanager.yaml from the second.
start_alerting() {
	start_exporter "$1"
	prometheus-alertmanager --config.file "$2/alertmanager.yaml" --storage.path alertmanager \
		--web.listen-address 127.0.0.1:9093 --cluster.listen-address "" 2>alertmanager.log &
	cat >prometheus.yaml <<-EOF
		global: {scrape_interval: 1s, scrape_timeout: 1s, evaluation_interval: 1s}
		scrape_configs: [{job_name: node, static_configs: [{targets: ["127.0.0.1:9100"]}]}]
		rule_files: ["$2/alerts.yaml"]
		alerting: {alertmanagers: [{static_configs: [{targets: ["127.0.0.1:9093"]}]}]}
	EOF
	start_prometheus prometheus.yaml --rules.alert.resend-delay 1s
}

# alerts_are "STATE KIND WHERE, ...": all that Alertmanager has, which it leaves in ./out.
alerts_are() {
	curl -sf http://127.0.0.1:9093/api/v2/alerts >out
	same "$(jq -r 'map("\(.status.state) \(.labels.kind // .labels.alertname) \(.labels.where)") | sort | join(", ")' \
		out)" "$1"
}
