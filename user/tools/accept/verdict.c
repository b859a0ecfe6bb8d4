// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/tools/accept/verdict.h"

#include <math.h>
#include <string.h>

#include "user/analysis/describe.h"
#include "user/analysis/proof.h"
#include "user/fabric/plan/path.h"

struct judge {
	const struct fleet *fleet;
	const struct topology *topology;
	struct acceptance *acceptance;
	const struct finding **failures; /* by part */
	struct proof proof;
};

const char *outcome_name(enum outcome outcome)
{
	static const char *const names[OUTCOMES] = { "fail", "inconclusive", "pass", "drained" };

	return names[outcome];
}

uint64_t acceptance_probes(double max_loss)
{
	return (uint64_t)ceil(poisson_ceiling(2) / max_loss);
}

/* Any damage fails a link, but loss only where it is proven to be over the limit. */
static bool is_failure(const struct finding *finding, double max_loss)
{
	if (finding->level == LEVEL_INFO || !finding_kinds[finding->kind].fails_acceptance)
		return false;
	return !finding->has_loss || finding->loss_low > max_loss || finding->counts.corrupt ||
	       finding->marginal;
}

static void blame_link(struct judge *judge, const struct link_name *link,
		       const struct finding *failure)
{
	uint32_t part = fleet_find_link(judge->fleet, link->ends[0], link->ends[1]);

	if (part != NONE && !judge->failures[part])
		judge->failures[part] = failure;
}

static void take_finding(struct judge *judge, const struct finding *finding)
{
	const struct finding *failure =
		is_failure(finding, judge->acceptance->max_loss) ? finding : NULL;

	/* Delay is judged against a busier host than usual, and is not what is being proven. */
	if (finding->extra_rtt_ns)
		return;
	if (finding->link.ends[0])
		blame_link(judge, &finding->link, failure);
	for (size_t i = 0; i < finding->link_count; i++)
		blame_link(judge, &finding->links[i], finding->ambiguous ? NULL : failure);
	if (failure && !finding->link.ends[0] && (finding->ambiguous || !finding->link_count))
		vec_push(&judge->acceptance->others, failure);
}

static bool is_absent_host(const struct fleet *fleet, uint32_t node)
{
	return fleet->nodes.items[node].part == NONE && fleet->nodes.items[node].reporter == NONE;
}

static bool touches_absent_host(const struct fleet *fleet, uint32_t part)
{
	return is_absent_host(fleet, part_node(fleet, part, 0)) ||
	       is_absent_host(fleet, part_node(fleet, part, 1));
}

/* A peer that sent no result may not be reflecting either, and then its silence proves nothing. */
static void excuse_absent_peers(struct fleet *fleet)
{
	for (uint32_t path = 0; path < fleet->paths.count; path++)
		for_each_crossing(crossing, fleet, path)
			if (fleet->paths.items[path].state == PATH_NEVER_ANSWERED &&
			    touches_absent_host(fleet, crossing->id))
				fleet->paths.items[path].trusted = false;
}

static void judge_link(const struct judge *judge, uint32_t link, struct link_verdict *verdict)
{
	struct loss_bound best = proof_bound(&judge->proof, link);

	verdict->bound = best.loss;
	verdict->sent = best.counts.sent;
	verdict->lost = best.counts.lost;
	if (judge->failures[link]) {
		verdict->outcome = OUTCOME_FAIL;
		verdict->kind = kind_name(judge->failures[link]->kind);
		verdict->reason = judge->failures[link]->message;
	} else if (!best.counts.sent) {
		verdict->reason = touches_absent_host(judge->fleet, link) ?
					  "its node is absent" :
					  "it lies behind a faulty part, or its prober was stalled";
	} else if (best.counts.corrupt) {
		verdict->reason =
			"a probe came back damaged, and the link is not certain; run again";
	} else if (best.counts.large_lost == best.counts.large_sent) {
		verdict->reason = "no probe of the MTU's size came back across it";
	} else if (verdict->bound > judge->acceptance->max_loss) {
		verdict->reason =
			best.counts.lost ?
				"its loss is not proven to be under the limit, nor over it; run for longer" :
				"too few probes crossed it; run for longer";
	} else {
		verdict->outcome = OUTCOME_PASS;
	}
}

