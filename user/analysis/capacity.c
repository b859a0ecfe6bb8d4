// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/analysis/capacity.h"

#include "user/fabric/tiers.h"

/* A share of exactly the minimum passes, however it was rounded. */
#define ROUNDING 1e-9

struct outages {
	bool *nodes, *links;
};

static void outages_add(const struct topology *topology, const struct names *names,
			struct outages *out)
{
	vec_for_each(name, &names->texts) {
		uint32_t node = topology_find_node(topology, *name);
		uint32_t port = topology_find_port(topology, *name);

		if (node != NONE)
			out->nodes[node] = true;
		else if (port != NONE && port_link(topology, port))
			out->links[topology->ports.items[port].link] = true;
	}
}

static void outages_free(struct outages *out)
{
	free(out->nodes);
	free(out->links);
}

static bool is_usable(const struct topology *topology, const struct outages *out, uint32_t port)
{
	return !out->links[topology->ports.items[port].link] &&
	       !link_is_drained(topology, port_link(topology, port)) &&
	       !out->nodes[topology->ports.items[port].node] &&
	       !out->nodes[port_peer_node(topology, port)];
}

/* The share of a node's links toward one tier that are in service; 1 if it has no such link. */
static double share_of_links(const struct tiers *tiers, const struct outages *out, uint32_t node,
			     uint32_t tier)
{
	double all = 0, usable = 0;

	for_each_cabled_port(port, tiers->topology, node)
		if (tiers->tier[port_peer_node(tiers->topology, port)] == tier) {
			all++;
			usable += is_usable(tiers->topology, out, port);
		}
	return all ? usable / all : 1;
}

struct upward_paths {
	double all, usable;
};

static struct upward_paths count_paths(const struct tiers *tiers, const struct outages *out,
				       const struct upward_paths *above, uint32_t node)
{
	struct upward_paths paths = {};

	for_each_cabled_port(port, tiers->topology, node) {
		uint32_t far = port_peer_node(tiers->topology, port);

		if (tiers->tier[far] != tiers->tier[node] + 1)
			continue;
		paths.all += above[far].all;
		if (is_usable(tiers->topology, out, port))
			paths.usable += above[far].usable;
	}
	return paths;
}

/*
 * Returns each node's share. A host's is of its ports, and a leaf's of its paths to the top. A top
 * switch that is joined to its like, as in a torus or a dragonfly, has the share of those links.
 */
static double *find_shares(const struct tiers *tiers, const struct outages *out)
{
	size_t count = tiers->topology->nodes.count;
	AUTO_FREE struct upward_paths *paths = xcalloc(count, sizeof(*paths));
	double *shares = xcalloc(count, sizeof(*shares));

	for (size_t i = tiers->order.count; i--;) {
		uint32_t node = tiers->order.items[i], tier = tiers->tier[node];

		paths[node] = count_paths(tiers, out, paths, node);
		if (tier == HOST_TIER) {
			shares[node] = share_of_links(tiers, out, node, LEAF_TIER);
		} else if (!paths[node].all) {
			paths[node] = (struct upward_paths){ .all = 1, .usable = 1 };
			shares[node] = share_of_links(tiers, out, node, tier);
		} else if (tier == LEAF_TIER) {
			shares[node] = paths[node].usable / paths[node].all;
		}
	}
	return shares;
}

static int lowest_first(const void *first, const void *second)
{
	const struct capacity_loss *a = first, *b = second;

	if (a->too_low != b->too_low)
		return COMPARE(b->too_low, a->too_low);
	return a->share != b->share ? COMPARE(a->share, b->share) : COMPARE(a->node, b->node);
}

static bool names_a_switch(const struct topology *topology, const struct names *parts)
{
	vec_for_each(name, &parts->texts) {
		uint32_t node = topology_find_node(topology, *name);

		if (node != NONE && topology->nodes.items[node].role != ROLE_HOST)
			return true;
	}
	return false;
}

void capacity_assess(const struct topology *topology, const struct names *down,
		     const struct names *parts, double min_share, struct drain_effect *effect)
{
	CLEANUP(tiers_free) struct tiers tiers = {};
	CLEANUP(outages_free)
	struct outages out = {
		.nodes = xcalloc(topology->nodes.count, sizeof(bool)),
		.links = xcalloc(topology->links.count, sizeof(bool)),
	};
	/* Draining one host or its link costs nobody else; draining a leaf costs all its hosts. */
	bool guards_hosts = names_a_switch(topology, parts);
	AUTO_FREE double *before = NULL;
	AUTO_FREE double *after = NULL;

	tiers_find(&tiers, topology);
	outages_add(topology, down, &out);
	before = find_shares(&tiers, &out);
	outages_add(topology, parts, &out);
	after = find_shares(&tiers, &out);
	*effect = (struct drain_effect){ .safe = true };
	vec_for_each(node, &tiers.order) {
		bool is_host = tiers.tier[*node] == HOST_TIER;
		struct capacity_loss loss = {
			.node = *node,
			.share_before = before[*node],
			.share = after[*node],
			.too_low =
				after[*node] + ROUNDING < min_share && (guards_hosts || !is_host),
		};

		if (loss.share >= loss.share_before || (out.nodes[*node] && !is_host))
			continue;
		effect->safe &= !loss.too_low;
		vec_push(&effect->losses, loss);
	}
	vec_sort(&effect->losses, lowest_first);
}

void drain_effect_free(struct drain_effect *effect)
{
	vec_free(&effect->losses);
}
