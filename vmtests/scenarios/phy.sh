#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# FEC counts and modules through the kernel's ethtool netlink, beside Debian's ethtool. phy/veth_phy.c is the
# driver; a module's memory is random, and reading it is as slow as on a bus of 100 kHz.
# shellcheck source=vmtests/host.sh
source "$(dirname "$0")/../host.sh"

MODULE=$TOP/build/vm/phy/veth_phy.ko
PARAMETERS=/sys/module/veth_phy/parameters

clean_up() {
	fabprobe detach
	ip link delete group 7 2>/dev/null || true
	[[ ! -d $PARAMETERS ]] || rmmod veth_phy
}

# ports COUNT: phy1, phy2 and so on, each with carrier.
ports() {
	local n
	[[ $(modinfo -F vermagic "$MODULE") == "$(uname -r) "* ]] || skip "the driver is built only for Debian's 6.12"
	mountpoint -q /sys/kernel/debug || mount -t debugfs none /sys/kernel/debug
	insmod "$MODULE"
	for n in $(seq "$1"); do
		echo "link add phy$n group 7 up type veth peer name far$n"
		echo "link set far$n up"
	done | ip -batch -
}

set_driver() {
	echo "$2" >"$PARAMETERS/$1"
}

# plug_in sff8636|cmis [DIM]: a module with random readings. With DIM, its second lane receives little.
plug_in() {
	python3 - "$RANDOM" "$@" >/sys/kernel/debug/veth_phy/memory <<-'EOF'
		import random, struct, sys
		random.seed(sys.argv[1])
		memory = bytearray(128 * 19)
		def put(page, offset, data):
		    memory[128 * page + offset:128 * page + offset + len(data)] = data
		def words(page, offset, values):
		    put(page, offset, struct.pack(f">{len(values)}H", *values))
		cmis = sys.argv[2] == "cmis"
		rx, tx, bias = ([random.randint(9000, 12000) for _ in range(8 if cmis else 4)] for _ in range(3))
		if sys.argv[3:]:
		    rx[1] = 700
		for offset, text in zip((129, 148, 166) if cmis else (148, 168, 196), ("ACME", "DR4", f"SN{rx[0]}")):
		    put(0, offset, text.ljust(16).encode())
		limits = [[random.randint(low, 2 * low) for low in (30000, 500, 20000, 1500)] for _ in range(3)]
		words(0, 14 if cmis else 22, [random.randint(30, 60) * 256 + 128, 33000])
		words(2 if cmis else 3, 128, [80 * 256, 0, 70 * 256, 256])
		words(2 if cmis else 3, 176, sum(limits, []))
		if cmis:
		    put(0, 0, bytes([0x18, 0x50, 0, 6]))
		    put(0, 85, b"\x02")
		    put(1, 151, b"\x10")
		    put(1, 160, b"\x07")
		    words(0x11, 154, tx + bias + rx)
		else:
		    put(0, 0, bytes([0x11, 7, 0]))
		    put(0, 220, b"\x0c")
		    words(0, 34, rx + bias + tx)
		sys.stdout.buffer.write(memory)
	EOF
}

# theirs PATTERN: the first number on each such line of `ethtool -m`, as a JSON list.
theirs() {
	grep -iE "^\s*$1" ethtool.txt | sed 's/^[^:]*: *//; s/ .*//' | jq -sc .
}

# agrees OURS UNITS PATTERN: our list is theirs, times the units.
agrees() {
	holds ".link_ends[0] | [$1] | length > 0 and . == ($(theirs "$3") | map(. * $2 | round))"
}

