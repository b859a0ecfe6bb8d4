#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# The builds that bring their own libraries: the tarball, and the RPMs of both architectures.
# vmtests runs the arm64 tarball.
# shellcheck source=selftests/support/lab.sh
source "$(dirname "$0")/../support/lab.sh"
# shellcheck source=selftests/support/machine.sh
source "$TOP/selftests/support/machine.sh"

TARBALL=$TOP/build/fabprobe-portable.tar.gz
RPMS=${FABPROBE_RPMS:?run this with make package-test}
PORTABLE=/opt/fabprobe/bin/fabprobe

clean_up() {
	machine_halt
	lab down
}

# A capture of RoCE from h2 to h1.
capture_roce() {
	lab up --leaves 1 --no-attach >/dev/null
	start h1 tcpdump tcpdump -i eth1 -U -Z root -c 20 -w "$PWD/$1" udp port 4791
	lab traffic --from h2 --to h1 --duration 1s >/dev/null
	wait $!
}

# works_alone ROOT COMMAND: in a chroot that has nothing else, it gives what the ordinary build does.
works_alone() {
	capture_roce "$1/roce.pcap"
	run 0 chroot "$1" "$2" replay /roce.pcap --json
	holds '.flows | length > 0'
	same "$(jq -c .flows out)" "$(fabprobe replay "$1/roce.pcap" --json | jq -c .flows)"
	# Other encodings need glibc's converters.
	iconv -t UTF-16 "$EXAMPLES/leaf-spine.yaml" >"$1/fabric.yaml"
	run 0 chroot "$1" "$2" plan -t /fabric.yaml --json
	cmp out <(fabprobe plan -t "$EXAMPLES/leaf-spine.yaml" --json)
}

# has_probed COMMAND
has_probed() {
	inside "$1" status --json >out
	holds '.ports[0].mode == "native"'
	inside "$1" snapshot --window 1h >out
	holds '[.paths[] | .sent - .lost] | min > 100'
}

# start_service COMMAND
start_service() {
	lab topology >shared/fabric.yaml
	inside cp fabric.yaml /etc/fabprobe/topology.yaml
	inside sed -i 's/^ATTACH_OPTIONS="/&--node h1 /' /etc/default/fabprobe
	inside systemctl enable --now fabprobe
	await 20 has_probed "$1"
}

test_the_tarball_works_in_an_otherwise_empty_chroot() {
	mkdir root
	tar -C root -xzf "$TARBALL"
	same "$(tar -tzf "$TARBALL" | grep -v '^opt/fabprobe/')" ""
	works_alone root $PORTABLE
}

test_the_tarball_runs_the_demo_and_the_units_without_the_nodes_libraries() {
	lab up --leaves 2 --no-attach
	machine_boot h1
	inside tar -C / -xz <"$TARBALL"
	inside test ! -e "$TOP/Makefile"
	inside sh -c 'rm -r /usr/lib/*/bpf /usr/lib/*/libxdp.* /usr/lib/*/libyaml*'
	run 0 inside $PORTABLE demo --json
	contains <(findings) "fail switch_not_forwarding spine2"

	# A node's LD_LIBRARY_PATH often leads to CUDA's or conda's own copies of common libraries.
	mkdir shared/conda
	echo damaged | tee shared/conda/lib{c.so.6,z.so.1,zstd.so.1}
	run 0 inside LD_LIBRARY_PATH=/root/conda $PORTABLE --version

	inside /opt/fabprobe/bin/fabprobe-setup
	start_service $PORTABLE
	inside systemd-analyze verify --man=no fabprobe-fleet.{service,timer}
	inside /opt/fabprobe/bin/fabprobe-setup
	inside grep -q -- --node /etc/default/fabprobe
	inside /opt/fabprobe/bin/fabprobe-setup --remove
	inside test ! -e /sys/fs/bpf/fabprobe
	same "$(inside find /etc/systemd -name '*fabprobe*')" ""
}

test_the_rpm_works_alone_and_under_systemd() {
	local rpm=${RPMS%% *}
	mkdir root
	rpm2cpio "$rpm" | (cd root && cpio --quiet -id)
	works_alone root /usr/bin/fabprobe
	lab down

	lab up --leaves 2 --no-attach
	machine_boot h1
	cp "$rpm" shared/fabprobe.rpm
	# Debian's rpm does not know that dpkg has installed the shell.
	inside rpm --force-debian --nodeps --install fabprobe.rpm
	inside test ! -e /sys/fs/bpf/fabprobe
	start_service fabprobe
	inside rpm --force-debian --nodeps --reinstall fabprobe.rpm
	has_probed fabprobe
	inside rpm --force-debian --erase fabprobe
	inside test ! -e /sys/fs/bpf/fabprobe -a ! -e /usr/lib/fabprobe -a -e /etc/default/fabprobe.rpmsave
}

test_rpmlint_has_nothing_to_say_of_either_architecture() {
	local rpm
	same "$(wc -w <<<"$RPMS")" 2
	for rpm in $RPMS; do
		run 0 rpmlint --config "$TOP/user/package/rpm/rpmlint.toml" "$rpm"
		contains out "1 packages" " 0 errors, 0 warnings"
		contains <(rpm -qlp "$rpm") /usr/share/man/man8/fabprobe.8.gz
		contains <(rpm -qlp "$rpm") /usr/lib/systemd/system/fabprobe-fleet.timer
		same "$(rpm -qp --requires "$rpm" | grep -v '^rpmlib(' | sort -u)" /bin/sh
		same "$(rpm -qp --provides "$rpm" | grep -v '^fabprobe\|^config(')" ""
	done
}

run_tests
