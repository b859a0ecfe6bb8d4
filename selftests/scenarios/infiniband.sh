#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# Subnet managers that fail, fail over and split, on the fabric that support/ibsim.sh draws.
# shellcheck source=selftests/support/lab.sh
source "$(dirname "$0")/../support/lab.sh"
# shellcheck source=selftests/support/ibsim.sh
source "$TOP/selftests/support/ibsim.sh"

two_managers() {
	simulate
	manage sm1 10
	await 30 managers_are h1 3
	manage sm2 5
	await 30 managers_are h2 "2 3"
}

is_paused() {
	! ps -Lo state= -p "$1" | grep -v T
}

# between_polls COMMAND...: ibsim never times out a request that it has delivered, so a standby whose
# poll of the master loses its reply waits for good. The command runs with no poll under way.
between_polls() {
	kill -STOP "${MANAGER[sm2]}"
	await 10 is_paused "${MANAGER[sm2]}"
	await 10 at h2 sminfo
	"$@"
	kill -CONT "${MANAGER[sm2]}"
}

is_cut_off() {
	at h2 smpquery -D portinfo 0,1 3 | grep 'LinkState:\.*Down'
}

cut_in_two() {
	echo 'Unlink "east"[3]' >&9
	await 10 is_cut_off
}

# doctor_finds HOST KINDS [OPTION]...
doctor_finds() {
	run "$([[ $2 ]] && echo 1 || echo 0)" at "$1" fabprobe doctor --ib only --json "${@:3}"
	same "$(jq -r '[.findings[].kind] | sort | join(" ")' out)" "$2"
}

# report_finds KINDS HOST[=TOLD]...
report_finds() {
	local host
	for host in "${@:2}"; do
		FABPROBE_IB_FABRIC=$(cut -s -d = -f 2 <<<"$host") at "${host%=*}" fabprobe snapshot --ib only
	done >snapshots.json
	"$TOP/build/sanitized/fabprobe" report snapshots.json --json >out || (($? == 1))
	same "$(jq -r '[.findings[].kind] | sort | join(" ")' out)" "$1"
}

