#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# What `import --assign --config` prints, loaded into Debian 13's FRR and into Linux itself.
#
#   gpu1 (here) eth1 --- swp9 leaf1 swp1 --- swp1 spine1
# shellcheck source=vmtests/lib.sh
source "$(dirname "$0")/../lib.sh"

FRR=$TOP/build/vm/frr

build_fabric() {
	modprobe dummy numdummies=0
	cat >fabric.yaml <<-EOF
		version: 1
		nodes:
		  gpu1: {role: host, ports: {eth1: {addresses: "2001:db8:1::2"}}}
		  leaf1: {role: leaf, ports: {swp1: {addresses: "2001:db8:f::1"}}}
		  spine1: {role: spine, ports: {swp1: {addresses: "2001:db8:f::2"}}}
		links: [{endpoints: ["gpu1:eth1", "leaf1:swp9"]}, {endpoints: ["leaf1:swp1", "spine1:swp1"]}]
	EOF
	for switch in leaf1 spine1; do
		ip netns add $switch
		ip netns exec $switch sysctl -qw net.ipv6.conf.all.forwarding=1 net.ipv6.conf.default.accept_dad=0
	done
	ip link add eth1 up type veth peer name swp9 netns leaf1
	ip address add 2001:db8:1::2/64 dev eth1 nodad
	ip -n leaf1 -batch - <<-EOF
		link add swp1 up type veth peer name swp1 netns spine1
		link set swp9 up
		address add 2001:db8:1::1/64 dev swp9
		address add 2001:db8:f::1/64 dev swp1
	EOF
	ip -n spine1 link set swp1 up
	ip -n spine1 address add 2001:db8:f::2/64 dev swp1
}

clean_up() {
	ip link delete eth1 || true
	ip netns delete leaf1 || true
	ip netns delete spine1 || true
}

# config DIALECT SWITCH [FILE...]
config() {
	fabprobe import fabric.yaml "${@:3}" --assign --config "$1" 2>/dev/null | sed -n "/^. $2\$/,/^\$/p"
}

probes_return() {
	await 30 run 0 fabprobe ping --dev eth1 -c 2 --timeout 2s \
		--sids fcbb:bbbb:1001::,fcbb:bbbb:1002::,fcbb:bbbb:1001::,fcbb:bbbb:9001::
}

# With the uplink gone, the spine's SID must not follow a default route.
no_way_round() {
	ip -n leaf1 route add default via 2001:db8:1::2
	ip -n leaf1 route get fcbb:bbbb:1002:: >/dev/null
	ip -n leaf1 link set swp1 down
	await 20 run 2 ip -n leaf1 route get fcbb:bbbb:1002::
	contains err "Invalid argument"
}

# frr_command SWITCH PROGRAM: sets $command to what runs the program there, on its own libraries.
frr_command() {
	local libraries=$FRR/usr/lib/x86_64-linux-gnu
	command=(ip netns exec "$1" "$libraries/ld-linux-x86-64.so.2" --library-path "$libraries:$libraries/frr"
		"$FRR/usr/$2" -N "$1")
}

vty() {
	frr_command "$1" bin/vtysh
	"${command[@]}" "${@:2}"
}

# start_frr SWITCH DAEMON...
start_frr() {
	local daemon
	mkdir -p {/etc,/var/run,/var/lib}"/frr/$1"
	touch "/etc/frr/$1/vtysh.conf"
	for daemon in "${@:2}"; do
		frr_command "$1" "lib/frr/$daemon"
		"${command[@]}" -u root -g root -P 0 >"$1-$daemon.log" 2>&1 &
		await 30 test -S "/var/run/frr/$1/$daemon.vty"
	done
}

# FRR wants its folders, and its user in its group. The script has a mount namespace of its own.
prepare_for_frr() {
	mkdir -p /etc/frr /var/lib/frr /var/run/frr
	for folder in /etc/frr /var/lib/frr /var/run/frr; do mount -t tmpfs none $folder; done
	printf 'root:x:0:\nfrrvty:x:999:root\n' >group
	mount --bind group /etc/group
}

no_sid_in_bgp() {
	vty leaf1 -c "show bgp ipv6 unicast" >bgp
	contains bgp 2001:db8:77::/48
	! grep -F fcbb: bgp
}

test_frr_forwards_the_probes_and_keeps_the_sids_out_of_bgp() {
	build_fabric
	prepare_for_frr
	start_frr leaf1 mgmtd zebra staticd bgpd
	start_frr spine1 mgmtd zebra staticd
	printf '%s\n' "router bgp 65001" " bgp router-id 10.0.0.1" " address-family ipv6 unicast" \
		"  redistribute static" " exit-address-family" exit >leaf1.conf
	vty leaf1 -f leaf1.conf
	for switch in leaf1 spine1; do
		config frr $switch leaf1.conf >added
		sed -n 's/^!   //p' added | ip netns exec $switch sh -e
		vty $switch -f added
	done
	probes_return
	vty leaf1 -c "configure terminal" -c "ipv6 route 2001:db8:77::/48 blackhole"
	await 30 no_sid_in_bgp
	no_way_round
}

test_linux_forwards_the_probes() {
	build_fabric
	for switch in leaf1 spine1; do
		config linux $switch | ip netns exec $switch sh -e
	done
	probes_return
	no_way_round
}

run_tests
