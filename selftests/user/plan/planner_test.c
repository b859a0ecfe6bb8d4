// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The sharing of uplinks, as a property of fabrics of random sizes. */
#include "user/plan/planner.h"

#include "selftests/support/test.h"
#include "user/topology/generate.h"

struct attention {
	double probes; /* per interval */
	uint32_t hosts;
};

/* Walks a probe as switches would: each takes its own uSID off the front and looks up the next. */
static void check_carrier(const struct topology *topology, const struct plan_path *path)
{
	union fp_addr carrier = path->addressing.destination;

	for (size_t hop = 1; hop < path->route_len; hop += 2) {
		uint32_t entered = topology_find_port(topology, path->route[hop]);
		const struct sid *sid = port_is_host(topology, entered) ?
						&port_detail(topology, entered)->sid :
						&port_node(topology, entered)->sid;

		assert_int_equal(port_peer(topology, entered),
				 topology_find_port(topology, path->route[hop - 1]));
		assert_memory_equal(carrier.bytes, sid->addr.bytes, 6);
		memmove(carrier.bytes + 4, carrier.bytes + 6, 10);
		carrier.bytes[14] = carrier.bytes[15] = 0;
	}
	assert_memory_equal(carrier.bytes + 4, (uint8_t[12]){}, 12);
	assert_string_equal(path->route[0], path->route[path->route_len - 1]);
}

static void add_host(const struct topology *topology, const struct plan *plan,
		     struct attention *links)
{
	size_t spine_paths = 0;

	vec_for_each(path, &plan->paths) {
		uint32_t furthest = topology_find_port(topology, path->route[path->route_len / 2]);
		struct attention *link = &links[topology->ports.items[furthest].link];

		check_carrier(topology, path);
		link->probes += 1.0 / path->period;
		link->hosts++;
		spine_paths += path->route_len == 8;
	}
	assert_true(spine_paths >= plan->ports.count);
}

static void check_shape(const struct shape *shape)
{
	AUTO_TOPOLOGY struct topology *topology = NULL;
	CLEANUP(planner_free) struct planner *planner = NULL;
	CLEANUP(plan_free) struct plan plan = {};
	AUTO_FREE struct attention *links = NULL;

	assert_ok(topology_generate(shape, &topology));
	assert_ok(topology_check(topology));
	assert_ok(planner_new(topology, &planner));
	links = xcalloc(topology->links.count, sizeof(*links));
	for (uint32_t node = 0; node < topology->nodes.count; node++)
		if (topology->nodes.items[node].role == ROLE_HOST) {
			planner_plan(planner, node, &plan);
			assert_in_range(plan.paths.count, 2 * shape->groups,
					shape->groups * (1 + DIV_ROUND_UP(2 * shape->spines,
									  shape->hosts_per_leaf)));
			add_host(topology, &plan, links);
		}
	for (uint32_t link = 0; link < topology->links.count; link++) {
		bool uplink = !port_is_host(topology, topology->links.items[link].ends[0]);

		assert_null(planner_gap(planner, link));
		assert_true(links[link].probes >= 1);
		assert_true(links[link].hosts >= (uplink ? MIN(shape->hosts_per_leaf, 2) : 1));
		if (!uplink || 2 * shape->spines >= shape->hosts_per_leaf)
			assert_true(links[link].probes == 1);
	}
}

static void every_link_gets_a_probe_per_interval(void **state)
{
	for (int round = 0; round < 200; round++)
		check_shape(&(struct shape){ 1 + random_below(3), 1 + random_below(5),
					     1 + random_below(9), 1 + random_below(9) });
}

RUN_TESTS(TEST(every_link_gets_a_probe_per_interval))
