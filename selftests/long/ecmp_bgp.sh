#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# A routed fabric as an operator meets it: Debian's lldpd names the leaves, and FRR makes the routes.
#
#     h1, h2 - leaf1 \       / leaf3 - h5, h6      hosts --metrics--> node_exporter <-- Prometheus
#                     spine1, spine2
#     h3, h4 - leaf2 /       \ leaf4 - h7, h8
#
# shellcheck source=selftests/support/lab.sh
source "$(dirname "$0")/../support/lab.sh"
# shellcheck source=selftests/support/ecmp.sh
source "$(dirname "$0")/../support/ecmp.sh"
# shellcheck source=selftests/support/prometheus.sh
source "$(dirname "$0")/../support/prometheus.sh"

UPLINK="leaf3:swp2 spine2:swp3"
# At the default interval, Linux needs most of a CPU to route this lab's probes.
PACE=(--interval 3ms --sweep 5s)

# Like pdsh, it labels each line with its host.
on_all_hosts() {
	local host pids=()
	for host in h{1..8}; do
		on "$host" "$@" --node "$host" | sed "s/^/$host: /" &
		pids+=($!)
	done
	wait "${pids[@]}"
}

# names_the_uplink TOPOLOGY
names_the_uplink() {
	lab snapshot | fabprobe report - -t "$1" --json >out || (($? == 1))
	judge_report
	same "$(blamed)" "$GUILTY"
	holds '.findings[0] | .from == null and .loss_low < 0.015 and .loss_high > 0.007'
}

# Every switch limits ICMP as Linux does by default, and the hosts trace at the plan's own pace.
test_four_commands_lead_from_a_list_of_hosts_to_a_named_uplink() {
	local leaf
	routed_fabric >fabric.json
	lab up -t fabric.json --no-attach --no-lldp
	on_switches sysctl -qw net.ipv4.icmp_ratemask=6168
	for leaf in leaf{1..4}; do
		printf 'configure system hostname %s\nconfigure lldp tx-interval 1\n' "$leaf" >"$leaf.conf"
		fabprobe lab exec "$leaf" lldpd -d -u "/run/$leaf.socket" -p "/run/$leaf.pid" -O "$PWD/$leaf.conf" \
			2>"$leaf.log" &
	done

	on_all_hosts fabprobe discover | fabprobe import - >found.yaml 2>import.log
	contains import.log "hosts: 8; switches: 4 (leaves: 4" "cover 8 of 8 links"
	if grep -i 'sid' import.log; then fail "the advice mentions SIDs"; fi
	on_all_hosts fabprobe attach -t found.yaml
	lab fault leaf3 spine2 --loss 1%
	GUILTY="leaf3:to-10.128.0.19 10.128.0.19:to-leaf3"
	await 120 names_the_uplink found.yaml

	# A file that names the switches names the link.
	jq -r '["Device A,Port A,Device B,Port B"] + [.links[].endpoints | join(",") | gsub(":"; ",")] | .[]' \
		fabric.json >cables.csv
	jq -r '["IP Address,Parent,Interface"] + [.nodes | to_entries[] | select(.value.role != "host") | .key as $node |
		.value.ports | to_entries[] | "\(.value.addresses[0])/31,\($node),\(.key)"] | .[]' fabric.json >addresses.csv
	fabprobe import found.yaml cables.csv addresses.csv >named.yaml
	GUILTY=$UPLINK
	await 120 names_the_uplink named.yaml
}

