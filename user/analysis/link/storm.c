// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/analysis/link/storm.h"

#include <math.h>

/* ECMP thins pauses out over many ports, so even this little is followed. */
#define TRACE_SHARE 1e-3
#define FULL_LOAD 0.8
#define STOPPED_SHARE 0.9

/* How well an egress port explains the pauses of an ingress port, from worst to best. */
enum reason {
	REASON_NONE,
	REASON_SLIGHTLY_PAUSED,
	REASON_FULL,
	REASON_INCAST,
	REASON_DETOUR, /* both are stopped, though no route should lead from the one to the other */
	REASON_PAUSED,
};

struct tracer {
	struct storms *storms;
	const struct link_graph *graph;
	const struct pause_share *shares;
	bool *recorded;	     /* by port: it has had an incast or a collision */
	uint32_t *blind;     /* by node: how many of its ports' pauses are not known */
	uint8_t *best;	     /* by port: the best rank that any egress has for it */
	uint32_t *choice;    /* by port: one egress of that rank */
	uint32_t *node_root; /* by node: the storm whose root it is, or NONE */
};

static bool leads_to_host(const struct link_graph *graph, uint32_t port)
{
	uint32_t peer = graph_port(graph, port)->peer;

	return peer != NONE && graph_owner(graph, peer)->is_host;
}

/* Every NIC pauses a little, which must not make it the root of a storm that has another. */
static bool is_paused(const struct tracer *self, uint32_t port)
{
	return self->shares[port].weight >=
	       (leads_to_host(self->graph, port) ? STORM_SHARE / 2 : TRACE_SHARE);
}

static bool is_stopped(const struct pause_share *share)
{
	return share->share >= STOPPED_SHARE && share->still;
}

static bool leads_up(const struct link_graph *graph, uint32_t port)
{
	uint32_t peer = graph_port(graph, port)->peer;

	return peer != NONE && graph_owner(graph, peer)->tier > graph_owner(graph, port)->tier;
}

/* Whether sampled flows go from one port of a switch to the other. */
static bool feeds(const struct link_graph *graph, uint32_t ingress, uint32_t egress)
{
	const struct link_end *end = graph_end(graph, ingress), *out = graph_end(graph, egress);

	for (size_t i = 0; end && out && i < end->feed_count; i++)
		if (!strcmp(end->feeds[i], out->port))
			return true;
	return false;
}

static enum reason reason_of(const struct tracer *self, uint32_t port, uint32_t egress, bool fed)
{
	const struct pause_share *own = &self->shares[port], *next = &self->shares[egress];
	uint32_t ingress = graph_port(self->graph, port)->peer;
	bool seen_whole = fed || !self->blind[graph_port(self->graph, egress)->node];
	bool paused = is_paused(self, egress);

	/* Traffic that has come down does not go up again. */
	if (!fed && leads_up(self->graph, ingress) && leads_up(self->graph, egress))
		return seen_whole && is_stopped(own) && is_stopped(next) ? REASON_DETOUR :
									   REASON_NONE;
	if (paused && (2 * next->weight >= own->weight ||
		       (next->weight >= STORM_SHARE && next->share + next->load >= FULL_LOAD)))
		return REASON_PAUSED;
	/* A port that still sends would drain the queue of a stopped one. */
	if (!is_stopped(own) && self->recorded[egress])
		return REASON_INCAST;
	if (!is_stopped(own) && seen_whole && next->load >= FULL_LOAD)
		return REASON_FULL;
	return paused ? REASON_SLIGHTLY_PAUSED : REASON_NONE;
}

/* Sampling misses many flows, so they only choose among reasons that are equally good. */
static uint8_t rank_of(const struct tracer *self, uint32_t port, uint32_t egress)
{
	uint32_t ingress = graph_port(self->graph, port)->peer;
	enum reason reason;
	bool fed;

	if (egress == ingress || !(is_paused(self, egress) || self->recorded[egress] ||
				   self->shares[egress].load >= FULL_LOAD))
		return 0;
	fed = feeds(self->graph, ingress, egress);
	reason = reason_of(self, port, egress, fed);
	return reason ? 2 * reason + fed : 0;
}

static bool ends_at_full_port(uint8_t rank)
{
	return rank / 2 == REASON_FULL || rank / 2 == REASON_INCAST;
}

static double pressure_of(const struct tracer *self, uint32_t egress)
{
	const struct pause_share *share = &self->shares[egress];

	return share->weight + (isnan(share->load) ? 0 : share->load);
}

static void choose_egress(struct tracer *self, uint32_t port)
{
	uint32_t ingress = graph_port(self->graph, port)->peer;

	self->choice[port] = NONE;
	if (ingress == NONE || !is_paused(self, port) || leads_to_host(self->graph, port))
		return;
	for_each_port_of(egress, self->graph, graph_port(self->graph, ingress)->node) {
		uint8_t rank = rank_of(self, port, *egress);

		if (!rank || rank < self->best[port] ||
		    (rank == self->best[port] &&
		     pressure_of(self, *egress) <= pressure_of(self, self->choice[port])))
			continue;
		self->best[port] = rank;
		self->choice[port] = *egress;
	}
}

