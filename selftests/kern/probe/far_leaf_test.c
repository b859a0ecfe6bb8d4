// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Probes to far leaves: their turns, what bounds them, and when a snapshot calls one dead. */
#include "selftests/support/prober.h"

#define FAR_LEAVES 20
#define LAP_TICKS (FAR_LEAF_GROUP * FAR_LEAF_LEAST_GROUPS)

static struct fp_far_leaf_route routes[FP_MAX_FAR_LEAVES];
static uint32_t probes[FP_MAX_FAR_LEAVES + 1]; /* by id; the path's own are at 0 */

static void start(size_t count, struct settings settings)
{
	static const char *const route[] = { "h1:eth1",	    "leaf1:swp9",  "leaf1:swp1",
					     "spine1:swp1", "spine1:swp1", "leaf1:swp1",
					     "leaf1:swp9",  "h1:eth1" };

	for (size_t i = 0; i < count; i++)
		snprintf(routes[i].port, sizeof(routes[i].port), "swp%zu", i + 2);
	prober_start(1,
		     (struct path_request){ .route = route,
					    .route_len = ARRAY_SIZE(route),
					    .varies = FP_VARY_FLOW_LABEL,
					    .far_leaves = routes,
					    .far_leaf_count = count },
		     settings);
}

static struct journey count_probes(const struct probe_job *job)
{
	probes[job->far_leaf_id]++;
	return (struct journey){};
}

static struct journey lose_third(const struct probe_job *job)
{
	return (struct journey){ .lost = job->far_leaf_id == 3 };
}

static struct journey lose_far(const struct probe_job *job)
{
	return (struct journey){ .lost = job->far_leaf_id != 0 };
}

static struct journey lose_all(const struct probe_job *job)
{
	return (struct journey){ .lost = true };
}

static struct journey lose_some_flows(const struct probe_job *job)
{
	return (struct journey){ .lost = job->far_leaf_id && job->flow_label % 4 == 0 };
}

static struct journey refuse_far(const struct probe_job *job)
{
	return (struct journey){ .result = job->far_leaf_id ? FP_SEND_QUEUE_FULL : FP_SEND_OK };
}

/* Over the last so many seconds. */
static size_t count_dead(uint64_t seconds)
{
	prober_look(prober_ms() - MIN(prober_ms(), 1000 * seconds), 0);
	return prober.snapshot.dead_far_leaves.count;
}

static void each_has_one_turn_in_a_lap(void **state)
{
	static const size_t counts[] = { FAR_LEAVES, FP_MAX_FAR_LEAVES };

	for (size_t i = 0; i < ARRAY_SIZE(counts); i++) {
		size_t lap = MAX(counts[i], LAP_TICKS);

		start(counts[i], settings_default());
		prober_run(lap, NULL);
		memset(probes, 0, sizeof(probes));
		prober_run(2 * lap, count_probes);
		assert_int_equal(probes[0], 2 * lap);
		for (size_t id = 1; id <= counts[i]; id++)
			assert_int_equal(probes[id], 2);
		assert_int_equal(count_dead(10), 0);
		prober_stop(state);
	}
}

static void a_dead_one_is_listed_within_seconds_and_only_while_it_is_dead(void **state)
{
	const struct dead_far_leaf *dead;

	start(FAR_LEAVES, settings_default());
	prober_run(2000, NULL);
	prober_run(1500, lose_third);
	assert_int_equal(count_dead(10), 0);
	prober_run(2000, lose_third);
	assert_int_equal(count_dead(10), 1);
	dead = prober.snapshot.dead_far_leaves.items;
	assert_string_equal(dead->port, "h1:eth1");
	assert_string_equal(dead->ingress, "spine1:swp1");
	assert_string_equal(dead->egress, "spine1:swp4");
	assert_false(dead->never_answered);
	assert_between(dead->since_ms - PROBER_START_MS, 2000, 2000 + LAP_TICKS);
	assert_int_equal(prober.snapshot.paths.items->counts.lost, 0);
	prober_run(2 * FAR_LEAF_LEAST_GROUPS, NULL);
	assert_int_equal(count_dead(10), 0);
}

static void a_path_lists_only_a_few(void **state)
{
	start(FAR_LEAVES, settings_default());
	prober_run(3000, lose_far);
	assert_int_equal(count_dead(10), 8);
	assert_true(prober.snapshot.dead_far_leaves.items->never_answered);
}

static void a_dead_uplink_and_lost_flows_kill_none(void **state)
{
	start(FAR_LEAVES, settings_default());
	prober_run(1000, NULL);
	prober_run(5000, lose_all);
	assert_int_equal(count_dead(10), 0);
	for (int second = 0; second < 30; second++) {
		prober_run(1000, lose_some_flows);
		assert_int_equal(count_dead(10), 0);
	}
}

static void a_run_that_could_not_go_on_is_forgotten_with_its_window(void **state)
{
	start(FAR_LEAVES, settings_default());
	prober_run(5000, lose_third);
	prober_run(5000, refuse_far);
	assert_int_equal(count_dead(10), 1);
	assert_int_equal(count_dead(4), 0);
}

static void they_get_only_what_the_budget_leaves(void **state)
{
	struct settings settings = settings_default();

	settings.budget = 3;
	start(FAR_LEAVES, settings);
	for (int tick = 0; tick < 2 * LAP_TICKS; tick++) {
		uint64_t before = prober.probes;

		prober_run(1, lose_far);
		assert_between(prober.probes - before, 1, 3);
	}
	assert_true(prober.probes > 2 * LAP_TICKS);
}

static void only_the_latest_probe_can_answer_and_only_once(void **state)
{
	uint32_t seq;

	start(FAR_LEAVES, settings_default());
	prober_run(3000, lose_third);
	seq = prober.instance->maps.far_leaves[2].seq;
	assert_int_equal(far_leaf_arrive(3, seq - 1), FP_REASON_PROBE_STALE);
	assert_int_equal(far_leaf_arrive(3, seq), FP_REASON_PROBE);
	assert_int_equal(far_leaf_arrive(3, seq), FP_REASON_PROBE_DUPLICATE);
}

RUN_TESTS(PROBER_TEST(each_has_one_turn_in_a_lap),
	  PROBER_TEST(a_dead_one_is_listed_within_seconds_and_only_while_it_is_dead),
	  PROBER_TEST(a_path_lists_only_a_few), PROBER_TEST(a_dead_uplink_and_lost_flows_kill_none),
	  PROBER_TEST(a_run_that_could_not_go_on_is_forgotten_with_its_window),
	  PROBER_TEST(they_get_only_what_the_budget_leaves),
	  PROBER_TEST(only_the_latest_probe_can_answer_and_only_once))
