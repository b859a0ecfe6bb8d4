#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# A live lab's metrics, through Debian's node_exporter, Prometheus and VictoriaMetrics.
#
#     hosts --metrics -o--> textfiles --> node_exporter <--scrape-- server <--query-- report
#
# The servers listen on the loopback of this script's own network namespace.
# shellcheck source=selftests/support/lab.sh
source "$(dirname "$0")/../support/lab.sh"
# shellcheck source=selftests/support/prometheus.sh
source "$(dirname "$0")/../support/prometheus.sh"

# export_hosts HOST...: two jobs scrape the same exporter, as a pair of servers behind one API would.
export_hosts() {
	export_metrics 0.2 "$@"
	cat >scrape.yaml <<-EOF
		global: {scrape_interval: 1s, scrape_timeout: 1s}
		scrape_configs:
		  - {job_name: one, static_configs: [{targets: ["127.0.0.1:9100"], labels: {${LABELS:-}}}]}
		  - job_name: two
		    static_configs: [{targets: ["127.0.0.1:9100"], labels: {${LABELS:-}}}]
		    metric_relabel_configs: [{source_labels: [route], regex: ".*(spine.).*", target_label: spine}]
	EOF
}

# server_finds EXPECTED URL OPTION...: with every node heard, for the whole window.
server_finds() {
	"$TOP/build/sanitized/fabprobe" report -t "$LAB_TOPOLOGY" --json --prometheus "${@:2}" >out || (($? == 1))
	same "$(findings)" "$1"
	holds '.notes == [] and .summary.sent > 0'
}

# As of a second ago, so that no scrape is under way, and for long enough that every host has written
# its metrics twice, however slow the machine. Leaves those times in ./seen_at and ./seen_from.
finds_just_now() {
	local until=$(($(date +%s%3N) - 1000)) since
	since=$(awk -v until=$until '$1 < until' rounds | tail -n 3 | head -n 1)
	echo $until >seen_at
	echo $((since < until - 3000 ? since : until - 3000)) >seen_from
	server_finds "$1" $PROMETHEUS --since "$(cat seen_from)" --until $until
}

query() {
	curl -sf "$PROMETHEUS/api/v1/query" --data-urlencode "query=$1" >out
}

# draw_fault LEAF SPINE: sets $fault to the arguments of `lab fault`, and $finding to its name.
draw_fault() {
	local side=$((RANDOM % 2 + 1)) link kinds=("link_down" "link_lossy") lossy=$((RANDOM % 2))
	case $((RANDOM % ${3:-3})) in
	0) link="leaf$1:swp$2 spine$2:swp$1" ;;
	1) link="h$((2 * $1 - 2 + side)):eth1 leaf$1:swp$((3 + side))" ;;
	2) link=spine$2 kinds=("switch_not_forwarding" "switch_lossy") ;;
	esac
	fault=("${link% *}" --loss "$((lossy ? 10 + RANDOM % 30 : 100))%")
	finding="fail ${kinds[lossy]} $link"
}

test_random_pairs_of_faults_are_named_alike_from_files_and_from_prometheus() {
	local leaf spine expected fault finding first_ms last_ms
	lab up --leaves 4 --spines 3 --interval 2ms
	# Prometheus renames our labels of these names to exported_*.
	LABELS='prober: blackbox, port: "9100", slot: "0", via: proxy' export_hosts h{1..8}
	# Too few for all nodes at once, but enough for one that has every kind of trouble.
	start_prometheus scrape.yaml --query.max-samples 400
	await 60 finds_just_now ""
	for _ in 1 2 3; do
		leaf=$((RANDOM % 4)) spine=$((RANDOM % 3))
		draw_fault $((leaf + 1)) $((spine + 1))
		lab fault "${fault[@]}"
		expected=$finding
		# On another leaf and spine, so that neither hides the other.
		draw_fault $(((leaf + 1 + RANDOM % 3) % 4 + 1)) $(((spine + 1 + RANDOM % 2) % 3 + 1)) 2
		lab fault "${fault[@]}"
		expected=$(printf '%s\n' "$expected" "$finding" | sort | paste -sd , | sed 's/,/, /')
		await 20 fleet_finds "$expected" --window 2s
		await 40 finds_just_now "$expected"
		lab heal
	done
	curl -sf "$PROMETHEUS/metrics" >out
	contains out 'prometheus_http_requests_total{code="422"'
	# The last pair again, from the past.
	first_ms=$(cat seen_from) last_ms=$(cat seen_at)
	await 40 finds_just_now ""
	server_finds "$expected" $PROMETHEUS/api/v1/ --since "$first_ms" --until "$last_ms"
	run 1 fabprobe report --prometheus $PROMETHEUS --since "$(cat seen_from)" --until "$(cat seen_at)" --nodes \
		'h[1-2],h99' --json
	holds '.summary.nodes == 2 and [.findings[] | select(.kind == "node_silent").node] == ["h99"]'
}

