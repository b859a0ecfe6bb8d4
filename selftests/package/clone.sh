#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# A build from a git URL that differs from the usual one in every way at once: clang, no optional
# library, another folder, and no sight of the kernel.
# shellcheck source=selftests/support/lab.sh
source "$(dirname "$0")/../support/lab.sh"

OPTIONAL_LIBRARIES='libcurl|libcgraph|libibmad|libibumad|libncurses|libsqlite3'

build_blind() {
	MAKEFLAGS='' unshare --mount setarch --uname-2.6 bash -c '
		for folder in /sys /boot /lib/modules /usr/src; do
			[[ ! -d $folder || $PWD == $folder/* ]] || mount -t tmpfs hidden $folder || exit
		done
		make -s -C clone -j"$(nproc)" CC=clang CFLAGS=-O0 WERROR=1 "$@"' - "$@" >>make.log
}

test_a_lean_clang_build_of_a_clone_runs_the_demo() {
	local object origin=(git --git-dir="$PWD/origin.git" --work-tree="$TOP"
		-c user.name=test -c user.email=test@example.org)
	# The files as they are now, committed or not.
	git init -q --bare origin.git
	"${origin[@]}" add --all
	"${origin[@]}" commit -qm test
	git clone -q "file://$PWD/origin.git" clone
	build_blind LEAN=1
	same "$(git -C clone status --porcelain)" ""
	for object in "$TOP"/kern/*.bpf.c; do
		object=build/kern/$(basename "$object" .c).o
		cmp "$TOP/$object" "clone/$object"
	done

	cp clone/build/fabprobe lean
	ldd "$TOP/build/fabprobe" | grep -E "$OPTIONAL_LIBRARIES"
	! ldd lean | grep -E "$OPTIONAL_LIBRARIES" || fail "the lean build needs those"
	run 0 ./lean --version
	contains out "from $(git -C clone rev-parse --short HEAD) by" Clang "CURL=no GRAPHVIZ=no IB=no CURSES=no"
	refuses 3 CURL=no ./lean report --prometheus http://127.0.0.1:9

	# The rest also compiles with clang, and each change of switches links anew.
	build_blind
	contains <(clone/build/fabprobe --version) "every feature"
	build_blind LEAN=1
	cmp lean clone/build/fabprobe

	rm -rf clone
	run 0 ./lean demo --json
	contains <(findings) "fail switch_not_forwarding spine2"
}

run_tests
