#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# Sourced after lab.sh by the scenarios of plain ECMP. Linux routes their labs, and sends the ICMP.

# routed_fabric [GENERATE OPTION]...: prints a topology whose links between switches are /31s.
routed_fabric() {
	fabprobe generate --sids none --json "$@" | jq 'reduce (.links | to_entries[]) as $link (.;
		reduce (0, 1) as $side (.; ($link.value.endpoints[$side] | split(":")) as [$node, $port] |
			if .nodes[$node].role == "host" then . else
				.nodes[$node].ports[$port].addresses = ["10.128.0.\(2 * $link.key + $side)"] end))'
}

routes_known() {
	lab snapshot --window 1s | jq -s . >out
	holds '[.[].paths[].trace // empty] | length > 0 and all(.state == "known" and .confirmed_ms > .since_ms)'
}

path_is_down() {
	lab snapshot --window 1s | jq -s . >out
	holds 'any(.[].paths[]; .state == "down")'
}

# blamed [FILE]: the links and switches that the report holds at fault. A busy machine delays probes,
# which makes a lossy link look congested and a healthy one slow. Its switches also really do reorder.
blamed() {
	jq -r '[.findings[] | select(.level != "info" and (.kind | test("^(links?|switch|nic|never|mtu|queue)")) and
		(.kind | test("bypassed|slow|reordering") | not) and
		(.message | test("^(an unidentified hop|paths through)|stopped reflecting") | not)) |
		select(.candidates | not) | .node // (.link // [] | join(" "))] | unique | join(", ")' "${1:-out}"
}

bypassed() {
	jq -r '[.findings[] | select(.kind | test("bypassed")) | .node // (.link | join(" "))] | sort | join(", ")' out
}

# judge_report: notes in ./wrong whatever the report in ./out blames besides $GUILTY. To call a link
# congested is not to blame it, and a busy machine has queues of its own.
judge_report() {
	local accused
	jq 'del(.findings[] | select(.kind == "link_congested"))' out >accusations
	accused=$(blamed accusations)
	[[ -z $accused || $accused == "${GUILTY:-}" ]] || jq -c .findings out >>wrong
}

# report_shows BLAMED BYPASSED
report_shows() {
	judge_report
	[[ "$(blamed); $(bypassed)" == "$1; $2" ]] ||
		fail "expected \"$1; $2\" of: $(jq -c '{window_ms, findings, notes}' out | head -c 3000)"
}

# sees BLAMED BYPASSED [SNAPSHOT OPTION]...
sees() {
	fleet_report "${@:3}"
	report_shows "$1" "$2"
}

nothing_else_was_blamed() {
	[[ ! -s wrong ]] || fail "a report blamed the wrong part: $(head -c 3000 wrong)"
}

# on_switches COMMAND...
on_switches() {
	local node
	for node in $(fabprobe import "$LAB_TOPOLOGY" --json 2>/dev/null |
		jq -r '.nodes | to_entries[] | select(.value.role != "host") | .key'); do
		on "$node" "$@"
	done
}
