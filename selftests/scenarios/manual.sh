#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# The commands that the README and the deployment page show, as they stand there, and the example
# for Kubernetes. The cluster is a lab, and the commands are typed on gpu001.
#
#          spine1   spine2
#          leaf1     leaf2
#   gpu001 gpu002   gpu003 gpu004
# shellcheck source=selftests/support/lab.sh
source "$(dirname "$0")/../support/lab.sh"
# shellcheck source=selftests/support/pages.sh
source "$TOP/selftests/support/pages.sh"
# shellcheck source=selftests/support/lab_folder.sh
source "$TOP/selftests/support/lab_folder.sh"

export FABPROBE_LAB=cluster
AS_THE_UNIT_WOULD='s/^systemctl enable --now fabprobe$/fabprobe attach -t fabric.yaml/'

clean_up() {
	lab down
	lab down --lab lab
}

cluster_up() {
	fabprobe generate --leaves 2 | sed -E 's/\bh([1-4])\b/gpu00\1/g' | lab up -t -
	lab topology >fabric.yaml
	mkdir bin
	# The real pdsh, on the hosts that there are, and with the lab in place of ssh.
	cat >bin/pdsh <<-END
		#!/bin/sh
		[ "\$1" = -w ] && shift 2 &&
			exec $(command -v pdsh) -S -R exec -w 'gpu[001-004]' fabprobe lab exec --lab cluster %h "\$@"
	END
	# We are already inside what make runs, so it only has to know the goals.
	printf '#!/bin/sh\nMAKEFLAGS= exec %s -n -C "%s" MAKE=true "$@" >/dev/null\n' "$(command -v make)" "$TOP" >bin/make
	chmod +x bin/*
	PATH=$PWD/bin:$PATH
	await 20 all_probed 200
}

# `top` gets a terminal, and the key that ends it.
type_in() {
	if [[ $1 == *"fabprobe top"* ]]; then
		on gpu001 env -u FABPROBE_LAB TERM=xterm SHELL=/bin/bash script -qec "$1" /dev/null <<<q
	else
		on gpu001 env -u FABPROBE_LAB bash -o pipefail -c "$1" </dev/null
	fi
}

# follow PAGE: leaves all that its commands printed in ./transcript.
follow() {
	local line status
	while read -r -u 3 line; do
		status=0
		type_in "$line" >out 2>err || status=$?
		# Only these have findings to exit with.
		[[ $status == 0 || ($status == 1 && $line =~ fabprobe\ (report|doctor|status|top) && -s out) ]] ||
			fail "$1: $line: exit status $status: $(cat out err)"
		cat out >>transcript
	done 3< <(commands_in "$1" | sed "$AS_THE_UNIT_WOULD" | grep -vE "$SYSTEM_COMMANDS")
}

dead_uplink_is_seen() {
	lab snapshot | fabprobe report - >out || true
	contains out link_down
}

test_the_readme_finds_a_dead_link() {
	cluster_up
	lab fault leaf2 spine1
	await 20 dead_uplink_is_seen
	lab_folder my-lab
	follow README.md
	contains lab.html link_down
	grep -qE '^fail +link_down +leaf2:swp1 - spine1:swp2' transcript || fail "not named in: $(cat transcript)"
}

test_the_deployment_page_goes_from_a_topology_to_a_report() {
	cluster_up
	on gpu001 fabprobe detach
	lab fault leaf2 spine1
	follow docs/deploying.md
	contains transcript "cross 8 of the fabric's 8 links" "leaf2:swp1 - spine1:swp2"
	holds '.node == "gpu004"' plans/gpu004.json
}

# run_container WORD: on gpu002, the command that has this word, with our folders for its volumes.
run_container() {
	local words
	mapfile -t words < <(sed -n "s/^ *command: \(.*$1.*\)/\1/p" "$EXAMPLES/kubernetes.yaml" |
		jq -r '.[] | sub("^/etc/fabprobe/.*"; "fabric.yaml") | sub("^\\$\\(NODE\\)$"; "gpu002") |
			sub("/textfiles/"; "") | sub("sleep 30"; "exit")')
	on gpu002 "${words[@]}"
}

test_the_containers_commands_attach_and_write_metrics() {
	cluster_up
	on gpu002 fabprobe detach
	run_container attach
	node_says gpu002 status '.node == "gpu002" and .paths > 0'
	run_container metrics
	contains fabprobe.prom 'fabprobe_paths{prober="gpu002"}'
}

run_tests
