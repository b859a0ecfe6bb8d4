// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* A port's history, on a simulated clock. */
#include "user/collect/infiniband/history.h"

#include "selftests/support/test.h"

#define START_MS 1798000000000ULL

struct world {
	struct state_file state_file;
	struct arena arena;
};

static void world_free(struct world *world)
{
	state_file_close(&world->state_file);
	arena_free(&world->arena);
}

static struct ib_port look(struct world *world, int hours, struct ib_port port)
{
	AUTO_FREE ib_ports_t ports = {};

	vec_push(&ports, port);
	ib_history_apply(&world->state_file, START_MS + hours * IB_HOUR_MS, &world->arena, &ports);
	return ports.items[0];
}

/* Either manager may be 0, for none. */
static struct ib_port managed(struct world *world, int hours, uint64_t master, uint64_t standby)
{
	struct ib_port port = { .guid = 7,
				.state = IB_STATE_ACTIVE,
				.master = master,
				.answer = master ? IB_ALL_MANAGERS : IB_NO_ANSWER };

	ib_port_add_manager(&port, (struct ib_manager){ master, .role = IB_ROLE_MASTER },
			    &world->arena);
	ib_port_add_manager(&port, (struct ib_manager){ standby, .role = IB_ROLE_STANDBY },
			    &world->arena);
	return look(world, hours, port);
}

static void assert_port(struct ib_port port, uint64_t fabric, uint64_t changes, uint64_t previous)
{
	assert_int_equal(ib_port_fabric(&port), fabric);
	assert_int_equal(port.changes, changes);
	assert_int_equal(port.previous_master, previous);
}

static void a_fabric_keeps_its_name_and_its_changes_for_a_day(void **state)
{
	CLEANUP(world_free) struct world world = {};

	assert_port(managed(&world, 0, 1, 2), 1, 0, 0);
	assert_port(managed(&world, 1, 0, 0), 1, 0, 0);
	assert_port(managed(&world, 2, 2, 0), 1, 1, 1);
	assert_port(managed(&world, 3, 2, 3), 1, 1, 1);
	assert_port(managed(&world, 20, 3, 2), 1, 2, 2);
	assert_port(managed(&world, 27, 3, 2), 2, 1, 2);
	assert_port(managed(&world, 45, 3, 2), 2, 0, 0);
}

static void a_port_that_is_moved_does_not_join_two_fabrics(void **state)
{
	CLEANUP(world_free) struct world world = {};

	managed(&world, 0, 1, 2);
	assert_port(managed(&world, 1, 5, 6), 5, 1, 1);
	assert_int_equal(managed(&world, 2, 5, 6).manager_count, 2);
}

static void the_wait_in_init_starts_afresh_and_outlasts_a_day(void **state)
{
	const struct ib_port waiting = { .guid = 7, .state = IB_STATE_INIT };
	CLEANUP(world_free) struct world world = {};

	assert_int_equal(look(&world, 0, waiting).init_since_ms, START_MS);
	assert_int_equal(look(&world, 1, waiting).init_since_ms, START_MS);
	assert_int_equal(managed(&world, 2, 1, 2).init_since_ms, 0);
	assert_int_equal(look(&world, 3, waiting).init_since_ms, START_MS + 3 * IB_HOUR_MS);
	assert_int_equal(look(&world, 50, waiting).init_since_ms, START_MS + 26 * IB_HOUR_MS);
}

RUN_TESTS(TEST(a_fabric_keeps_its_name_and_its_changes_for_a_day),
	  TEST(a_port_that_is_moved_does_not_join_two_fabrics),
	  TEST(the_wait_in_init_starts_afresh_and_outlasts_a_day))
