#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# `routes` against FRR, with 10,000 GPU prefixes.
#
#        spine1        spine2          The underlay is eBGP. leaf1 and leaf2 have 5,000 GPU
#       /  |  \ \     / /  |  \        prefixes each, and send them either through the spines
#   leaf1 leaf2 leaf3     (rr)         or, by iBGP between loopbacks, through the reflector.
#                 |        |
#                 +- BMP --+--> 192.0.2.1:1790, in the test's own namespace
# shellcheck source=selftests/support/lab.sh
source "$(dirname "$0")/../support/lab.sh"

declare -A NUMBER=([leaf1]=1 [leaf2]=2 [leaf3]=3 [rr]=4 [spine1]=11 [spine2]=12)
declare -A BGPD=()

clean_up() {
	# A namespace takes its links away only some time after it is deleted.
	ip link delete group 7 || true
	ip -all netns delete
	ip address flush dev lo scope global
	rm -rf /run/frr
}

# cable A B A_ADDRESS B_ADDRESS
cable() {
	ip -n "$1" link add "$2" up type veth peer name "$1" netns "$2"
	ip -n "$2" link set "$1" up
	ip -n "$1" address add "$3/31" dev "$2"
	ip -n "$2" address add "$4/31" dev "$1"
}

# daemon ROUTER NAME [OPTION]...: $! is its process.
daemon() {
	ip netns exec "$1" "/usr/lib/frr/$2" -N "$1" -P 0 -f "/run/frr/$1/$2.conf" \
		--log "file:/run/frr/$1/$2.log" "${@:3}" >/dev/null 2>&1 &
}

start_bgpd() {
	daemon "$1" bgpd -M bmp
	BGPD[$1]=$!
}

as_of() {
	if [[ $1 == spine* ]]; then
		echo 65100
	else
		echo $((65000 + (REFLECTED ? 0 : NUMBER[$1])))
	fi
}

common_config() {
	cat <<-EOF
		hostname $1
		ip prefix-list loopbacks permit 10.255.0.0/24 ge 32
		ip prefix-list gpus permit 10.0.0.0/12 ge 32
		router bgp $(as_of "$1")
		 bgp router-id 10.255.0.${NUMBER[$1]}
		 no bgp ebgp-requires-policy
		 coalesce-time 0
		 neighbor fabric peer-group
		 neighbor fabric remote-as external
		 neighbor fabric timers connect 1
		 neighbor overlay peer-group
		 neighbor overlay remote-as internal
		 neighbor overlay update-source 10.255.0.${NUMBER[$1]}
		 neighbor overlay timers connect 1
	EOF
}

bgpd_config() {
	local own=${NUMBER[$1]}
	common_config "$1"
	case $1 in
	spine*) echo " bgp listen range 10.$((100 + own)).0.0/16 peer-group fabric" ;;
	*) printf " neighbor 10.%s.$own.0 peer-group fabric\n" 111 112 ;;&
	leaf*) ((!REFLECTED)) || echo " neighbor 10.255.0.4 peer-group overlay" ;;
	rr) echo " bgp listen range 10.255.0.0/24 peer-group overlay" ;;
	esac
	echo " address-family ipv4 unicast"
	echo "  network 10.255.0.$own/32"
	printf '  neighbor %s soft-reconfiguration inbound\n' fabric overlay
	[[ $1 != leaf[12] ]] || echo "  redistribute kernel"
	[[ $1 != rr ]] || echo "  neighbor overlay route-reflector-client"
	((!REFLECTED)) || printf '  neighbor %s\n' "fabric allowas-in 1" \
		"fabric prefix-list loopbacks out" "overlay prefix-list gpus out"
	echo " exit-address-family"
	[[ $1 != @(leaf3|rr) ]] || printf ' %s\n' "bmp targets fabprobe" \
		" bmp monitor ipv4 unicast pre-policy" " bmp monitor ipv4 unicast post-policy" \
		" bmp connect 192.0.2.1 port 1790 min-retry 100 max-retry 1000"
}

add_router() {
	local own=${NUMBER[$1]} spine
	ip netns add "$1"
	ip -n "$1" link set lo up
	ip -n "$1" address add "10.255.0.$own/32" dev lo
	ip netns exec "$1" sysctl -qw net.ipv4.ip_forward=1 net.ipv4.conf.{all,default}.rp_filter=0
	for spine in spine1 spine2; do
		[[ $1 == spine* ]] || cable "$spine" "$1" "10.$((100 + NUMBER[$spine])).$own."{0,1}
	done
	if [[ $1 == leaf[12] ]]; then
		seq 0 4999 | awk -v leaf="$own" \
			'{ printf "route add blackhole 10.%d.%d.%d\n", leaf, $1 / 250, $1 % 250 + 1 }' |
			ip -n "$1" -batch -
	elif [[ $1 != spine* ]]; then
		ip link add "$1" group 7 up type veth peer name mgmt netns "$1"
		ip -n "$1" link set mgmt up
		ip -n "$1" address add "192.0.2.1$own" peer 192.0.2.1 dev mgmt
		ip route add "192.0.2.1$own" dev "$1"
	fi
	install -d -o frr -g frr /run/frr "/run/frr/$1"
	: >"/run/frr/$1/zebra.conf"
	bgpd_config "$1" >"/run/frr/$1/bgpd.conf"
}

