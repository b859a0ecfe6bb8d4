#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# A program written against the release keeps working: commands, flags, exit statuses, JSON fields
# and metric names, as far as files can show them. live.sh has those that need a kernel.
# shellcheck source=selftests/support/lib.sh
source "$(dirname "$0")/../support/lib.sh"
# shellcheck source=selftests/support/release.sh
source "$TOP/selftests/support/release.sh"
# Hundreds of runs are compared here, which sanitizers would make slow.
PATH=$TOP/build:$PATH

FABRIC=$RELEASE_TREE/docs/examples/leaf-spine.yaml

# agree_on FILTER: what the jq filter gives of the release's output, it gives of this build's too.
agree_on() {
	kept values <(jq -c "$1" old) <(jq -c "$1" out)
}

# released_commands [COMMAND]: every command below it that has no subcommands.
released_commands() {
	local command below
	below=$("$RELEASE" "$@" --help | sed -n '/^Usage: .* COMMAND \[OPTION/,/^Examples/ s/^  \([a-z]\+\)  .*/\1/p')
	[[ -n $below ]] || echo "$*"
	for command in $below; do
		released_commands "$@" "$command"
	done
}

# flags PROGRAM COMMAND...: a line for each flag, its letter, its taking a value, and each choice.
flags() {
	"$@" --help | sed -nE 's/^  (-[a-z], |    )(--[a-z0-9-]+)( [^ ]+)?  .*/\2:\1:\3/p' | awk -F : '{
		print $1, ($3 == "" ? "takes no value" : "takes a value")
		if ($2 ~ /-/) print $1, "is", $2
		if ($3 ~ /\|/) for (i = split(substr($3, 2), choices, "|"); i; i--) print $1, "takes", choices[i]
	}' | sort
}

test_every_command_keeps_its_flags() {
	local command
	released_commands >commands
	contains commands attach "lab fault"
	while read -ra command; do
		flags "$RELEASE" "${command[@]}" >old
		contains old "--help takes no value"
		same "${command[*]}: $(flags fabprobe "${command[@]}" | comm -23 old -)" "${command[*]}: "
	done <commands
}

# This reaches the fields that only rare events or real hardware bring out.
test_every_json_key_and_finding_kind_in_the_releases_source_is_still_in_the_command() {
	local name
	grep -rhoP '\bjson_\w+\([^,()]+, "\K\w+(?=")' "$RELEASE_TREE/user" >names
	sed -n '/^## Findings/,/^## /p' "$RELEASE_TREE/docs/report.md" | grep -oP '`\K[a-z]+_[a-z_]+(?=`)' >>names
	contains names loss_high link_flapping
	strings -d -n 1 "$TOP/build/fabprobe" >today
	sort -u names | while read -r name; do
		grep -q -- "$name\$" today || echo "$name"
	done >gone
	same "$(cat gone)" ""
}

test_bad_usage_bad_input_and_refusals_keep_their_exit_statuses() {
	local status line words
	echo '{"format": "fabprobe-snapshot"' >broken
	while read -r status line; do
		read -ra words <<<"$line"
		run "$status" "$RELEASE" "${words[@]}"
		run "$status" fabprobe "${words[@]}"
	done <<-EOF
		0 --version
		0 help attach
		2 nonsense
		2 plan --nonsense
		2 plan -t absent
		2 plan -t broken
		2 plan -t $FABRIC --node nobody
		2 attach --interval 5
		2 generate --leaves 0
		2 import broken
		2 report broken
		2 replay broken
		2 routes broken
		2 denylist broken
		2 accept broken -t $FABRIC
		3 status --pin-root absent
		3 snapshot --pin-root absent --ib off
		3 flows --pin-root absent
	EOF
	keeps fields --version
}

