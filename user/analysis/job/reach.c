// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Which links and switches a job's traffic can cross. */
#include "user/analysis/job/judge.h"

struct search {
	struct judge *judge;
	size_t hosts;
	uint32_t *visited; /* by node: the last search that reached it, plus one */
};

static size_t find_hosts(struct judge *self)
{
	size_t hosts = 0;

	vec_for_each(name, &self->question->nodes->texts) {
		uint32_t node = topology_match_node(self->topology, *name);

		if (node == NONE || self->topology->nodes.items[node].role != ROLE_HOST)
			judge_adds(self, missing, "%s is not a host of the topology", *name);
		else
			hosts += !TAKE(self->used_nodes[node], true);
	}
	return hosts;
}

/* Counts the job's hosts at and below a node that the search from `top` has not reached yet. */
static size_t hosts_below(struct search *search, uint32_t node, uint32_t top)
{
	const struct judge *self = search->judge;
	size_t count = self->tiers.tier[node] == HOST_TIER;

	if (!self->used_nodes[node] || TAKE(search->visited[node], top + 1) == top + 1)
		return 0;
	for_each_cabled_port(port, self->topology, node)
		if (self->tiers.tier[port_peer_node(self->topology, port)] < self->tiers.tier[node])
			count += hosts_below(search, port_peer_node(self->topology, port), top);
	return count;
}

static bool leads_on(const struct judge *self, uint32_t node, uint32_t port)
{
	return self->tiers.tier[port_peer_node(self->topology, port)] >= self->tiers.tier[node];
}

/*
 * Traffic climbs, or crosses to a switch of the same tier, until all of the job's hosts are below.
 * It keeps off drained links only where it has another.
 */
static bool spread_from(struct search *search, uint32_t node)
{
	struct judge *self = search->judge;
	const struct topology *topology = self->topology;
	size_t onward = 0, in_service = 0;
	bool grown = false;

	for_each_cabled_port(port, topology, node) {
		onward += leads_on(self, node, port);
		in_service += leads_on(self, node, port) &&
			      !link_is_drained(topology, port_link(topology, port));
	}
	if (!onward || (self->tiers.tier[node] != HOST_TIER &&
			hosts_below(search, node, node) == search->hosts))
		return false;
	for_each_cabled_port(port, topology, node) {
		uint8_t *reach = &self->link_reach[topology->ports.items[port].link];

		if (!leads_on(self, node, port))
			continue;
		if (in_service && link_is_drained(topology, port_link(topology, port))) {
			*reach = MAX(*reach, REACH_DRAINED);
			continue;
		}
		*reach = REACH_USED;
		grown |= !TAKE(self->used_nodes[port_peer_node(topology, port)], true);
	}
	return grown;
}

void reach_find(struct judge *self)
{
	size_t nodes = self->topology->nodes.count;
	AUTO_FREE uint32_t *visited = xcalloc(nodes, sizeof(*visited));
	AUTO_FREE bool *done = xcalloc(nodes, sizeof(*done));
	struct search search = { .judge = self, .visited = visited };

	tiers_find(&self->tiers, self->topology);
	self->used_nodes = xcalloc(nodes, sizeof(*self->used_nodes));
	self->link_reach = xcalloc(self->topology->links.count, sizeof(*self->link_reach));
	search.hosts = find_hosts(self);
	for (bool grown = true; TAKE(grown, false);)
		vec_for_each(node, &self->tiers.order)
			if (self->used_nodes[*node] && !TAKE(done[*node], true))
				grown |= spread_from(&search, *node);
}

void reach_free(struct judge *self)
{
	tiers_free(&self->tiers);
	free(self->used_nodes);
	free(self->link_reach);
}

static enum reach reach_of(const struct judge *self, const char *name)
{
	uint32_t port = name ? topology_find_port(self->topology, name) : NONE;
	uint32_t node = name ? topology_match_node(self->topology, name) : NONE;

	if (port != NONE && port_link(self->topology, port))
		return self->link_reach[self->topology->ports.items[port].link];
	return node != NONE && self->used_nodes[node] ? REACH_USED : REACH_NONE;
}

bool reach_has(const struct judge *self, const char *name)
{
	return reach_of(self, name) == REACH_USED;
}

bool reach_has_host(const struct judge *self, const char *name)
{
	uint32_t node = name ? topology_match_node(self->topology, name) : NONE;

	return node != NONE && self->used_nodes[node] && self->tiers.tier[node] == HOST_TIER;
}

static enum reach reach_of_link(const struct judge *self, const struct link_name *link)
{
	return MIN(reach_of(self, link->ends[0]), reach_of(self, link->ends[1]));
}

static enum overlap overlap_of(enum reach reach)
{
	static const enum overlap overlaps[] = {
		[REACH_NONE] = OVERLAP_NONE,
		[REACH_DRAINED] = OVERLAP_DRAINED,
		[REACH_USED] = OVERLAP_SURE,
	};

	return overlaps[reach];
}

enum overlap reach_overlap(const struct judge *self, const struct finding *finding)
{
	enum reach least = REACH_USED, most = REACH_NONE;

	if (finding->link.ends[0])
		return overlap_of(reach_of_link(self, &finding->link));
	for (size_t i = 0; i < finding->link_count; i++) {
		least = MIN(least, reach_of_link(self, &finding->links[i]));
		most = MAX(most, reach_of_link(self, &finding->links[i]));
	}
	if (finding->ambiguous && most == REACH_USED && least != REACH_USED)
		return OVERLAP_MAYBE;
	if (finding->link_count)
		return overlap_of(most);
	if (!finding->node && finding_kinds[finding->kind].subject == SUBJECT_PATH)
		return OVERLAP_MAYBE;
	if (!finding->node || finding_kinds[finding->kind].subject == SUBJECT_FABRIC)
		return OVERLAP_SURE;
	return overlap_of(reach_of(self, finding->node));
}
