#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# `report --html` and `accept --html`, as Chromium shows it.
# shellcheck source=selftests/support/snapshots.sh
source "$(dirname "$0")/../support/snapshots.sh"

# browse [OPTION]...: leaves what the browser made of ./page.html in ./out, and checks what is true
# of every page: it is inert, whole, and legible.
browse() {
	local browser=${CHROMIUM:-chromium} options=("$@")
	command -v "$browser" >/dev/null || [[ -n ${CI:-} ]] || skip "needs chromium"
	((EUID)) || options+=(--no-sandbox)
	cp "$TOP/selftests/support/page_probe.html" .
	HOME=$PWD "$browser" --headless --disable-gpu --disable-quic --no-first-run --disable-background-networking \
		--disable-component-update --disable-sync --user-data-dir="$PWD/profile" --allow-file-access-from-files \
		"${options[@]}" --dump-dom "file://$PWD/page_probe.html" >dom 2>browser.err
	printf '%b' "$(sed -n 's/.*<pre id="result">\(.*\)<.pre>.*/\1/p' dom | sed 's/%/\\x/g')" >out
	holds '(.sections[0] | IN("findings", "terms")) and .strayLinks == [] and .overlapping + .spilling == 0 and
		(.tooWide | not) and .contrast >= 4.5'
	holds '.elements - ("html head meta title style body header nav section footer article figure figcaption
		details summary div h1 h2 h3 p a b i br span small code dl dt dd
		table caption thead tbody tr th td svg g path rect text" | [scan("\\w+")]) == []'
	holds '.attributes | all(test("^on|src") | not)'
	! grep -E 'url\(|@import|[ "MQVH(-](nan|inf)\b' page.html || fail "it fetches something, or a number is none"
}

# h1 and h3 write to h4. The switches saw only which way h1's flow went.
INCAST='{"event": "incast_congestion", "time": 1797999995000, "duration_ms": 2000, "node": "leaf2", "port": "swp4",
	"seen_by": "sflow", "agent": "172.16.0.2", "destination": "10.0.0.4", "bps": 9e10,
	"sources": [{"source": "10.0.0.1", "node": "h1", "bps": 6e10}, {"source": "10.0.0.3", "node": "h3", "bps": 3e10}],
	"paths": [{"keys": {"ipsource": "10.0.0.1", "ipdestination": "10.0.0.4"}, "bps": 6e10, "path": [
		{"node": "leaf1", "port": "swp3"},
		{"node": "spine1", "port": "swp1", "remotenode": "leaf1"},
		{"node": "leaf2", "port": "swp1", "remotenode": "spine1"}]}]}'

# small_fleet: spine2 is dead, the link from leaf2 to spine1 loses 2%, and there is that incast.
small_fleet() {
	FABRIC=fabric.yaml
	fabprobe generate --leaves 2 --spines 3 --hosts 2 >$FABRIC
	snapshots 'if over("spine2:") then .lost = .sent elif over("leaf2:swp1") then .lost = .sent / 50 else . end |
		.rtt = {samples: 100, floor_ns: (2000 * (.route | length)), p50_ns: 20000, p99_ns: 90000}' |
		jq -c --argjson incast "$INCAST" 'if .node == "h2" then .incasts = [$incast] else . end'
}

test_a_small_fabric_is_drawn_whole_in_light_and_dark() {
	small_fleet >fleet.json
	run 1 fabprobe report fleet.json -t $FABRIC --html page.html
	contains out "spine2 forwards nothing"
	browse
	holds '.findings | length == 2 and .[0] == "spine2 forwards nothing"'
	holds '(.nodes | length) == 9 and (.faulty | sort) == ["leaf2:swp1 - spine1:swp2", "spine2"]'
	holds '.marked == ["leaf1:swp2 - spine2:swp1: ✖ 100%", "leaf2:swp1 - spine1:swp2: ▲ 2.0%",
		"leaf2:swp2 - spine2:swp2: ✖ 100%"]'
	holds '.flows == ["h1 to leaf1: 60 Gbit/s", "leaf1 to spine1: 60 Gbit/s", "spine1 to leaf2: 60 Gbit/s",
		"leaf2 to h4: 90 Gbit/s"]'
	holds '.funnel == .flows and .unseen == ["h3 to leaf2: 30 Gbit/s"]'
	holds '(.bars | length) == 3 and (.spreads[0] | startswith("4 paths of 2 hops"))'
	holds '.ground > 0.8 and (.shades | length == 6 and . == (unique | reverse))'
	browse --blink-settings=preferredColorScheme=0
	holds '.ground < 0.05 and (.shades | length == 6 and . == unique)'
}