test_we_read_what_ethtool_reads_and_touch_no_flag() {
	local standard
	ports 1
	set_driver corrected $((RANDOM << 24))
	set_driver lost "$RANDOM"
	set_driver fcs_errors "$RANDOM"
	set_driver link_downs 9
	for standard in sff8636 cmis; do
		plug_in $standard
		set_driver flag_reads 0
		run 0 fabprobe links phy1 --json
		same "$(<$PARAMETERS/flag_reads)" 0
		ethtool -m phy1 >ethtool.txt
		(($(<$PARAMETERS/flag_reads) > 0)) || fail "the driver did not notice that ethtool read the flags"
		agrees '.rx_nw.lanes[]' 1e6 'Rcvr signal.*\(Channel'
		agrees '.tx_nw.lanes[]' 1e6 'Transmit avg optical power \(Channel'
		agrees '.bias_ua.lanes[]' 1e3 'Laser tx bias current \(Channel'
		agrees '.rx_nw | .high, .low' 1e6 'Laser rx power (high|low) warning threshold'
		agrees '.tx_nw | .high, .low' 1e6 'Laser output power (high|low) warning threshold'
		agrees '.bias_ua | .high, .low' 1e3 'Laser bias current (high|low) warning threshold'
		agrees '.temperature_mc, .high_temperature_mc' 1e3 'Module temperature( high warning threshold)? +:'
		same "$(jq -r '.link_ends[0].serial' out)" "$(awk '/Vendor SN/ { print $NF }' ethtool.txt)"
	done
	ethtool --json -I --show-fec phy1 >fec.json
	same "$(jq -c '.link_ends[0] | [.fec, (.totals | .corrected_codewords, .lost_codewords, .corrected_bits)]' out)" \
		"$(jq -c '.[0] | [.active[0], (.statistics |
			.corrected_blocks, .uncorrectable_blocks, .corrected_bits).total]' fec.json)"
	ethtool --json -S phy1 --groups eth-mac eth-phy >groups.json
	same "$(jq -c '.link_ends[0].totals | [.fcs_errors, .rx_bytes, .symbol_errors, .link_downs]' out)" \
		"$(jq -c '.[0] | [(."eth-mac" | .FrameCheckSequenceErrors, .OctetsReceivedOK),
			."eth-phy".SymbolErrorDuringCarrier, 9]' groups.json)"
}

test_a_module_that_is_pulled_at_any_read_is_unknown() {
	local left
	ports 1
	plug_in cmis dim
	for left in 0 2 5 8 10; do
		set_driver reads_left $left
		run 0 fabprobe links phy1 --json
		holds '.link_ends[0] | has("serial") or has("rx_nw") | not'
	done
}

# grows PARAMETER STEP FILTER: after that step of the driver's count, the filter holds for the report.
grows() {
	set_driver "$1" $(($(<"$PARAMETERS/$1") + $2))
	says report "$3" --window 1s
}

test_old_errors_and_a_reset_are_nothing_and_growth_is_a_finding() {
	ports 1
	plug_in cmis
	set_driver lost 5000000
	run 0 fabprobe attach --dev phy1 --node h1
	says report '.findings == [] and .counters.one_end == 1 and .counters.with_light == 1'
	set_driver lost 3
	says report '.findings == []'
	plug_in cmis dim
	await 20 grows lost 500 '.findings | length == 1 and (.[0] | .kind == "link_marginal" and .action == "drain" and
		.port == "h1:phy1" and (.message | contains("lane 2 of h1:phy1 receives -11.5 dBm")))'
	await 20 grows pause_us 3000000 'any(.findings[]; .kind == "pause_storm" and .port == "h1:phy1")'
}

test_modules_are_read_a_few_at_a_time_and_then_come_from_the_maps() {
	local options
	ports 9
	plug_in cmis
	mapfile -t options < <(printf -- '--dev=phy%s\n' {1..9})
	run 0 fabprobe attach "${options[@]}" --node h1 --mode tc
	# All lose carrier for a moment, so any module may have been changed. Eight take the 60 ms.
	{ printf 'link set far%s down\n' {1..9} && printf 'link set far%s up\n' {1..9}; } | ip -batch -
	says snapshot '[.link_ends[].serial // empty] | length | . >= 1 and . <= 8'
	# However slow the machine, each snapshot reads one.
	for _ in {2..8}; do fabprobe snapshot >out; done
	says snapshot '.link_ends | length == 9 and all(.rx_nw.lanes | length == 8)'
}

run_tests
