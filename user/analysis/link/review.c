// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Holds the findings of the probes against the counters of the links that they name. */
#include "user/analysis/link/evidence.h"

/* From this share of the time, pauses delay probes past their time-out, or set off a watchdog. */
#define HEAVY_SHARE 0.5
#define SLOWING_SHARE 0.01
#define FRAME_BYTES 4200.0
/*
 * Counters explain a loss if they account for a tenth of it; their span is not quite the probes'.
 */
#define EXPLAINING_SHARE 0.1

static bool is_delay_or_congestion(const struct finding *finding)
{
	return finding->extra_rtt_ns || finding->kind == KIND_link_congested;
}

/* The kinds that a queue which is held up could cause. */
static bool pauses_could_cause(const struct finding *finding)
{
	switch (finding->kind) {
	case KIND_link_down:
	case KIND_link_flapping:
	case KIND_link_lossy:
	case KIND_link_congested:
	case KIND_link_slow:
	case KIND_switch_not_forwarding:
	case KIND_switch_lossy:
	case KIND_switch_black_hole:
	case KIND_switch_slow:
	case KIND_tier_slow:
	case KIND_queue_stuck:
	case KIND_ambiguous:
	case KIND_links_failing_together:
	case KIND_nic_failing:
		return !finding->counts.corrupt && !finding->counts.no_carrier;
	default:
		return false;
	}
}

static bool direction_is_victim(const struct link_evidence *evidence, uint32_t port,
				bool only_delayed)
{
	const struct storm *storm = port == NONE ? NULL : storm_at(&evidence->storms, port);
	const struct pause_share *share = storm ? &evidence->storms.shares.of[port] : NULL;

	if (!storm)
		return false;
	if (only_delayed)
		return share->weight >= SLOWING_SHARE || storm->port == port;
	return share->watchdog || (share->share >= HEAVY_SHARE && share->weight >= STORM_SHARE);
}

static bool link_is_victim(const struct link_evidence *evidence, uint32_t port, bool only_delayed)
{
	if (port == NONE)
		return false;
	if (!only_delayed && link_state_of(&evidence->verdicts, port).errors_per_s)
		return false;
	return direction_is_victim(evidence, port, only_delayed) ||
	       direction_is_victim(evidence, graph_port(&evidence->graph, port)->peer,
				   only_delayed);
}

/* Counts the finding's links, or else those of its switch, and those of them that are held up. */
static size_t count_victims(const struct link_evidence *evidence, const struct finding *finding,
			    size_t *all)
{
	const struct link_graph *graph = &evidence->graph;
	const struct link_name *links = finding->link.ends[0] ? &finding->link : finding->links;
	uint32_t node = finding->node ? graph_find_node(graph, finding->node) : NONE;
	bool only_delayed = is_delay_or_congestion(finding);
	size_t victims = 0;

	*all = finding->link.ends[0] ? 1 : finding->link_count;
	for (size_t i = 0; i < *all; i++)
		victims +=
			link_is_victim(evidence, graph_find_link(graph, &links[i]), only_delayed);
	if (*all || node == NONE)
		return victims;
	*all = graph->nodes.items[node].port_count;
	for_each_port_of(port, graph, node)
		victims += link_is_victim(evidence, *port, only_delayed);
	return victims;
}

static void acquit(struct link_evidence *evidence, const struct finding *finding)
{
	if (finding->link.ends[0])
		link_evidence_blame(evidence, &finding->link, false);
	for (size_t i = 0; i < finding->link_count; i++)
		link_evidence_blame(evidence, &finding->links[i], false);
}

/* Returns true if a storm explains the finding. One that it may explain is made doubtful. */
static bool review_by_pauses(struct link_evidence *evidence, struct finding *finding)
{
	size_t all = 0,
	       victims = pauses_could_cause(finding) ? count_victims(evidence, finding, &all) : 0;

	if (!victims)
		return false;
	if (2 * victims >= all || finding->ambiguous || finding->kind == KIND_switch_slow) {
		acquit(evidence, finding);
		return true;
	}
	finding->message =
		arena_printf(evidence->graph.arena,
			     "%s; a pause storm holds up %zu of its links, and may be the cause",
			     finding->message, victims);
	finding->action = ACTION_INVESTIGATE;
	finding->next_step = "end the pause storm first, and report again";
	finding->harm = 0;
	return false;
}

/* How many frames a second the finding's loss comes to, if all traffic suffers as probes do. */
static double lost_per_second(const struct link_evidence *evidence, uint32_t port,
			      const struct finding *finding)
{
	const struct link_end *near = graph_end(&evidence->graph, port);
	const struct link_end *far = graph_far_end(&evidence->graph, port);
	double probes =
		1e3 * (double)finding->counts.lost / (double)MAX(evidence->fleet->window_ms, 1);
	double bytes = MIN(MAX(end_rate(near, LINK_rx_bytes), end_rate(far, LINK_tx_bytes)),
			   MAX(end_rate(far, LINK_rx_bytes), end_rate(near, LINK_tx_bytes)));

	return MAX(probes, finding->loss * bytes / FRAME_BYTES);
}

static bool errors_explain(const struct link_evidence *evidence, uint32_t port,
			   const struct finding *finding)
{
	double errors_per_s = link_state_of(&evidence->verdicts, port).errors_per_s;

	return errors_per_s &&
	       errors_per_s >= EXPLAINING_SHARE * lost_per_second(evidence, port, finding);
}

static bool went_down(const struct link_graph *graph, uint32_t port)
{
	return graph_link_was_down(graph, port) ||
	       end_count(graph_end(graph, port), LINK_link_downs) ||
	       end_count(graph_far_end(graph, port), LINK_link_downs);
}

