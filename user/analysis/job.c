// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/analysis/job.h"

#include <math.h>

#include "user/analysis/proof.h"
#include "user/fabric/tiers.h"

/* A bound that is looser than this clears no job: RDMA is already crawling at such a loss. */
#define CLEAN_LOSS 1e-2
/* Snapshots that a timer takes leave small gaps between their windows. */
#define LEAST_COVERAGE 0.9

struct judge {
	const struct job_question *question;
	const struct topology *topology;
	const struct fleet *fleet;
	struct job_answer *answer;
	struct tiers tiers;
	size_t hosts;
	bool *used_nodes, *used_links; /* by the topology's numbers */
	uint32_t *visited;	       /* by node: the last search that reached it, plus one */
};

#define note_missing(self, ...)                   \
	((void)vec_push(&(self)->answer->missing, \
			arena_printf(&(self)->answer->arena, __VA_ARGS__)))

const char *job_verdict_name(enum job_verdict verdict)
{
	static const char *const names[] = {
		[JOB_NETWORK] = "network",
		[JOB_CLEAN] = "clean",
		[JOB_UNKNOWN] = "unknown",
	};

	return names[verdict];
}

static void find_hosts(struct judge *self)
{
	vec_for_each(name, &self->question->nodes->texts) {
		uint32_t node = topology_match_node(self->topology, *name);

		if (node == NONE || self->topology->nodes.items[node].role != ROLE_HOST)
			note_missing(self, "%s is not a host of the topology", *name);
		else
			self->hosts += !TAKE(self->used_nodes[node], true);
	}
}

/* Counts the job's hosts at and below a node that this search has not reached yet. */
static size_t hosts_below(struct judge *self, uint32_t node, uint32_t search)
{
	size_t count = self->tiers.tier[node] == HOST_TIER;

	if (!self->used_nodes[node] || TAKE(self->visited[node], search) == search)
		return 0;
	for_each_cabled_port(port, self->topology, node)
		if (self->tiers.tier[port_peer_node(self->topology, port)] < self->tiers.tier[node])
			count += hosts_below(self, port_peer_node(self->topology, port), search);
	return count;
}

/* Traffic climbs, or crosses to a switch of the same tier, until all of the job's hosts are below.
 */
static bool spread_from(struct judge *self, uint32_t node)
{
	const struct topology *topology = self->topology;
	bool grown = false, asked = self->tiers.tier[node] == HOST_TIER;

	for_each_cabled_port(port, topology, node) {
		uint32_t far = port_peer_node(topology, port),
			 link = topology->ports.items[port].link;

		if (self->used_links[link] || self->tiers.tier[far] < self->tiers.tier[node] ||
		    link_is_drained(topology, port_link(topology, port)))
			continue;
		if (!TAKE(asked, true) && hosts_below(self, node, node + 1) == self->hosts)
			return false;
		self->used_links[link] = true;
		grown |= !TAKE(self->used_nodes[far], true);
	}
	return grown;
}

static void find_used_parts(struct judge *self)
{
	AUTO_FREE bool *done = xcalloc(self->topology->nodes.count, sizeof(*done));

	for (bool grown = true; TAKE(grown, false);)
		vec_for_each(node, &self->tiers.order)
			if (self->used_nodes[*node] && !TAKE(done[*node], true))
				grown |= spread_from(self, *node);
}

/* `name` is a node, or a port that stands for its link. */
static bool is_used(const struct judge *self, const char *name)
{
	uint32_t port = name ? topology_find_port(self->topology, name) : NONE;
	uint32_t node = name ? topology_match_node(self->topology, name) : NONE;

	if (port != NONE && port_link(self->topology, port))
		return self->used_links[self->topology->ports.items[port].link];
	return node != NONE && self->used_nodes[node];
}

static bool concerns_job(const struct judge *self, const struct finding *finding)
{
	for (size_t i = 0; i < finding->link_count; i++)
		if (is_used(self, finding->links[i].ends[0]) &&
		    is_used(self, finding->links[i].ends[1]))
			return true;
	if (finding->link.ends[0])
		return is_used(self, finding->link.ends[0]) && is_used(self, finding->link.ends[1]);
	if (finding->link_count)
		return false;
	return !finding->node || finding_kinds[finding->kind].subject == SUBJECT_FABRIC ||
	       is_used(self, finding->node);
}

/* The other findings say that probing is not working, and so only that evidence is missing. */
static bool is_harm(const struct finding *finding)
{
	enum subject subject = finding_kinds[finding->kind].subject;

	if (subject == SUBJECT_HOST || finding->kind == KIND_never_answered)
		return false;
	return finding->harm || finding->counts.sent || finding->level == LEVEL_FAIL;
}

static void take_findings(struct judge *self, const struct report *report)
{
	vec_for_each(finding, &report->findings) {
		if (finding->level == LEVEL_INFO || !concerns_job(self, finding))
			continue;
		if (is_harm(finding))
			vec_push(&self->answer->findings, *finding);
		else
			note_missing(self, "%s", finding->message);
	}
}

static bool is_job_host(const struct judge *self, const char *name)
{
	return is_used(self, name) &&
	       self->tiers.tier[topology_match_node(self->topology, name)] == HOST_TIER;
}

static void take_incasts(struct judge *self, const struct report *report)
{
	const struct job_question *question = self->question;

	vec_for_each(incast, &report->incasts) {
		bool met = is_job_host(self, incast->destination_node);

		for (size_t i = 0; i < incast->source_count; i++)
			met |= is_job_host(self, incast->sources[i].node);
		if (met &&
		    (double)incast->time_ms + incast->duration_ms >= (double)question->since_ms &&
		    (!question->until_ms || incast->time_ms <= question->until_ms))
			vec_push(&self->answer->incasts, *incast);
	}
}

