#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# attach and detach: killed at any step, run at once, repeated, and across releases.
# shellcheck source=selftests/support/lab.sh
source "$(dirname "$0")/../support/lab.sh"
# shellcheck source=selftests/support/host.sh
source "$TOP/selftests/support/host.sh"

LAYOUT=$("$TOP/build/fabprobe" --version --json | jq .layout_version)
# Built from this tree with another layout of the maps.
NEXT=$TOP/build/next/build/fabprobe
SMALL=(--max-paths 16)

# killed_at CALL N COMMAND...: kill -9 on entering its Nth such system call. Fails if it makes fewer.
killed_at() {
	local status=0
	{ strace -f -qq -o /dev/null -e "trace=$1" -e "inject=$1:signal=KILL:when=$2" "${@:3}" >/dev/null; } \
		2>/dev/null || status=$?
	((status == 137))
}

# each_step STRIDE PREPARE REPAIR COMMAND...: kills it at about one in STRIDE of its steps, and fewer of
# its bpf() calls. The widest gaps that can be drawn must still give six kills.
each_step() {
	local call n stride killed=0
	for call in sendto bpf unlinkat renameat,rename mkdir,mount; do
		stride=$([[ $call == bpf ]] && echo $((8 * $1)) || echo "$1")
		for ((n = 1 + RANDOM % stride; ; n += stride / 2 + 1 + RANDOM % stride)); do
			$2
			killed_at $call $n "${@:4}" || break
			((++killed))
			$3 || fail "after a kill at $call number $n"
		done
		$3
	done
	((killed > 5))
}

# By turns, the next command is an attach or a detach.
repairs() {
	if ((RANDOM % 2)); then
		attach "${SMALL[@]}" >/dev/null &&
			await 10 node_says h1 report '.findings == [] and .summary.healthy_links == 4' || return
	fi
	on h1 fabprobe detach 2>/dev/null && same "$(system_state)" "$before"
}

attached() {
	attach "${SMALL[@]}" --egress --span eth2 >/dev/null
}

test_attach_killed_at_any_step() {
	bare_lab
	before=$(system_state)
	each_step 3 : repairs fabprobe lab exec h1 fabprobe attach -t "$LAB_TOPOLOGY" "${SMALL[@]}" --egress --span eth2
}

test_detach_killed_at_any_step() {
	bare_lab
	before=$(system_state)
	each_step 3 attached repairs fabprobe lab exec h1 fabprobe detach
}

test_a_renewal_killed_at_any_step() {
	bare_lab
	before=$(system_state)
	each_step 5 attached repairs fabprobe lab exec h1 fabprobe attach -t "$LAB_TOPOLOGY" --max-paths 17
}

lab_comes_up() {
	[[ -e /run/fabprobe/lab/complete ]] || lab up --leaves 1 --spines 1 --hosts 1 >/dev/null || return
	await 10 fleet_finds "" && lab down && [[ ! -e /run/fabprobe ]]
}

test_lab_up_killed_at_any_step() {
	each_step 8 : lab_comes_up fabprobe lab up --leaves 1 --spines 1 --hosts 1
}

test_commands_at_once_take_turns() {
	local n pids=()
	bare_lab
	before=$(system_state)
	for n in $(seq 12); do
		if ((n % 4)); then
			attach "${SMALL[@]}" --sample "$n" --interval "${n}ms"
		else
			on h1 fabprobe detach
		fi >/dev/null &
		pids+=($!)
	done
	for n in "${pids[@]}"; do
		wait "$n"
	done
	! on h1 fabprobe status --json >out || holds '.pacer.interval_ns == .sample_rate * 1000000 and .stalls == []'
	repairs
}

# The ids of the programs that use the instance's manifest.
programs_of() {
	bpftool -j prog show | jq ".[] | select(.map_ids // [] | index($(bpftool -j map show pinned "$1/fp_manifest" |
		jq .id))) | .id"
}

ids_held() {
	bpftool -j map show pinned "$1/fp_manifest" | jq -r '"map \(.id)"'
	programs_of "$1" | sed 's/^/prog /'
}

none_remain() {
	{ bpftool -j map show | jq -r '.[] | "map \(.id)"' && bpftool -j prog show | jq -r '.[] | "prog \(.id)"'; } >alive
	! grep -Fxf held alive
}

# Every program holds the manifest, so while any was left that would be too.
test_200_cycles_leak_nothing() {
	local cycle root
	bare_lab
	before=$(system_state) root=$(on h1 printenv FABPROBE_PIN_ROOT)
	fabprobe plan -t "$LAB_TOPOLOGY" --out plans >/dev/null
	for ((cycle = 0; cycle < 200; cycle++)); do
		on h1 fabprobe attach --plan plans/h1.json "${SMALL[@]}" \
			--mode "$( ((cycle % 2)) && echo tc || echo native)" >/dev/null
		ids_held "$root" >>held
		on h1 fabprobe detach
	done
	# Each cycle has a manifest, a pacer and a receive program.
	(($(wc -l <held) >= 600))
	same "$(system_state)" "$before"
	await 20 none_remain
	# A descriptor that leaked for each port or program would show here.
	(ulimit -n 128 && attach "${SMALL[@]}")
}

history() {
	on h1 "$1" snapshot --window 1h | jq -c '[.paths[] | .lost, .outages // 0]'
}

next_says() {
	on h1 "$NEXT" status --json | jq -e "$1"
}

test_a_newer_release_migrates_and_an_older_one_can_only_detach() {
	local before mode lost program root
	bare_lab --hosts 2
	root=$(on h1 printenv FABPROBE_PIN_ROOT)
	before=$(system_state)
	for mode in native tc; do
		attach --mode $mode --sample 1 >/dev/null
		await 10 all_probed 50
		lab fault p1-spine1
		await 10 node_says h1 snapshot 'any(.paths[]; .lost > 20)'
		lab heal
		keeps_probing
		lost=$(history fabprobe) program=$(programs_of "$root")
		lab traffic --from h2 --to h1 --duration 100ms --json >sent.json
		refuses 3 "\`fabprobe attach\` migrates them" on h1 "$NEXT" status

		on h1 "$NEXT" attach -t "$LAB_TOPOLOGY" --mode $mode --sample 1
		[[ $(programs_of "$root") != "$program" ]]
		on h1 "$NEXT" status --json >out
		await 10 next_says ".layout_version == $LAYOUT + 1 and .pacer.ticks > $(jq .pacer.ticks out) + 300"
		same "$(history "$NEXT")" "$lost"
		same "$(on h1 "$NEXT" flows --json | jq '.flows[0].bytes, .roce.bytes' | uniq)" \
			"$(jq '.flows[0].bytes' sent.json)"

		refuses 3 "have layout $((LAYOUT + 1)), and this fabprobe reads layout $LAYOUT" on h1 fabprobe status
		refuses 3 "have layout $((LAYOUT + 1))" attach
		on h1 fabprobe detach
		same "$(system_state)" "$before"
	done
}

test_programs_are_replaced_under_traffic_and_no_packet_is_missed_or_counted_twice() {
	local paths
	bare_lab --hosts 2
	attach "${SMALL[@]}" --sample 1 >/dev/null
	lab traffic --from h2 --to h1 --duration 3s --size 256 --rate 10M --json >sent.json &
	for paths in 17 18 19 20; do
		attach --max-paths $paths --sample 1 >/dev/null
	done
	wait $!
	keeps_probing
	node_says h1 status ".roce.packets == $(jq '.flows[0].packets' sent.json) and .max_paths == 20"
	same "$(history fabprobe)" "[0,0,0,0,0,0,0,0]"
}

run_tests
