// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Links and switches that have left ECMP. No probe is lost there, because none goes there: the sign
 * is an uplink on no route, where its siblings are on so many that chance cannot be the reason.
 */
#include <math.h>

#include "user/analysis/routes/routes.h"
#include "user/fabric/tiers.h"

/* The chance, for each uplink, that hashing alone leaves it out. */
#define MAX_CHANCE 1e-6
/* Lossy paths that await a trace may all be on an idle link, if they are this share of a link's. */
#define HIDING_SHARE (1.0 / 3)
/* The traffic arrives, at the cost of other links' capacity. */
#define WITHDRAWAL_HARM 1e-6

/* A switch's links to the tier above. */
struct uplinks {
	uint32_t count, idle;
	double bps, idle_bps;
	uint64_t crossings;
};

struct survey {
	const struct fleet *fleet;
	const struct topology *topology;
	struct tiers tiers;
	bool *current;	      /* by path */
	bool *unclear;	      /* by node of the fleet: a route may use any of its links */
	uint32_t *lossy;      /* by node of the fleet: paths that end there, and await a trace */
	struct names bundles; /* pairs of the fleet's nodes whose parallel links are in use */
	bool *used;	      /* by link of the topology, as is the next */
	bool *withdrawn;
	struct uplinks *uplinks; /* by node of the topology */
};

static void survey_free(struct survey *self)
{
	tiers_free(&self->tiers);
	names_free(&self->bundles);
	free(self->current);
	free(self->unclear);
	free(self->lossy);
	free(self->used);
	free(self->withdrawn);
	free(self->uplinks);
}

static uint64_t pair_of(uint32_t one, uint32_t other)
{
	return (uint64_t)MIN(one, other) << 32 | MAX(one, other);
}

/* A clean path that is not traced yet is no likelier to be on one link than on another. */
static bool hides_a_link(const struct fleet *fleet, const struct fleet_route *route)
{
	const struct fleet_path *path = &fleet->paths.items[route->path];

	if (!node_reports(fleet, route->peer) && path->state >= PATH_DOWN)
		return false;
	return route->has_unidentified_hop || route->state == TRACE_SPRAYED ||
	       (route->state == TRACE_PENDING && path->state >= PATH_DOWN);
}

/* A path that begins to lose is on no route until its next trace, and so is its lossy link. */
static bool lost_its_route(const struct fleet *fleet, const struct fleet_route *route)
{
	const struct fleet_path *path = &fleet->paths.items[route->path];

	return route->state == TRACE_PENDING && path->lost && path->state < PATH_DOWN;
}

static void note_route(struct survey *self, const struct fleet_route *route)
{
	const struct fleet *fleet = self->fleet;

	self->current[route->path] = true;
	for_each_crossing(crossing, fleet, route->path) {
		const struct part *part = &fleet->parts.items[crossing->id];
		uint64_t pair = pair_of(part->ends[0], part->ends[1]);

		if (part->kind != PART_SEGMENT)
			continue;
		if (part->seen & SEEN_BUNDLE) {
			names_add(&self->bundles, (const char *)&pair, sizeof(pair));
			continue;
		}
		for (int end = 0; end < 2; end++) {
			self->unclear[part->ends[end]] |= hides_a_link(fleet, route);
			self->lossy[part->ends[end]] += lost_its_route(fleet, route);
		}
	}
}

static uint64_t crossings_at(const struct survey *self, uint32_t port)
{
	uint32_t link = fleet_link_at(self->fleet, self->topology, port);
	uint64_t crossings = 0;

	if (link != NONE)
		for_each_path_of(user, self->fleet, link)
			crossings += self->current[user->id] ? user->weight : 0;
	return crossings;
}

static uint32_t fleet_node_of(const struct survey *self, uint32_t node)
{
	return fleet_find_node(self->fleet, node_name(self->topology, node));
}

static bool is_in_used_bundle(const struct survey *self, uint32_t node, uint32_t port)
{
	uint64_t pair = pair_of(fleet_node_of(self, node),
				fleet_node_of(self, port_peer_node(self->topology, port)));

	return names_find(&self->bundles, (const char *)&pair, sizeof(pair)) != NONE;
}

/* A switch above that has no other switch below it, such as a border router, is no way round. */
static bool is_uplink(const struct survey *self, uint32_t node, uint32_t port)
{
	const uint32_t *tier = self->tiers.tier;
	uint32_t above = port_peer_node(self->topology, port);

	if (tier[above] != tier[node] + 1)
		return false;
	for_each_cabled_port(down, self->topology, above)
		if (port_peer_node(self->topology, down) != node &&
		    tier[port_peer_node(self->topology, down)] == tier[node])
			return true;
	return false;
}

static void survey_switch(struct survey *self, uint32_t node)
{
	const struct topology *topology = self->topology;
	struct uplinks *uplinks = &self->uplinks[node];
	uint32_t own = fleet_node_of(self, node);
	bool decided;

	for_each_cabled_port(port, topology, node) {
		uint64_t crossings;

		if (!is_uplink(self, node, port))
			continue;
		crossings = crossings_at(self, port);
		self->used[topology->ports.items[port].link] =
			crossings || is_in_used_bundle(self, node, port);
		uplinks->count++;
		uplinks->bps += (double)port_link(topology, port)->speed_bps;
		uplinks->crossings += crossings;
	}
	decided = own != NONE && !self->unclear[own] && uplinks->count > 1 &&
		  pow(1 - 1.0 / uplinks->count, (double)uplinks->crossings) < MAX_CHANCE &&
		  self->lossy[own] < HIDING_SHARE * (double)uplinks->crossings / uplinks->count;
	for_each_cabled_port(port, topology, node) {
		uint32_t link = topology->ports.items[port].link;

		if (!decided || self->used[link] || !is_uplink(self, node, port))
			continue;
		self->withdrawn[link] = true;
		uplinks->idle++;
		uplinks->idle_bps += (double)port_link(topology, port)->speed_bps;
	}
}