static void enlist(struct storms *storms, uint32_t id, uint32_t port, uint32_t next)
{
	struct storm *storm = &storms->list.items[id];

	storms->storm_of[port] = id;
	storms->waits_on[port] = next;
	storm->peak = MAX(storm->peak, storms->shares.of[port].weight);
	vec_push(&storm->ports, port);
}

/* One node is the root of one storm, at whichever of its ports holds its neighbours up most. */
static uint32_t root_at(struct tracer *self, enum root_kind kind, uint32_t port,
			const struct pause_share *share)
{
	uint32_t *id = &self->node_root[graph_port(self->graph, port)->node];
	struct storm *storm;

	if (*id == NONE) {
		*id = self->storms->list.count;
		vec_push(&self->storms->list, { kind, port });
	}
	storm = &self->storms->list.items[*id];
	if (kind == storm->kind &&
	    (self->recorded[port] != storm->recorded ? self->recorded[port] :
						       share->weight > storm->at_root.weight)) {
		storm->port = port;
		storm->at_root = *share;
		storm->recorded = self->recorded[port];
	}
	storm->peak = MAX(storm->peak, share->weight);
	return *id;
}

/* Gives each storm the ports that wait for those that it has. All storms advance in step. */
static void spread(struct tracer *self)
{
	const struct link_graph *graph = self->graph;
	struct storms *storms = self->storms;
	AUTO_VEC(uint32_t) queue = {};

	vec_for_each(storm, &storms->list)
		vec_for_each(port, &storm->ports)
			vec_push(&queue, *port);
	for (size_t head = 0; head < queue.count; head++) {
		uint32_t egress = queue.items[head];

		for_each_port_of(ingress, graph, graph_port(graph, egress)->node) {
			uint32_t port = graph_port(graph, *ingress)->peer;

			if (port == NONE || storms->storm_of[port] != NONE || !self->best[port] ||
			    rank_of(self, port, egress) != self->best[port])
				continue;
			enlist(storms, storms->storm_of[egress], port, egress);
			vec_push(&queue, port);
		}
	}
}

static size_t count_rivals(const struct tracer *self, uint32_t port)
{
	uint32_t chosen = self->choice[port];
	size_t count = 0;

	for_each_port_of(egress, self->graph, graph_port(self->graph, chosen)->node)
		count += *egress != chosen && rank_of(self, port, *egress) == self->best[port];
	return count;
}

static void seed_root(struct tracer *self, uint32_t port)
{
	const struct pause_share *share = &self->shares[port];
	uint32_t peer = graph_port(self->graph, port)->peer, id;
	struct storms *storms = self->storms;

	if (peer == NONE && graph_owner(self->graph, port)->is_host &&
	    !graph_link_was_down(self->graph, port)) {
		struct pause_share inward = pause_share_into(&storms->shares, self->graph, port);

		if (inward.weight >= STORM_SHARE)
			root_at(self, ROOT_HOST, port, &inward);
	} else if (is_paused(self, port) && leads_to_host(self->graph, port)) {
		enlist(storms, root_at(self, ROOT_HOST, peer, share), port, NONE);
	} else if (ends_at_full_port(self->best[port])) {
		id = root_at(self, ROOT_FULL_PORT, self->choice[port], share);
		enlist(storms, id, port, NONE);
		if (storms->list.items[id].port == self->choice[port])
			storms->list.items[id].rivals = count_rivals(self, port);
	}
}

static bool is_in_view(const struct tracer *self, uint32_t node)
{
	for_each_port_of(port, self->graph, node)
		if (!self->shares[*port].known || isnan(self->shares[*port].load))
			return false;
	return true;
}

/* All the chains that leave our view are one storm, since nothing tells them apart. */
static void seed_dead_ends(struct tracer *self)
{
	const struct link_graph *graph = self->graph;
	struct storms *storms = self->storms;
	uint32_t unseen = NONE;

	for (uint32_t port = 0; port < graph->ports.count; port++) {
		const struct pause_share *share = &self->shares[port];
		uint32_t peer = graph_port(graph, port)->peer;

		if (storms->storm_of[port] != NONE || self->best[port] || !is_paused(self, port))
			continue;
		if (peer != NONE && is_in_view(self, graph_port(graph, peer)->node)) {
			enlist(storms, root_at(self, ROOT_SWITCH, peer, share), port, NONE);
			continue;
		}
		if (unseen == NONE) {
			unseen = storms->list.count;
			vec_push(&storms->list, { ROOT_UNSEEN });
		}
		if (share->weight > storms->list.items[unseen].at_root.weight) {
			storms->list.items[unseen].port = peer == NONE ? port : peer;
			storms->list.items[unseen].at_root = *share;
		}
		enlist(storms, unseen, port, NONE);
	}
}

