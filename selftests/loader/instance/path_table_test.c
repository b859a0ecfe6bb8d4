// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Slots and lanes as the loader writes them, read back by the kernel's own scheduler. */
#include "loader/instance/path_table.h"

#include "kern/probe/schedule.h"
#include "selftests/support/test.h"
#include "user/lib/arena.h"

#define PORTS 32
#define PATHS 4096

struct node {
	struct instance *instance;
	struct request request;
	struct arena arena;
};

static void plan(struct node *node, size_t first, size_t count)
{
	node->request = (struct request){ "h1", settings_default(), .port_count = PORTS,
					  .path_count = count };
	node->request.paths = arena_alloc(&node->arena, count * sizeof(struct path_request));
	for (uint32_t port = 0; port < PORTS; port++) {
		node->request.ports[port].link.ifindex = port + 1;
		COPY_TEXT(node->request.ports[port].link.name,
			  arena_printf(&node->arena, "eth%u", port));
	}
	for (size_t i = first; i < first + count; i++) {
		const char **route = arena_alloc(&node->arena, 2 * sizeof(*route));

		route[0] = arena_printf(&node->arena, "h1:eth%zu", i % PORTS);
		route[1] = arena_printf(&node->arena, "spine%zu:swp1", i);
		node->request.paths[i - first] =
			(struct path_request){ i % PORTS, .period = i < PORTS ? 1 : 2,
					       .essential = i < PORTS, .route = route,
					       .route_len = 2 };
	}
}

static void apply(struct node *node)
{
	if (!node->instance)
		node->instance = instance_new_native(PATHS, 0);
	fp_engine = node->instance->native;
	assert_ok(configure_check(&node->request, PATHS));
	configure(node->instance, &node->request);
}

static void node_free(struct node *node)
{
	instance_close(&node->instance);
	arena_free(&node->arena);
}

/* Runs `ticks` ticks and checks each path's count of turns. Returns the largest burst. */
static uint32_t check_turns(struct node *node, uint32_t ticks, uint32_t other_turns)
{
	const struct fp_config *config = node->instance->maps.config;
	uint32_t turns[PATHS] = {}, largest = 0;
	uint64_t first = random_below(1ULL << 40);

	for (uint64_t tick = first; tick < first + ticks; tick++) {
		struct fp_burst due;

		schedule_list_due(config, tick, &due);
		largest = MAX(largest, due.count);
		for (uint32_t nth = 0; nth < due.count; nth++)
			turns[due.slots[nth]]++;
	}
	for (size_t slot = 0; slot < node->request.path_count; slot++)
		assert_int_equal(turns[slot], slot < PORTS ? ticks : other_turns);
	return largest;
}

static void within_the_budget_every_path_keeps_its_period(void **state)
{
	CLEANUP(node_free) struct node node = {};

	plan(&node, 0, 97);
	apply(&node);
	assert_int_equal(check_turns(&node, 100, 50), 65);
}

static void beyond_it_all_but_the_leaf_paths_rotate_evenly(void **state)
{
	CLEANUP(node_free) struct node node = {};

	plan(&node, 0, 4096);
	apply(&node);
	assert_between(check_turns(&node, 100, 5), 200, 256);
	node.request.settings.budget = 1;
	apply(&node);
	assert_int_equal(check_turns(&node, 4064, 1), PORTS + 1);
}

/* Each port has a quiet leaf path, and then two paths of period 2. */
static void plan_quiet_leaves(struct node *node)
{
	plan(node, 0, 3UL * PORTS);
	for (uint32_t i = 0; i < 3 * PORTS; i++) {
		struct path_request *path = &node->request.paths[i];

		path->port = i / 3;
		path->essential = i % 3 == 0;
		path->period = path->essential ? 1 : 2;
		path->quiet_period = path->essential ? 8 : 0;
	}
}

/* Checks that every port sends in each of 64 ticks. Returns how many probes they hold. */
static uint32_t check_every_port_sends(const struct node *node)
{
	const struct fp_maps *maps = &node->instance->maps;
	uint32_t probes = 0;

	for (uint64_t tick = 0; tick < 64; tick++) {
		struct fp_burst due;
		uint32_t ports = 0;

		schedule_list_due(maps->config, tick, &due);
		for (uint32_t nth = 0; nth < due.count; nth++)
			ports |= 1U << maps->paths[due.slots[nth]].port;
		assert_int_equal(ports, UINT32_MAX);
		probes += due.count;
	}
	return probes;
}

static void leaf_paths_are_quiet_unless_their_stand_ins_must_take_turns(void **state)
{
	CLEANUP(node_free) struct node node = {};
	const struct fp_path *paths;

	plan_quiet_leaves(&node);
	apply(&node);
	paths = node.instance->maps.paths;
	assert_int_equal(check_every_port_sends(&node), (64 + 8) * PORTS);
	for (uint32_t i = 0; i < 3 * PORTS; i++)
		assert_int_equal(paths[i].leaf_id, i % 3 ? paths[i - i % 3].id : 0);

	node.request.settings.budget = PORTS + 2;
	apply(&node);
	assert_int_equal(check_every_port_sends(&node), 64 * (PORTS + 2));
	assert_int_equal(paths[0].lane, 0);
}

static void paths_that_stay_keep_their_history(void **state)
{
	CLEANUP(node_free) struct node node = {};
	const struct fp_maps *maps;
	uint32_t old_id;

	plan(&node, 0, 100);
	apply(&node);
	maps = &node.instance->maps;
	for (size_t slot = 0; slot < 100; slot++)
		maps->states[slot].sent = maps->history[slot].fine[0].sent = 1000 + slot;
	old_id = maps->paths[10].id;

	plan(&node, 50, 100);
	apply(&node);
	for (size_t slot = 0; slot < 100; slot++) {
		AUTO_FREE char *name = xasprintf("spine%zu:swp1", slot < 50 ? slot + 100 : slot);

		assert_string_equal(instance_name(node.instance, maps->paths[slot].route[1]), name);
		assert_int_equal(maps->states[slot].sent, slot < 50 ? 0 : 1000 + slot);
		assert_int_equal(maps->history[slot].fine[0].sent, maps->states[slot].sent);
	}
	assert_int_not_equal(maps->paths[10].id, old_id);
}

static void a_plan_that_does_not_fit_is_refused(void **state)
{
	CLEANUP(node_free) struct node node = {};

	plan(&node, 0, 4097);
	assert_refused(configure_check(&node.request, PATHS), "room for 4097 paths");
}

RUN_TESTS(TEST(within_the_budget_every_path_keeps_its_period),
	  TEST(beyond_it_all_but_the_leaf_paths_rotate_evenly),
	  TEST(leaf_paths_are_quiet_unless_their_stand_ins_must_take_turns),
	  TEST(paths_that_stay_keep_their_history), TEST(a_plan_that_does_not_fit_is_refused))