# start_router SWITCH AS PORT...: unnumbered eBGP on those ports, in place of the lab's routes.
start_router() {
	local port daemon
	install -d -o frr -g frr /run/frr "/run/frr/$1"
	: >"/run/frr/$1/zebra.conf"
	{
		printf '%s\n' "frr defaults datacenter" "router bgp $2" " bgp router-id 10.255.0.${2: -1}" \
			" bgp bestpath as-path multipath-relax" " no bgp ebgp-requires-policy" " timers bgp 20 60"
		for port in "${@:3}"; do
			printf ' neighbor %s %s\n' "$port" "interface remote-as external" "$port" "timers connect 1"
		done
		printf '%s\n' " address-family ipv4 unicast" "  redistribute kernel"
	} >"/run/frr/$1/bgpd.conf"
	on "$1" ip -json route | jq -r --arg keep "$([[ $1 == leaf* ]] && echo '^swp[34]$' || echo '^$')" \
		'.[] | select(.dev // "none" | test($keep) | not) | "route del \(.dst)"' | on "$1" ip -batch -
	for daemon in zebra bgpd; do
		fabprobe lab exec "$1" "/usr/lib/frr/$daemon" -N "$1" -P 0 -f "/run/frr/$1/$daemon.conf" >/dev/null 2>&1 &
		await 30 test -S "/run/frr/$1/$daemon.vty"
	done
}

# bgp SWITCH COMMAND...
bgp() {
	local command commands=()
	for command in "configure" "router bgp" "${@:2}"; do
		commands+=(-c "$command")
	done
	vtysh -N "$1" "${commands[@]}" 2>/dev/null
}

has_converged() {
	local leaf
	for leaf in leaf{1..4}; do
		on "$leaf" ip -json route show proto bgp >out
		holds 'length == 6 and all(.nexthops | length == 2)'
	done
}

scrape_hosts() {
	export_metrics 1 h{1..8}
	echo '{global: {scrape_interval: 2s}, scrape_configs: [{job_name: lab,
		static_configs: [{targets: ["127.0.0.1:9100"]}]}]}' >scrape.yaml
	start_prometheus scrape.yaml
}

# server_sees BLAMED BYPASSED WINDOW
server_sees() {
	fabprobe report -t "$LAB_TOPOLOGY" --json --prometheus "$PROMETHEUS" --window "$3" >out || (($? == 1))
	report_shows "$1" "$2"
	holds '.summary.nodes == 8'
}

# both_see BLAMED BYPASSED: each source is judged on every try, whatever the other says.
both_see() {
	local status=0
	(server_sees "$@" 12s) || status=1
	sees "$@" --window 8s
	sleep 1
	return $status
}

test_frr_drains_and_restores_links_and_no_other_is_blamed() {
	local number
	GUILTY=$UPLINK
	routed_fabric >fabric.json
	lab up -t fabric.json --no-attach
	for number in 1 2 3 4; do
		start_router "leaf$number" "6500$number" swp1 swp2
	done
	start_router spine1 65005 swp{1..4}
	start_router spine2 65006 swp{1..4}
	await 60 has_converged
	on_all_hosts fabprobe attach -t "$LAB_TOPOLOGY" "${PACE[@]}"
	scrape_hosts
	await 120 both_see "" ""

	lab fault leaf3 spine2 --loss 3%
	await 120 both_see "$UPLINK" ""
	bgp leaf3 "neighbor swp2 shutdown"
	await 120 both_see "" "$UPLINK"
	server_sees "$UPLINK" "" 2m
	bgp leaf3 "no neighbor swp2 shutdown"
	await 120 both_see "$UPLINK" ""
	lab heal leaf3 spine2
	await 120 both_see "" ""

	bgp spine1 "bgp shutdown"
	await 120 both_see "" spine1
	holds '.findings[] | select(.kind == "switch_bypassed") | .capacity_lost == 0.5'
	bgp spine1 "no bgp shutdown"
	await 120 both_see "" ""

	on h1 fabprobe detach
	await 60 path_is_down
	on h1 fabprobe attach -t "$LAB_TOPOLOGY" --node h1 "${PACE[@]}"
	await 120 has_reported_since_restart
	nothing_else_was_blamed
}

has_reported_since_restart() {
	both_see "" ""
	jq -s . snapshots.json >out
	holds '.[0] | .time_ms > .attached_ms + 14000'
}

run_tests