test_names_stay_text() {
	local evil='"'\''><img src=x onerror=alert(1)></title></svg><script>alert(2)</script>&amp;%s%n'
	small_fleet | jq -c --arg evil "$evil" 'walk(if type == "string" then
		gsub("(?<name>(leaf|spine|swp|h)[0-9])"; .name + $evil) else . end)' >fleet.json
	printf '<iframe src=x>\033[31m\377\n' >>fleet.json
	run 1 fabprobe report fleet.json --html -
	mv out page.html
	iconv -f UTF-8 page.html >/dev/null
	contains page.html '&lt;iframe src=x&gt;\x1b[31m\xff'
	browse
	same "$(jq -r '.findings[0]' out)" "spine2$evil forwards nothing"
	holds '(.nodes | length) == 9 and (.funnel | length) == 4 and (.marked | length) == 3'
}

# clos PLANES LEAVES SPINES LOST: a host on each leaf probes every spine. LOST is jq, of $p, $l and $s.
clos() {
	jq -nc "range(1; $2 + 1) as \$l | {format: \"fabprobe-snapshot\", version: 1, node: \"h\(\$l)\",
		time_ms: 1798000000000,
		window_ms: 10000, paths: [range(1; $1 + 1) as \$p | range(0; $3 + 1) as \$s | \"p\(\$p)-leaf\(\$l)\" as \$leaf |
			[\"h\(\$l):e\(\$p)\", \$leaf + \":down\"] + if \$s > 0 then
			[\$leaf + \":u\(\$s)\", \"p\(\$p)-spine\(\$s):d\(\$l)\"] else [] end |
			{route: (. + reverse), sent: 10000, lost: ($4)}]}"
}

# shellcheck disable=SC2016 # These are jq's variables.
test_a_large_fabric_is_summarised_and_detailed_only_around_findings() {
	local size
	clos 3 64 64 'if [$p, $l, $s] == [2, 41, 23] then 100 else 0 end' >fleet.json
	run 1 fabprobe report fleet.json --html page.html
	browse
	holds '.planes == ["Plane p2: 4,160 links, 1 finding", "Plane p1: 4,160 links, no findings",
		"Plane p3: 4,160 links, no findings"]'
	holds '.faulty == ["p2-leaf41:u23 - p2-spine23:d41"] and .marked == [.faulty[0] + ": ▲ 1.0%"] and
		(.nodes | length) < 20'
	size=$(stat -c %s page.html)

	clos 3 96 96 'if [$p, $l, $s] == [2, 41, 23] then 100 else 0 end' >fleet.json
	run 1 fabprobe report fleet.json --html page.html
	(($(stat -c %s page.html) < size * 11 / 10)) || fail "the page grows with the fabric"
}

# shellcheck disable=SC2016 # These are jq's variables.
test_a_thousand_findings_with_long_names_stay_under_5_mb() {
	clos 40 24 16 'if $s > 0 and ($l + $s) % 12 == 0 then 10000 else 0 end' |
		sed -E "s/(leaf|spine)[0-9]+/&$(printf "'%.0s" {1..100})/g" >fleet.json
	run 1 fabprobe report fleet.json --html page.html --json
	holds '.findings | length > 1000'
	(($(stat -c %s page.html) < 5000000)) || fail "$(stat -c %s page.html) bytes"
	contains page.html "more findings; --json lists them all" "more planes" "</html>"
}

test_every_shape_of_fabric_and_none_at_all_make_a_page() {
	local shape
	FABRIC=fabric.yaml
	for shape in "--parallel 2" "--sids none" "--planes 2" "--leaves 1 --spines 1 --hosts 1" \
		"--shape torus --sides 3x3"; do
		# shellcheck disable=SC2086 # Its words.
		fabprobe generate $shape >$FABRIC
		snapshots 'if over("h1:") then .lost = .sent else . end' | grep -v '"node":"h2"' >fleet.json
		run 1 fabprobe report fleet.json -t $FABRIC --html -
		contains out '<title>h1</title>' "</html>"
	done
	mv out page.html
	browse
	echo '{"format": "fabprobe-snapshot", "version": 1, "node": "h1", "time_ms": 1, "window_ms": 1, "paths": []}' \
		>fleet.json
	run 0 fabprobe report fleet.json --html -
	contains out "No path is probed" "</html>"
}

# shellcheck disable=SC2016 # These are jq's variables.
test_neighbours_faults_are_on_rows_with_their_own_names() {
	clos 1 40 20 'if [$l, $s] == [7, 3] then 100 elif [$l, $s] == [8, 12] then 300 else 0 end' >fleet.json
	run 1 fabprobe report fleet.json --html page.html
	contains page.html ">p1-leaf9–10<"
	browse
	holds '.blocks == [["p1-leaf7", "p1-leaf7:u3 - p1-spine3:d7"], ["p1-leaf8", "p1-leaf8:u12 - p1-spine12:d8"]]'
}

# Two rails of two leaves. Every cable has a label, and every switch a rack.
labelled_rails() {
	FABRIC=fabric.json
	fabprobe generate --shape rail --planes 2 --leaves 2 --spines 4 --hosts 2 --json |
		jq '.links |= [to_entries[] | .value + {label: "C<\(.key)>"}] |
			.nodes |= with_entries(.value += if .value.role == "host" then {} else {rack: "R-\(.key)"} end)' >$FABRIC
}