/* Names the candidate whose counters show the trouble, if exactly one's do. */
static void settle_ambiguity(struct link_evidence *evidence, struct finding *finding)
{
	const struct link_name *culprit = NULL;
	size_t culprits = 0;

	if (finding->kind != KIND_ambiguous || (!finding->has_loss && !finding->harm))
		return;
	for (size_t i = 0; i < finding->link_count; i++) {
		uint32_t port = graph_find_link(&evidence->graph, &finding->links[i]);

		if (port != NONE && (finding->has_loss ? errors_explain(evidence, port, finding) :
							 went_down(&evidence->graph, port))) {
			culprit = &finding->links[i];
			culprits++;
		}
	}
	if (culprits != 1)
		return;
	acquit(evidence, finding);
	link_evidence_blame(evidence, culprit, true);
	finding->kind = finding->has_loss ? KIND_link_lossy : KIND_link_down;
	if (finding->counts.corrupt)
		finding->kind = KIND_link_corrupting;
	finding->message =
		arena_printf(evidence->graph.arena,
			     "%s - %s %s; probes allow %zu links, and only its counters show it",
			     culprit->ends[0], culprit->ends[1],
			     finding->has_loss ? arena_printf(evidence->graph.arena, "loses %s",
							      format_percent(finding->loss).text) :
						 "went down",
			     finding->link_count);
	finding->link = *culprit;
	finding->action = ACTION_DEFAULT;
	finding->ambiguous = finding->unlocated = false;
	finding->link_count = 0;
	finding->node = finding->beyond = finding->next_step = NULL;
}

static bool counts_no_errors(const struct link_end *end)
{
	for (enum link_counter counter = 0; counter < LINK_COUNTER_COUNT; counter++)
		if (counts_errors(counter) && end_count(end, counter))
			return false;
	return end_sees_errors(end);
}

/* Damage leaves errors at an end, and congestion leaves discards. */
static void review_as_congestion(struct link_evidence *evidence, uint32_t port,
				 struct finding *finding)
{
	const struct link_end *near = graph_end(&evidence->graph, port);
	const struct link_end *far = graph_far_end(&evidence->graph, port);
	double discards = end_rate(near, LINK_discards) + end_rate(far, LINK_discards);
	bool was_certain = finding->kind == KIND_link_lossy && finding->action == ACTION_DRAIN;

	if (!counts_no_errors(near) || !counts_no_errors(far) || !discards ||
	    discards < EXPLAINING_SHARE * lost_per_second(evidence, port, finding))
		return;
	finding->message = arena_printf(
		evidence->graph.arena,
		"%s - %s loses %s, and its ports discard %s frames a second and count no error",
		finding->link.ends[0], finding->link.ends[1], format_percent(finding->loss).text,
		format_count((uint64_t)discards).text);
	finding->harm = 0;
	/* A switch that drops for another reason than a full queue counts discards too. */
	if (was_certain) {
		finding->action = ACTION_INVESTIGATE;
		finding->next_step =
			"leave its optics alone; read the switch's reasons for those drops";
		return;
	}
	finding->kind = KIND_link_congested;
	finding->level = MAX(finding->level, LEVEL_WARN);
	finding->action = ACTION_DEFAULT;
	finding->next_step = NULL;
	acquit(evidence, finding);
}

static bool is_of_the_hardware(const struct finding *finding)
{
	return finding->kind == KIND_link_lossy || finding->kind == KIND_link_corrupting ||
	       finding->kind == KIND_link_flapping || finding->kind == KIND_link_down;
}

static void review_link(struct link_evidence *evidence, uint32_t port, struct finding *finding)
{
	struct link_state state = link_state_of(&evidence->verdicts, port);
	bool is_loss = finding->has_loss &&
		       (finding->kind == KIND_link_lossy || finding->kind == KIND_link_congested);

	finding_add_ends(&evidence->graph, port, finding);
	if (is_loss && finding->action != ACTION_DRAIN && errors_explain(evidence, port, finding)) {
		finding->kind = KIND_link_lossy;
		finding->action = ACTION_DRAIN;
		finding->harm = finding->loss;
		finding->message = arena_printf(evidence->graph.arena, "%s - %s loses %s to damage",
						finding->link.ends[0], finding->link.ends[1],
						format_percent(finding->loss).text);
		link_evidence_blame(evidence, &finding->link, true);
	} else if (is_loss && !state.grade) {
		review_as_congestion(evidence, port, finding);
	}
	if (!state.grade || !is_of_the_hardware(finding))
		return;
	evidence->verdicts.told[port] = true;
	evidence->verdicts.told[graph_port(&evidence->graph, port)->peer] = true;
	finding->message =
		arena_printf(evidence->graph.arena, "%s; %s", finding->message, state.text);
	if (state.grade >= GRADE_BAD)
		finding->action = ACTION_DRAIN;
	if (state.grade == GRADE_FAILING)
		finding->level = LEVEL_FAIL;
	if (state.grade >= GRADE_DOUBTFUL)
		finding_add_repair(&evidence->verdicts, port, finding);
}

bool link_evidence_review(struct link_evidence *evidence, struct finding *finding)
{
	uint32_t port;

	if (!evidence->graph.ports.count || finding->kind == KIND_link_marginal)
		return true;
	settle_ambiguity(evidence, finding);
	*finding = finding_with_defaults(*finding);
	if (review_by_pauses(evidence, finding))
		return false;
	port = graph_find_link(&evidence->graph, &finding->link);
	if (port != NONE)
		review_link(evidence, port, finding);
	return true;
}
