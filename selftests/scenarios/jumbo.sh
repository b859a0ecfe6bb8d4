#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# A lab as real nodes are: jumbo frames, and no veth offload to hide a checksum that was never computed.
# shellcheck source=selftests/support/lab.sh
source "$(dirname "$0")/../support/lab.sh"

# checks_out MODE: tshark finds every checksum of the probes at a leaf good, and some fill the MTU.
checks_out() {
	lab up --leaves 2 --hosts 1 --mtu 9000 --mode "$1" --interval 5ms >/dev/null
	contains <(on h1 ethtool -k eth1) "tx-checksumming: off"
	contains <(on spine1 ethtool -k swp1) "tx-checksumming: off"
	on leaf1 timeout 60 tcpdump -i swp1 -Q out -Z root -c 32 -w "$PWD/probes.pcap" 'ip6[6] == 41' 2>/dev/null
	tshark -r probes.pcap -o udp.check_checksum:TRUE -T fields \
		-e udp.checksum.status -e frame.len 2>/dev/null >frames
	same "$(cut -f 1 frames | sort -u) $(cut -f 2 frames | sort -n | tail -n 1)" "1 9014"
	await 20 all_probed 64
	holds '[.[].paths[]] | all(.lost == 0 and .large_sent > 0 and .corrupt == null)'
}

test_native_xdp_at_mtu_9000() {
	checks_out native
}

test_tc_at_mtu_9000() {
	checks_out tc
}

run_tests
