#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# Sourced by the tests that run what the manual shows.

# These change the machine, so selftests/package/service.sh runs them, on a copy of it.
export SYSTEM_COMMANDS='^(apt|install|systemctl) '

# commands_in PAGE: its indented lines. Fenced blocks are output.
commands_in() {
	awk '/^```/ { fenced = !fenced } !fenced && sub(/^    /, "")' "$TOP/$1"
}
