// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Probes for a fabric without SIDs, between hosts' reflectors. Each host port probes the next under
 * its leaf, which tests the two host links alone, and a few under other leaves, with enough source
 * ports that hashing spreads them over every link above.
 *
 * Far peers are neighbours on rings that are ordered by a hash of the hosts' names. So a host that
 * joins or leaves changes the peers of only a few others, and of the same few on every rail.
 */
#include <string.h>

#include "user/fabric/plan/roster.h"
#include "user/fabric/tiers.h"

#define FAR_PEERS 3
/* With the ways back, hashing then misses a direction of a link less than once in a million. */
#define VARIANTS_PER_LINK 8
#define MAX_VARIANTS 64

struct plain_leaf {
	uint32_t plane; /* switches that can reach each other; NONE if its uplinks are unknown */
	uint32_t rail;	/* which of their ports its hosts have here */
	uint32_t node;
};

/* A host port in a group of leaves that probe each other. */
struct member {
	const struct prober *prober;
	uint32_t leaf;
	uint32_t far_leaves[FAR_PEERS];
};

struct ring_place {
	uint64_t hash;
	struct member *member;
};

struct peering {
	struct planner *planner;
	uint32_t *widths; /* by plane: the links of its widest tier, for each of its leaves */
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

/* That of most of its hosts, since one that lacks a port counts the others differently. */
static uint32_t rail_of_leaf(const struct planner *planner, uint32_t leaf)
{
	uint32_t rail = 0, lead = 0;

	for (size_t i = 0; i < planner->switches[leaf].prober_count; i++) {
		const struct prober *prober = prober_at(planner, leaf, i);

		if (prober->rank)
			break;
		if (!lead)
			rail = rail_of(planner->topology, prober);
		lead += rail == rail_of(planner->topology, prober) ? 1 : -1;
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

/* Returns whether the peer is another host, and can be reached. */
static bool call_peer(struct planner *planner, const struct prober *from, const struct prober *peer,
		      struct duty duty)
{
	const struct topology *topology = planner->topology;

	duty.outbound = (struct outbound){ { from->port }, 1 };
	duty.peer = peer->port;
	if (peer->node == from->node || roster_assign(planner, duty))
		return false;
	planner->gaps[topology->ports.items[from->port].link] = NULL;
	planner->gaps[topology->ports.items[peer->port].link] = NULL;
	return true;
}

static void call_neighbours(struct planner *planner, uint32_t leaf)
{
	uint32_t hosts = planner->switches[leaf].prober_count;

	for (size_t host = 0; host < hosts; host++)
		for (size_t step = 1; step < hosts; step++)
			if (call_peer(planner, prober_at(planner, leaf, host),
				      prober_at(planner, leaf, host + step),
				      (struct duty){ .variants = 1, .period = 1 }))
				break;
}

uint32_t leaf_uplink_count(const struct topology *topology, uint32_t leaf)
{
	uint32_t uplinks = 0;

	for_each_cabled_port(port, topology, leaf)
		uplinks += !port_is_host(topology, port_peer(topology, port));
	return uplinks;
}

/* A leaf whose uplinks are unknown is taken to have one for each host. */
static struct duty far_duty(const struct peering *self, const struct plain_leaf *leaf, size_t peers)
{
	size_t hosts = self->planner->switches[leaf->node].prober_count;
	size_t links = leaf->plane == NONE ?
			       MAX(hosts, ASSUMED_SPINES) :
			       MAX(leaf_uplink_count(self->planner->topology, leaf->node),
				   self->widths[leaf->plane]);
	size_t variants = MIN(DIV_ROUND_UP(VARIANTS_PER_LINK * links, hosts * peers), MAX_VARIANTS);

	return (struct duty){ .variants = variants,
			      .period = shared_period(variants * peers * hosts, links) };
}

static int by_hash(const void *first, const void *second)
{
	const struct ring_place *a = first, *b = second;

	return a->hash != b->hash ? COMPARE(a->hash, b->hash) : COMPARE(a->member, b->member);
}

static bool is_new_leaf(const struct member *member, size_t ring, uint32_t leaf)
{
	for (size_t earlier = 0; earlier < ring; earlier++)
		if (member->far_leaves[earlier] == leaf)
			return false;
	return leaf != member->leaf;
}

/* Each member calls the next on the ring that is under a leaf which it does not reach yet. */
static void call_along_ring(struct planner *planner, const struct ring_place *places, size_t count,
			    size_t ring, const struct duty *duties)
{
	for (size_t i = 0; i < count; i++) {
		struct member *from = places[i].member;

		from->far_leaves[ring] = NONE;
		for (size_t step = 1; step < count && duties[from->leaf].variants; step++) {
			const struct member *peer = places[(i + step) % count].member;

			if (is_new_leaf(from, ring, peer->leaf) &&
			    call_peer(planner, from->prober, peer->prober, duties[from->leaf])) {
				from->far_leaves[ring] = peer->leaf;
				break;
			}
		}
	}
}

/* The hosts of `count` leaves are peers. Those of `callers` of them, from `first` on, probe. */
static void plan_group(const struct peering *self, const struct plain_leaf *leaves, size_t count,
		       size_t first, size_t callers)
{
	struct planner *planner = self->planner;
	AUTO_FREE struct duty *duties = xcalloc(count, sizeof(*duties));
	size_t peers = MIN(count - 1, FAR_PEERS);
	AUTO_VEC(struct member) members = {};
	AUTO_VEC(struct ring_place) places = {};

	for (size_t leaf = 0; peers && leaf < count; leaf++) {
		if (leaf - first < callers)
			duties[leaf] = far_duty(self, &leaves[leaf], peers);
		for (size_t i = 0; i < planner->switches[leaves[leaf].node].prober_count; i++)
			vec_push(&members, { prober_at(planner, leaves[leaf].node, i), leaf });
	}
	for (size_t ring = 0; ring < peers; ring++) {
		places.count = 0;
		vec_for_each(member, &members) {
			const char *name = node_name(planner->topology, member->prober->node);

			vec_push(&places, { fp_mix(hash_text(name), ring), member });
		}
		vec_sort(&places, by_hash);
		call_along_ring(planner, places.items, places.count, ring, duties);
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

/*
 * Traffic keeps to its rail, and so do the probes. A rail of one leaf has to look to the others, if
 * the topology shows that it reaches them.
 */
static void plan_plane(const struct peering *self, const struct plain_leaf *leaves, size_t count)
{
	for (size_t i = 0; i < count; i++)
		call_neighbours(self->planner, leaves[i].node);
	for (size_t first = 0, len; first < count; first += len) {
		len = run_length(leaves + first, count - first, true);
		if (len > 1)
			plan_group(self, leaves + first, len, 0, len);
		else if (leaves->plane != NONE)
			plan_group(self, leaves, count, first, 1);
	}
}

/* The same paths cross every tier, so the tier with the most links has the fewest on each. */
static uint32_t *plane_widths(const struct topology *topology, const uint32_t *planes)
{
	struct plane_tier {
		uint32_t leaves, tier, links;
	};
	AUTO_FREE struct plane_tier *counts = xcalloc(topology->nodes.count, sizeof(*counts));
	uint32_t *widths = xcalloc(topology->nodes.count, sizeof(*widths));
	CLEANUP(tiers_free) struct tiers tiers = {};

	tiers_find(&tiers, topology);
	vec_for_each(node, &tiers.order) {
		struct plane_tier *plane = &counts[planes[*node]];
		uint32_t tier = tiers.tier[*node];

		plane->leaves += tier == LEAF_TIER;
		if (tier <= LEAF_TIER || !plane->leaves)
			continue;
		if (TAKE(plane->tier, tier) != tier)
			plane->links = 0;
		for_each_cabled_port(port, topology, *node)
			plane->links += tiers.tier[port_peer_node(topology, port)] > tier;
		widths[planes[*node]] =
			MAX(widths[planes[*node]], DIV_ROUND_UP(plane->links, plane->leaves));
	}
	return widths;
}

void plan_routed(struct planner *planner)
{
	const struct topology *topology = planner->topology;
	AUTO_FREE uint32_t *planes = topology_planes(topology, CABLES_IN_SERVICE);
	AUTO_FREE bool *routed = xcalloc(topology->nodes.count, sizeof(*routed));
	AUTO_FREE uint32_t *widths = NULL;
	AUTO_VEC(struct plain_leaf) leaves = {};

	for (uint32_t node = 0; node < topology->nodes.count; node++)
		if (planner->switches[node].prober_count && leaf_is_plain(planner, node))
			vec_push(&leaves, { leaf_uplink_count(topology, node) ? planes[node] : NONE,
					    rail_of_leaf(planner, node), node });
	if (!leaves.count)
		return;
	widths = plane_widths(topology, planes);
	vec_sort(&leaves, by_plane_then_rail);
	for (size_t first = 0, len; first < leaves.count; first += len) {
		len = run_length(leaves.items + first, leaves.count - first, false);
		plan_plane(&(struct peering){ planner, widths }, leaves.items + first, len);
		if (leaves.items[first].plane != NONE)
			routed[leaves.items[first].plane] = len > 1;
	}
	vec_for_each(each, &topology->links) {
		size_t link = each - topology->links.items;
		const uint32_t *ends = each->ends;

		if (planner->gaps[link] && routed[planes[topology->ports.items[ends[0]].node]] &&
		    !port_is_host(topology, ends[1]))
			planner->gaps[link] = GAP_ROUTED;
	}
	plan_sweep(planner);
	plan_prefixes(planner);
}
