// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/cli/switch_counters.h"

#include "user/collect/prometheus/selector.h"
#include "user/collect/prometheus/switches.h"

/* A snapshot's window is shorter than the time between two scrapes of a switch. */
static uint64_t window_start_ms(const struct prometheus_request *own, const struct fleet *fleet,
				uint64_t to_ms)
{
	uint64_t window_ms = fleet->window_ms;

	if (own->period.since_ms && own->period.since_ms < to_ms)
		return own->period.since_ms;
	if (!own->query.url)
		window_ms = MAX(window_ms, PROMETHEUS_WINDOW_NS / FP_NS_PER_MS);
	return to_ms - MIN(to_ms, window_ms);
}

static uint64_t latest_ms(const struct fleet *fleet)
{
	uint64_t time_ms = fleet->time_ms;

	vec_for_each(reporter, &fleet->reporters)
		if (reporter->standing == STANDING_USED && reporter->time_ms > time_ms &&
		    reporter->time_ms < fleet->time_ms + FLEET_SKEW_MS)
			time_ms = reporter->time_ms;
	return time_ms;
}

/* A server that has fallen short for all nodes has been named for that already. */
static bool has_general_gap(const struct evidence_gaps *gaps)
{
	vec_for_each(gap, &gaps->list)
		if (!gap->node)
			return true;
	return false;
}

static void gather(const struct switches_request *request, bool expected, struct fleet *fleet,
		   struct evidence_gaps *gaps)
{
	AUTO_SNAPSHOT struct snapshot found = {};
	struct evidence_gap gap = {
		.next_step =
			"check --switch-match, and that the exporter's metrics are in the manual's table",
	};

	if (switches_gather(request, &found.arena, &found.link_ends)) {
		gap.message = arena_printf(&found.arena, "the switches' counters are missing: %s",
					   error_message());
		gap.next_step = "mend the server or narrow --switch-match, and report again";
		error_clear();
	} else if (expected && !found.link_ends.count) {
		gap.message = "Prometheus has no switch's counters at that time";
	}
	if (gap.message && (expected || !has_general_gap(gaps)))
		gaps_add(gaps, &gap);
	fleet_add_link_ends(fleet, &found, NONE);
}

int switch_counters_add(const struct switch_choices *choices, const struct prometheus_request *own,
			struct fleet *fleet, struct evidence_gaps *gaps)
{
	CLEANUP(switch_metrics_free) struct switch_metrics table = {};
	struct switches_request request = { own->query, &table, .to_ms = latest_ms(fleet) };
	bool expected = choices->url || choices->table || choices->matches.count;
	int err;

	if (choices->url)
		request.query.url = choices->url;
	if (!request.query.url)
		return expected ?
			       fail_input(
				       "--switch-metrics and --switch-match go with --prometheus or --switch-prometheus") :
			       0;
	err = switch_metrics_load(choices->table, &table);
	if (!err && choices->matches.count)
		err = matchers_parse(choices->matches.items, choices->matches.count, &table.arena,
				     &request.matchers);
	else if (!err)
		err = matchers_parse(own->matches, own->match_count, &table.arena,
				     &request.matchers);
	request.from_ms = window_start_ms(own, fleet, request.to_ms);
	if (!err && request.from_ms < request.to_ms)
		gather(&request, expected, fleet, gaps);
	return err;
}
