// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/analysis/link/evidence.h"

#include "user/analysis/link/drift.h"

/* Switches' counters are up to two polls old, so an incast that long ago may be in them. */
#define POLL_LAG_MS 60000

void link_evidence_judge(struct link_evidence *evidence, const incasts_t *incasts,
			 struct arena *arena)
{
	const struct fleet *fleet = evidence->fleet;
	double since_ms = (double)fleet->time_ms - (double)MAX(fleet->window_ms, POLL_LAG_MS);
	AUTO_VEC_FREE incasts_t recent = {};

	vec_for_each(incast, incasts)
		if (incast->ongoing || (double)incast->time_ms + incast->duration_ms >= since_ms)
			vec_push(&recent, *incast);
	link_graph_make(&evidence->graph, fleet, evidence->topology, arena);
	link_verdicts_make(&evidence->verdicts, &evidence->graph, fleet->window_ms);
	storms_find(&evidence->storms, &evidence->graph, &recent);
}

void link_evidence_free(struct link_evidence *evidence)
{
	storms_free(&evidence->storms);
	link_verdicts_free(&evidence->verdicts);
	link_graph_free(&evidence->graph);
}

void link_evidence_blame(struct link_evidence *evidence, const struct link_name *link, bool faulty)
{
	uint32_t part = fleet_find_link(evidence->fleet, link->ends[0], link->ends[1]);

	if (part != NONE)
		evidence->faulty[part] = faulty;
}

void link_evidence_findings(struct link_evidence *evidence, findings_t *findings)
{
	marginal_findings(&evidence->verdicts, findings);
	vec_for_each(finding, findings)
		if (finding->marginal && finding->link.ends[0])
			link_evidence_blame(evidence, &finding->link, true);
	storm_findings(&evidence->storms, findings);
	drift_findings(&evidence->graph, evidence->topology, findings);
}

static bool has_light(const struct link_end *end)
{
	return end && (end->weakest_rx_nw || light_weakest_rx_nw(&end->light));
}

struct counter_coverage link_evidence_coverage(const struct link_evidence *evidence)
{
	const struct link_graph *graph = &evidence->graph;
	const struct pause_share *shares = evidence->storms.shares.of;
	struct counter_coverage coverage = { .absurd = graph->absurd,
					     .strangers = graph->strangers };

	for (uint32_t port = 0; port < graph->ports.count; port++) {
		const struct link_end *near = graph_end(graph, port),
				      *far = graph_far_end(graph, port);
		int ends = end_sees_errors(near) + end_sees_errors(far);
		uint32_t peer = graph_port(graph, port)->peer;

		coverage.passed_on += evidence->verdicts.receptions[port].grade == GRADE_PASSED_ON;
		if (!graph_is_first_end(graph, port))
			continue;
		coverage.links++;
		coverage.both_ends += ends == 2;
		coverage.one_end += ends == 1;
		coverage.with_light += has_light(near) || has_light(far);
		coverage.with_pauses += shares[port].known &&
					(peer == NONE || shares[peer].known) &&
					!graph_link_was_down(graph, port);
	}
	return coverage;
}