# fabric ROUTER...: also starts `routes --listen` as $LISTENER, and a capture of what it gets.
fabric() {
	local router
	[[ -x /usr/lib/frr/bgpd ]] || fail "FRR is not installed; run make deps"
	ip address add 192.0.2.1/32 dev lo
	fabprobe routes --listen 192.0.2.1:1790 --duration 5m --json --locate 10.2.7.7 \
		>heard.json 2>listener.err &
	LISTENER=$!
	tcpdump -i any -B 65536 -U -Z root -w bmp.pcap tcp dst port 1790 2>tcpdump.err &
	await 10 grep -q listening listener.err
	await 10 grep -q listening tcpdump.err
	for router; do
		add_router "$router"
	done
	# A zebra that runs while a link is added can miss its address, and bgpd then refuses that neighbour.
	for router; do
		daemon "$router" zebra
	done
	for router; do
		await 30 test -S "/run/frr/$router/zserv.api"
		# FRR 8.4 may send nothing to a client that joins while the GPU prefixes are arriving.
		[[ $router != leaf1 ]] || ((!REFLECTED)) ||
			await 60 captured 'any(.peers[]; .router == "leaf3" and .name == "rr" and .state == "up")'
		start_bgpd "$router"
	done
}

# captured FILTER: of the capture so far, whose last packet may be half written.
captured() {
	fabprobe routes bmp.pcap --json | sed 's/,"prefixes":\[.*/}/' >out || true
	holds "def held(\$router; \$peer): [.peers[] | select(.router == \$router and .name == \$peer) |
		.tables.pre_policy.paths] | add; $1"
}

restart_spine1() {
	kill -TERM "${BGPD[spine1]}"
	wait "${BGPD[spine1]}" || true
	await 30 captured 'any(.findings[]; .kind == "session_down" and .node == "leaf3")'
	start_bgpd spine1
}

all_hung_up() {
	[[ -z $(ss -Htn state connected exclude time-wait) ]]
}

# Leaves what the listener printed in ./out.
stop_listening() {
	local status=0
	kill -TERM "$LISTENER"
	wait "$LISTENER" || status=$?
	same "$status" 1
	jq 'del(.prefixes)' heard.json >out
}

test_without_reflectors_a_restarted_spine_resends_every_gpu_route() {
	REFLECTED=0
	fabric spine1 spine2 leaf1 leaf2 leaf3
	await 60 captured 'held("leaf3"; "spine1") >= 10003 and held("leaf3"; "spine2") >= 10003'
	restart_spine1
	await 60 captured 'held("leaf3"; "spine1") >= 10003'
	stop_listening
	holds '[.findings[] | [.kind, .node, .peer]] == [["session_reset", "leaf3", "spine1"]]'
	holds '.resets[0] | .paths_lost >= 10003 and .burst.announced >= 10003 and .burst.announced < 10100'
	# The spines are the next hops, and no GPU is behind a spine.
	holds '.located == [{address: "10.2.7.7", prefix: "10.2.7.7/32", leaves: []}]'
	holds '.summary.malformed == 0 and .summary.prefixes >= 10004 and .summary.placed <= 3'

	# FRR's own count of what it holds.
	same "$(jq '.peers[] | select(.name == "spine1") | .tables.pre_policy.paths' out)" \
		"$(vtysh -N leaf3 -c 'show bgp ipv4 neighbors 10.111.3.0 received-routes json' | jq .totalPrefixCounter)"
}

test_with_reflectors_it_resends_loopbacks_and_next_hops_name_the_leaves() {
	REFLECTED=1
	fabric spine1 spine2 rr leaf3 leaf1 leaf2
	await 60 captured 'held("leaf3"; "rr") == 10000 and held("leaf3"; "spine1") >= 4 and held("leaf3"; "spine2") >= 4'
	restart_spine1
	await 60 captured 'held("leaf3"; "spine1") >= 4'

	ip -n leaf1 route delete blackhole 10.1.3.3
	await 30 captured 'held("leaf3"; "rr") == 9999'
	ip -n leaf2 route add blackhole 10.1.3.3
	await 30 captured 'held("leaf3"; "rr") == 10000'
	stop_listening
	holds '[.resets[] | select(.router == "leaf3" and .peer == "spine1") | .burst.announced] |
		length == 1 and .[0] >= 4 and .[0] <= 20'
	holds '.located == [{address: "10.2.7.7", prefix: "10.2.7.7/32", leaves: ["leaf2"]}]'
	holds '[.leaves[] | select(.prefixes > 10) | [.name, .next_hop, .prefixes]] | sort ==
		[["leaf1", "10.255.0.1", 4999], ["leaf2", "10.255.0.2", 5001]]'
	holds '[.findings[] | select(.kind == "address_moved") | .message] == ["10.1.3.3/32 moved from leaf1 to leaf2"]'

	run 1 fabprobe routes bmp.pcap -t "$EXAMPLES/leaf-spine.yaml" --fill --json
	holds '[.nodes.leaf1, .nodes.leaf2 | .ports.bgp.addresses | length] == [4999, 5001]'
}

test_it_listens_on_loopback_for_a_bounded_time_and_outlives_a_stranger() {
	refuses 2 "no BMP arrived on 1790" fabprobe routes --listen 1790 --duration 50ms
	fabprobe routes --listen 1790 --json >heard.json 2>listener.err &
	await 10 grep -q listening listener.err
	same "$(ss -Hltn | awk '{ print $4 }')" 127.0.0.1:1790
	refuses 3 "Address already in use" fabprobe routes --listen 1790
	echo "GET / HTTP/1.0" >/dev/tcp/127.0.0.1/1790
	"$TOP/selftests/support/bmp.py" 'many(1000)' >/dev/tcp/127.0.0.1/1790
	await 10 all_hung_up
	stop $!
	holds '.summary.placed == 1000 and (.notes[0] | test("gives BMP version 71"))' heard.json
}

run_tests
