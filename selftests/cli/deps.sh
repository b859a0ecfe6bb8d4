#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# What `make deps` asks apt for. Stand-ins for apt-get, dpkg-query and systemctl play a machine that
# has only the packages listed in ./present.
# shellcheck source=selftests/support/lib.sh
source "$(dirname "$0")/../support/lib.sh"

# machine ID [ID_LIKE]
machine() {
	mkdir -p bin
	touch present
	printf 'ID=%s\nID_LIKE="%s"\n' "$1" "${2:-}" >os-release
	cat >bin/apt-get <<-EOF
		#!/bin/sh
		[ "\$1" != install ] || printf '%s\n' "\$@" >>"$PWD/installed"
		[ ! -e "$PWD/offline" ]
	EOF
	cat >bin/dpkg-query <<-EOF
		#!/bin/sh
		grep -qxF "\$4" "$PWD/present" && echo installed
	EOF
	cat >bin/systemctl <<-EOF
		#!/bin/sh
		echo "\$*" >>"$PWD/services"
	EOF
	chmod +x bin/*
}

make_here() {
	PATH=$PWD/bin:$PATH MAKEFLAGS='' make -s -C "$TOP" OS_RELEASE="$PWD/os-release" BUILD="$PWD/build" "$@"
}

# deps ARGUMENT...: runs `make deps ARGUMENT...` and none of the other goals' recipes.
deps() {
	: >installed
	: >services
	make_here --assume-old={all,demo,install,rpm,test} deps "$@"
}

installs() {
	local package
	for package; do
		grep -qxF "$package" installed || fail "$package is not among: $(xargs <installed)"
	done
}

leaves_out() {
	local package
	for package; do
		! grep -xF "$package" installed || fail "$package was installed"
	done
}

test_the_demo_gets_compilers_and_libraries_and_no_service() {
	local goal
	machine debian
	for goal in demo install all; do
		deps $goal
		installs gcc clang bpftool libbpf-dev libxdp-dev libcurl4-openssl-dev
		leaves_out opensm frr prometheus chromium tshark libcmocka-dev
		same "$(cat services)" ""
	done
	leaves_out rpm
	deps rpm
	installs libbpf-dev rpm
	leaves_out opensm lintian
	deps demo LEAN=1 IB=yes
	installs libbpf-dev libibmad-dev
	leaves_out libcurl4-openssl-dev libgraphviz-dev
}

test_the_tests_and_a_plain_make_deps_get_everything() {
	machine debian
	deps
	installs gcc libbpf-dev libcurl4-openssl-dev opensm frr prometheus chromium tshark libcmocka-dev
	mv installed everything
	deps test
	cmp installed everything
	deps demo test
	cmp installed everything
}

test_only_the_services_that_it_installs_are_disabled() {
	machine debian
	echo frr >present
	deps
	leaves_out frr
	contains services "disable opensm" "disable prometheus"
	! grep frr services || fail "the machine's own FRR was disabled"
	cat installed >>present
	deps
	same "$(cat installed services)" ""
}

test_a_failure_of_apt_stops_make() {
	machine debian
	touch offline
	run 2 deps demo
}

test_ubuntu_and_its_derivatives_get_their_own_names_and_a_real_bpftool() {
	machine pop "ubuntu debian"
	deps
	installs linux-tools-generic chromium-browser libxdp-dev
	leaves_out bpftool chromium
	machine ubuntu debian
	mkdir -p tools/6.8.0-{9,31}-generic
	touch tools/6.8.0-{9,31}-generic/bpftool
	run 0 make_here --dry-run UBUNTU_TOOLS="$PWD/tools" "$PWD/build/skel/pacer.h"
	contains out "$PWD/tools/6.8.0-31-generic/bpftool gen skeleton"
}

run_tests
