#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# Snapshots as launchers deliver them: in chunks, cut into labelled lines, spliced or beheaded.
# selftests/long/launchers.sh runs the real srun, pdsh and clush.
# shellcheck source=selftests/support/lib.sh
source "$(dirname "$0")/../support/lib.sh"
# shellcheck source=selftests/support/launchers.sh
source "$TOP/selftests/support/launchers.sh"

chunk_all() {
	local file
	for file in n*.json; do
		"$CHUNK" "${file%.json}" <"$file"
	done
}

shuffle() {
	shuf --random-source=<(gzip <n0.json)
}

# labelled NUMBER: cuts stdin as `srun --label` does.
labelled() {
	LC_ALL=C fold -b -w 1024 | LC_ALL=C sed "s/^/$1: /"
}

silent_nodes() {
	jq -r '[.findings[] | select(.kind == "node_silent") | .node] | sort | join(" ")' out
}

test_chunks_are_short_lines_of_gzip_in_base64() {
	node_snapshots 1 200
	"$CHUNK" "é $(printf 'x%.0s' {1..200})" <n0.json >chunks
	(($(wc -l <chunks) > 10))
	same "$(awk '{ print length + 1 }' chunks | sort -u)" 512
	cut -d ' ' -f 6 chunks | base64 -d | gunzip | cmp - n0.json
	python3 -c 'import sys, zlib
for line in sys.stdin.buffer:
    text, crc = line.rstrip().rsplit(b" ", 1)
    assert zlib.crc32(text) == int(crc, 16)' <chunks
}

test_chunks_are_read_in_any_order_behind_any_prefix() {
	local prefix
	node_snapshots 4 40
	chunk_all | shuffle >chunks
	for prefix in '' 'gpu1: ' ' 12: ' '[1,0]<stdout>:' $'Dec 25 14:03:00 \e[34mgpu1\e[0m: '; do
		while read -r line; do
			printf '%s%s\r\n' "$prefix" "$line"
		done <chunks >prefixed
		arrives_whole prefixed
	done
	jq -Rs '{stdout: .}' chunks | grep stdout >quoted
	arrives_whole quoted
	split -n l/3 chunks part-
	arrives_whole part-a{c,a,b,a}
	{ grep -v ' n0 ' chunks && cat n0.json; } >beside_plain
	arrives_whole beside_plain
}

test_a_lost_or_damaged_chunk_is_named_and_never_clean() {
	node_snapshots 3 40
	chunk_all >chunks
	grep -v ' n1 .* 2/' chunks >lost
	run 1 fabprobe report lost --json
	contains err "the snapshot of n1 lacks 1 of its" "first number 2"
	same "$(silent_nodes)" n1
	holds '.summary.nodes == 2'
	run 1 fabprobe report lost --nodes 'n[0-2]' --json
	holds '[.findings[].message] == ["n1'\''s snapshot did not arrive whole"]'
	run 0 fabprobe report lost --nodes n0
	run 0 fabprobe report lost n1.json

	sed -E '/ n2 .* 1\//s/ H4sI/ H4sJ/; / n0 .* 2\//s/.{60}$//' chunks >damaged
	run 1 fabprobe report damaged --json
	contains err "its checksum is wrong" "it is cut short"
	same "$(silent_nodes)" "n0 n2"
	run 0 fabprobe report damaged chunks
	sed 's/^fabprobe-chunk 1/fabprobe-chunk 2/' chunks >newer
	refuses 2 "of a later version" fabprobe report newer
	head -c 70000000 /dev/zero | tr '\0' ' ' | "$CHUNK" n0 >huge
	refuses 2 "over the limit of 64 MiB" fabprobe report huge
}

test_gather_reads_what_a_launcher_printed_before_it_failed_or_hung() {
	node_snapshots 2 20
	chunk_all >chunks
	run 0 fabprobe report --gather 'cat chunks' --json
	holds '.summary.nodes == 2'
	run 1 fabprobe report --gather 'cat chunks; exit 5' --json
	holds '.summary.nodes == 2 and (.findings[0] | .kind == "evidence_incomplete" and
		(.message | endswith("status 5")))'
	refuses 3 "was killed after 10 ms, and printed no snapshot" fabprobe report --gather 'sleep 60' --timeout 10ms
	refuses 2 "in the output of --gather" fabprobe report --gather true
	refuses 2 "only one of" fabprobe report chunks --gather true
}

