// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Probes for a fabric without SIDs, between hosts' reflectors. Each host port probes the next under
 * its leaf, which tests the two host links alone, and a few under other leaves, with enough source
 * ports that hashing spreads them over every uplink.
 */
#include "user/fabric/plan/roster.h"

#define FAR_PEERS 3
/* Hashing then misses a given uplink less than once in 2,000. */
#define VARIANTS_PER_UPLINK 8
#define MAX_VARIANTS 64

struct plain_leaf {
	uint32_t plane; /* switches that can reach each other */
	uint32_t rail;	/* which of their ports its hosts have here */
	uint32_t node;
};

static uint32_t rail_of(const struct topology *topology, const struct prober *prober)
{
	uint32_t rail = 0;

	for_each_cabled_port(port, topology, prober->node) {
		if (port == prober->port)
			break;
		rail++;
	}
	return rail;
}

static int by_plane_then_rail(const void *first, const void *second)
{
	const struct plain_leaf *a = first, *b = second;

	if (a->plane != b->plane)
		return COMPARE(a->plane, b->plane);
	return a->rail != b->rail ? COMPARE(a->rail, b->rail) : COMPARE(a->node, b->node);
}

/* The first port from `index` on under that leaf that is another host's and can be reached. */
static void call_peer(struct planner *planner, const struct prober *from, uint32_t leaf,
		      size_t index, struct duty duty)
{
	const struct topology *topology = planner->topology;

	duty.outbound = (struct outbound){ { from->port }, 1 };
	for (size_t step = 0; step < planner->switches[leaf].prober_count; step++) {
		const struct prober *peer = prober_at(planner, leaf, index + step);

		duty.peer = peer->port;
		if (peer->node == from->node || roster_assign(planner, duty))
			continue;
		planner->gaps[topology->ports.items[from->port].link] =
			planner->gaps[topology->ports.items[peer->port].link] = NULL;
		return;
	}
}

/* `group` are the leaves whose hosts probe each other; this one is `index` among them. */
static void plan_leaf(struct planner *planner, const struct plain_leaf *group, size_t count,
		      size_t index)
{
	const struct topology *topology = planner->topology;
	uint32_t leaf = group[index].node, hosts = planner->switches[leaf].prober_count;
	size_t peers = MIN(count - 1, FAR_PEERS), uplinks = 0;
	struct duty far = {};

	for_each_cabled_port(port, topology, leaf)
		uplinks += !port_is_host(topology, port_peer(topology, port));
	if (peers && uplinks) {
		far.variants = MIN(DIV_ROUND_UP(VARIANTS_PER_UPLINK * uplinks, hosts * peers),
				   MAX_VARIANTS);
		far.period = shared_period(far.variants * peers * hosts, uplinks);
	}
	for (size_t host = 0; host < hosts; host++) {
		const struct prober *from = prober_at(planner, leaf, host);

		call_peer(planner, from, leaf, host + 1,
			  (struct duty){ .variants = 1, .period = 1 });
		for (size_t i = 0; i < peers; i++) {
			/* The last is as far away as there is, so that the upper tiers are crossed
			 * too. */
			size_t offset = 1 + (host * peers + i * (count - 1) / peers) % (count - 1);

			call_peer(planner, from, group[(index + offset) % count].node, host, far);
		}
	}
}

static size_t run_length(const struct plain_leaf *leaves, size_t count, bool same_rail)
{
	size_t len = 1;

	while (len < count && leaves[len].plane == leaves->plane &&
	       (!same_rail || leaves[len].rail == leaves->rail))
		len++;
	return len;
}

/* Traffic keeps to its rail, and so do the probes; but a rail of one leaf has to look to the
 * others. */
static void plan_plane(struct planner *planner, const struct plain_leaf *leaves, size_t count)
{
	for (size_t first = 0, len; first < count; first += len) {
		len = run_length(leaves + first, count - first, true);
		for (size_t i = 0; i < len; i++)
			if (len > 1)
				plan_leaf(planner, leaves + first, len, i);
			else
				plan_leaf(planner, leaves, count, first);
	}
}

void plan_routed(struct planner *planner)
{
	const struct topology *topology = planner->topology;
	AUTO_FREE uint32_t *planes = topology_planes(topology, CABLES_IN_SERVICE);
	AUTO_FREE bool *routed = xcalloc(topology->nodes.count, sizeof(*routed));
	AUTO_VEC(struct plain_leaf) leaves = {};

	for (uint32_t node = 0; node < topology->nodes.count; node++)
		if (planner->switches[node].prober_count && leaf_is_plain(planner, node))
			vec_push(&leaves, { planes[node],
					    rail_of(topology, prober_at(planner, node, 0)), node });
	vec_sort(&leaves, by_plane_then_rail);
	for (size_t first = 0, len; first < leaves.count; first += len) {
		len = run_length(leaves.items + first, leaves.count - first, false);
		plan_plane(planner, leaves.items + first, len);
		routed[leaves.items[first].plane] = len > 1;
	}
	vec_for_each(each, &topology->links) {
		size_t link = each - topology->links.items;
		const uint32_t *ends = each->ends;

		if (planner->gaps[link] && routed[planes[topology->ports.items[ends[0]].node]] &&
		    !port_is_host(topology, ends[1]))
			planner->gaps[link] =
				"the switches choose which probes cross it; `fabprobe trace --learn` finds out";
	}
}
