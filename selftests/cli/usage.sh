#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# The command line itself.
# shellcheck source=selftests/support/lib.sh
source "$(dirname "$0")/../support/lib.sh"

commands_of() {
	fabprobe "$@" --help | awk '/^  [a-z]/ { print $1 }'
}

# Those that run, as "plan" and "lab-up".
all_commands() {
	commands_of | grep -vx lab
	commands_of lab | sed 's/^/lab-/'
}

# on_terminal COMMAND: leaves what a terminal got in ./screen.
on_terminal() {
	script -qfec "$1" /dev/null >screen
}

test_every_command_has_help_with_examples_that_parse() {
	local command example count=0
	for command in $(all_commands) lab ""; do
		# shellcheck disable=SC2086 # "lab-up" is two words.
		run 0 fabprobe ${command/-/ } --help
		contains out "Usage: fabprobe ${command/-/ }" "Examples:"
		[[ $command == lab || -z $command ]] || contains out "--json" "--pin-root"
		sed -n '/^Examples:/,/^$/p' out | grep -oP "(?<![/\w])fabprobe \K[^|>#]*" >>examples
	done
	# With --help in front, every word is parsed and nothing is run.
	while read -r example; do
		xargs fabprobe --help <<<"$example" >/dev/null || fail "the example \"$example\" does not parse"
		((++count))
	done < <(sort -u examples)
	((count >= 40))
	same "$(fabprobe help lab up)" "$(fabprobe lab up -h)"
}

