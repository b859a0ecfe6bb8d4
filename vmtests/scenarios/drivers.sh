#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# Real drivers on QEMU's NICs. Like mlx5, bnxt and ice, igb drops carrier whenever XDP is turned on or
# off and whenever its rings change. run.sh gives the guest two NICs of each model, on a hub.
#
#     eth1 ==== hub ==== swp1, in the leaf
#
# shellcheck source=vmtests/host.sh
source "$(dirname "$0")/../host.sh"

IGB=02:00:00:00:01 VIRTIO=02:00:00:00:02

in_first_namespace() {
	nsenter --target 1 --net "$@"
}

# take_nic MAC NAME NAMESPACE
take_nic() {
	local name
	name=$(in_first_namespace ip -j link | jq -er ".[] | select(.address == \"$1\") | .ifname")
	in_first_namespace ip link set "$name" netns "$3" name "$2"
}

# real_cable DRIVER MAC_PREFIX MTU
real_cable() {
	modprobe "$1"
	add_leaf
	await 10 take_nic "$2:01" eth1 $$
	await 10 take_nic "$2:02" swp1 leaf
	ip link set eth1 mtu "$3"
	ip -n leaf link set swp1 mtu "$3"
	route_over eth1 swp1
}

clean_up() {
	fabprobe detach
	ip link set eth1 netns 1 name "nic$RANDOM"
	ip netns delete leaf
}

carrier_changes() {
	ip -j -s -s link show eth1 | jq '.[0].stats64.tx.carrier_changes'
}

has_carrier() {
	ip -j link show eth1 | jq -e '.[0].flags | index("LOWER_UP")'
}

# probes_return COUNT: that many more come back.
probes_return() {
	says snapshot true --window 1h
	await 20 says snapshot ".paths[0] | .sent - .lost >= $(jq '.paths[0] | .sent - .lost' out) + $1" --window 1h
}

# blames_no_link [STATE]: and the report calls the one link healthy, or else what STATE says.
blames_no_link() {
	says report 'all(.findings[]; .kind | test("^(link|switch)_|^path_") | not)' --window 1h -t fabric.yaml
	holds ".summary.${1:-healthy}_links == 1"
}

# without_tbf COMMAND...: on a kernel that lacks the pacer's qdisc. This changes only the guest.
without_tbf() (
	trap 'echo /sbin/modprobe >/proc/sys/kernel/modprobe; modprobe sch_tbf' EXIT
	echo /bin/false >/proc/sys/kernel/modprobe
	await 10 rmmod sch_tbf
	"$@"
)

test_on_igb_only_the_first_native_attach_flaps_the_port() {
	local before
	real_cable igb $IGB 1500
	describe eth1
	before=$(carrier_changes)

	without_tbf run 3 fabprobe attach -t fabric.yaml --node h1 --max-paths 16 --interval $INTERVAL
	grep -i tbf err
	same "$(carrier_changes)" "$before"

	attach eth1 --mode tc
	probes_return 20
	fabprobe detach
	same "$(carrier_changes)" "$before"

	attach eth1
	says status '.ports[0].mode == "native"'
	await 20 has_carrier
	probes_return 40
	same "$(carrier_changes)" $((before + 2))
	blames_no_link

	attach eth1 --sample 64
	probes_return 20
	same "$(carrier_changes)" $((before + 2))
}

test_on_igb_a_change_of_ring_size_blames_no_link() {
	local before
	real_cable igb $IGB 1500
	attach eth1 --mode tc
	probes_return 40
	before=$(carrier_changes)
	ethtool -G eth1 rx 512 tx 512
	await 20 has_carrier
	# The first of these may have been sent before the change.
	probes_return 150
	(($(carrier_changes) > before)) || fail "the driver did not reset the port"
	blames_no_link unknown
	holds 'any(.findings[]; .kind == "probing_stalled")'
}

test_virtio_carries_probes_of_9000_bytes() {
	local mode=native
	kernel_is_at_least 6.3 || mode=tc
	real_cable virtio_net $VIRTIO 9000
	attach eth1 --size min,mtu --reflect 2001:db8::1
	says status ".ports[0].mode == \"$mode\""
	all_return 40
	holds '.paths[0] | .large_sent >= 15 and .corrupt == null'
	# Half of the probes are as large as the MTU allows.
	(($(ip -n leaf -j -s link show swp1 | jq '.[0].stats64.rx.bytes') > 15 * 9000))
	reflects
	blames_no_link

	ip netns exec leaf tc qdisc add dev swp1 root netem loss 100%
	await 20 says report '[.findings[].kind] == ["link_down"]' --window 2s -t fabric.yaml
}

run_tests
