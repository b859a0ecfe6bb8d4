#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# released.sh COMMIT FOLDER: builds a released commit from git history. Where the history lacks the
# commit, as in a tarball or a shallow clone, it makes nothing, and the tests that need it skip.
set -euo pipefail

[[ -e .git ]] && git cat-file -e "$1^{commit}" 2>/dev/null || exit 0
if [[ ! -d $2 ]]; then
	rm -rf "$2.new"
	mkdir -p "$2.new"
	git archive "$1" | tar -x -C "$2.new"
	mv "$2.new" "$2"
fi
make -s -C "$2" BUILD=build CFLAGS=-O0 WERROR= >/dev/null