test_generated_and_imported_topologies_are_the_same() {
	local shape
	for shape in clos clos3 rail dragonfly torus; do
		keeps values generate --shape $shape
	done
	keeps values generate --planes 2 --parallel 2 --sids both
	# shellcheck source=selftests/support/lab_folder.sh
	source "$RELEASE_TREE/selftests/support/lab_folder.sh"
	lab_folder lab
	cables_csv >cables.csv
	keeps values import lab
	keeps values import cables.csv
	keeps fields import cables.csv --assign
	keeps values import "$FABRIC" --format sflow-rt
}

test_plans_keep_their_fields_and_their_coverage() {
	local topology
	"$RELEASE" generate --sids none >ecmp.yaml
	for topology in "$FABRIC" "$RELEASE_TREE/docs/examples/ways-home.yaml" ecmp.yaml; do
		keeps fields plan -t "$topology" --node h1
		keeps fields plan -t "$topology"
		holds ".coverage.covered >= $(jq .coverage.covered old)"
	done
}

# fleet EDIT: snapshots of the release's plan, with the jq filter applied to each path.
fleet() {
	"$RELEASE" plan -t "$FABRIC" --json | jq -c '
		def over($name): any(.route[] // ""; startswith($name));
		.paths | group_by(.node)[] | {format: "fabprobe-snapshot", version: 1, node: .[0].node,
			time_ms: 1798000000000, window_ms: 10000,
			paths: map({route, sent: 10000, lost: 0, large_sent: 1250} | '"$1"')}' >fleet.json
}

VERDICTS='[.findings[] | [.level, .kind, .link, .node, .candidates]], .summary.nodes, .summary.sent, .summary.lost'

test_reports_keep_their_fields_their_verdicts_and_their_metrics() {
	local edit
	while read -r edit; do
		fleet "$edit"
		keeps fields report fleet.json -t "$FABRIC"
		agree_on "$VERDICTS"
		both report fleet.json -t "$FABRIC" --metrics -
		keeps_series old out
		keeps fields denylist fleet.json -t "$FABRIC" --hold-down 0s
		agree_on '.denied, .weights'
	done <<-'EOF'
		.
		if over("leaf1:Ethernet0") then .lost = .sent | .since_ms = 1797999995000 else . end
		if over("leaf1:Ethernet0") then .lost = 300 | .large_lost = 40 else . end
		if over("leaf1:Ethernet0") then .lost = 200 | .large_lost = 200 else . end
		if over("spine1:") then .lost = .sent else . end
		select(.route[0] | startswith("h1:") | not)
	EOF
}

test_bgp_reports_are_the_same() {
	"$RELEASE_TREE/selftests/support/bmp.py" 'both + leaf1.announce("10.1.0.1", "10.1.0.2") +
		leaf1.withdraw("10.1.0.1", at=100) + leaf2.announce("10.1.0.1", at=101) +
		leaf1.down(at=105) + leaf1.up(at=108) + leaf1.announce("10.1.0.2", at=110)' >session.bmp
	keeps fields routes session.bmp -t "$FABRIC" --locate 10.1.0.1
	agree_on '.prefixes, .located, [.findings[].kind]'
}

test_nic_counters_are_the_same() {
	mkdir -p rdma/mlx5_0/ports/1/hw_counters
	echo 1 >rdma/mlx5_0/ports/1/hw_counters/np_cnp_sent
	echo 5 >rdma/mlx5_0/ports/1/hw_counters/local_ack_timeout_err
	keeps values nics --rdma-root rdma
}

test_public_captures_and_topologies_give_the_same_results() {
	local file
	[[ -d $DATA ]] || skip "no public files in $DATA"
	for file in "$DATA"/{roce,mirror,sflow,srv6}/*; do
		both replay "$file" --json
		# The release counted the samples that an agent had dropped before the capture began.
		kept values <(jq 'del(.sampling.sflow.dropped, .agents[]?.dropped)' old) out || fail "in $file"
	done
	find "$DATA/topology" -mindepth 1 >files
	while read -r file; do
		# A file that the release refused may be read today.
		"$RELEASE" import "$file" >/dev/null 2>&1 || (($? == 1)) || continue
		keeps values import "$file"
	done <files
}

run_tests
