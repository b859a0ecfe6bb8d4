#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# The shipped rules, from a report's metrics through Prometheus to Alertmanager.
# shellcheck source=selftests/support/lab.sh
source "$(dirname "$0")/../support/lab.sh"
# shellcheck source=selftests/support/alerting.sh
source "$TOP/selftests/support/alerting.sh"

# report_on FOLDER EDIT: the jq filter says which paths lose probes. Each folder is a reporter of its own.
report_on() {
	mkdir -p "reports/$1"
	fabprobe plan -t fabric.yaml --json | jq -c --argjson time "$(date +%s%3N)" '
		def over($name): any(.route[]; startswith($name));
		.paths | map(select(.standby | not)) | group_by(.node)[] | {format: "fabprobe-snapshot", version: 1,
			node: .[0].node, time_ms: $time, window_ms: 10000,
			paths: map({route, sent: 10000, lost: (if '"$2"' else 0 end)})}' >snapshots.json
	fabprobe report snapshots.json --record --metrics - >"$1.prom" || (($? == 1))
	sed "/^#/ d; /^fabprobe_finding/! d; s/{/{reporter=\"$1\",/" "$1.prom" >"reports/$1/next"
	mv "reports/$1/next" "reports/$1/findings.prom"
}

# One report never blames both a switch and its links, but two reports of different reach can.
test_a_switch_holds_back_the_alerts_of_its_links_and_no_others() {
	local first="link_lossy leaf1:swp1 - spine1:swp1" second="link_lossy leaf2:swp2 - spine2:swp2"
	fabprobe generate --leaves 4 --spines 3 --hosts 4 >fabric.yaml
	report_on links 'over("leaf1:swp1") then 2000 elif over("leaf2:swp2") then 3000'
	start_alerting "reports/*" "$TOP/docs/monitoring"
	await 60 alerts_are "active $first, active $second"
	holds 'map(select(.labels.device == "leaf1"))[0] | .labels.action == "drain" and .labels.severity == "critical" and
		(.annotations | (.loss | test("^(19|20)[.0-9]*%$")) and (.next_step | startswith("drain the link")) and
			(.incident | test("^[12]$")))'

	# The switch is the link's second end here, and its first below.
	report_on switches 'over("spine1:") then 10000'
	await 60 alerts_are "active $second, active switch_not_forwarding spine1, suppressed $first"
	report_on switches 'over("leaf2:") then 10000'
	await 60 alerts_are "active $first, active switch_not_forwarding leaf2, suppressed $second"
}

run_tests
