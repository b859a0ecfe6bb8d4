// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Self-probes for the links between switches. Each link is the far end of its own paths, which
 * reach it over links that have shorter ones; so every link can be told from every other.
 */
#include "user/fabric/plan/roster.h"

/* Hashing then misses a given link in a given direction less than once in 2,000. */
#define VARIANTS_PER_LINK 8
#define MAX_VARIANTS 256

static bool faces_switch(const struct topology *topology, uint32_t port)
{
	return !port_is_host(topology, port_peer(topology, port)) &&
	       port_peer_node(topology, port) != topology->ports.items[port].node;
}

static void measure_depths(struct planner *planner)
{
	const struct topology *topology = planner->topology;
	AUTO_VEC(uint32_t) queue = {};

	for (uint32_t node = 0; node < topology->nodes.count; node++)
		if (planner->switches[node].prober_count && !leaf_is_plain(planner, node))
			planner->switches[*vec_push(&queue, node)].depth = 1;
	for (size_t head = 0; head < queue.count; head++)
		for_each_cabled_port(port, topology, queue.items[head]) {
			uint32_t far = port_peer_node(topology, port);

			if (faces_switch(topology, port) && !planner->switches[far].depth &&
			    !link_is_drained(topology, port_link(topology, port))) {
				planner->switches[far].depth =
					planner->switches[queue.items[head]].depth + 1;
				vec_push(&queue, far);
			}
		}
}

/*
 * One of the ports that lead to `node` from a switch nearer the hosts: each in turn, pinned
 * ones if there are any.
 */
static uint32_t next_approach(struct planner *planner, uint32_t node)
{
	const struct topology *topology = planner->topology;
	struct switch_state *state = &planner->switches[node];
	AUTO_VEC(uint32_t) ports = {};

	for (int strict = 1; strict >= 0 && !ports.count; strict--)
		for_each_cabled_port(port, topology, node)
			if (planner->switches[port_peer_node(topology, port)].depth ==
				    state->depth - 1 &&
			    !link_is_drained(topology, port_link(topology, port)) &&
			    (!strict || link_is_pinned(topology, port)))
				vec_push(&ports, port_peer(topology, port));
	return ports.count ? ports.items[state->turn++ % ports.count] : NONE;
}

struct outbound next_outbound(struct planner *planner, uint32_t port)
{
	uint32_t node = planner->topology->ports.items[port].node;
	struct outbound outbound = { .count = planner->switches[node].depth + 1 };

	outbound.ports[outbound.count - 1] = port;
	for (size_t i = outbound.count - 2; i; i--) {
		outbound.ports[i] = next_approach(planner, node);
		node = planner->topology->ports.items[outbound.ports[i]].node;
	}
	outbound.ports[0] = prober_at(planner, node, planner->switches[node].turn++)->port;
	return outbound;
}

/* How many links the switches choose among for this one; 0 unless it is the first of them. */
static size_t group_size(const struct topology *topology, uint32_t port)
{
	size_t size = 0;

	for_each_cabled_port(other, topology, topology->ports.items[port].node) {
		if (port_peer_node(topology, other) != port_peer_node(topology, port))
			continue;
		if (!size++ && other != port && !link_is_pinned(topology, other))
			return 0;
	}
	return size;
}

/* Two hosts, so that one dead host link hides nothing; each at half the rate. */
static const char *share_link(struct planner *planner, uint32_t port, size_t group)
{
	const struct topology *topology = planner->topology;
	const struct switch_state *near = &planner->switches[topology->ports.items[port].node];
	struct duty duty = { .peer = NONE,
			     .variants = group > 1 ?
						 MIN(VARIANTS_PER_LINK * group / 2, MAX_VARIANTS) :
						 1 };
	uint32_t first_host = NONE;
	const char *problem = NULL;
	size_t found = 0;

	duty.period = shared_period(2UL * duty.variants, group);
	/* Return paths differ in length, so one host's may fit where another's does not. */
	for (size_t tries = near->depth == 1 ? near->prober_count : 8; tries && found < 2;
	     tries--) {
		duty.outbound = next_outbound(planner, port);
		if (topology->ports.items[duty.outbound.ports[0]].node == first_host)
			continue;
		problem = roster_assign(planner, duty);
		if (!problem && !found++)
			first_host = topology->ports.items[duty.outbound.ports[0]].node;
	}
	if (found == 1) {
		struct duty *only = &planner->duties.items[planner->duties.count - 1];

		only->variants *= group > 1 ? 2 : 1;
		only->period = shared_period(only->variants, group);
	}
	return found ? NULL : problem;
}

