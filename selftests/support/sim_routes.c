// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The ways a simulated fabric can be probed. */
#include <string.h>

#include "selftests/support/random.h"
#include "selftests/support/sim.h"
#include "user/fabric/plan/planner.h"

#define MAX_DEPTH (SNAPSHOT_MAX_ROUTE / 4)

struct walker {
	struct sim *sim;
	struct snapshot snapshot;
	uint32_t ports[MAX_DEPTH]; /* by which the way out leaves each node */
	enum role top;
	double share;
};

static void add_route(struct walker *walker, const char *const *route, size_t len)
{
	const char **copy = arena_alloc(&walker->snapshot.arena, len * sizeof(*copy));

	vec_push(&walker->snapshot.paths,
		 { .route = memcpy(copy, route, len * sizeof(*copy)), .route_len = len });
	sim_add_steps(walker->sim, route, len);
	vec_push(&walker->sim->starts, walker->sim->steps.count);
}

static void add_out_and_back(struct walker *walker, size_t depth)
{
	const struct topology *topology = walker->sim->topology;
	const char *route[SNAPSHOT_MAX_ROUTE];

	for (size_t i = 0; i < depth; i++) {
		route[2 * i] = route[4 * depth - 1 - 2 * i] = port_name(topology, walker->ports[i]);
		route[2 * i + 1] = route[4 * depth - 2 - 2 * i] =
			port_name(topology, port_peer(topology, walker->ports[i]));
	}
	add_route(walker, route, 4 * depth);
}

static void for_each_host(struct walker *walker,
			  void (*add_paths)(struct walker *, uint32_t, void *), void *context)
{
	struct sim *sim = walker->sim;

	for (uint32_t node = 0; node < sim->topology->nodes.count; node++) {
		if (sim->topology->nodes.items[node].role != ROLE_HOST)
			continue;
		snapshot_reset(&walker->snapshot);
		walker->snapshot.node = node_name(sim->topology, node);
		walker->snapshot.window_ms = 10000;
		add_paths(walker, node, context);
		if (fleet_add(&sim->fleet, &walker->snapshot))
			abort();
	}
	fleet_finish(&sim->fleet);
	snapshot_free(&walker->snapshot);
}

static void add_planned(struct walker *walker, uint32_t host, void *planner)
{
	CLEANUP(plan_free) struct plan plan = {};

	planner_plan(planner, host, &plan);
	vec_for_each(path, &plan.paths)
		add_route(walker, path->route, path->route_len);
}

void sim_use_plans(struct sim *sim)
{
	CLEANUP(planner_free) struct planner *planner = NULL;

	if (planner_new(sim->topology, &planner))
		abort();
	for_each_host(&(struct walker){ sim }, add_planned, planner);
}

/* Roles are numbered from the hosts up. */
static void climb(struct walker *walker, uint32_t node, size_t depth)
{
	const struct topology *topology = walker->sim->topology;

	if (topology->nodes.items[node].role == walker->top) {
		add_out_and_back(walker, depth);
		return;
	}
	for_each_cabled_port(port, topology, node)
		if (port_node(topology, port_peer(topology, port))->role >
		    topology->nodes.items[node].role) {
			walker->ports[depth] = port;
			climb(walker, port_peer_node(topology, port), depth + 1);
		}
}

static void add_tops(struct walker *walker, uint32_t host, void *context)
{
	climb(walker, host, 0);
}

void sim_use_tops(struct sim *sim, enum role top)
{
	for_each_host(&(struct walker){ sim, .top = top }, add_tops, NULL);
}

struct visit {
	uint32_t via; /* the port that led here */
	uint32_t depth;
};

static void add_tree(struct walker *walker, uint32_t host_port)
{
	const struct topology *topology = walker->sim->topology;
	AUTO_FREE struct visit *visits = xcalloc(topology->nodes.count, sizeof(*visits));
	AUTO_VEC(uint32_t) queue = {};

	visits[*vec_push(&queue, port_peer_node(topology, host_port))] =
		(struct visit){ host_port, 1 };
	walker->ports[0] = host_port;
	add_out_and_back(walker, 1);
	for (size_t head = 0; head < queue.count; head++) {
		uint32_t node = queue.items[head], depth = visits[node].depth;

		for (uint32_t at = node, i = depth; i--;
		     at = topology->ports.items[visits[at].via].node)
			walker->ports[i] = visits[at].via;
		for_each_cabled_port(port, topology, node) {
			uint32_t far = port_peer_node(topology, port);

			if (port_is_host(topology, port_peer(topology, port)) ||
			    depth == MAX_DEPTH || (visits[far].depth && visits[far].depth < depth))
				continue;
			if (!visits[far].depth)
				vec_push(&queue, far);
			if (!visits[far].depth || (visits[far].depth > depth && random_chance(0.5)))
				visits[far] = (struct visit){ port, depth + 1 };
			walker->ports[depth] = port;
			if (depth == 1 || random_chance(walker->share))
				add_out_and_back(walker, depth + 1);
		}
	}
}

static void add_trees(struct walker *walker, uint32_t host, void *context)
{
	for_each_cabled_port(port, walker->sim->topology, host)
		add_tree(walker, port);
}

void sim_use_trees(struct sim *sim, double share)
{
	for_each_host(&(struct walker){ sim, .share = share }, add_trees, NULL);
}
