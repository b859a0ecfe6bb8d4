// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/analysis/locate/span.h"

#include <math.h>

#include "maps/path.h"

/* A probe's fate is known only after its timeout, and clocks differ a little. */
#define LAG_MS 300
/* An outage is dated to the second in which it began. */
#define BUCKET_MS 1000
/* A lossy path that has lost this many would have counted a run of them as an outage. */
#define RUN_PROBES 16
#define SPARE_PROBES 2

static struct trouble_span whole_window(const struct reporter *reporter)
{
	return (struct trouble_span){
		.from_ms = (double)reporter->time_ms - (double)reporter->window_ms,
		.to_ms = (double)reporter->time_ms,
		.length_ms = (double)reporter->window_ms,
		.reporter = reporter,
	};
}

struct trouble_span covered_span(const struct fleet *fleet, uint32_t path)
{
	const struct path_trouble *trouble = path_trouble(fleet, path);
	struct trouble_span span = whole_window(path_reporter(fleet, path));

	span.from_ms = MIN(MAX(span.from_ms, (double)trouble->from_ms), span.to_ms);
	if (trouble->until_ms)
		span.to_ms = MIN(MAX((double)trouble->until_ms - LAG_MS, span.from_ms), span.to_ms);
	span.length_ms = span.to_ms - span.from_ms;
	return span;
}

struct trouble_span outage_span(const struct fleet *fleet, uint32_t id)
{
	const struct path_trouble *trouble = path_trouble(fleet, id);
	const struct fleet_path *path = &fleet->paths.items[id];
	struct trouble_span span = whole_window(path_reporter(fleet, id));
	uint64_t lost = trouble->counts.outage_lost ? trouble->counts.outage_lost : path->lost;
	double since_ms = (double)trouble->since_ms;

	if (lost + trouble->counts.no_carrier)
		span.length_ms *= (double)(lost + trouble->counts.no_carrier) /
				  (double)(path->sent + trouble->counts.no_carrier);
	if (trouble->counts.outages > 1)
		return span;
	if (path->state == PATH_DOWN) {
		/* The share of lost probes overstates it where they are only the window's last. */
		if (trouble->counts.loss_events && since_ms < span.to_ms &&
		    span.to_ms - since_ms + LAG_MS < span.length_ms)
			span.length_ms = span.to_ms - since_ms;
		span.from_ms = span.to_ms - span.length_ms;
	} else if (since_ms > span.from_ms && since_ms < span.to_ms &&
		   span.reporter->window_ms <= FP_BUCKETS * BUCKET_MS) {
		span.from_ms = since_ms - LAG_MS;
		span.to_ms = MIN(since_ms + BUCKET_MS + span.length_ms, span.to_ms);
	}
	return span;
}

struct trouble_span loss_span(const struct fleet *fleet, uint32_t path)
{
	struct trouble_span span = whole_window(path_reporter(fleet, path));
	double first_ms = INFINITY, last_ms = 0;

	for_each_episode(episode, fleet, path) {
		if (!episode->lost)
			continue;
		first_ms = MIN(first_ms, (double)episode->time_ms);
		last_ms = MAX(last_ms, (double)(episode->time_ms + episode->len_ms));
	}
	if (first_ms < MIN(last_ms, span.to_ms)) {
		span.from_ms = MAX(first_ms, span.from_ms);
		span.to_ms = MIN(last_ms, span.to_ms);
		span.length_ms = span.to_ms - span.from_ms;
	}
	return span;
}

double span_seen_ms(const struct fleet *fleet, const struct trouble_span *span, uint32_t path)
{
	struct trouble_span window = covered_span(fleet, path);
	double later_ms = (double)window.reporter->time_ms - (double)span->reporter->time_ms;

	/* So great a difference is as likely a wrong clock, and says nothing of what came first. */
	if (fleet->timeless || (!fleet->period && fabs(later_ms) > FLEET_SKEW_MS))
		return span->length_ms;
	if (fabs(later_ms) <= SIMULTANEOUS_MS) {
		window.from_ms -= later_ms;
		window.to_ms -= later_ms;
	} else if (later_ms < 0) {
		window.to_ms -= LAG_MS;
	} else {
		window.from_ms += LAG_MS;
	}
	return span->length_ms - MAX(window.from_ms - span->from_ms, 0) -
	       MAX(span->to_ms - window.to_ms, 0);
}

bool carried_probes_during(const struct fleet *fleet, const struct trouble_span *outage,
			   uint32_t id)
{
	const struct probe_counts *counts = &path_trouble(fleet, id)->counts;
	const struct fleet_path *path = &fleet->paths.items[id];
	double window_ms = covered_span(fleet, id).length_ms;
	double seen_ms = span_seen_ms(fleet, outage, id);
	uint64_t missed = path->lost;

	if (path_trouble(fleet, id)->until_ms && seen_ms <= 0)
		return false;
	if (seen_ms >= window_ms || !outage->reporter->window_ms)
		return true;
	if (path->state == PATH_LOSSY && path->lost >= RUN_PROBES)
		missed = counts->outage_lost;
	return seen_ms / window_ms * (double)(path->sent + counts->no_carrier) >
	       (double)(missed + counts->no_carrier + SPARE_PROBES);
}