test_acceptance_with_a_lost_chunk_does_not_pass() {
	node_snapshots 2 20
	sed -i 's/"sent":[0-9]*/"sent":900000,"large_sent":1000/g' n*.json
	chunk_all >chunks
	run 0 fabprobe accept chunks
	grep -v ' n1 .* 1/' chunks | run 1 fabprobe accept - --json
	holds '.verdict == "inconclusive"'
	refuses 2 "merging reads chunks without it" fabprobe accept chunks --chunked
}

test_lines_that_srun_has_labelled_are_rejoined() {
	local node width
	node_snapshots 3 30
	for node in 0 1 2; do
		labelled " $node" <n$node.json >task$node
	done
	paste -d '\n' task{0,1,2} >interleaved
	arrives_whole interleaved
	# A cut may fall within a number, an escape or a UTF-8 character.
	sed -i 's/eth1"/eth\\"\\\\1"/g' n*.json
	for width in 2 7 61; do
		for node in 0 1 2; do
			LC_ALL=C fold -b -w $width n$node.json | LC_ALL=C sed "s/^/$node: /" >task$node
		done
		paste -d '\n' task{0,1,2} >interleaved
		arrives_whole interleaved
	done
}

test_a_message_between_the_pieces_becomes_no_part_of_a_name() {
	node_snapshots 2 30
	labelled 0 <n0.json >task0
	labelled 1 <n1.json >task1
	sed '2i 0: fabprobe: changes of the master go unnoticed' task0 | cat - task1 >ours
	run 0 fabprobe report ours --json
	holds '.summary.nodes == 2'
	sed '2i 0: a stray word' task0 | cat - task1 >stray
	run 1 fabprobe report stray --json
	same "$(silent_nodes)" n0
	sed '$d' task0 | cat - task1 >short
	run 1 fabprobe report short --json
	contains err "short:1: the snapshot is cut short: srun cuts lines at 1,024 bytes" "--chunked"
	same "$(silent_nodes)" n0
	holds '.summary.nodes == 1 and (.notes | length) == 1'
}

test_snapshots_that_srun_has_spliced_are_named_and_never_mixed() {
	node_snapshots 3 30
	# With one layout, the start of n0's and the end of n1's add up to valid JSON.
	sed 's/"n0/"n1/g' n0.json >n1.json
	{
		head -c 2048 n1.json && cat n2.json
		head -c 2048 n0.json && tail -c +2049 n1.json
		tail -c +2049 n0.json
	} >spliced
	sed -n 2p spliced | jq -e '.node == "n0"' >/dev/null
	run 1 fabprobe report spliced --json
	contains err "srun has cut the snapshot of n0 at 1,024 bytes and spliced it" "--chunked"
	same "$(silent_nodes)" "n0 n1"
	holds '.summary.nodes == 1 and (.notes | length) == 2'
}

test_a_line_that_pdsh_has_beheaded_is_named() {
	node_snapshots 1 500
	{ printf 'n0: ' && tail -c 131072 n0.json; } >beheaded
	refuses 2 "pdsh keeps only the last 128 KiB of a line" fabprobe report beheaded
	sed 's/"n0/"n1/g' n0.json | run 1 fabprobe report beheaded - --json
	same "$(silent_nodes)" n0
}

test_any_layout_of_json_is_read() {
	local node
	node_snapshots 3 4
	jq . n*.json | sed 's/^ *//' >unindented
	arrives_whole unindented
	jq -s . n*.json | sed 's/^ *//' >list
	arrives_whole list
	cat n*.json | tr -d '\n' >joined
	arrives_whole joined
	for node in 0 1 2; do
		jq --tab . n$node.json | sed "s/^/n$node: /" >pretty$node
	done
	paste -d '\n' pretty{0,1,2} >interleaved
	arrives_whole interleaved
}

run_tests
