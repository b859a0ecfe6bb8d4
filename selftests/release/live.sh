#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# An upgrade from the release, in a lab that the release has built and attached to.
#
#       spine1   spine2
#         |    X    |
#       leaf1     leaf2
#       /   \     /   \
#      h1   h2   h3   h4        h2 collects the switches' sFlow
# shellcheck source=selftests/support/lab.sh
source "$(dirname "$0")/../support/lab.sh"
# shellcheck source=selftests/support/release.sh
source "$TOP/selftests/support/release.sh"
# shellcheck source=selftests/support/ibsim.sh
source "$TOP/selftests/support/ibsim.sh"

SETTINGS=(--interval 10ms --sample 1)

# says NODE PROGRAM COMMAND...: prints the JSON of a command that may have findings.
says() {
	on "$@" --json || (($? == 1))
}

released_paths_hold() {
	says "$1" "$RELEASE" snapshot --window 1h >out
	holds "$2"
}

# h1 has an outage in its history, h2 and h4 have an incast, and h3's link is still dead.
released_lab_with_a_past() {
	"$RELEASE" lab up --leaves 2 --speed 40M --collector h2 "${SETTINGS[@]}" >/dev/null
	await 20 released_paths_hold h1 'all(.paths[]; .rtt.samples > 20)'
	"$RELEASE" lab fault h1:eth1 >/dev/null
	await 20 released_paths_hold h1 'all(.paths[]; .lost > 5 and .state == "down")'
	"$RELEASE" lab heal >/dev/null
	await 20 released_paths_hold h1 'all(.paths[]; .state != "down")'
	await 60 released_incast
	"$RELEASE" lab fault h3:eth1 >/dev/null
	await 20 released_paths_hold h3 'all(.paths[]; .state == "down")'
}

released_incast() {
	"$RELEASE" lab traffic --from h1,h2,h3 --to h4 --load 100% --sflow 2 --duration 1500ms >/dev/null
	says h2 "$RELEASE" report >out
	holds '.incasts != []'
}

# map_fields NODE: `dump` prints the maps' fields by name, but only while they are not zero.
map_fields() {
	local pin
	for pin in "$(on "$1" printenv FABPROBE_PIN_ROOT)"/fp_*; do
		# The readers' rings have no fields, a CPU's scratch outlives no packet, and padding is zero.
		[[ $pin == */fp_rings ]] || bpftool -j map lookup pinned "$pin" key 0 0 0 0 |
			jq -r --arg map "${pin##*/}" '.formatted | paths | [$map, (.[] | strings)] | join(".")'
	done | grep -vE '^fp_cpu.*\.scratch|\.reserved$' | sort -u
}

# observe PROGRAM FOLDER NODE...: keeps what each reader of the maps says. What chance decides is left out.
observe() {
	local node command
	mkdir "$2"
	for node in "${@:3}"; do
		says "$node" "$1" snapshot --window 1h >"$2/$node.snapshot"
		says "$node" "$1" flows >"$2/$node.flows"
		says "$node" "$1" dump config >"$2/$node.dump"
		on "$node" "$1" metrics >"$2/$node.prom"
		for command in status doctor {report,"top --count 1"}" --window 1h" "tail -n 99 --duration 1ms"; do
			# shellcheck disable=SC2086 # The command's words are meant to be split.
			says "$node" "$1" $command | jq -c 'del(.findings[]?, .stalls[]?, .unknown[]?)' \
				>"$2/$node.${command%% *}"
		done
	done
}

upgrade() {
	local node
	for node in h1 h3 h4; do
		on $node fabprobe attach --plan plans/$node.json "${SETTINGS[@]}"
	done
	on h2 fabprobe attach -t "$LAB_TOPOLOGY" --{sflow,mirror}={::/0,0.0.0.0/0} "${SETTINGS[@]}" \
		--max-flows "$(jq .max_flows before/h2.status)"
}

switch_is_judged() {
	fabprobe lab traffic --from h1,h2 --to h4 --load 50% --sflow 2 --duration 1500ms >/dev/null
	node_says h2 snapshot '.sampling.sflow.shortest_ns > 0'
}

HISTORY='[.paths[] | {route, lost, outages, outage_lost}] | sort'
FLOWS='[.flows[] | [.source, .destination, .qp, .packets, .bytes]] | sort'
INCASTS='[.incasts[] | [.node, .port, .destination, (.sources | length)]] | sort'