test_counters_survive_reconfiguration_and_feed_the_dashboard() {
	local expression sent
	lab up --leaves 1 --spines 2 --hosts 2 --collector h1
	export_hosts h1 h2
	start_prometheus scrape.yaml
	await 10 all_probed 1000
	run 0 on h1 fabprobe metrics
	promtool check metrics <out
	# As the manual states it: 24 for the node, 3 for a port that has no counters, and at most 5 for a healthy path.
	(($(grep -v -E 'packets_total.*reason="(.*_|[^orp])' out | grep -c '^fabprobe_') <= 24 + 3 + 5 * 3))
	sent=$(awk '/^fabprobe_path_sent_total.*slot="0"/ { print $NF }' out)
	mkdir -p rdma/mlx5_0/ports/1/hw_counters
	(cd rdma/mlx5_0/ports/1/hw_counters && echo 1 | tee np_ecn_marked_roce_packets rp_cnp_handled out_of_sequence \
		local_ack_timeout_err out_of_buffer)
	on h1 fabprobe attach -t "$LAB_TOPOLOGY" --interval 2ms --rdma-root "$PWD/rdma" --sflow 0.0.0.0/0
	lab traffic --from h2 --to h1 --sflow 2 --duration 200ms
	node_says h1 metrics "any(.metrics[]; .name == \"fabprobe_path_sent_total\" and .labels.slot == \"0\" and
		.value > $sent)"

	lab fault leaf1 spine2 --loss 20%
	on h2 ip link set eth1 xdp off
	await 60 finds_just_now "fail link_lossy leaf1:swp2 spine2:swp1, fail probing_stalled h2"
	run 1 fabprobe report --prometheus $PROMETHEUS --since "$(cat seen_from)" --until "$(cat seen_at)" --metrics \
		textfiles/report.prom
	# shellcheck disable=SC2016 # Grafana's variables.
	jq -r '.templating.list[1].allValue as $all | .panels[].targets[]?.expr | gsub("\\$prober"; $all)' \
		"$TOP/docs/monitoring/dashboard.json" | sed 's/$__rate_interval/5s/g' >expressions
	# Only a real NIC's driver counts pause frames, so that query is run on another of its counters.
	sed -i s/nic_pauses_total/nic_timeouts_total/ expressions
	while read -r expression; do
		await 10 has_series "$expression"
	done <expressions
}

has_series() {
	query "$1"
	holds '.data.result | length > 0'
}

test_victoriametrics_behind_tls_and_a_bearer_token() {
	local url=https://127.0.0.1:8427 odd='h"1.\ (é)'
	fabprobe generate --leaves 1 --spines 2 --hosts 2 | sed 's/^  h1:/  "h1":/; s/"h1/"h\\"1.\\\\ (é)/' | lab up -t -
	export_hosts "$odd" h2
	openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 1 -subj /CN=test \
		-addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out cert.pem 2>/dev/null
	victoria-metrics -httpListenAddr 127.0.0.1:8428 -storageDataPath data -promscrape.config scrape.yaml \
		-memory.allowedBytes 100MB 2>server.log &
	echo 'users: [{bearer_token: sesame, url_prefix: "http://127.0.0.1:8428"}]' >users.yaml
	vmauth -httpListenAddr 127.0.0.1:8427 -auth.config users.yaml -tls -tlsCertFile cert.pem -tlsKeyFile key.pem \
		2>proxy.log &
	printf '\xef\xbb\xbfsesame\r\n' >token
	lab fault "$odd:eth1" --loss 20%
	await 60 server_finds "fail link_lossy $odd:eth1 leaf1:swp3" $url --window 3s --until 2s --ca-file cert.pem \
		--token-file token

	refuses 3 "--ca-file" fabprobe report --prometheus $url --token-file token
	refuses 3 "in PEM, with --ca-file" fabprobe report --prometheus $url --token-file token --ca-file token
	# As on a system without ca-certificates.
	refuses 3 "--ca-file" unshare --mount sh -c \
		"mount -t tmpfs none /etc/ssl && fabprobe report --prometheus $url --token-file token"
	refuses 3 "--token-file" fabprobe report --prometheus $url --ca-file cert.pem
	refuses 2 "has no fabprobe_paths" fabprobe report --prometheus http://127.0.0.1:8428 --until 1h
}

test_a_server_that_is_absent_slow_or_something_else_is_named() {
	refuses 2 "is not a URL" fabprobe report --prometheus prometheus:9090
	refuses 2 "not both" fabprobe report --prometheus $PROMETHEUS -
	refuses 2 "holds no bearer token" fabprobe report --prometheus $PROMETHEUS --token-file /dev/null
	refuses 3 "cannot query http://me@127.0.0.1:9090" fabprobe report --prometheus http://me:secret@127.0.0.1:9090
	! grep -q secret err || fail "the password was shown"
	prometheus-node-exporter --web.listen-address 127.0.0.1:9100 --collector.disable-defaults 2>exporter.log &
	await 10 refuses 3 "that is not Prometheus's query API" fabprobe report --prometheus http://127.0.0.1:9100
	trap 'kill -CONT $!; end_test' EXIT
	kill -STOP $!
	run 3 fabprobe report --prometheus http://127.0.0.1:9100 --timeout 100ms
	contains err "--timeout allows longer"
}

run_tests
