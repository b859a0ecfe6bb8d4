#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# Incidents over weeks of the evidence's clock, and a journal that survives abuse. The sqlite3
# command is the judge of the file.
# shellcheck source=selftests/support/journal.sh
source "$(dirname "$0")/../support/journal.sh"

UPLINK=leaf1:Ethernet0

test_an_incident_opens_worsens_and_closes_under_one_id() {
	lossy_at 0 $UPLINK 1 | record 1
	lossy_at $MINUTE $UPLINK 100 | record 1
	lossy_at $((2 * MINUTE)) $UPLINK 2 | record 1
	holds '.findings[0] | .incident == 1 and .occurrences == 1'
	incidents_are "1 open link_down" --open
	holds ".incidents[0] | .link == [\"$UPLINK\", \"spine1:Ethernet0\"] and .worst_loss == 1 and
		.first_ms == $START and .last_ms == $START + 2 * $MINUTE and .action == \"drain\""
	healthy_at $((3 * MINUTE)) | record 0
	incidents_are "1 closed link_down"
	holds ".incidents[0].closed_ms == $START + 3 * $MINUTE"
	incidents_are "" --open
	# A relapse within minutes is the same incident.
	lossy_at $((5 * MINUTE)) $UPLINK 1 | record 1
	incidents_are "1 open link_down"
}

test_repeats_are_counted_ranked_and_listed_by_period() {
	local day
	for day in 0 40 47 54; do
		lossy_at $((day * DAY)) $UPLINK 1 | record 1
		cp out day$day.json
		lossy_at $((day * DAY + MINUTE)) "$([[ $day == 4? ]] && echo h4:eth1 || echo nothing)" 1 |
			fabprobe report - --record >/dev/null || true
		healthy_at $((day * DAY + 2 * MINUTE)) | record 0
	done
	holds '.findings[0].message | test("time") | not' day40.json
	holds '.findings[0] | .occurrences == 3 and (.message | endswith("; third time in 30 days"))' day54.json
	run 0 fabprobe incidents --json
	holds "[.offenders[] | [.link[0], .incidents]] == [[\"$UPLINK\", 4], [\"h4:eth1\", 2]]"
	incidents_are "5 closed link_lossy, 4 closed link_lossy" --since $((START + 46 * DAY)) --until $((START + 48 * DAY))
	# A report that records nothing still tells of the past.
	lossy_at $((55 * DAY)) $UPLINK 1 | run 1 fabprobe report -
	contains out "fourth time in 30 days"
	run 0 fabprobe incidents
	contains out "REPEAT OFFENDER" "$UPLINK - spine1:Ethernet0"
}

test_hidden_is_not_recovered() {
	lossy_at 0 $UPLINK 1 | record 1
	lossy_at $MINUTE spine1: 100 | record 1
	incidents_are "2 open switch_not_forwarding, 1 open link_lossy"
	healthy_at $((2 * MINUTE)) | jq -c 'del(.paths[] | select(any(.route[]; . == "leaf1:Ethernet0")))' | record 0
	incidents_are "2 closed switch_not_forwarding, 1 open link_lossy"
	healthy_at $((3 * MINUTE)) | jq -c '.paths[].sent = 20' | record 0
	incidents_are "1 open link_lossy" --open
	healthy_at $((4 * MINUTE)) | record 0
	incidents_are "" --open
}

test_a_silent_node_is_an_incident_until_it_reports() {
	healthy_at 0 | grep -v '"node":"h4"' | record 1 -t "$FABRIC"
	healthy_at $MINUTE | grep -v '"node":"h4"' | record 0
	incidents_are "1 open node_silent"
	holds '.incidents[0].node == "h4"'
	healthy_at $((2 * MINUTE)) | record 0
	incidents_are "1 closed node_silent"
}

test_recording_the_same_evidence_again_in_any_order_changes_nothing() {
	local file
	lossy_at 0 $UPLINK 1 >a
	healthy_at $MINUTE >b
	lossy_at $((2 * MINUTE)) $UPLINK 100 >c
	healthy_at $((3 * MINUTE)) >d
	lossy_at $DAY $UPLINK 1 >e
	for file in a b c d e; do
		fabprobe report $file --record >/dev/null || true
	done
	incidents_are "2 open link_lossy, 1 closed link_down"
	sqlite3 $JOURNAL .dump >before
	for file in e a d c b b a e; do
		fabprobe report $file --record >/dev/null || true
	done
	sqlite3 $JOURNAL .dump | diff before -
}

