#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# Sourced by the scenarios that run in a virtual machine, on the installed command.
# shellcheck source=selftests/support/lab.sh
source "$(dirname "${BASH_SOURCE[0]}")/../selftests/support/lab.sh"
# shellcheck source=selftests/support/schemes.sh
source "$TOP/selftests/support/schemes.sh"
PATH=$FABPROBE_PREFIX/bin:$PATH

# What an emulated CPU can keep up with.
INTERVAL=20ms

# kernel_is_at_least MAJOR.MINOR
kernel_is_at_least() {
	printf '%s\n' "$1" "$(uname -r)" | sort -CV
}

# up OPTION...: a lab of the topology on stdin, whose switches are Linux's.
up() {
	lab up -t - --switches linux --interval $INTERVAL "$@" >/dev/null
}

# freeze_machine SECONDS: has run.sh stop the emulator for so long.
freeze_machine() {
	echo "$1" >"$FABPROBE_RESULTS/freeze"
	await 20 test ! -e "$FABPROBE_RESULTS/freeze"
}
