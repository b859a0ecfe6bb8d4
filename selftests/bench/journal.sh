#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# The journal with a million incidents, and the check of a drain at full size. Times are CPU seconds.
set -euo pipefail
PATH=$(cd "$(dirname "$0")/../.." && pwd)/build:$PATH
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
# No cluster is asked for its jobs.
export SLURM_CONF=/dev/null

NOW_MS=1798000000000 DAY_MS=86400000

# measure WHAT COMMAND...: the median of three runs. $BEFORE runs before each.
measure() {
	for _ in 1 2 3; do
		${BEFORE:-true}
		command time -qo time -f '%U %S %M' "${@:2}" >out || (($? == 1))
		awk '{ print $1 + $2, $3 / 1024 }' time
	done | sort -n | awk -v what="$1" 'NR == 2 { printf "  %s: %.2f s and %d MiB\n", what, $1, $2 }'
}

# fill DAYS: a million incidents on 50,000 links, spread evenly over so many days, each with two
# modules. A thousand are still open.
fill() {
	rm -f full.db
	fabprobe report fleet.json --record --db full.db >/dev/null || (($? == 1))
	sqlite3 full.db <<-EOF
		DELETE FROM incidents;
		WITH RECURSIVE each(n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM each WHERE n < 999999),
			ports AS (SELECT n, 'leaf' || (n * 7919 % 50000 / 50 + 1) || ':swp' || (n * 7919 % 50 + 1) AS near,
				'spine' || (n * 7919 % 50 + 1) || ':swp' || (n * 7919 % 50000 / 50 + 1) AS far,
				$NOW_MS - $DAY_MS / 24 - (1000000 - n) * $1 * $DAY_MS / 1000000 AS began FROM each)
		INSERT INTO incidents (key, place, port, far_port, link_count, kind, level, action, message, first_ms, last_ms,
			closed_ms, worst_loss, last_loss, fleet_size, failed_repair)
		SELECT near || ' - ' || far, near || ' - ' || far, near, far, 0, 'link_lossy', 'warn', 'drain',
			near || ' - ' || far || ' loses 0.50% of probes (0.40% to 0.62%)', began, began + 600000,
			iif(n < 999000, began + 660000, NULL), 0.005, 0.005, 64, 0 FROM ports;
		INSERT INTO modules SELECT id, 'A' || (id % 50000), port, 'DR4', first_ms FROM incidents;
		INSERT INTO modules SELECT id, 'B' || (id % 50000), far_port, 'DR4', first_ms FROM incidents;
	EOF
}

fresh_copy() {
	cp full.db used.db
}

fabprobe generate --leaves 32 --spines 16 --hosts 16 >fabric.yaml
"$(dirname "$(command -v fabprobe)")/selftests/bench/simulate" fabric.yaml leaf{1..10}:swp3=2% |
	jq -c ".time_ms = $NOW_MS" >fleet.json
echo "A report on 1,024 links, of which 10 are faulty"
measure "with no journal" fabprobe report fleet.json --db absent.db
for days in ${DAYS:-1095 365}; do
	fill "$days"
	echo "A million incidents in $days days: $(du -m full.db | cut -f 1) MiB"
	BEFORE=fresh_copy measure "report --record" fabprobe report fleet.json --record --db used.db
	month=(--since $((NOW_MS - 30 * DAY_MS)) --until "$NOW_MS" --db full.db)
	measure "incidents of a month" fabprobe incidents "${month[@]}"
	measure "the same as JSON" fabprobe incidents "${month[@]}" --json
	echo "  the month has $(jq '.incidents | length' out) incidents"
done

fabprobe generate --planes 32 --leaves 128 --spines 256 --hosts 256 >fabric.yaml
echo "2,097,152 links"
measure "drain a spine" fabprobe drain p3-spine7 -t fabric.yaml --db full.db --dry-run 2>/dev/null