static void prove_links(struct judge *self, const struct report *report)
{
	const struct topology *topology = self->topology;
	AUTO_PROOF struct proof proof = {};
	struct link_name example = {};
	size_t unproven = 0;

	proof_begin(&proof, self->fleet, &report->findings);
	vec_for_each(link, &topology->links) {
		struct link_name name = { { port_name(topology, link->ends[0]),
					    port_name(topology, link->ends[1]) } };
		uint32_t part;
		double bound;

		if (!self->used_links[link - topology->links.items])
			continue;
		part = fleet_find_link(self->fleet, name.ends[0], name.ends[1]);
		bound = part == NONE || proof.troubled[part] ? 1 : proof_bound(&proof, part).loss;
		self->answer->links++;
		self->answer->loss_bound = fmax(self->answer->loss_bound, bound);
		if (bound > CLEAN_LOSS && !unproven++)
			example = name;
	}
	if (unproven)
		note_missing(self,
			     "probes prove nothing of %s of the job's %s links, such as %s - %s",
			     format_count(unproven).text, format_count(self->answer->links).text,
			     example.ends[0], example.ends[1]);
}

struct window {
	uint32_t host;
	uint64_t from_ms, to_ms;
};

static int by_host_and_time(const void *first, const void *second)
{
	const struct window *a = first, *b = second;

	return a->host != b->host ? COMPARE(a->host, b->host) : COMPARE(a->from_ms, b->from_ms);
}

/* Adds up, for each host, how much of the period its snapshots cover, counting no time twice. */
static void measure_coverage(const struct judge *self, uint64_t until_ms, uint64_t *covered_ms)
{
	const struct fleet *fleet = self->fleet;
	AUTO_VEC(struct window) windows = {};
	struct window last = { .host = NONE };

	vec_for_each(reporter, &fleet->reporters)
		if (reporter->standing == STANDING_USED)
			vec_push(&windows, { .host = topology_match_node(
						     self->topology, names_text(&fleet->node_names,
										reporter->node)),
					     .from_ms = reporter->time_ms -
							MIN(reporter->window_ms, reporter->time_ms),
					     .to_ms = MIN(reporter->time_ms, until_ms) });
	vec_sort(&windows, by_host_and_time);
	vec_for_each(window, &windows) {
		uint64_t from_ms = window->host == last.host ? last.to_ms : 0;

		from_ms = MAX(from_ms, MAX(window->from_ms, self->question->since_ms));
		if (window->host == NONE || window->to_ms <= from_ms)
			continue;
		covered_ms[window->host] += window->to_ms - from_ms;
		last = *window;
	}
}

static void check_period(struct judge *self, const struct report *report)
{
	const struct job_question *question = self->question;
	uint64_t until_ms = question->until_ms ? question->until_ms : report->time_ms;
	AUTO_FREE uint64_t *covered_ms = xcalloc(self->topology->nodes.count, sizeof(*covered_ms));
	uint32_t worst = NONE;
	double share;

	if (!question->since_ms || until_ms <= question->since_ms)
		return;
	measure_coverage(self, until_ms, covered_ms);
	vec_for_each(node, &self->tiers.order)
		if (self->tiers.tier[*node] == HOST_TIER && self->used_nodes[*node] &&
		    (worst == NONE || covered_ms[*node] < covered_ms[worst]))
			worst = *node;
	share = worst == NONE ? 1 :
				(double)covered_ms[worst] / (double)(until_ms - question->since_ms);
	if (share < LEAST_COVERAGE)
		note_missing(self, "the evidence of %s covers only %s of the period",
			     node_name(self->topology, worst), format_percent(share).text);
}

void job_judge(const struct job_question *question, const struct fleet *fleet,
	       const struct report *report, struct job_answer *answer)
{
	const struct topology *topology = question->topology;
	AUTO_FREE bool *used_nodes = xcalloc(topology->nodes.count, sizeof(bool));
	AUTO_FREE bool *used_links = xcalloc(topology->links.count, sizeof(bool));
	AUTO_FREE uint32_t *visited = xcalloc(topology->nodes.count, sizeof(uint32_t));
	struct judge self = { .question = question,
			      .topology = topology,
			      .fleet = fleet,
			      .answer = answer,
			      .used_nodes = used_nodes,
			      .used_links = used_links,
			      .visited = visited };

	tiers_find(&self.tiers, topology);
	if (question->doubt)
		note_missing(&self, "%s", question->doubt);
	find_hosts(&self);
	find_used_parts(&self);
	take_findings(&self, report);
	take_incasts(&self, report);
	if (report->nodes) {
		prove_links(&self, report);
		check_period(&self, report);
	} else {
		note_missing(&self, "no snapshot is of those nodes and that time");
	}
	if (report->nodes && !answer->links)
		note_missing(&self, "the topology has no link in service for those nodes");
	if (!answer->links)
		answer->loss_bound = 1;
	if (answer->findings.count || answer->incasts.count)
		answer->verdict = JOB_NETWORK;
	else
		answer->verdict = answer->missing.count ? JOB_UNKNOWN : JOB_CLEAN;
	tiers_free(&self.tiers);
}

void job_answer_free(struct job_answer *answer)
{
	vec_free(&answer->findings);
	vec_free(&answer->incasts);
	vec_free(&answer->missing);
	arena_free(&answer->arena);
}
