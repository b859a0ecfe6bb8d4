#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# `report --prometheus` on histories with known answers, loaded into Debian's Prometheus and
# VictoriaMetrics. metric_history.py describes each case.
#
#     report --query--> [moody_proxy.py -->] server <--import-- metric_history.py
#
# All listen on the loopback of this script's own network namespace.
# shellcheck source=selftests/support/lab.sh
source "$(dirname "$0")/../support/lab.sh"

END=$(($(date +%s) / 7200 * 7200 - 600))
PROXY=http://127.0.0.1:9099
LOSSY="warn link_lossy h1:eth1 leaf1:swp1"
INCOMPLETE="warn evidence_incomplete h1"

start_prometheus() {
	"$TOP/selftests/support/metric_history.py" $END >history
	promtool tsdb create-blocks-from openmetrics history tsdb >promtool.log
	prometheus --config.file /dev/null --storage.tsdb.path tsdb --web.listen-address 127.0.0.1:9090 "$@" 2>server.log &
	SERVER=http://127.0.0.1:9090
}

# ask CASE OPTION...: reports on the last 15 minutes.
ask() {
	fabprobe report --prometheus "$SERVER" --until $END --window 15m --json --match "case=$1" "${@:2}"
}

# finds CASE EXPECTED OPTION...: with the exit status that goes with those findings.
finds() {
	run "$([[ -n $2 ]] && echo 1 || echo 0)" ask "$1" "${@:3}"
	same "$(findings | xargs) ($1)" "$2 ($1)"
}

# counts SENT LOST: of h1, since h2 sends 900,000 probes and loses none.
counts() {
	same "$(jq -c '.summary | [.sent - 900000, .lost]' out)" "[$1,$2]"
}

check_labels() {
	finds healthy ""
	counts 900000 0
	finds added_label "$LOSSY"
	counts 900000 30000
	finds replicas "$LOSSY"
	counts 900000 30000
	holds '.notes == []'
	finds namesakes "$INCOMPLETE"
	contains out 'two nodes have the name h1' 'cluster=\"west\"' --match
	finds namesakes "$LOSSY" --match '{cluster!="east"}'
	finds namesakes "" --match 'cluster=~e.*|' --nodes h1
}

check_restarts() {
	# The last scrape before the restart was at -75 s, and the attach at -70 s.
	finds restart "$LOSSY"
	counts 895000 30000
	holds '.window_ms == 900000 and (.notes[0] | test("h1.*attached afresh"))'
	finds reboots "$LOSSY"
	counts $(((150 + 205 + 100) * 1000)) 12000
	finds counter_falls ""
	counts 900000 0
	contains out "a counter fell"
	finds path_readded ""
	counts 885000 0
	# A day's totals would hide this loss.
	finds late "$LOSSY"
	counts 450000 15000
	contains out "counted from the first scrape"
}

check_incasts() {
	finds loss_in_incast "warn link_congested h1:eth1 leaf1:swp1"
	holds ".incasts | map([.node, .port, .time, .duration_ms, .utilization]) ==
		[[\"leaf1\", \"swp1\", $((END - 605))000, 40000, 0.95]]"
	finds loss_before_incast "$LOSSY"
	holds '.incasts | length == 1'
	finds loss_before_incast "" --window 3m
	holds '.incasts == []'
}

check_absences() {
	local case
	for case in no_lost nan_lost no_paths late_paths; do
		finds $case "$INCOMPLETE"
	done
	finds no_paths "$INCOMPLETE" --scope host
	contains out "h1 lists 1 path, and Prometheus is missing the series of 1"
	finds frozen "warn node_silent h1"
	finds gone "warn node_silent h1"
	finds gone "" --nodes h2
}

test_prometheus_never_gives_a_clean_report_by_accident() {
	start_prometheus
	await 60 finds lossy "$LOSSY"
	check_labels
	check_restarts
	check_incasts
	check_absences
	refuses 2 "that --match selects" ask absent
	refuses 2 "write label matchers" ask lossy --match 'a="b"} or up{'
}

test_victoriametrics_never_gives_a_clean_report_by_accident() {
	SERVER=http://127.0.0.1:8428
	victoria-metrics -httpListenAddr 127.0.0.1:8428 -storageDataPath data -memory.allowedBytes 100MB 2>server.log &
	"$TOP/selftests/support/metric_history.py" $END | sed '/^#/d; s/$/000/' >history
	await 60 curl -sf --data-binary @history $SERVER/api/v1/import/prometheus
	await 60 is_imported
	check_labels
	check_restarts
	check_incasts
	check_absences
}

is_imported() {
	curl -sf "$SERVER/internal/force_flush"
	curl -sf "$SERVER/api/v1/export" -d 'match[]={case!=""}' >exported
	same "$(jq -s 'map(.values | map(numbers) | length) | add' exported)" "$(grep -vc NaN history)"
}

test_partial_answers_busy_servers_tenants_and_redirects() {
	start_prometheus
	"$TOP/selftests/support/moody_proxy.py" 9099 $SERVER >requests &
	await 60 curl -sf $SERVER/-/ready
	SERVER=$PROXY/whole await 60 finds healthy ""

	SERVER=$PROXY/thanos finds healthy "warn evidence_incomplete"
	contains out "partial answer" "store-2"
	SERVER=$PROXY/vmselect finds healthy "warn evidence_incomplete" --scope host
	SERVER=$PROXY/drops_h1 finds healthy "warn node_silent h1"
	SERVER=$PROXY/drops_h1_once finds healthy "$INCOMPLETE"
	SERVER=$PROXY/nan_carrier finds healthy "$INCOMPLETE, warn evidence_incomplete h2"

	SERVER=$PROXY/busy finds lossy "$LOSSY"
	same "$(awk '$1 == "busy" { print $2 }' requests | xargs)" "429 200 502 503 200 200 200 200 200"
	SERVER=$PROXY/limited refuses 3 'status 429, "slow down"' ask lossy
	same "$(grep -c limited requests)" 1
	SERVER=$PROXY/moved refuses 3 "redirects to $PROXY/login (status 302)" ask lossy
	SERVER=$PROXY/mimir refuses 3 "--header 'X-Scope-OrgID" ask lossy
	SERVER=$PROXY/mimir finds lossy "$LOSSY" --header 'X-Other: 1' --header 'X-Scope-OrgID: gpu'
	refuses 2 "--header needs a name" ask lossy --header $'A: 1\r\nB: 2'
}

test_a_server_that_wants_a_client_certificate() {
	local name
	for name in server client; do
		openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 1 -subj /CN=$name \
			-addext subjectAltName=IP:127.0.0.1 -keyout $name.key -out $name.pem 2>/dev/null
	done
	cat >web.yaml <<-EOF
		tls_server_config:
		  {cert_file: server.pem, key_file: server.key, client_ca_file: client.pem,
		   client_auth_type: RequireAndVerifyClientCert}
	EOF
	start_prometheus --web.config.file web.yaml
	SERVER=https://127.0.0.1:9090
	await 60 finds lossy "$LOSSY" --ca-file server.pem --cert-file client.pem --key-file client.key
	cat client.pem client.key >both.pem
	finds lossy "$LOSSY" --ca-file server.pem --cert-file both.pem
	refuses 3 "cannot query" ask lossy --ca-file server.pem
	refuses 3 "its key, in PEM" ask lossy --ca-file server.pem --cert-file web.yaml
}

run_tests