test_acknowledgements_and_notes_are_kept_as_text() {
	local note=$'it\'s "; DROP TABLE incidents; --\e[2J'
	lossy_at 0 $UPLINK 1 | record 1
	run 0 fabprobe incidents 1 --ack --note "$note"
	contains out "Incident 1 is open" acknowledged "DROP TABLE incidents; --\\x1b[2J"
	run 0 fabprobe incidents 1 --ack --json
	holds '.incidents[0] | .acknowledged and [.entries[].event] == ["acknowledged", "note"]'
	same "$(sqlite3 $JOURNAL "SELECT text FROM entries WHERE event = 'note'")" "$note"
	refuses 2 "there is no incident 2" fabprobe incidents 2 --note lost
	refuses 2 "need the id" fabprobe incidents --ack
	refuses 2 "there is no file typo.db" fabprobe incidents --db typo.db
}

test_a_journal_of_version_1_is_read_as_it_is_and_upgraded_by_a_writer() {
	lossy_at 0 $UPLINK 1 | record 1
	sqlite3 $JOURNAL 'DROP TABLE modules; DROP TABLE proven_drains; DROP TABLE counted_ports;
		PRAGMA user_version = 1'
	cp $JOURNAL before
	incidents_are "1 open link_lossy"
	cmp before $JOURNAL
	healthy_at $MINUTE | record 0
	incidents_are "1 closed link_lossy"
	same "$(sqlite3 $JOURNAL 'PRAGMA user_version')" 2
}

test_writers_at_once_lose_nothing() {
	local host
	for host in h1 h2 h3 h4; do
		lossy_at 0 $host:eth1 5 >$host.json
	done
	for host in h1 h2 h3 h4 h1 h2 h3 h4; do
		fabprobe report $host.json --record >/dev/null 2>>said &
	done
	wait
	same "$(cat said)" ""
	run 0 fabprobe incidents --json
	holds '[.incidents[].link[0]] | sort == ["h1:eth1", "h2:eth1", "h3:eth1", "h4:eth1"]'
}

# strike EFFECT: has it befall each write of a recording in turn, until one comes through whole.
strike() {
	local call nth status
	lossy_at 0 $UPLINK 1 | record 1
	cp $JOURNAL pristine
	lossy_at $MINUTE h4:eth1 5 >next
	for call in pwrite64 fdatasync; do
		for ((nth = 1, status = 0; status != 1; nth++)); do
			rm -f $JOURNAL-journal && cp pristine $JOURNAL
			status=0
			{ strace -qq -o /dev/null -e trace=$call -e "inject=$call:$1:when=$nth+" \
				"$TOP/build/fabprobe" report next --record >/dev/null; } 2>>said || status=$?
			"$TOP/build/fabprobe" incidents --json >out
			holds '[.incidents[].state] | . == ["open"] or . == ["open", "closed"]'
			same "$(sqlite3 $JOURNAL 'PRAGMA integrity_check')" ok
		done
		((nth > 3)) || fail "no $call was struck"
		holds '.incidents | length == 2'
	done
}

test_kill_9_at_any_write_loses_nothing() {
	strike signal=KILL
}

test_a_full_disk_at_any_write_loses_nothing() {
	strike error=ENOSPC
	contains said "disk is full"
}

test_a_damaged_foreign_or_later_file_is_refused_and_left_alone() {
	local file
	lossy_at 0 $UPLINK 1 | tee evidence | record 1
	cp "$FABRIC" text.db
	head -c 10000 $JOURNAL >cut.db
	cp $JOURNAL scribbled.db
	head -c 4096 /dev/zero | tr '\0' x | dd of=scribbled.db bs=4096 seek=4 conv=notrunc status=none
	sqlite3 foreign.db 'CREATE TABLE incidents (x)'
	cp $JOURNAL later.db
	sqlite3 later.db 'PRAGMA user_version = 3'
	for file in "text.db:no database" cut.db:damaged scribbled.db:damaged "foreign.db:another program's" \
		"later.db:has version 3"; do
		cp "${file%:*}" before
		refuses 2 "${file#*:}" fabprobe incidents --db "${file%:*}"
		# The report itself must not be lost with its record.
		run 2 fabprobe report evidence --record --db "${file%:*}"
		contains out link_lossy
		contains err "${file#*:}"
		cmp before "${file%:*}"
	done
	run 1 fabprobe report evidence --db cut.db
	contains out "drains are not honoured"
	mkfifo pipe.db
	refuses 2 "not a regular file" fabprobe incidents --db pipe.db
}

run_tests
