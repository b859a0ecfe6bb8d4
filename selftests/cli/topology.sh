#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# Topologies as people write and save them, and what `plan` makes of them.
# shellcheck source=selftests/support/lib.sh
source "$(dirname "$0")/../support/lib.sh"

CLEAN=$EXAMPLES/leaf-spine.yaml

# wrong SED LINE TEXT...: the edited example is refused, with that line and those words.
wrong() {
	sed "$1" "$CLEAN" >wrong.yaml
	refuses 2 "wrong.yaml:$2: " fabprobe plan -t wrong.yaml
	contains err "${@:3}"
}

plans_alike() {
	same "$(fabprobe plan -t "$1" --json)" "$(fabprobe plan -t "$CLEAN" --json)"
}

test_the_plan_has_the_documented_addresses() {
	run 0 fabprobe plan -t "$CLEAN" --json
	holds '.coverage | .links == 8 and .covered == 8'
	holds '[.paths[] | select(.node == "h1") | .destination] ==
		["fcbb:bbbb:10:100::", "fcbb:bbbb:10:20:10:100::", "fcbb:bbbb:10:21:10:100::",
		 "fcbb:bbbb:10:20:11:20:10:100"]'
	holds '.paths[1].route == ["h1:eth1", "leaf1:Ethernet8", "leaf1:Ethernet0", "spine1:Ethernet0",
		"spine1:Ethernet0", "leaf1:Ethernet0", "leaf1:Ethernet8", "h1:eth1"]'
	run 0 fabprobe plan -t "$EXAMPLES/return-paths.yaml" --json
	holds '[.paths[] | select((.route | length) == 8) | .destination + (.segments[0] // "")] == [
		"fcbb:bbbb:11:20:11:e009:d001:0", "fcbb:bbbb:12:20:12:d000::", "fcbb:bbbb:13:20:13::",
		"fcbb:bbbb:14:20:14::2001:db8:4::2", "fcbb:bbbb:15:e001:e005:100::", "fcbb:bbbb:15:e002:e006:100::"]'
}

test_a_node_with_a_domain_finds_itself() {
	run 0 fabprobe plan -t "$CLEAN" --node h3.cluster.example --json
	holds '.coverage.covered == 4 and all(.paths[]; .node == "h3")'
	refuses 2 "perhaps h" fabprobe plan -t "$CLEAN" --node h5
}

test_each_mistake_gets_its_line_cause_and_cure() {
	wrong '26s/leaf1/laef1/' 26 'unknown node "laef1"' 'did you mean "leaf1"?'
	wrong '27s/Ethernet12/Ethernet8/' 27 "leaf1:Ethernet8 is used twice" "line 26" "correct one"
	wrong '8s/:11:/:10:/' 8 "duplicate uN" "line 7" "give each its own"
	wrong '16s/:101:/:100:/' 16 "duplicate SID" "h1:eth1"
	wrong '12s/:100:/:20:/' 12 "the uN of spine1"
	wrong '6s/:21::.48/:20:1::\/64/' 6 "lies inside that of spine1"
	wrong '5s/20::/2x::/' 5 "bad prefix" "such as"
	wrong '5s/20::/20:1::/' 5 "bits set beyond its length"
	wrong '5s/:20::.48/::\/32/' 5 "leaves no uSID"
	wrong '12s/sid: "[^"]*", //' 12 "h1:eth1 has no way back" "give the port a sid"
	wrong '12s/fcbb:bbbb/fcbb:cccc/' 12 "not all in the leaf's block"
	wrong '7s/, sid: "[^"]*"//' 12 "its leaf has no sid"
	wrong '6s/spine2/spine1/' 6 "declared twice"
	wrong '5s/role: spine/role: core/' 5 "host, leaf, spine or switch"
	wrong '26s/speed/sped/' 26 'did you mean "speed"?'
	wrong '26s/400G/400/' 26 "with a suffix"
	wrong '26s/"h1:eth1", //' 26 "exactly two"
	wrong '26s/h1:eth1/h1/' 26 "node:port"
	wrong '3s/26/64/' 3 "at most 63"
	wrong '2s/1/2/' 2 "version 2"
	wrong '10s/^ */\t/' 10 "spaces, not tabs"
	wrong '9s/h1/"h\\e[2J"/' 9 "cannot name a node" '\x1b'
	refuses 2 "cannot read absent.yaml" fabprobe plan -t absent.yaml
	refuses 2 "is empty" fabprobe plan -t /dev/null
}

