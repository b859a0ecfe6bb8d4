#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# `replay` on captures that text2pcap and editcap make, needing no root.
# shellcheck source=selftests/support/lib.sh
source "$(dirname "$0")/../support/lib.sh"

IP_PACKET='45 02 04 28 00 01 40 00 40 11 00 00 0a 00 01 01 0a 00 02 01'
IP_PACKET+=' c0 00 12 b7 04 14 00 00 07 00 ff ff 00 ff ff ff 00 00 00 01'
ONE_FLOW='.flows | length == 1 and (.[0] | .source == "10.0.1.1" and .destination == "10.0.2.1" and
	.qp == 16777215 and .packets == 3)'

# capture LINK_TYPE HEADER FILE: three packets, cut short after the BTH with their length cut too.
capture() {
	for _ in 1 2 3; do
		echo "0000 $2 $IP_PACKET"
	done | text2pcap -q -l "$1" - "$3" >/dev/null 2>&1
}

ethernet_capture() {
	capture 1 '02 00 00 00 00 01 02 00 00 00 00 02 08 00' "$1"
}

test_every_link_type_and_container_gives_the_same_flow() {
	ethernet_capture ethernet.pcapng
	capture 101 '' raw.pcapng
	capture 113 '00 00 00 01 00 06 02 00 00 00 00 02 00 00 08 00' cooked.pcapng
	capture 276 '08 00 00 00 00 00 00 02 00 01 00 06 02 00 00 00 00 02 00 00' cooked2.pcapng
	editcap -F pcap ethernet.pcapng classic.pcap
	editcap -F nsecpcap ethernet.pcapng - | gzip >packed.gz
	for file in *.pcapng classic.pcap packed.gz; do
		run 0 fabprobe replay "$file" --json
		holds "$ONE_FLOW"
		holds '.flows[0].bytes == 3 * (14 + 1064) and .roce.opcodes == {"RC_WRITE_MIDDLE": 3} and .incasts == []'
	done
	run 0 fabprobe replay - <packed.gz
	contains out "10.0.1.1  10.0.2.1     0xffffff" "No incast, at a port speed of 400 Gbit/s"
}

test_a_capture_cut_short_shows_what_came_before() {
	ethernet_capture whole.pcapng
	editcap -F pcap whole.pcapng - | head -c -10 >cut.pcap
	run 2 fabprobe replay cut.pcap --json
	contains err "cannot be read beyond packet 2"
	holds '.flows[0].packets == 2'
}

test_a_short_snap_length_is_counted_by_reason() {
	ethernet_capture whole.pcapng
	editcap -s 50 whole.pcapng short.pcapng
	run 0 fabprobe replay short.pcapng
	contains out "No flows" "3  truncated_bth"
}

test_other_files_are_refused_with_the_cause() {
	capture 105 '' wireless.pcapng
	refuses 2 "carries no RoCEv2" fabprobe replay wireless.pcapng
	refuses 2 "is not a pcap or pcapng" fabprobe replay "$EXAMPLES/leaf-spine.yaml"
	refuses 2 "is not a pcap or pcapng" fabprobe replay /dev/null
	refuses 2 "is a folder" fabprobe replay .
}

test_a_bare_sflow_datagram_may_be_gzipped_or_piped() {
	printf '\0\0\0\5\0\0\0\1\12\0\0\1\0\0\0\0\0\0\0\1\0\0\0\1\0\0\0\0' >datagram
	gzip <datagram >packed.gz
	for file in datagram packed.gz -; do
		run 0 fabprobe replay $file --json <datagram
		holds '.packets.sflow == 1'
	done
}

test_merged_captures_that_libpcap_cannot_read_have_their_cure() {
	ethernet_capture whole.pcapng
	echo "0000 02 00 00 00 00 01 02 00 00 00 00 02 08 00 $IP_PACKET" |
		text2pcap -q -m 2000 - short.pcapng >/dev/null 2>&1
	mergecap -w merged.pcapng whole.pcapng short.pcapng
	run 2 fabprobe replay merged.pcapng
	contains err "editcap -F nsecpcap"
	editcap -F nsecpcap merged.pcapng - | run 0 fabprobe replay - --json
	holds '.flows[0].packets == 4'
}

run_tests
