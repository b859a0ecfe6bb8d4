// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * The drain check against brute force, which knows the tiers by name and walks every single path.
 */
#include "user/analysis/capacity.h"

#include "selftests/support/test.h"
#include "user/fabric/generate.h"

static int tier_by_name(const struct topology *topology, uint32_t node)
{
	static const char *const words[] = { "leaf", "spine", "core" };

	for (int i = 0; i < (int)ARRAY_SIZE(words); i++)
		if (strstr(node_name(topology, node), words[i]))
			return i + 1;
	return 0;
}

static bool is_listed(const struct names *names, const char *name)
{
	return names_find(names, name, strlen(name)) != NONE;
}

static uint32_t walk(const struct topology *topology, const struct names *out, uint32_t node,
		     int top)
{
	uint32_t paths = 0;

	if (is_listed(out, node_name(topology, node)))
		return 0;
	if (tier_by_name(topology, node) == top)
		return 1;
	for_each_cabled_port(port, topology, node) {
		uint32_t far = port_peer_node(topology, port);

		if (tier_by_name(topology, far) > tier_by_name(topology, node) &&
		    !is_listed(out, port_name(topology, port)) &&
		    !is_listed(out, port_name(topology, port_peer(topology, port))))
			paths += walk(topology, out, far, top);
	}
	return paths;
}

/* Returns a link between switches, by either port, or a switch above the leaves. */
static const char *random_part(const struct topology *topology)
{
	for (;;) {
		uint32_t port = random_below(topology->ports.count);
		uint32_t node = topology->ports.items[port].node;

		if (!port_link(topology, port) || !tier_by_name(topology, node) ||
		    !tier_by_name(topology, port_peer_node(topology, port)))
			continue;
		if (tier_by_name(topology, node) > 1 && random_chance(0.2))
			return node_name(topology, node);
		return port_name(topology, port);
	}
}

static void add(struct names *names, const char *name)
{
	names_add(names, name, strlen(name));
}

/* Returns whether the drain was safe. */
static bool compare_one_drain(const struct topology *topology, int top)
{
	CLEANUP(names_free) struct names none = {}, down = {}, part = {}, both = {};
	CLEANUP(drain_effect_free) struct drain_effect effect = {};
	size_t losing = 0;
	bool safe = true;

	for (uint64_t count = random_below(5); count--;)
		add(&down, random_part(topology));
	add(&part, random_part(topology));
	vec_for_each(name, &down.texts)
		add(&both, *name);
	add(&both, names_text(&part, 0));
	capacity_assess(topology, &down, &part, DEFAULT_MIN_SHARE, &effect);
	for (uint32_t leaf = 0; leaf < topology->nodes.count; leaf++) {
		uint32_t all = walk(topology, &none, leaf, top),
			 left = walk(topology, &both, leaf, top);

		if (tier_by_name(topology, leaf) != 1 || left == walk(topology, &down, leaf, top))
			continue;
		losing++;
		safe &= 4 * left >= 3 * all;
		vec_for_each(loss, &effect.losses)
			if (loss->node == leaf)
				assert_between(loss->share * all, left - 1e-6, left + 1e-6);
	}
	assert_int_equal(effect.losses.count, losing);
	assert_int_equal(effect.safe, safe);
	return safe;
}

static void the_check_agrees_with_brute_force(void **state)
{
	static const enum shape_kind kinds[] = { SHAPE_CLOS, SHAPE_RAIL, SHAPE_CLOS3 };
	const int trials = 1500;
	int safe = 0;

	for (int trial = 0; trial < trials; trial++) {
		struct shape shape = {
			.kind = kinds[trial % ARRAY_SIZE(kinds)],
			.groups = 2 + random_below(2),
			.leaves = 1 + random_below(3),
			.spines = 1 + random_below(6),
			.cores = 1 + random_below(3),
			.parallel = 1 + random_below(2),
			.hosts_per_leaf = 1,
			.speed_bps = 400000000000,
		};
		AUTO_TOPOLOGY struct topology *topology = NULL;

		assert_ok(topology_generate(&shape, &topology));
		safe += compare_one_drain(topology, shape.kind == SHAPE_CLOS3 ? 3 : 2);
	}
	assert_between(safe, trials / 10.0, trials * 0.9);
}

static void a_torus_switch_keeps_a_share_of_its_ring_links(void **state)
{
	struct shape shape = { .kind = SHAPE_TORUS,
			       .sides = { 3, 3 },
			       .hosts_per_leaf = 1,
			       .groups = 1,
			       .leaves = 1,
			       .spines = 1,
			       .speed_bps = 400000000000 };
	CLEANUP(names_free) struct names down = {};
	AUTO_TOPOLOGY struct topology *topology = NULL;
	uint32_t first;

	assert_ok(topology_generate(&shape, &topology));
	first = port_peer_node(topology, topology_find_port(topology, "h1:eth1"));
	for_each_cabled_port(port, topology, first) {
		CLEANUP(drain_effect_free) struct drain_effect effect = {};
		CLEANUP(names_free) struct names part = {};

		if (port_is_host(topology, port_peer(topology, port)))
			continue;
		add(&part, port_name(topology, port));
		capacity_assess(topology, &down, &part, DEFAULT_MIN_SHARE, &effect);
		assert_int_equal(effect.safe, down.texts.count == 0);
		add(&down, port_name(topology, port));
	}
	assert_int_equal(down.texts.count, 4);
}

RUN_TESTS(TEST(the_check_agrees_with_brute_force),
	  TEST(a_torus_switch_keeps_a_share_of_its_ring_links))
