#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# `top` on h1, as tmux shows it.
#
#     h1:eth1 - p1-leaf1 - p1-spine1, p1-spine2, ...
#     h1:eth2 - p2-leaf1 - p2-spine1, p2-spine2, ...
# shellcheck source=selftests/support/lab.sh
source "$(dirname "$0")/../support/lab.sh"

CHECKED=$TOP/build/sanitized/fabprobe

clean_up() {
	[[ ! -S socket ]] || terminal kill-server || true
	[[ ! -d /run/fabprobe ]] || lab down
}

terminal() {
	tmux -u -f /dev/null -S socket "$@"
}

# open_top [VARIABLE=VALUE]... -- [OPTION]...: in 80x24. Leaves its exit status in ./status.
open_top() {
	local words=" $* "
	rm -f status
	terminal respawn-pane -k "trap : INT; stty -g >before; fabprobe lab exec h1 env ${words%% -- *} '$CHECKED' top \
		--refresh 200ms --window 3s ${words#* -- } 2>top.err; \
		status=\$?; stty -g >after; echo \$status >status; exec cat"
}

# begin SPINES
begin() {
	lab up --planes 2 --leaves 1 --spines "$1" --hosts 2 --interval 4ms --sample 1 >/dev/null
	terminal new-session -d -x 80 -y 24 cat \; set status off \; resize-window -x 80 -y 24
}

press() {
	terminal send-keys "$@"
}

# Each pattern matches a line of the screen; after "!", none.
on_screen() {
	local pattern
	terminal capture-pane -p >screen
	for pattern; do
		if [[ $pattern == !* ]]; then
			! grep -qE -- "${pattern:1}" screen
		else
			grep -qE -- "$pattern" screen
		fi || fail "not as \"$pattern\": $(echo; cat screen top.err)"
	done
}

shows() {
	await 15 on_screen "$@"
}

is_coloured() {
	terminal capture-pane -pe | grep -P '\x1b\[([0-9]+;)*3[1-7]m' >/dev/null
}

# ends STATUS: and leaves the terminal as it was.
ends() {
	await 15 test -s status
	[[ $(<status) == "$1" ]] || fail "exit status $(<status), not $1: $(cat top.err)"
	same "$(<after)" "$(<before)"
	same "$(terminal display -p '#{alternate_on} #{cursor_flag}')" "0 1"
}

test_a_broken_link_is_found_sorted_filtered_and_opened() {
	begin 4
	open_top --
	shows "10 up, 0 lossy, 0 down" "^No findings" "^PORT +own link +spine" "^eth1 +0% +[0-9.]+ [mu]s" "^eth2 " \
		"^ +·+ +·+"
	lab fault p2-leaf1 p2-spine3 >/dev/null
	lab fault p1-leaf1 p1-spine1 --loss 20% >/dev/null
	shows "^fail +p2-leaf1:swp3 - p2-spine3:swp1 is down" "^PORT +spine3 +spine1 +own link" "^eth2 +X DOWN" \
		"^eth1 .* ! [12][0-9]% " "^ +·*[▂▃▅▆█]?X+ " "█" "path_down +h1:eth2 > p2-leaf1 > p2-spine3"
	is_coloured

	press Enter
	shows "^State +down" "^! p2-leaf1:swp3 > p2-spine3:swp1 +link_down" "^  h1:eth2 > p2-leaf1:" "path_down" \
		"!p1-spine1"
	press Right
	shows "^State +lossy" "h1:eth1 > p1-leaf1 > p1-spine1" "^RTT +floor [0-9]"
	press Escape
	shows "^> h1:eth1 > p1-leaf1 > p1-spine1"
	press Right
	shows "^> h1:eth1 > p1-leaf1: "
	press Up
	shows "^> h1:eth2 > p2-leaf1: "

	press s s s
	shows "Paths by name" "^PORT +own link +spine1 +spine2 +spine3"
	press / P 1 - x BSpace Enter
	shows "Filter: P1- " "^eth1 " "!^eth2 " "path_lossy +h1:eth1" "!path_down +h1:eth2"
	press / z Enter
	shows "No path matches"
	press Escape
	shows "^eth2 " "!Filter"
	press z
	shows "^eth1 +\.!\.\.\.$" "^eth2 +\.\.\.X\.$"
	press "?"
	shows "zoom out"
	press Space p
	shows "PAUSED"
	press q
	ends 1
}

test_it_fits_any_size_and_needs_neither_colour_nor_unicode() {
	local size
	begin 8
	lab fault p1-spine7 >/dev/null
	open_top NO_COLOR=1 LC_ALL=C COLUMNS=80 LINES=24 --
	shows "columns 1-4 of 9" "^PORT +spine7 " "^eth1 +X (DOWN|NEVER)" "^ +\.*[_=*#-]?X+ +\.+" "^== Paths" \
		"RoCE flows" "Events" "q quit"
	! is_coloured || fail "colour in spite of NO_COLOR"
	! grep -P '[^\x00-\x7f]' screen || fail "not ASCII"
	press l l l l l l l l l l
	shows "columns 6-9 of 9"
	for size in 1x1 200x3 39x50 20x5; do
		terminal resize-window -x "${size%x*}" -y "${size#*x}"
		press j r Tab
	done
	shows "^Too small"
	terminal resize-window -x 40 -y 16
	shows "^PORT " "RoCE flows" "Events" "q quit"
	terminal resize-window -x 180 -y 50
	shows "^PORT +spine7 .* spine8$" "!columns"
	press C-c
	ends 130
}

test_it_shows_flows_and_outlives_a_detach() {
	local traffic
	begin 2
	open_top --
	shows "No RoCEv2 packet"
	fabprobe lab traffic --from h2:eth1 --to h1 --rate 8M --qps 2 --duration 60s >/dev/null &
	traffic=$!
	shows "^10\.[0-9.]+ +10\.[0-9.]+ +0x000100 +[0-9.]+ Mbit/s" "0x000101"
	press / 0 x 0 0 0 1 0 1 Enter
	shows "0x000101 .*bit/s" "!0x000100"
	kill $traffic
	shows "0x000101 +idle"
	press Escape
	shows "!Filter"
	press Tab s
	shows "━ RoCE flows by bytes"

	on h1 fabprobe detach
	shows "STALE" "^nothing is attached"
	on h1 fabprobe attach -t "$LAB_TOPOLOGY" --interval 4ms
	shows "!STALE" "6 up" "^No findings"
	press q
	ends 0
}

json_holds() {
	run 1 on h1 "$CHECKED" top --json --count 1 --sort loss
	holds "$1"
}

test_without_a_terminal_it_says_so_or_writes_json() {
	refuses 3 "nothing is attached" fabprobe top --json
	begin 2
	refuses 2 "top needs a terminal" on h1 fabprobe top
	open_top TERM=dumb --
	ends 2
	contains top.err 'cannot draw on a terminal of type "dumb"'

	await 10 all_probed 50
	run 0 on h1 "$CHECKED" top --json --count 2 --refresh 100ms --filter eth2
	same "$(jq -c '[.node, [.paths[] | .port + " " + .column]]' out | uniq -c | xargs)" \
		"2 [h1,[eth2 own link,eth2 spine1,eth2 spine2]]"
	on p2-leaf1 ip link set swp3 down
	await 15 json_holds '(.paths[0] | .port == "eth2" and .state == "down" and (.history | length) == 10) and
		.findings[0].kind == "link_down" and any(.events[]; .kind == "path_down")'
}

run_tests