/*
 * What no root has claimed waits for something that no root has claimed, and so leads to a cycle.
 */
static void seed_cycle(struct tracer *self, uint32_t start)
{
	struct storms *storms = self->storms;
	uint32_t slow = start, fast = start, id = storms->list.count;
	struct storm *storm;

	do {
		slow = self->choice[slow];
		fast = self->choice[self->choice[fast]];
	} while (slow != fast);
	storm = vec_push(&storms->list, { ROOT_CYCLE, slow, .deadlocked = true });
	do {
		enlist(storms, id, fast, self->choice[fast]);
		storm->deadlocked &= is_stopped(&self->shares[fast]);
		/* The same cycle must have the same name in each report. */
		if (strverscmp(graph_port(self->graph, fast)->name,
			       graph_port(self->graph, storm->port)->name) < 0)
			storm->port = fast;
		fast = self->choice[fast];
	} while (fast != slow);
	storm->cycle_len = storm->ports.count;
	storm->at_root = self->shares[storm->port];
}

/* Pauses that cannot be followed are put down to the only root in view, if it is strong enough. */
static void join_unseen(struct storms *storms)
{
	struct storm *unseen = NULL, *root = NULL;
	size_t roots = 0;

	vec_for_each(storm, &storms->list) {
		if (storm->kind == ROOT_UNSEEN) {
			unseen = storm;
		} else if (storm->peak >= STORM_SHARE) {
			root = storm;
			roots++;
		}
	}
	if (!unseen || roots != 1 || 2 * root->peak < unseen->peak)
		return;
	root->guessed = unseen->peak >= STORM_SHARE ? unseen->ports.count : 0;
	for (size_t i = 0; i < root->guessed; i++)
		enlist(storms, root - storms->list.items, unseen->ports.items[i],
		       storms->waits_on[unseen->ports.items[i]]);
	unseen->peak = 0;
}

static void mark_incast(struct tracer *self, const struct incast *incast)
{
	AUTO_FREE char *name = NULL;
	uint32_t port;

	if (!incast->node || !incast->port)
		return;
	name = xasprintf("%s:%s", incast->node, incast->port);
	port = graph_find_port(self->graph, name);
	/* What a host has seen arrive has left by its leaf's port. */
	if (port != NONE && graph_owner(self->graph, port)->is_host)
		port = graph_port(self->graph, port)->peer;
	if (port != NONE)
		self->recorded[port] = true;
}

static uint32_t *all_none(size_t count)
{
	return memset(xcalloc(count + 1, sizeof(uint32_t)), 0xff, count * sizeof(uint32_t));
}

void storms_find(struct storms *storms, const struct link_graph *graph, const incasts_t *incasts)
{
	size_t ports = graph->ports.count, nodes = graph->nodes.count;
	AUTO_FREE bool *recorded = xcalloc(ports + 1, sizeof(*recorded));
	AUTO_FREE uint32_t *blind = xcalloc(nodes + 1, sizeof(*blind));
	AUTO_FREE uint8_t *best = xcalloc(ports + 1, sizeof(*best));
	AUTO_FREE uint32_t *choice = all_none(ports), *node_root = all_none(nodes);
	struct tracer self = { storms, graph, NULL, recorded, blind, best, choice, node_root };

	*storms =
		(struct storms){ graph, .storm_of = all_none(ports), .waits_on = all_none(ports) };
	pause_shares_find(&storms->shares, graph);
	self.shares = storms->shares.of;
	vec_for_each(incast, incasts)
		mark_incast(&self, incast);
	for (uint32_t port = 0; port < ports; port++)
		blind[graph_port(graph, port)->node] += !self.shares[port].known;
	for (uint32_t port = 0; port < ports; port++)
		choose_egress(&self, port);
	for (uint32_t port = 0; port < ports; port++)
		seed_root(&self, port);
	spread(&self);
	seed_dead_ends(&self);
	spread(&self);
	for (uint32_t port = 0; port < ports; port++)
		if (storms->storm_of[port] == NONE && self.shares[port].weight >= STORM_SHARE) {
			seed_cycle(&self, port);
			spread(&self);
		}
	join_unseen(storms);
}

void storms_free(struct storms *storms)
{
	vec_for_each(storm, &storms->list)
		vec_free(&storm->ports);
	vec_free(&storms->list);
	pause_shares_free(&storms->shares);
	free(TAKE(storms->storm_of, NULL));
	free(TAKE(storms->waits_on, NULL));
}

const struct storm *storm_at(const struct storms *storms, uint32_t port)
{
	uint32_t id = storms->storm_of[port];

	if (id != NONE && storms->list.items[id].peak >= STORM_SHARE)
		return &storms->list.items[id];
	vec_for_each(storm, &storms->list)
		if (storm->kind == ROOT_FULL_PORT && storm->port == port &&
		    storm->peak >= STORM_SHARE)
			return storm;
	return NULL;
}
