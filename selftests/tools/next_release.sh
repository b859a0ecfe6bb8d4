#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# next_release.sh FOLDER: builds this tree as a later release might be, with other map layouts.
set -euo pipefail
mkdir -p "$1"
cp -au Makefile kern loader user "$1"
rm -rf "$1/maps.new"
cp -a maps "$1/maps.new"
cd "$1"

# edit SCRIPT: applies a sed script to the maps, which it must change.
edit() {
	local before
	before=$(cat maps.new/*.h)
	sed -i "$1" maps.new/*.h
	[[ $(cat maps.new/*.h) != "$before" ]] || { echo "$0: this edit matches nothing: $1" >&2 && exit 1; }
}

edit 's/^#define FP_LAYOUT_VERSION \(.*\)/#define FP_LAYOUT_VERSION (\1 + 1)/'
edit 's/sizeof(type) == (size) && (size) % 8/sizeof(type) % 8/'
# A new field in front, a number made narrower, a bit field moved, and a longer array.
edit 's/^struct fp_\(path_state\|config\|pacer\|flow\|counters\) {/& __u64 added;/'
edit '/^struct fp_bucket {/,/^}/ s/__u32 excused;/__u16 added, excused;/'
edit 's/__u64 sent : 21, lost : 21,/__u64 lost : 21, sent : 21,/'
edit 's/^#define FP_MAX_REASONS \([0-9]*\)/#define FP_MAX_REASONS (2 * \1)/'
diff -rq maps.new maps >/dev/null 2>&1 || { rm -rf maps && mv maps.new maps && touch maps/*; }
make -s BUILD=build CFLAGS=-O0 WERROR= LEAN=1 >/dev/null
