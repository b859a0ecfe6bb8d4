#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# Switches' counters by way of Debian's Prometheus, and a large fleet of healthy links.
#
#     snmpd <--walk-- snmp_exporter <--scrape-- Prometheus <--query-- report
#     lab hosts --metrics -o--> node_exporter <--scrape--'
#
# All listen on the loopback of this script's own network namespace.
# shellcheck source=selftests/support/lab.sh
source "$(dirname "$0")/../support/lab.sh"
# shellcheck source=selftests/support/prometheus.sh
source "$(dirname "$0")/../support/prometheus.sh"

# snmpd serves IF-MIB for this namespace's veths, which have leaf1's port names. A veth has no FCS errors, so a
# script gives that one column of EtherLike-MIB for swp2: many, and 100 more a second once ./since exists.
start_snmp() {
	local column=.1.3.6.1.2.1.10.7.2.1.3 row
	ip link add swp1 up type veth peer name swp2
	ip link set swp2 up
	row=$column.$(ip -j link show swp2 | jq '.[0].ifindex')
	cat >fcs <<-EOF
		#!/bin/sh
		[ "\$1" = -n ] && [ "\$2" = $row ] && exit
		now=\$(date +%s%2N)
		printf '%s\n' $row counter \$((70000 + now - \$(cat $PWD/since 2>/dev/null || echo "\$now")))
	EOF
	chmod +x fcs
	printf '%s\n' "rocommunity public 127.0.0.1" "pass -p 1 $column $PWD/fcs" >snmpd.conf
	SNMP_PERSISTENT_DIR=$PWD MIBS='' snmpd -f -C -c snmpd.conf -Lf snmpd.log -I -smux,dot3StatsTable udp:127.0.0.1:161 &
	jq -n 'def column($name; $oid; $type): {$name, oid: "1.3.6.1.2.1.\($oid)", $type};
		def of_if_mib: .indexes = [{labelname: "ifIndex", type: "gauge"}] | .lookups =
			[{labels: ["ifIndex"], labelname: "ifName", oid: "1.3.6.1.2.1.31.1.1.1.1", type: "DisplayString"}];
		[(column("ifOperStatus"; "2.2.1.8"; "gauge"), column("ifInErrors"; "2.2.1.14"; "counter"),
			column("ifHCInOctets"; "31.1.1.1.6"; "counter"), column("ifHighSpeed"; "31.1.1.1.15"; "gauge") | of_if_mib),
			(column("dot3StatsFCSErrors"; "10.7.2.1.3"; "counter") |
			.indexes = [{labelname: "dot3StatsIndex", type: "gauge"}])] |
		{if_mib: {walk: (map(.oid) + ["1.3.6.1.2.1.31.1.1.1.1"]), metrics: .}}' >snmp.yml
	prometheus-snmp-exporter --config.file snmp.yml --web.listen-address 127.0.0.1:9116 2>snmp_exporter.log &
}

# server_finds EXPECTED FILTER: over the last seconds.
server_finds() {
	"$TOP/build/sanitized/fabprobe" report -t "$LAB_TOPOLOGY" --json --prometheus "$PROMETHEUS" --window 6s --until 1s \
		>out || (($? == 1))
	same "$(findings)" "$1"
	holds "$2"
}

test_a_link_with_growing_errors_is_named_from_snmp_and_a_dirty_one_from_our_own_metrics() {
	lab up --leaves 1 --spines 2 --hosts 2 --interval 10ms
	start_snmp
	export_metrics 0.2 h1 h2
	cat >scrape.yaml <<-EOF
		global: {scrape_interval: 1s, scrape_timeout: 1s}
		scrape_configs:
		  - {job_name: node, static_configs: [{targets: ["127.0.0.1:9100"]}]}
		  - job_name: snmp
		    metrics_path: /snmp
		    params: {target: [127.0.0.1]}
		    static_configs: [{targets: ["127.0.0.1:9116"], labels: {instance: leaf1}}]
	EOF
	start_prometheus scrape.yaml
	await 30 curl -sf "$PROMETHEUS/-/ready"
	await 60 server_finds "" '.counters | .one_end == 2 and .unmatched_ends > 0'
	date +%s%2N >since.new && mv since.new since
	await 60 server_finds "warn link_marginal leaf1:swp2 spine2:swp1" \
		'.findings[0] | .action == "drain" and (.message | contains("FCS errors")) and (has("repair") | not)'
	rm since
	lab fault h2:eth1 --counters dirty
	await 60 server_finds "warn link_marginal h2:eth1 leaf1:swp4" \
		'.findings[0] | .action == "drain" and .repair == "clean_connector" and .modules[0].part == "LAB-DR4"'
	lab fault h2:eth1 --counters pausing
	await 60 server_finds "fail pause_storm h2" '.findings[0].victims | length == 4'
}

# switches_give CASE EXPECTED OPTION...
switches_give() {
	run "$([[ -n $2 ]] && echo 1 || echo 0)" "$TOP/build/sanitized/fabprobe" report fleet --json \
		--switch-prometheus $PROMETHEUS --switch-match "case=$1" "${@:3}"
	same "$(findings | xargs) ($1)" "$2 ($1)"
}

test_gnmics_names_and_a_sites_own_beside_snapshots() {
	local end=$(($(date +%s) / 7200 * 7200 - 600)) name marginal="warn link_marginal leaf1:Ethernet0 spine1:Ethernet0"
	"$TOP/selftests/support/switch_history.py" $end >history
	promtool tsdb create-blocks-from openmetrics history tsdb >promtool.log
	fabprobe plan -t "$EXAMPLES/leaf-spine.yaml" --json | jq -c --argjson time "${end}000" '.paths | group_by(.node)[] |
		{format: "fabprobe-snapshot", version: 1, node: .[0].node, time_ms: $time, window_ms: 10000,
			paths: map({route, sent: 1000, lost: 0})}' >fleet
	switches_give healthy "warn evidence_incomplete"
	contains out "the switches' counters are missing"
	start_prometheus /dev/null
	await 30 curl -sf "$PROMETHEUS/-/ready"
	switches_give healthy ""
	holds '.counters | .both_ends == 1 and .with_light == 1 and .unmatched_ends == 1'
	for name in reset wrapped absurd missing own_name; do
		switches_give $name ""
		holds '.counters.one_end == 1'
	done
	switches_give dirty "$marginal"
	holds '.findings[0] | .action == "drain" and .repair == "clean_connector" and .repair_at == "leaf1:Ethernet0"'
	contains out "300 FCS errors in 5 m" "lane 3 of leaf1:Ethernet0 receives -7.5 dBm" "threshold of -7.0 dBm"
	switches_give burst "$marginal"
	holds '.findings[0].action == "investigate"'
	echo 'metrics: [{name: bad_frames, means: fcs_errors, port_label: jack}]' >table
	switches_give own_name "$marginal" --switch-metrics table
	switches_give nothing "warn evidence_incomplete"
}

test_twenty_healthy_fleets_of_32768_links_give_at_most_one_finding() {
	# The bounds are statistical, so every run has the same seed.
	run 0 "$TOP/build/selftests/tools/healthy_links" 1 20
	cat err
	holds '.links == 32768 and .findings <= 1 and .ends_that_lost_codewords > 100 and .cleaned >= 95'
}

run_tests
