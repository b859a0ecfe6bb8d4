// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Shares out the pairs of a spine's ports that no standby loop tests. Its ports toward leaves form
 * a ring. The probers of each take turns at the half of the ring that follows it, which tests every
 * pair once, since a probe passes through the spine in both directions.
 */
#include "maps/address.h"
#include "user/fabric/plan/roster.h"

#define SPINE_DEPTH 2

static uint32_t link_of(const struct planner *planner, uint32_t port)
{
	return planner->topology->ports.items[port].link;
}

/* Whether the port leads from a spine to a leaf, over a probed link that is in service. */
static bool is_downlink(const struct planner *planner, uint32_t port)
{
	const struct topology *topology = planner->topology;

	return planner->switches[topology->ports.items[port].node].depth == SPINE_DEPTH &&
	       planner->switches[port_peer_node(topology, port)].depth == SPINE_DEPTH - 1 &&
	       !planner->gaps[link_of(planner, port)] &&
	       !link_is_drained(topology, port_link(topology, port));
}

void plan_far_leaves(struct planner *planner)
{
	planner->uplinks = xcalloc(planner->topology->links.count, sizeof(*planner->uplinks));
	vec_for_each(duty, &planner->duties) {
		const struct outbound *outbound = &duty->outbound;
		struct uplink *uplink;

		if (duty->peer != NONE || outbound->count < 2 ||
		    !is_downlink(planner, port_peer(planner->topology, outbound->ports[1])))
			continue;
		uplink = &planner->uplinks[link_of(planner, outbound->ports[1])];
		if (outbound->count == 2 && !duty->standby && uplink->probers < UINT8_MAX)
			duty->far_leaf_share = ++uplink->probers;
		if (outbound->count == 3 && duty->standby &&
		    uplink->loop_count < ARRAY_SIZE(uplink->loop_exits))
			uplink->loop_exits[uplink->loop_count++] = outbound->ports[2];
	}
}

static bool has_loop(const struct planner *planner, uint32_t in, uint32_t out)
{
	const struct uplink *uplink = &planner->uplinks[link_of(planner, in)];

	for (size_t i = 0; i < uplink->loop_count; i++)
		if (uplink->loop_exits[i] == out)
			return true;
	return false;
}

/* The pacer changes nothing of a path's headers but the outer destination. */
static bool differ_only_in_destination(const struct addressing *a, const struct addressing *b)
{
	return a->segment_count == b->segment_count &&
	       !memcmp(a->segments, b->segments, sizeof(a->segments)) &&
	       addr_equal(&a->inner_source, &b->inner_source);
}

static void add_far_leaf(const struct planner *planner, const struct duty *duty, uint32_t out,
			 struct plan_path *path)
{
	const struct topology *topology = planner->topology;
	const char *name = port_short_name(topology, out);
	uint32_t in = port_peer(topology, duty->outbound.ports[1]);
	struct outbound outbound = duty->outbound;
	struct fp_far_leaf_route *route = &path->far_leaves[path->far_leaf_count];
	struct plan_path loop;

	if (port_peer_node(topology, in) == port_peer_node(topology, out) ||
	    has_loop(planner, in, out) || has_loop(planner, out, in) ||
	    strlen(name) >= FP_FAR_LEAF_PORT_LEN)
		return;
	outbound.ports[outbound.count++] = out;
	if (path_along(topology, &outbound, &loop) ||
	    !differ_only_in_destination(&path->addressing, &loop.addressing))
		return;
	route->destination = loop.addressing.destination;
	COPY_TEXT(route->port, name);
	path->far_leaf_count++;
}

static void add_share(const struct planner *planner, const struct duty *duty, size_t most,
		      struct plan_path *path, struct arena *arena)
{
	const struct topology *topology = planner->topology;
	uint32_t in = port_peer(topology, duty->outbound.ports[1]);
	uint32_t probers = planner->uplinks[link_of(planner, in)].probers;
	AUTO_VEC(uint32_t) ring = {};
	size_t own = 0, half;

	for_each_cabled_port(port, topology, topology->ports.items[in].node) {
		if (port == in)
			own = ring.count;
		if (is_downlink(planner, port))
			vec_push(&ring, port);
	}
	if (ring.count < 2)
		return;
	/* Of two ports that face each other across the ring, the first tests the pair. */
	half = (ring.count - (2 * own >= ring.count)) / 2;
	path->far_leaves = arena_alloc(arena, MIN(half, most) * sizeof(*path->far_leaves));
	for (size_t step = duty->far_leaf_share; step <= half && path->far_leaf_count < most;
	     step += probers)
		add_far_leaf(planner, duty, ring.items[(own + step) % ring.count], path);
}

void planner_add_far_leaves(const struct planner *planner, uint32_t host, struct plan *plan)
{
	AUTO_VEC(const struct duty *) duties = {};

	for_each_cabled_port(port, planner->topology, host)
		for (uint32_t i = planner->first_duty[port]; i != NONE;
		     i = planner->duties.items[i].next)
			if (planner->duties.items[i].far_leaf_share)
				vec_push(&duties, &planner->duties.items[i]);
	vec_for_each(duty, &duties) {
		struct plan_path path;

		duty_path(planner->topology, *duty, &path);
		if (plan_path_takes_far_leaves(&path))
			add_share(planner, *duty, FP_MAX_FAR_LEAVES / duties.count,
				  plan_find_path(plan, path.route[0], &path.addressing.destination),
				  &plan->arena);
	}
}
