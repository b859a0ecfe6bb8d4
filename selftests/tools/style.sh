#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# style.sh SCRIPT...: checks what the formatters cannot.
set -euo pipefail
cd "$(dirname "$0")/../.."

complaints() {
	local macro script
	grep -rhoP '#define \K\w*for_each\w*' kern loader maps selftests user --include='*.[ch]' | while read -r macro; do
		grep -qx "  - $macro" .clang-format || echo ".clang-format: ForEachMacros lacks $macro"
	done
	for script; do
		expand -t 4 "$script" | awk -v script="$script" 'length > 120 { print script ":" NR ": over 120 columns" }'
	done
}

! complaints "$@" | grep . >&2