test_every_command_and_option_is_in_the_man_pages() {
	local command words
	run 0 fabprobe manual .
	for command in $(all_commands); do
		MANWIDTH=200 run 0 man --warnings -l "fabprobe-$command.8"
		same "$(cat err)" ""
		# shellcheck disable=SC2086
		mapfile -t words < <(fabprobe ${command/-/ } --help | grep -oP '^  (-., |    )\K--\S+( \S+)?|^Examples: \K.*')
		((${#words[@]} > 4))
		contains out "${words[@]}"
		grep -qF "${command/-/\\-}\\fR(8)" fabprobe.8 fabprobe-lab.8 || fail "no page refers to $command"
	done
	run 0 man -l fabprobe-attach.8
	contains out "From 100 us to 1 s." "From 10% to 100%."
	run 0 man --warnings -l fabprobe.8
	same "$(cat err)" ""
	contains out "EXIT STATUS" NO_COLOR
	[[ ! -e fabprobe-complete.8 ]]
	refuses 3 "cannot write absent/fabprobe.8" fabprobe manual absent
}

test_slips_get_a_suggestion() {
	refuses 2 "did you mean \`snapshot\`?" fabprobe snap
	refuses 2 "did you mean \`traffic\`?" fabprobe lab trafic
	refuses 2 "did you mean \`lab fault\`?" fabprobe fault spine1
	refuses 2 "did you mean \`fabprobe status\`?" fabprobe lab status
	refuses 2 "did you mean \`--version\`?" fabprobe version
	refuses 2 "did you mean --topology?" fabprobe plan --topo=x
	refuses 2 "did you mean --topology?" fabprobe plan -topology x
	refuses 2 "did you mean --json?" fabprobe status -json
	refuses 2 "see \`fabprobe --help\`" fabprobe frobnicate
	refuses 2 "see \`fabprobe plan --help\`" fabprobe plan --=x
}

test_the_version_names_the_formats_that_are_written() {
	fabprobe generate --json >topology
	fabprobe plan -t topology --node h1 --json >h1.json
	run 0 fabprobe --version --json
	holds ".topology_version == $(jq .version topology) and .plan_version == $(jq .version h1.json)"
	holds '.compiler | test("(gcc|Clang) [0-9]+")'
	mv out version
	run 0 fabprobe --version
	contains out "$(jq -r '"fabprobe \(.version) (topology \(.topology_version), "' version)" \
		"$(jq -r '"\(.commit // "Built") by \(.compiler), with "' version)"
}

test_colour_is_for_terminals_that_want_it() {
	local command="fabprobe plan -t '$EXAMPLES/leaf-spine.yaml'" setting
	TERM=xterm NO_COLOR='' on_terminal "$command"
	contains screen $'\e[1mPATH'
	for setting in "NO_COLOR=0 $command" "TERM=dumb $command" "$command | cat"; do
		TERM=xterm on_terminal "$setting"
		contains screen PATH
		! grep -q $'\e\[[0-9;]*m' screen || fail "colour from: $setting"
	done
}

test_a_closed_pipe_ends_it_quietly() {
	local manner
	for manner in default ignore block; do
		run 141 bash -o pipefail -c "env --$manner-signal=PIPE fabprobe generate --leaves 200 --hosts 20 | head -n 1"
		same "$(cat out err)" "version: 1"
	done
}

# Snapshots until the command succeeds, and then a line that is none.
feed_until() {
	local deadline=$((SECONDS + 30)) padding
	printf -v padding '%65536s' ''
	until "$@" || ((SECONDS > deadline)); do
		echo '{"format": "fabprobe-snapshot", "version": 1, "node": "h1", "time_ms": 1, "window_ms": 1,' \
			'"paths": []}'"$padding"
		sleep 0.02
	done
	echo rubbish
}

test_progress_shows_on_a_terminal_and_is_erased() {
	mkfifo slow
	: >screen
	feed_until grep -q "reading slow" screen >slow &
	TERM=xterm on_terminal "fabprobe report slow"
	grep -qP 'reading slow: [\d.]+ .i?B\r' screen || fail "no progress in: $(cat -v screen)"
	contains screen $'\r\e[Kfabprobe: skipped slow' "locating faults from" $'snapshots\r\e[K'
}

# The one on a terminal shows that enough time has passed for the others to have drawn.
test_progress_stays_off_files_and_dumb_terminals() {
	local name
	mkfifo slow to_file to_dumb
	: >screen
	for name in to_file to_dumb; do
		feed_until grep -q "locating faults" screen >$name &
	done
	TERM=xterm fabprobe report to_file >file.log 2>&1 &
	TERM=dumb script -qfec "fabprobe report to_dumb" /dev/null >dumb.log &
	feed_until grep -q "reading slow" screen >slow &
	TERM=xterm on_terminal "fabprobe report slow"
	wait
	for name in file.log dumb.log; do
		contains $name "skipped to_"
		! grep -E $'reading|locating|\e' $name || fail "progress in $name"
	done
}

test_bad_usage_is_status_2_with_the_cure() {
	run 2 fabprobe
	refuses 2 "did you mean \`report\`?" fabprobe reprot
	refuses 2 "did you mean --interval?" fabprobe attach --intervall 1ms
	refuses 2 "with a unit" fabprobe attach --dev eth0 --interval 5
	refuses 2 "from 100 us to 1 s" fabprobe attach --dev eth0 --interval=1us
	refuses 2 "auto|native|generic|tc" fabprobe attach --dev eth0 --mode fast
	refuses 2 "from 10% to 100%" fabprobe replay x --incast-threshold 1%
	refuses 2 "needs a value" fabprobe plan -t
	refuses 2 "needs a topology" fabprobe attach
	refuses 2 "needs CAPTURE" fabprobe replay
	refuses 2 "does not take" fabprobe status now
	refuses 2 "choose from events" fabprobe tail --only everything
}

test_nothing_attached_is_status_3() {
	for command in status report flows snapshot metrics tail dump; do
		refuses 3 "nothing is attached at $PWD/none" fabprobe $command --pin-root "$PWD/none"
	done
	FABPROBE_PIN_ROOT=$PWD/other refuses 3 "$PWD/other" fabprobe status
}

test_a_full_disk_is_not_success() {
	run 3 sh -c "fabprobe plan -t '$EXAMPLES/leaf-spine.yaml' >/dev/full"
	contains err "cannot write to stdout"
}

run_tests