test_attach_over_the_releases_maps_keeps_the_history_and_every_field() {
	local file kind
	released_lab_with_a_past
	"$RELEASE" plan -t "$LAB_TOPOLOGY" --out plans >/dev/null
	observe "$RELEASE" before h{1..4}
	map_fields h2 >released.fields
	contains released.fields fp_history.value.fine.lost
	upgrade
	await 20 node_says h1 status ".stalls == [] and .pacer.ticks > $(jq .pacer.ticks before/h1.status) + 100"
	observe fabprobe after h{1..4}
	same "$(map_fields h2 | comm -23 released.fields -)" ""

	same "$(jq -c "$HISTORY" after/h1.snapshot)" "$(jq -c "$HISTORY" before/h1.snapshot)"
	holds "[.paths[].sent] | add > $(jq '[.paths[].sent] | add' before/h1.snapshot)" after/h1.snapshot
	same "$(jq -c "$FLOWS" after/h4.flows)" "$(jq -c "$FLOWS" before/h4.flows)"
	same "$(jq -c "$INCASTS" after/h2.snapshot)" "$(jq -c "$INCASTS" before/h2.snapshot)"
	# What a switch's samples can show is judged anew, from those that arrive after the upgrade.
	await 60 switch_is_judged
	observe fabprobe later h2
	for kind in snapshot flows dump status doctor report top tail; do
		kept fields <(cat before/*."$kind") <(cat {after,later}/*."$kind") || fail "in the output of $kind"
	done
	cat before/*.prom >old.prom
	keeps_series old.prom <(cat {after,later}/*.prom)

	# A fleet is upgraded node by node, so each build must read the other's snapshots.
	for file in before after; do
		cat $file/*.snapshot >fleet.json
		"$RELEASE" report fleet.json --json >old || (($? == 1))
		fabprobe report fleet.json --json >out || (($? == 1))
		same "$(jq -c "(.summary | .nodes, .paths, .sent, .lost), ($INCASTS)" out)" \
			"$(jq -c "(.summary | .nodes, .paths, .sent, .lost), ($INCASTS)" old)"
		jq '{incasts, sampling}' old >old.incasts
		kept fields old.incasts out
	done

	# To roll back, the release must be able to remove what this build has attached.
	on h1 "$RELEASE" detach
	same "$(on h1 ip -j link | jq -c '[.[] | [.ifname, .xdp]]')" '[["lo",null],["eth1",null]]'
}

SINK='import socket, time
sink = socket.socket(type=socket.SOCK_DGRAM)
sink.bind(("127.0.0.1", 6343))
print("listening", flush=True)
time.sleep(60)'

test_commands_that_change_or_send_keep_their_fields() {
	local program folder
	for program in "$RELEASE" fabprobe; do
		folder=$([[ $program == fabprobe ]] && echo after || echo before)
		mkdir "$folder"
		"$program" lab up --leaves 2 --interval 10ms --json >"$folder/up"
		"$program" lab topology --json >"$folder/topology"
		on h1 "$program" attach -t "$LAB_TOPOLOGY" --interval 10ms --json >"$folder/attach"
		on h1 "$program" ping -t "$LAB_TOPOLOGY" leaf1 spine1 -c 3 -i 1ms --timeout 10s --json >"$folder/ping"
		on h1 "$program" trace -t "$LAB_TOPOLOGY" leaf1 spine1 -c 1 --timeout 10s --json >"$folder/trace"
		on h1 "$program" accept -t "$LAB_TOPOLOGY" --dry-run --json >"$folder/estimate"
		says h1 "$program" accept -t "$LAB_TOPOLOGY" --max-loss 5% --interval 2ms |
			jq -c 'del(.findings[], .paths[], .stalls, .links[].reason)' >"$folder/accept"
		start h4 capture tcpdump -ni eth1 -c 20 -w roce.pcap 'udp dst port 4791'
		"$program" lab traffic --from h1 --to h4 --duration 500ms --json >"$folder/traffic"
		wait $!
		fabprobe lab exec h1 python3 -c "$SINK" >"$folder.sink" &
		await 10 grep -q listening "$folder.sink"
		on h1 "$program" export roce.pcap --sflow 127.0.0.1 --ipfix 127.0.0.1:6343 --json >"$folder/export"
		stop $! || true
		"$program" lab fault leaf1 spine1 --loss 1% --json >"$folder/fault"
		"$program" lab heal --json >"$folder/heal"
		on h1 "$program" detach --json >"$folder/detach"
		"$program" lab down --json >"$folder/down"
	done
	for folder in before/*; do
		[[ ! -s $folder ]] || kept fields "$folder" "after/${folder#*/}" || fail "in $folder"
	done
	keeps values replay roce.pcap
	keeps values replay roce.pcap --samples
}

test_a_master_that_the_release_remembered_is_seen_to_change() {
	simulate
	manage sm1 10
	await 30 managers_are h1 3
	at h1 "$RELEASE" snapshot --ib only >old
	at h1 "$RELEASE" metrics --ib only >old.prom
	stop_manager sm1
	manage sm2 5
	await 30 master_is h1 "${GUID[sm2]}"
	at h1 fabprobe snapshot --ib only >out
	holds ".infiniband[0] | .master_changes == 1 and .previous_master == \"${GUID[sm1]}\""
	kept fields old out
	at h1 fabprobe metrics --ib only >new.prom
	keeps_series old.prom new.prom
}

run_tests
