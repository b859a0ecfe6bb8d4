#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# A link's life as an operator sees it, with only the Debian package and its units. Each host and the
# head is a machine under systemd. Slurm, Prometheus and Alertmanager are Debian's, beside the head.
#
#     spine1 spine2 spine3 spine4
#         leaf1         leaf2          head
#        h1   h2       h3   h4
# shellcheck source=selftests/support/lab.sh
source "$(dirname "$0")/../support/lab.sh"
# shellcheck source=selftests/support/machine.sh
source "$TOP/selftests/support/machine.sh"
# shellcheck source=selftests/support/slurm.sh
source "$TOP/selftests/support/slurm.sh"
# shellcheck source=selftests/support/alerting.sh
source "$TOP/selftests/support/alerting.sh"

DEB=${FABPROBE_DEB:?run this with make package-test}
TOPOLOGY=/etc/fabprobe/topology.yaml
LINK="leaf1:swp1 - spine1:swp1"
WEEK_MS=$((7 * 86400000))
declare -A MACHINES CGROUPS

clean_up() {
	local name
	for name in "${!MACHINES[@]}"; do
		(cd "$name" && MACHINE=${MACHINES[$name]} MACHINE_CGROUP=${CGROUPS[$name]} machine_halt)
	done
	lab down
}

# at MACHINE COMMAND...
at() {
	(cd "$1" && inside "${@:2}")
}

# install_on NAME [NODE]: the timers are all that is changed, to run every few seconds.
install_on() {
	local timer
	mkdir -p "$1/shared/textfiles"
	cd "$1"
	machine_boot "${@:2}"
	MACHINES[$1]=$MACHINE CGROUPS[$1]=$MACHINE_CGROUP
	inside dpkg --install "$(cp "$DEB" shared && basename "$DEB")" >/dev/null
	lab topology | inside tee $TOPOLOGY >/dev/null
	inside mkdir -p /var/lib/prometheus/node-exporter
	inside mount --bind textfiles /var/lib/prometheus/node-exporter
	for timer in metrics fleet; do
		printf '[Timer]\nOnUnitActiveSec=3s\n' |
			inside install -D -m 644 /dev/stdin /etc/systemd/system/fabprobe-$timer.timer.d/often.conf
	done
	inside systemctl daemon-reload
	cd ..
}

# Slurm's files must have the same path on the head as out here.
start_slurm_for_the_head() {
	cd head/shared
	start_slurm h1 h2 h3 h4
	at .. sh -c "mkdir -p ${PWD%/*} /etc/slurm && ln -s /root $PWD && cp slurm.conf /etc/slurm"
	cd ../..
}

# says STATUS FILTER COMMAND...: on the head, of Prometheus's evidence.
says() {
	run "$1" at head fabprobe "${@:3}" --prometheus "$PROMETHEUS" -t $TOPOLOGY --json
	holds "$2"
}

# The incidents that call for a drain. A busy machine may add others, of hosts that were slow.
incidents_are() {
	run 0 at head fabprobe incidents --json
	same "$(jq -r '[.incidents[] | select(.action == "drain") | "\(.state) \(.where)"] | join(", ")' out)" "$1"
}

has_reported_since() {
	(($(awk '/^fabprobe_report_timestamp_seconds/ { print int($2) }' head/shared/textfiles/fabprobe-fleet.prom) > $1))
}

# The hosts' snapshots, as they would be a week from now, reach the timer through a launcher.
a_week_later_is() {
	local host
	for host in h1 h2 h3 h4; do
		at $host fabprobe snapshot --window 3s |
			jq -c "walk(if type == \"number\" and . > 1e12 then . + $WEEK_MS else . end)" >next
		mv next head/shared/$host.json
	done
	incidents_are "$1"
}

test_a_lossy_link_from_its_alert_to_its_return_a_week_after_the_repair() {
	local host across beside
	lab up --leaves 2 --spines 4 --no-attach
	for host in h1 h2 h3 h4; do
		install_on $host $host
		at $host sed -i 's/^ATTACH_OPTIONS="/&--interval 5ms /' /etc/default/fabprobe
		at $host systemctl enable --now fabprobe fabprobe-metrics.timer
	done
	install_on head
	dpkg-deb --extract "$DEB" package
	start_alerting "*/shared/textfiles" "$PWD/package/usr/share/doc/fabprobe/monitoring"
	start_slurm_for_the_head
	await 60 says 0 '.summary.healthy_links == 12' report
	at head systemctl enable --now fabprobe-fleet.timer
	await 60 has_reported_since 0
	await 60 alerts_are ""

	across=$(cd head/shared && start_job h1,h3) beside=$(cd head/shared && start_job h3,h4)
	lab fault leaf1:swp1 --loss 30%
	await 90 alerts_are "active link_lossy $LINK"
	holds '.[0].annotations | (.loss | endswith("%")) and (.next_step | startswith("drain the link"))'
	incidents_are "open $LINK"
	at head grep -q "$LINK loses" /var/lib/fabprobe/report.html
	run 0 at head fabprobe drain leaf1:swp1 -t $TOPOLOGY --dry-run --json
	holds ".jobs == [\"$across\"]"
	scancel "$across" "$beside"
	await 60 says 1 '.verdict == "network" and [.findings[].link[0]] == ["leaf1:swp1"]' job --id "$across"
	await 60 says 0 '.verdict == "clean" and .nodes == ["h3", "h4"]' job --id "$beside"

	run 0 at head fabprobe drain leaf1:swp1 -t $TOPOLOGY --reason "dirty optic"
	run 1 at head fabprobe drain leaf1:swp2 -t $TOPOLOGY
	await 60 alerts_are ""
	incidents_are "drained $LINK"
	await 60 says 1 '.message | test("still faulty")' undrain leaf1:swp1 --window 10s --max-loss 1%
	lab heal
	await 90 says 0 .proven undrain leaf1:swp1 --window 10s --max-loss 1%
	# The timer's window of five minutes still has the losses, which are no failed repair.
	await 60 has_reported_since $((EPOCHSECONDS + 1))
	incidents_are "closed $LINK"
	alerts_are ""

	at head systemctl stop fabprobe-fleet.timer fabprobe-fleet.service
	lab fault leaf1:swp1 --loss 30%
	echo "FLEET_OPTIONS=\"--gather 'pdsh -R exec -w h[1-4] cat /root/%h.json' --slurm -t $TOPOLOGY\"" |
		at head tee -a /etc/default/fabprobe
	a_week_later_is "closed $LINK"
	at head systemctl start fabprobe-fleet.timer
	await 60 a_week_later_is "open $LINK, closed $LINK"
	holds "any(.offenders[]; .where == \"$LINK\" and .incidents >= 2 and .failed_repairs == 1)"
	await 60 at head grep -q "second time in 30 days; its last repair has failed" /var/lib/fabprobe/report.html
	await 60 alerts_are "active link_lossy $LINK"

	at head dpkg --remove fabprobe
	run 3 at head systemctl is-active fabprobe-fleet.timer
}

run_tests