static void cover_link(struct planner *planner, uint32_t port)
{
	const struct topology *topology = planner->topology;
	uint32_t depth = planner->switches[topology->ports.items[port].node].depth;
	uint32_t far_depth = planner->switches[port_peer_node(topology, port)].depth;
	const char **gap = &planner->gaps[topology->ports.items[port].link];
	bool pinned = link_is_pinned(topology, port);
	size_t group = pinned ? 1 : group_size(topology, port);
	const char *problem = NULL;

	if (!*gap || !depth || (far_depth && far_depth < depth))
		return;
	if (depth >= OUTBOUND_MAX_LINKS)
		problem = "it is over six links from the nearest host";
	else if (group)
		problem = share_link(planner, port, group);
	*gap = problem || pinned ?
		       problem :
		       "it is one of several parallel links, which are probed as a group; give both ends their uA to tell them apart";
}

/* With few uplinks some hosts are left over. A second path tells their link from the leaf. */
static void employ_the_idle(struct planner *planner, uint32_t leaf)
{
	const struct topology *topology = planner->topology;
	AUTO_VEC(uint32_t) uplinks = {};

	for_each_cabled_port(port, topology, leaf)
		if (faces_switch(topology, port) &&
		    !planner->gaps[topology->ports.items[port].link])
			vec_push(&uplinks, port);
	for (size_t i = 0; uplinks.count && i < planner->switches[leaf].prober_count; i++) {
		uint32_t port = prober_at(planner, leaf, i)->port;

		if (planner->first_duty[port] == NONE)
			roster_assign(
				planner,
				(struct duty){ { { port, uplinks.items[i % uplinks.count] }, 2 },
					       NONE,
					       1,
					       2 });
	}
}

/* A switch that is reached over one link alone looks, when it fails, just like that link. */
static void doubt_lone_link(struct planner *planner, uint32_t node)
{
	uint32_t count = 0, link = 0;

	for_each_cabled_port(port, planner->topology, node)
		if (!planner->gaps[planner->topology->ports.items[port].link] && !count++)
			link = planner->topology->ports.items[port].link;
	if (count == 1)
		planner->doubts[link] =
			"it is the only probed link of a switch, so a fault of either looks the same";
}

void plan_switch_links(struct planner *planner)
{
	const struct topology *topology = planner->topology;

	measure_depths(planner);
	/* Leaves first: the probes that go further then fall on the hosts whose turn is next. */
	for (int deeper = 0; deeper < 2; deeper++)
		for (uint32_t node = 0; node < topology->nodes.count; node++)
			for_each_cabled_port(port, topology, node)
				if ((planner->switches[node].depth > 1) == deeper &&
				    faces_switch(topology, port))
					cover_link(planner, port);
	for (uint32_t node = 0; node < topology->nodes.count; node++) {
		if (planner->switches[node].depth == 1)
			employ_the_idle(planner, node);
		if (planner->switches[node].depth)
			doubt_lone_link(planner, node);
	}
}

static void go_through(struct planner *planner, uint32_t up, uint32_t down)
{
	const struct topology *topology = planner->topology;
	uint32_t leaf = topology->ports.items[up].node, far = port_peer_node(topology, down);
	struct duty duty = {
		{ { prober_at(planner, leaf, planner->switches[leaf].turn++)->port, up, down }, 3 },
		NONE,
		1,
		2
	};

	if (topology->probes.loops)
		roster_assign(planner, duty);
	duty.outbound.ports[duty.outbound.count++] =
		port_peer(topology, prober_at(planner, far, planner->switches[far].turn++)->port);
	if (topology->probes.peers && port_peer_node(topology, duty.outbound.ports[3]) !=
					      topology->ports.items[duty.outbound.ports[0]].node)
		roster_assign(planner, duty);
}

/*
 * In by each of a spine's ports and out by the next: to turn at that leaf, or to
 * reach a host under it.
 */
void plan_through_spines(struct planner *planner)
{
	const struct topology *topology = planner->topology;
	AUTO_VEC(uint32_t) downs = {};

	for (uint32_t node = 0; node < topology->nodes.count; node++) {
		if (!planner->switches[node].depth)
			continue;
		downs.count = 0;
		for_each_cabled_port(port, topology, node)
			if (planner->switches[port_peer_node(topology, port)].depth == 1 &&
			    faces_switch(topology, port) &&
			    !planner->gaps[topology->ports.items[port].link])
				vec_push(&downs, port);
		for (size_t i = 0; i < downs.count; i++)
			for (size_t step = 1; step < downs.count; step++) {
				uint32_t down = downs.items[(i + step) % downs.count];

				if (port_peer_node(topology, down) ==
				    port_peer_node(topology, downs.items[i]))
					continue;
				go_through(planner, port_peer(topology, downs.items[i]), down);
				break;
			}
	}
}
