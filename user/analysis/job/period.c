// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* How well the evidence covers a job's period, and when in it a fault showed. */
#include "user/analysis/job/judge.h"

/* Snapshots that a timer takes leave small gaps between their windows. */
#define LEAST_COVERAGE 0.9
/* What kills a job comes just before its end, so no more than this may be missing there. */
#define MOST_MISSING_AT_END_MS 2000

struct coverage_of_host {
	uint64_t covered_ms;
	uint64_t last_ms;
};

struct window {
	uint32_t host;
	uint64_t from_ms, to_ms;
};

static int by_host_and_time(const void *first, const void *second)
{
	const struct window *a = first, *b = second;

	return a->host != b->host ? COMPARE(a->host, b->host) : COMPARE(a->from_ms, b->from_ms);
}

static uint64_t window_start_ms(const struct reporter *reporter)
{
	return reporter->time_ms - MIN(reporter->window_ms, reporter->time_ms);
}

/* Adds up, for each host, how much of the period its snapshots cover, counting no time twice. */
static void measure(const struct judge *self, uint64_t until_ms, struct coverage_of_host *hosts)
{
	const struct fleet *fleet = self->fleet;
	AUTO_VEC(struct window) windows = {};

	vec_for_each(reporter, &fleet->reporters) {
		uint32_t host = topology_match_node(self->topology,
						    names_text(&fleet->node_names, reporter->node));

		if (host != NONE &&
		    (reporter->standing == STANDING_USED || reporter->standing == STANDING_EARLIER))
			vec_push(&windows, { .host = host,
					     .from_ms = window_start_ms(reporter),
					     .to_ms = MIN(reporter->time_ms, until_ms) });
	}
	vec_sort(&windows, by_host_and_time);
	vec_for_each(window, &windows) {
		struct coverage_of_host *host = &hosts[window->host];
		uint64_t from_ms =
			MAX(host->last_ms, MAX(window->from_ms, self->question->since_ms));

		if (window->to_ms <= from_ms)
			continue;
		host->covered_ms += window->to_ms - from_ms;
		host->last_ms = window->to_ms;
	}
}

void period_check(struct judge *self)
{
	const struct job_question *question = self->question;
	uint64_t until_ms = question->until_ms ? question->until_ms : self->report->time_ms;
	AUTO_FREE struct coverage_of_host *hosts =
		xcalloc(self->topology->nodes.count, sizeof(*hosts));
	uint32_t least = NONE, earliest = NONE;
	double share;

	measure(self, until_ms, hosts);
	vec_for_each(node, &self->tiers.order) {
		if (self->tiers.tier[*node] != HOST_TIER || !self->used_nodes[*node])
			continue;
		if (least == NONE || hosts[*node].covered_ms < hosts[least].covered_ms)
			least = *node;
		if (earliest == NONE || hosts[*node].last_ms < hosts[earliest].last_ms)
			earliest = *node;
	}
	if (least == NONE)
		return;
	share = (double)hosts[least].covered_ms /
		(double)MAX(until_ms - MIN(until_ms, question->since_ms), 1);
	if (question->since_ms && share < LEAST_COVERAGE)
		judge_adds(self, missing, "the evidence of %s covers only %s of the period",
			   node_name(self->topology, least), format_percent(share).text);
	else if (question->until_ms && hosts[earliest].last_ms + MOST_MISSING_AT_END_MS < until_ms)
		judge_adds(self, missing, "the evidence of %s does not reach the end of the period",
			   node_name(self->topology, earliest));
}

static uint32_t part_of(const struct fleet *fleet, const struct finding *finding)
{
	uint32_t node;

	if (finding->link.ends[0])
		return fleet_find_link(fleet, finding->link.ends[0], finding->link.ends[1]);
	if (!finding->node || finding->link_count)
		return NONE;
	node = names_find(&fleet->node_names, finding->node, strlen(finding->node));
	return node == NONE ? NONE : fleet->nodes.items[node].part;
}

struct job_fault period_of_finding(const struct judge *self, const struct finding *finding)
{
	const struct fleet *fleet = self->fleet;
	struct job_fault fault = { .finding = finding, .from_ms = UINT64_MAX };
	uint32_t part = finding->counts.lost ? part_of(fleet, finding) : NONE;

	if (part != NONE)
		for_each_path_of(user, fleet, part) {
			const struct fleet_path *path = &fleet->paths.items[user->id];
			const struct reporter *reporter = path_reporter(fleet, user->id);

			/* A stray loss in another snapshot must not stretch the time. */
			if (!path->trusted || !path->lost ||
			    4 * (double)path->lost < finding->harm * (double)path->sent)
				continue;
			fault.from_ms = MIN(fault.from_ms, window_start_ms(reporter));
			fault.to_ms = MAX(fault.to_ms, reporter->time_ms);
		}
	if (!fault.to_ms) {
		fault.to_ms = self->report->time_ms;
		fault.from_ms = fault.to_ms - MIN(self->report->window_ms, fault.to_ms);
	}
	/* A link that flaps has been down before its present outage. */
	if (finding->since_ms && finding->counts.outages <= finding->paths)
		fault.from_ms = MIN(finding->since_ms, fault.to_ms);
	return fault;
}