test_files_as_people_save_them_give_the_same_plan() {
	sed 's/$/\r/' "$CLEAN" >crlf
	(printf '\xef\xbb\xbf' && cat crlf) >bom
	iconv -t UTF-16 crlf >utf16
	iconv -t UTF-16BE "$CLEAN" | gzip >packed
	sed 's/fcbb:bbbb:10::.48/FCBB:BBBB:0010:0000::/; s/role: host/Role: Host/; s/400G/400000/
		s/"\(h[1-4]:eth1\)"/\1/' "$CLEAN" >spelling
	(echo --- && sed -n '/^links/,$p' "$CLEAN" && sed '/^links/,$d' "$CLEAN" && echo ...) >reordered
	sed 's/^nodes:/x-host: \&host {role: host}\nnodes:/; s/^    role: host/    <<: *host/' "$CLEAN" >anchors
	for variant in crlf bom utf16 packed spelling anchors; do
		plans_alike $variant
	done
	plans_alike - <packed
	same "$(fabprobe plan -t reordered --node h2)" "$(fabprobe plan -t "$CLEAN" --node h2)"
}

test_what_cannot_be_covered_is_listed_with_why() {
	sed '6s/, sid: "[^"]*"//' "$CLEAN" >gaps.yaml
	echo '  - {endpoints: ["leaf1:Ethernet16", "spine1:Ethernet16"]}' >>gaps.yaml
	run 0 fabprobe plan -t gaps.yaml --json
	holds '.coverage | .links == 9 and .covered == 5 and (.uncovered | length) == 4'
	holds '[.coverage.uncovered[].reason | test("parallel")] == [true, false, false, true]'
	holds '.paths[1] | .route == ["h1:eth1", "leaf1:Ethernet8", null, "leaf1:Ethernet8", "h1:eth1"] and .via ==
		"spine1"'
	holds '[.paths[] | select(.via) | .flow_label] | unique | length == 16'
	holds '[.coverage.indistinct[].link[0]] == ["leaf2:Ethernet0"]'

	fabprobe generate --shape clos3 --groups 2 | sed 's/::.48"/:7::\/64"/' >wide.yaml
	run 0 fabprobe plan -t wide.yaml
	contains out "do not fit in one address; mark the switches that take an SRH"
	sed -i 's/role: \(leaf\|spine\|switch\)/&, srh: true/' wide.yaml
	run 0 fabprobe plan -t wide.yaml --json
	holds '.coverage | .covered == .links'
}

test_a_name_is_never_a_path() {
	sed 's/^  h1:/  "..\/up":/; s/h1:eth1/..\/up:eth1/' "$CLEAN" >names.yaml
	run 0 fabprobe plan -t names.yaml --out plans
	same "$(cd plans && echo *)" "%2e.%2fup.json h2.json h3.json h4.json"
	holds '.format == "fabprobe-plan" and .node == "../up" and (.paths | length) == 4' plans/%2e.%2fup.json
}

test_input_past_a_limit_is_refused() {
	local level
	echo 'x-0: &a0 [x, x, x, x, x, x, x, x, x, x]' >laughs.yaml
	for level in $(seq 12); do
		echo "x-$level: &a$level [$(printf "*a$((level - 1)), %.0s" $(seq 9)) *a$((level - 1))]" >>laughs.yaml
	done
	refuses 2 "aliases expanded" fabprobe plan -t laughs.yaml
	printf 'x-deep: %s' "$(printf '[%.0s' $(seq 100))" >deep.yaml
	refuses 2 "over 32 deep" fabprobe plan -t deep.yaml
	head -c 100M /dev/zero | tr '\0' a | gzip -1 >endless.gz
	refuses 2 "16 MiB" fabprobe plan -t endless.gz
	gzip <"$CLEAN" | head -c 200 >cut.gz
	refuses 2 "cut short" fabprobe plan -t cut.gz
}

test_a_large_file_reads_alike_however_it_is_edited_or_given() {
	fabprobe generate --leaves 64 --spines 64 --hosts 8 >large.yaml
	(($(stat -c %s large.yaml) > 256 * 1024))
	run 0 fabprobe plan -t - --node h1 --json <large.yaml
	mv out expected
	sed '$ s/$/  # a late comment/' large.yaml >edited.yaml
	cmp expected <(fabprobe plan -t large.yaml --node h1 --json)
	cmp expected <(fabprobe plan -t edited.yaml --node h1 --json)
	sed '$ s/speed/sped/' large.yaml >edited.yaml
	refuses 2 "edited.yaml:$(wc -l <large.yaml): " fabprobe plan -t edited.yaml --node h1
}

run_tests