/*
 * The share of a switch's uplink capacity that one of the links is; by count if speeds are unknown.
 */
static double share_of(const struct uplinks *uplinks, const struct topo_link *link)
{
	return link->speed_bps ? (double)link->speed_bps / uplinks->bps : 1.0 / uplinks->count;
}

static struct link_name name_from_below(const struct topology *topology, uint32_t lower_port)
{
	return (struct link_name){ { port_name(topology, lower_port),
				     port_name(topology, port_peer(topology, lower_port)) } };
}

/* Whether no route crosses the switch, and several switches below it show that none can. */
static bool is_withdrawn_whole(const struct survey *self, uint32_t node)
{
	uint32_t below = NONE;
	bool several = false;

	for_each_cabled_port(port, self->topology, node) {
		uint32_t link = self->topology->ports.items[port].link;
		uint32_t far = port_peer_node(self->topology, port);

		if (self->used[link])
			return false;
		if (!self->withdrawn[link])
			continue;
		several |= below != NONE && below != far;
		below = far;
	}
	return several;
}

static void add_switch_finding(const struct survey *self, uint32_t node, struct arena *arena,
			       findings_t *findings)
{
	const struct topology *topology = self->topology;
	struct finding finding = { .level = LEVEL_WARN,
				   .kind = KIND_switch_bypassed,
				   .node = node_name(topology, node),
				   .harm = WITHDRAWAL_HARM };
	CLEANUP(names_free) struct names below = {};
	double shares = 0;

	for_each_cabled_port(port, topology, node) {
		uint32_t far = port_peer_node(topology, port);

		if (!self->withdrawn[topology->ports.items[port].link])
			continue;
		shares += share_of(&self->uplinks[far], port_link(topology, port));
		names_add(&below, (const char *)&far, sizeof(far));
	}
	finding.capacity_lost = shares / (double)below.texts.count;
	finding.severity = shares;
	finding.message = arena_printf(
		arena,
		"%s is bypassed: no route crosses it, which costs %zu switches %s of their uplink capacity",
		finding.node, below.texts.count, format_percent(finding.capacity_lost).text);
	findings_add(findings, finding);
}

static void add_link_finding(const struct survey *self, uint32_t lower_port, struct arena *arena,
			     findings_t *findings)
{
	const struct topology *topology = self->topology;
	uint32_t node = topology->ports.items[lower_port].node;
	const struct uplinks *uplinks = &self->uplinks[node];
	struct finding finding = {
		.level = LEVEL_WARN,
		.kind = KIND_link_bypassed,
		.link = name_from_below(topology, lower_port),
		.capacity_lost = share_of(uplinks, port_link(topology, lower_port)),
		.harm = WITHDRAWAL_HARM,
	};

	finding.severity = finding.capacity_lost;
	finding.message = arena_printf(
		arena,
		"%s - %s is bypassed: no route crosses it, which costs %s %s of its uplink capacity; %u of its %u uplinks %s out",
		finding.link.ends[0], finding.link.ends[1], node_name(topology, node),
		format_percent(finding.capacity_lost).text, uplinks->idle, uplinks->count,
		uplinks->idle == 1 ? "is" : "are");
	findings_add(findings, finding);
}

static void add_findings(const struct survey *self, uint32_t upper, const bool *faulty,
			 struct arena *arena, findings_t *findings)
{
	const struct topology *topology = self->topology;

	if (is_withdrawn_whole(self, upper)) {
		add_switch_finding(self, upper, arena, findings);
		return;
	}
	for_each_cabled_port(port, topology, upper) {
		uint32_t part;

		if (!self->withdrawn[topology->ports.items[port].link] ||
		    self->tiers.tier[port_peer_node(topology, port)] > self->tiers.tier[upper])
			continue;
		part = fleet_link_at(self->fleet, topology, port);
		if (part == NONE || !faulty[part])
			add_link_finding(self, port_peer(topology, port), arena, findings);
	}
}

void withdrawal_findings(const struct fleet *fleet, const struct topology *topology,
			 const bool *faulty, struct arena *arena, findings_t *findings)
{
	CLEANUP(survey_free) struct survey self = { .fleet = fleet, .topology = topology };

	if (!topology || !fleet->routes.count)
		return;
	self.current = xcalloc(fleet->paths.count, sizeof(*self.current));
	self.unclear = xcalloc(fleet->nodes.count, sizeof(*self.unclear));
	self.lossy = xcalloc(fleet->nodes.count, sizeof(*self.lossy));
	self.used = xcalloc(topology->links.count, sizeof(*self.used));
	self.withdrawn = xcalloc(topology->links.count, sizeof(*self.withdrawn));
	self.uplinks = xcalloc(topology->nodes.count, sizeof(*self.uplinks));
	tiers_find(&self.tiers, topology);
	vec_for_each(route, &fleet->routes)
		if (route->state != TRACE_NONE && route_is_current(fleet, route))
			note_route(&self, route);
	vec_for_each(node, &self.tiers.order)
		if (self.tiers.tier[*node] != HOST_TIER)
			survey_switch(&self, *node);
	vec_for_each(node, &self.tiers.order)
		if (self.tiers.tier[*node] > LEAF_TIER)
			add_findings(&self, *node, faulty, arena, findings);
}