test_a_finding_has_what_a_ticket_needs_and_each_rail_a_row() {
	local faults='if over("rail1-leaf1:swp1") then .lost = .sent / 10 elif over("h4:eth2") then .lost = .sent / 50 else
		. end'
	labelled_rails
	TIME_MS=1797000000000 snapshots "$faults" | run 1 fabprobe report - --record
	TIME_MS=1797000060000 snapshots | run 0 fabprobe report - --record
	snapshots "$faults" | run 1 fabprobe report - --record -t $FABRIC --html page.html
	browse
	holds '.facts[:6] == ["Next: drain the link; clean and reseat its optics",
		"Impact: 2 hosts can send across it (h1, h2). Without it, rail1-leaf1 has 75% of its paths.", "Cable: C<0>",
		"Rack: rail1-leaf1 in R-rail1-leaf1, spine1 in R-spine1", "Incident: 3",
		"Earlier: Incident 1, link_lossy, from 2026-12-11 14:40:00 UTC to 2026-12-11 14:40:00 UTC, losing up to 10%"]'
	holds '[.rows[1:][] | .[:4]] == [["eth1", "2", "4", "8, 1 faulty"], ["eth2", "2", "4, 1 faulty", "8"]]'
}

test_a_certificate_has_dates_a_hash_and_every_cables_bound() {
	labelled_rails
	snapshots '.sent *= 10 | .large_sent = 1000 | if over("h4:eth2") then .lost = .sent / 50 else . end' >results
	run 1 fabprobe accept results -t $FABRIC --max-loss 0.1% --html page.html --json
	mv out verdicts
	browse
	contains page.html "✖ Failed" "10 s on each of 4 nodes" \
		"from 2026-12-23 04:26:30 UTC to 2026-12-23 04:26:40 UTC" \
		"SHA-256 $(fabprobe import $FABRIC --json 2>/dev/null | sha256sum | cut -d ' ' -f 1)" \
		"by fabprobe $(fabprobe --version --json | jq -r .version)"
	holds '.rows | length == 25 and .[1][:3] == ["✖\u00a0fail", "h4:eth2 - rail2-leaf2:swp6", "C<23>"]'
	# A bound is rounded up, and never down.
	holds "[[.rows[1:][][6] | tonumber], $(jq -c '[.links[].loss_bound]' verdicts)] | transpose |
		all(.[0] / .[1] | . > 0.99999 and . < 1.011)"
	refuses 2 "both want stdout" fabprobe accept results --html - --json
}

test_a_group_of_parallel_links_is_marked_and_its_switches_are_not() {
	snapshots | jq -c '.paths |= map(if .route | length == 8 then
		.via = (.route[3] | split(":")[0]) | .route = .route[:2] + [null] + .route[6:] |
		if .via == "spine1" and (.route[1] | startswith("leaf1:")) then .lost = .sent / 50 else . end
		else . end)' >fleet.json
	run 1 fabprobe report fleet.json --html -
	contains out '<title>leaf1 - spine1</title>' 'title="leaf1 - spine1">▲ 2.0%'
	same "$(grep -c 'class="link fault warn" d=' out) $(grep -c 'class="node warn"' out)" "1 0"
}

test_the_page_has_stdout_to_itself_or_a_file() {
	snapshots >fleet.json
	run 0 fabprobe report fleet.json --html -
	same "$(head -n 1 out) $(tail -c 8 out)" "<!DOCTYPE html> </html>"
	refuses 2 "both want stdout" fabprobe report fleet.json --html - --json
	refuses 2 "both want stdout" fabprobe report fleet.json --html - --metrics -
	run 3 fabprobe report fleet.json --html missing/page.html
	contains err "cannot write missing/page.html"
}

test_a_links_lanes_and_a_storms_spread_are_drawn() {
	snapshots | jq -c 'def read($port; $recent): {port: $port, recent_ms: 10000, speed_bps: 400e9, recent: $recent,
			source: (if $port[:1] == "h" then "host" else "prometheus" end),
			tx_nw: {lanes: [1.4e6, 1.5e6, 1.3e6, 1.4e6]}, rx_nw: {lanes: [1e6, 9e5, 1e6, 1e6], low: 2.5e5, high: 3e6}};
		if .node != "h1" then . else .link_ends = [(read("h2:eth1"; {lost_codewords: 90}) | .rx_nw.lanes[2] = 1e5),
			read("leaf1:Ethernet12"; {}), read("h3:eth1"; {pausing_us: 9.9e6}), read("h1:eth1"; {paused_us: 4e6}),
			read("spine1:Ethernet4", "spine2:Ethernet4", "leaf1:Ethernet0", "h4:eth1"; {paused_us: 7e6})]
		end' >fleet.json
	run 1 fabprobe report fleet.json -t "$FABRIC" --html page.html
	browse
	holds '.findings | length == 2'
	contains page.html ">-10.0!</text>" "<title>spine2:Ethernet4</title>"
}

run_tests
