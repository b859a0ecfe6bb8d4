#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# What the Debian package holds, and `make install`.
# shellcheck source=selftests/support/lab.sh
source "$(dirname "$0")/../support/lab.sh"
# shellcheck source=selftests/support/machine.sh
source "$TOP/selftests/support/machine.sh"

DEB=${FABPROBE_DEB:?run this with make package-test}

clean_up() {
	machine_halt
	lab down
}

# Machine code now and then spells a short misspelt word by chance.
test_lintian_has_nothing_to_say() {
	run 0 lintian --display-info --pedantic --fail-on none "$DEB"
	same "$(sed -E '/ spelling-error-in-binary [A-Za-z]{1,4} /d' out)" ""
}

test_the_installed_demo_runs_without_the_checkout() {
	lab up --leaves 1 --no-attach
	machine_boot h1
	inside dpkg --install "$(cp "$DEB" shared && basename "$DEB")"
	inside test ! -e "$TOP/Makefile"
	run 0 inside fabprobe demo --json
	contains <(findings) "fail switch_not_forwarding spine2"
}

make_with() {
	make -s -C "$TOP" "$@" >>make.log
}

test_uninstall_takes_back_what_install_made_but_changed_settings() {
	local where=(DESTDIR="$PWD/a root" PREFIX=/usr/local)
	(umask 077 && make_with install "${where[@]}")
	cd "a root"
	usr/local/bin/fabprobe --version
	ls usr/local/{lib/fabprobe/rx_xdp.bpf.o,share/{man/man8/fabprobe-lab-up.8,doc/fabprobe/deploying.md}} \
		usr/local/share/{bash-completion/completions/fabprobe,zsh/site-functions/_fabprobe}
	contains usr/local/lib/systemd/system/fabprobe.service =/usr/local/bin/fabprobe =/etc/default/fabprobe
	contains usr/local/lib/systemd/system/fabprobe-fleet.service =/usr/local/bin/fabprobe " /etc/fabprobe/topology.yaml"
	same "$(find . ! -perm -o=r)" ""
	cd ..
	make_with uninstall "${where[@]}"
	same "$(find "a root" ! -type d -o -name 'fabprobe*')" ""

	make_with install PREFIX="$PWD/home"
	echo "# ours" >>home/etc/default/fabprobe
	make_with install PREFIX="$PWD/home"
	make_with uninstall PREFIX="$PWD/home"
	same "$(find home ! -type d)" home/etc/default/fabprobe
	contains home/etc/default/fabprobe "# ours" "$PWD/home/etc/fabprobe/topology.yaml"
}

run_tests
