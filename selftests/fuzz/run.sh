#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# run.sh LIMIT FUZZER...: makes seeds, and runs each fuzzer until libFuzzer's LIMIT, such as -runs=1000.
set -euo pipefail
TOP=$(cd "$(dirname "$0")/../.." && pwd)
# shellcheck source=selftests/support/lab_folder.sh
source "$TOP/selftests/support/lab_folder.sh"
# shellcheck source=selftests/support/inventories.sh
source "$TOP/selftests/support/inventories.sh"
PATH=$TOP/build:$PATH
cd "$TOP/build/fuzz"
mkdir -p corpus/{packet,snapshot,topology,small,bmp,module}

# unhex FILE WORD...
unhex() {
	tr -d ' ' <<<"${*:2}" | tr a-f A-F | basenc --base16 -d >"corpus/$1"
}

seed_packets() {
	local macs="020000000001 020000000002" pair="0a000001 0a000002" roce stamp
	roce="$macs 0800 4502002c 00014000 40110000 $pair c00012b7 00180000 0700ffff 00000123 00000456 00000200"
	stamp=$(printf '00%.0s' {1..44})
	unhex packet/roce "$roce"
	unhex packet/srh "$macs 86dd 60000000 00582b40 $pair $pair $pair $pair 04020400 00000000 $pair $pair ${roce:31}"
	unhex packet/stamp "$macs 0800 45000064 00014000 40110000 $pair c000035e 00500000 $stamp" \
		"800a0014 80040010 $pair $pair 80010000"
	unhex packet/erspan "$macs 0800 45000062 00014000 402f0000 $pair 100022eb 00000001 20000001 00000000 00000000 $roce"
	unhex packet/sflow "$macs 0800 450000d8 00014000 40110000 $pair c00018c7 00c40000" \
		"00000005 00000001 0a000001 00000000 00000001 00000001 00000002" \
		"00000001 00000074 00000001 00000003 000003e8 00000001 00000000 00000003 00000009 00000001" \
		"00000001 0000004c 00000001 0000103e 00000004 0000003a $roce 0000" \
		"00000002 0000001c 00000007 00000009 00000001 000003ed 00000008 00000004 73777039"
	unhex packet/sflow_link "$macs 0800 45000134 00014000 40110000 $pair c00018c7 01200000" \
		"00000005 00000001 0a000001 00000000 00000001 00000001 00000001 00000002 000000f4 00000001 00000003 00000004" \
		"00000001 00000058 $(printf '00000003%.0s' {1..22}) 0000000b 00000014 $(printf '00000001%.0s' {1..5})" \
		"0000000a 0000003c $(printf '00000001%.0s' {1..15}) 00000002 00000020 $(printf '00000001%.0s' {1..8})"
	unhex packet/lldp "0180c200000e 020000000002 88cc 0207 04020000000001 0405 0573777031 0602 0078" \
		"0a05 6c65616632 0000"
}

# Each byte is the fate of one read: see module.c.
seed_modules() {
	unhex module/cmis "18 00 00 42 42 06 0e 20 30 20 00"
	unhex module/sff8636 "0c 00 00 42 42 00 0c 20 30 20 00"
}

seed_bmp() {
	local peer="0000 0000000000000000 00000000000000000000ffff0a000001 0000fde8 0a000001 00000001 00000000" marker
	marker=$(printf 'ff%.0s' {1..16})
	unhex bmp/stream "03 0000000c 04 0002 0002 7231" \
		"03 0000005d 00 $peer $marker 002d 02 0000 0012 40010100 40020000 400304 0a000009 18 0a0101" \
		"03 00000031 02 $peer 04"
}

seed_files() {
	cp "$TOP"/docs/examples/*.yaml corpus/topology
	lab_folder lab
	cp lab/topology.clab.yml lab/leaf1/config_db.json lab/leaf2/frr.conf corpus/topology
	cables_csv >corpus/topology/cables.csv
	for maker in netbox_export lldp_json0 ibnetdiscover_ports; do $maker >corpus/topology/$maker; done
	netbox_cables "interface:l:1 frontport:a:1" "rearport:a:1 rearport:b:1" "frontport:b:1 interface:s:1" \
		"interface:l:3,interface:l:4 interface:g:1,interface:h:1 trunk-2c1p" | jq -c . >corpus/topology/netbox
	lldp "e1 sonic 0a:01 local etp1" "e2 sonic 0a:02 local 5 e8" "e2 - 0b:01 mac 0b:02" |
		jq -c . >corpus/topology/aliases
	for format in dot sflow-rt; do
		fabprobe import corpus/topology/cables.csv --format $format >corpus/topology/$format 2>/dev/null
	done
	echo '{"lldp": {"interface": {"swp1": {"chassis": {"leaf1": {"id": {"value": "x"}}},
		"port": {"id": {"value": "swp2"}}}}}}' >corpus/topology/lldp
	printf 'switchguid=0x1\nSwitch\t8 "S-1"\t# "MF0;leaf1:X" lid 1\n[1]\t"H-2"[1](2)\t# "gpu1 mlx5_0" lid 2 4xNDR\n' \
		>corpus/topology/infiniband
	printf 'Ca\t1 "H-2"\t# "gpu1 mlx5_0"\n' >>corpus/topology/infiniband
	fabprobe plan -t "$TOP/docs/examples/return-paths.yaml" --node h4 --json >corpus/small/plan
	printf '%s\n' 400Gbps 1.5ms 0.1% 'gpu[01-04,7]' 2026-12-25T14:03:00+01:00 2001:db8::/32 |
		split -l 1 - corpus/small/value
	jq -n 'def series($name; $value): {metric: (. + {__name__: "fabprobe_\($name)", prober: "h1"}), value: [1, $value]};
		def moment($value): [({} | series("timestamp_seconds"; $value)),
			({route: "h1:a l:b l:b h1:a", slot: "1", turn: "2"} |
			series("path_sent_total", "path_lost_total"; $value))];
		{result: moment("9"), before: moment("5")}' >corpus/small/series
	"$TOP/build/selftests/tools/chunk" h1 <"$TOP/selftests/fuzz/snapshots.json" >corpus/snapshot/chunks
	head -n 1 "$TOP/selftests/fuzz/snapshots.json" | fold -b -w 1024 | sed 's/^/0: /' >corpus/snapshot/labelled
	cp "$TOP/selftests/fuzz/snapshots.json" corpus/snapshot
}

# fuzz LIMIT FUZZER
fuzz() {
	"selftests/fuzz/$2" "$1" -seed="$FABPROBE_SEED" -max_len=8192 -timeout=60 -close_fd_mask=3 "corpus/$2" >"$2.log" \
		2>&1 ||
		{ echo "FAIL $2" && grep -vP '^#\d' "$2.log" | tail -n 60 && return 1; }
	echo "ok   $2: $(grep '^Done' "$2.log")"
}

seed_packets
seed_modules
seed_bmp
seed_files
echo "# seed ${FABPROBE_SEED:=1}; set FABPROBE_SEED to repeat it"
export FABPROBE_SEED
export -f fuzz
printf '%s\n' "${@:2}" | xargs -n 1 -P "$(nproc)" bash -c 'fuzz "$@"' - "$1"
