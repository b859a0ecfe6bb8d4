#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# The command line itself.
# shellcheck source=selftests/support/lib.sh
source "$(dirname "$0")/../support/lib.sh"

commands_of() {
	fabprobe "$@" --help | awk '/^  [a-z]/ { print $1 }'
}

test_every_command_has_help_with_an_example() {
	local command
	(($(commands_of | wc -l) >= 12))
	for command in $(commands_of | grep -vx lab) $(commands_of lab | sed 's/^/lab:/'); do
		# shellcheck disable=SC2086 # "lab:up" is two words.
		run 0 fabprobe ${command/:/ } --help
		contains out "Usage: fabprobe ${command/:/ }" "Examples:" "--json" "--pin-root"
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