test_stopping_the_master_leaves_one_fabric_with_a_failover_and_no_standby() {
	two_managers
	# The hard case: the fabric is named after the manager that stops.
	[[ ${GUID[sm1]} < ${GUID[sm2]} ]]
	doctor_finds h1 ""
	holds ".ib_fabrics | length == 1 and (.[0] | .fabric == \"${GUID[sm1]}\" and .standbys == 1 and
		([.managers[] | [.guid, .priority, .role]] | sort) ==
			[[\"${GUID[sm1]}\", 10, \"master\"], [\"${GUID[sm2]}\", 5, \"standby\"]])"

	between_polls stop_manager sm1
	await 30 managers_are h1 3
	doctor_finds h1 "ib_failover ib_no_standby" --ib-fabric "${GUID[sm1]}"
	contains out "changed its master from ${GUID[sm1]} to ${GUID[sm2]}"
	# h2 was not watching, so it knows of the new master alone.
	report_finds "ib_failover ib_no_standby" h1=compute h2=compute
	holds "[.ib_fabrics[] | [.fabric, .master, .standbys, .ports, .master_changes]] ==
		[[\"${GUID[sm1]}\", \"${GUID[sm2]}\", 0, 2, 1]]"

	stop_manager sm2
	doctor_finds h1 "ib_failover ib_no_master"
	holds "[.ib_fabrics[] | [.fabric, .master]] == [[\"${GUID[sm1]}\", null]]"
}

test_a_fabric_cut_in_two_has_ports_that_disagree() {
	two_managers
	report_finds "" h1 h2
	between_polls cut_in_two
	await 30 managers_are h2 3
	# Whether or not sm1 has noticed yet, h1 still has it for its master.
	report_finds "ib_failover ib_master_disagreement ib_no_standby" h1 h2
	holds '.ib_fabrics | length == 1'
}

test_a_port_without_a_manager_is_in_init() {
	simulate
	doctor_finds h3 ib_port_init
	holds '.findings[0] | .level == "warn" and .port == "h3:ibsim0/1"'
	jq '.entries[].time_ms -= 120000' state/h3/fabprobe-infiniband.json >older.json
	doctor_finds h3 ib_port_init --state older.json
	holds '.findings[0] | .level == "fail" and (.message | test("stuck in INIT"))'

	manage sm3 1
	await 30 managers_are h3 3
	doctor_finds h3 "ib_no_standby ib_port_down ib_wrong_fabric" --ib-fabric "${GUID[sm1]},mlx5_8=storage"
	echo damaged >older.json
	doctor_finds h3 ib_no_standby --state older.json
	holds '[.unverified[].what] == ["changes of InfiniBand'\''s master"]'
	refuses 2 "empty or overlong entry" at h3 fabprobe snapshot --ib only --ib-fabric mlx5_0=
	refuses 3 "no InfiniBand port" fabprobe snapshot --ib only
}

# adapter NAME LINK_LAYER STATE...: in a sysfs of our own, with a port for each state.
adapter() {
	local device=/sys/class/infiniband/$1 number=0 state file
	mkdir -p "$device"
	echo "1: CA" >"$device/node_type"
	echo 0002:c903:0000:0001 | tee "$device/node_guid" >"$device/sys_image_guid"
	for state in "${@:3}"; do
		((++number))
		mkdir -p "$device/ports/$number/"{gids,pkeys}
		for file in lid=0x5 lid_mask_count=0 sm_lid=0x1 sm_sl=0 "state=$state" phys_state=5 rate=400 cap_mask=0x0 \
			"link_layer=$2" pkeys/0=0xffff "gids/0=fe80:0000:0000:0000:0002:c903:000${1: -1}:000$number"; do
			echo "${file#*=}" >"$device/ports/$number/${file%%=*}"
		done
	done
}

test_every_port_is_listed_and_what_cannot_be_asked_is_unverified() {
	mount -t tmpfs devices /sys/class
	adapter mlx5_0 InfiniBand "4: ACTIVE" "2: INIT"
	adapter mlx5_1 Ethernet "4: ACTIVE"
	adapter mlx5_3 InfiniBand "1: DOWN" "1: DOWN"
	mkdir /sys/class/infiniband/mlx5_2
	fabprobe doctor --ib only --json --node h1 --state state.json --ib-fabric mlx5_3/2=storage,compute >out || true
	umount /sys/class
	holds '[.infiniband[] | [.port, .state, .told]] == [["h1:mlx5_0/1", "active", "compute"],
		["h1:mlx5_0/2", "init", "compute"],
		["h1:mlx5_3/1", "down", "compute"], ["h1:mlx5_3/2", "down", "storage"]]'
	holds '[.findings[] | [.kind, .port]] == [["ib_port_down", "h1:mlx5_3/2"], ["ib_port_init", "h1:mlx5_0/2"]]'
	holds '[.unverified[].what] == ["the subnet managers of h1:mlx5_0/1"]'
}

server_agrees() {
	curl -sf "$1/internal/force_flush"
	"$TOP/build/sanitized/fabprobe" report --prometheus "$1" --json >served.json || (($? == 1))
	same "$(jq -c "$2" served.json)" "$(jq -c "$2" out)"
}

test_a_fleet_is_compared_with_what_it_was_told_by_snapshots_and_by_metrics() {
	local server=http://127.0.0.1:8428 host
	victoria-metrics -storageDataPath tsdb -httpListenAddr 127.0.0.1:8428 -search.latencyOffset 0s \
		-search.disableCache 2>server.log &
	two_managers
	manage sm3 1
	await 30 managers_are h3 3
	report_finds "ib_no_standby ib_shared_prefix ib_wrong_fabric" h{1,2,3}=compute
	holds '.findings[0] | .kind == "ib_wrong_fabric" and .node == "h3"'

	await 30 curl -sf $server/health
	for host in h1 h2 h3; do
		at $host fabprobe metrics --ib only --ib-fabric compute -o $host.prom
		promtool check metrics <$host.prom
		curl -sf --data-binary @$host.prom $server/api/v1/import/prometheus
	done
	await 30 server_agrees $server '[.findings, (.ib_fabrics[] | .managers |= (map(del(.lid)) | sort))]'

	# An attached node carries the same facts beside its probes.
	ip link add eth1 up type veth peer name far
	fabprobe attach --dev eth1 --node h1
	run 0 at h1 fabprobe snapshot
	holds '(.ports | length) == 1 and .infiniband[0].port == "h1:ibsim0/1"'
	run 0 at h1 fabprobe metrics
	contains out fabprobe_port_carrier 'fabprobe_ib_standbys{prober="h1",port="h1:ibsim0/1"} 1'
	run 0 at h1 fabprobe snapshot --ib off
	holds '.infiniband == null'
	fabprobe detach
}

run_tests