/* Says why no result covers the link at `port`. */
static const char *why_uncrossed(const struct topology *topology, uint32_t port)
{
	uint32_t peer = port_peer(topology, port);

	if (port_is_host(topology, port) || port_is_host(topology, peer))
		return "its node is absent";
	if (port_link(topology, port)->parallel && !link_is_pinned(topology, port))
		return "it is probed only as one of a group of parallel links; give both its ends a uA";
	if (!port_node(topology, port)->sid.len && !port_detail(topology, port)->sid.len)
		return "no learnt route crosses it: it is dead, the switches do not use it, or its hosts are absent";
	return "no result crosses it: its hosts are absent, or the plan does not cover it";
}

static void add_verdict(struct judge *judge, struct link_name name, uint32_t part)
{
	const struct topology *topology = judge->topology;
	struct link_verdict *verdict =
		vec_push(&judge->acceptance->links, { name, OUTCOME_INCONCLUSIVE, .bound = 1 });
	uint32_t port = topology ? topology_find_port(topology, name.ends[0]) : NONE;

	if (port != NONE && port_link(topology, port) &&
	    link_is_drained(topology, port_link(topology, port)))
		verdict->outcome = OUTCOME_DRAINED;
	else if (part != NONE)
		judge_link(judge, part, verdict);
	else if (port != NONE)
		verdict->reason = why_uncrossed(topology, port);
	judge->acceptance->counts[verdict->outcome]++;
}

/* The results may come from another topology than the one given, and a failure still counts. */
static bool fails_undeclared(const struct judge *judge, uint32_t link)
{
	struct link_name name = part_name(judge->fleet, link);
	uint32_t port = topology_find_port(judge->topology, name.ends[0]);

	return judge->failures[link] && (port == NONE || !port_link(judge->topology, port) ||
					 port_peer(judge->topology, port) !=
						 topology_find_port(judge->topology, name.ends[1]));
}

static int worst_first(const void *first, const void *second)
{
	const struct link_verdict *a = first, *b = second;

	return a->outcome != b->outcome ? COMPARE(a->outcome, b->outcome) :
					  strverscmp(a->link.ends[0], b->link.ends[0]);
}

void acceptance_make(struct fleet *fleet, const struct topology *topology, bool whole_fabric,
		     double max_loss, struct acceptance *acceptance)
{
	struct judge judge = {
		.fleet = fleet,
		.topology = topology,
		.acceptance = acceptance,
		.failures = xcalloc(fleet->parts.count, sizeof(void *)),

	};

	acceptance->max_loss = max_loss;
	excuse_absent_peers(fleet);
	/*
	 * Every lossy part is wanted, however slight, so that its losses are not held
	 * against its neighbours.
	 */
	report_make(fleet,
		    &(struct report_options){ topology, .min_loss = 0, .one_node = !whole_fabric },
		    &acceptance->report);
	proof_begin(&judge.proof, fleet, &acceptance->report.findings);
	vec_for_each(finding, &acceptance->report.findings)
		take_finding(&judge, finding);
	for (size_t i = 0; whole_fabric && topology && i < topology->links.count; i++) {
		const uint32_t *ends = topology->links.items[i].ends;
		struct link_name name = { { port_name(topology, ends[0]),
					    port_name(topology, ends[1]) } };

		add_verdict(&judge, name, fleet_find_link(fleet, name.ends[0], name.ends[1]));
	}
	for (uint32_t part = 0; part < fleet->parts.count; part++)
		if (fleet->parts.items[part].kind == PART_LINK &&
		    (!whole_fabric || !topology || fails_undeclared(&judge, part)))
			add_verdict(&judge, part_name(fleet, part), part);
	vec_sort(&acceptance->links, worst_first);
	if (acceptance->counts[OUTCOME_FAIL] || acceptance->others.count)
		acceptance->outcome = OUTCOME_FAIL;
	else if (acceptance->counts[OUTCOME_INCONCLUSIVE] || !acceptance->counts[OUTCOME_PASS])
		acceptance->outcome = OUTCOME_INCONCLUSIVE;
	else
		acceptance->outcome = OUTCOME_PASS;
	free(judge.failures);
	proof_end(&judge.proof);
}

void acceptance_free(struct acceptance *acceptance)
{
	vec_free(&acceptance->links);
	vec_free(&acceptance->others);
	report_free(&acceptance->report);
}
