#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# The Debian package from installing to purging, under systemd, on host h1 of a lab.
# shellcheck source=selftests/support/lab.sh
source "$(dirname "$0")/../support/lab.sh"
# shellcheck source=selftests/support/machine.sh
source "$TOP/selftests/support/machine.sh"
# shellcheck source=selftests/support/pages.sh
source "$TOP/selftests/support/pages.sh"

DEB=${FABPROBE_DEB:?run this with make package-test}
METRICS=/var/lib/prometheus/node-exporter/fabprobe.prom

clean_up() {
	machine_halt
	lab down
}

boot() {
	lab up --leaves 2 --no-attach
	machine_boot h1
	cp "$DEB" shared
	lab topology >shared/fabric.yaml
	inside mkdir -p "${METRICS%/*}"
}

says() {
	inside fabprobe "$1" --json >out
	holds "$2"
}

sent() {
	inside fabprobe snapshot --window 1h | jq '[.paths[].sent] | add'
}

has_sent() {
	(($(sent) >= $1))
}

is_detached() {
	inside test ! -e /sys/fs/bpf/fabprobe
	! on h1 ip link | grep -E 'fabp|xdp' || fail "something stayed on h1"
}

unit_is() {
	same "$(inside systemctl show --value -p SubState fabprobe)" "$1"
}

set_options() {
	inside sed -i "s|^ATTACH_OPTIONS=.*|ATTACH_OPTIONS=\"$*\"|" /etc/default/fabprobe
}

program_on_eth1() {
	on h1 ip -j link show eth1 | jq -e '.[0].xdp.prog.id'
}

# The package as the next release: a later version, with other map layouts.
make_upgrade() {
	dpkg-deb --raw-extract "$DEB" next
	sed -i 's/^Version: .*/&.1/' next/DEBIAN/control
	strip -o next/usr/bin/fabprobe "$TOP/build/next/build/fabprobe"
	dpkg-deb -Znone --build next shared/next.deb
}

test_the_package_attaches_reloads_upgrades_and_leaves() {
	local line attached before program
	boot
	while read -r -u 3 line; do
		inside sh -c "$line"
		[[ $line != apt* ]] || is_detached
	done 3< <(commands_in docs/deploying.md | grep -E "$SYSTEM_COMMANDS")
	run 0 inside systemd-analyze verify --man=no fabprobe.service fabprobe-{metrics,fleet}.{service,timer}
	same "$(cat out err)" ""
	await 20 has_sent 2000
	same "$(inside systemctl show --value -p MainPID fabprobe)" 0
	await 40 inside grep -q '^fabprobe_path_sent_total{prober="h1"' $METRICS

	attached=$(inside fabprobe status --json | jq '.attached_ms / 1000 | round') before=$(sent)
	set_options -t /etc/fabprobe/topology.yaml --interval 2ms --cpu 0
	inside systemctl reload fabprobe
	says status '.pacer.interval_ns == 2000000 and .pacer.cpu_pinned'
	has_sent "$before"

	set_options --interval soon
	run 1 inside systemctl reload fabprobe
	unit_is exited
	await 20 has_sent $(($(sent) + 100))

	set_options -t /etc/fabprobe/topology.yaml --interval 4ms
	before=$(sent) program=$(program_on_eth1)
	make_upgrade
	inside dpkg --install next.deb
	says status ".layout_version == $("$TOP/build/fabprobe" --version --json | jq .layout_version) + 1 and
		.pacer.interval_ns == 4000000 and (.attached_ms / 1000 - $attached | fabs) < 1"
	has_sent "$before"
	[[ $(program_on_eth1) != "$program" ]] || fail "the earlier release's program is still there"

	inside systemctl stop fabprobe
	is_detached
	inside dpkg --install next.deb
	is_detached
	# As at boot.
	inside systemctl restart multi-user.target
	await 20 has_sent 100

	inside dpkg --remove fabprobe
	is_detached
	inside test -e /etc/default/fabprobe
	inside dpkg --purge fabprobe
	same "$(inside find /etc/default /etc/systemd /lib/systemd -name 'fabprobe*')" ""
}

test_a_start_waits_for_a_late_nic_but_not_for_bad_settings() {
	boot
	inside sh -c 'dpkg --install fabprobe_*.deb'
	run 1 inside systemctl start fabprobe
	unit_is failed
	contains shared/journal "cannot read /etc/fabprobe/topology.yaml"

	set_options --dev late0 --speed 1G
	inside systemctl start --no-block fabprobe
	await 20 unit_is auto-restart
	on h1 ip link add late0 up type veth
	await 40 unit_is exited
	says status '.ports[0].name == "late0"'
}

run_tests
