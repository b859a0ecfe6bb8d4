// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The tracer and the collector on a simulated clock: whose counts belong to which route. */
#include "selftests/support/test.h"
#include "selftests/support/traced_host.h"
#include "user/fabric/generate.h"
#include "user/fabric/plan/planner.h"

#define SECOND FP_NS_PER_S
#define MAX_PATHS 16
/* The path to the next host under the same leaf comes first, and needs no tracing. */
#define WATCHED 1

/*
 * Every path goes leaf, spine, leaf. Spine N answers from 10.0.N.1, and the far leaf from 10.9.N.1.
 */
static struct {
	struct topology *topology;
	struct plan plan;
	struct traced_host host;
	struct snapshot snapshot;
	uint8_t spines[MAX_PATHS][FP_DIRECTIONS];
	double loss[4]; /* by spine: on the link up to it, on the way out */
	bool silent[4];
	bool sprays;
	uint64_t errors;
} world;

static const struct true_leg *leg_of(struct traced_host *host, uint32_t slot, enum fp_direction way)
{
	static struct true_leg legs[FP_DIRECTIONS];
	uint8_t spine = world.sprays ? 1 + random_below(2) : world.spines[slot][way];
	double reach = way == FP_OUT && slot ? 1 - world.loss[spine] : 1;

	legs[way] = (struct true_leg){
		.answers = { FP_ADDR_IPV4(10, 8, 0, 1), FP_ADDR_IPV4(10, 0, spine, 1),
			     FP_ADDR_IPV4(10, 9, spine, 1) },
		.reach = { 1, reach, reach, reach },
		.count = 3,
	};
	if (world.silent[spine])
		legs[way].answers[1] = (union fp_addr){};
	return &legs[way];
}

static void count_error(struct traced_host *host, uint32_t responder)
{
	world.errors++;
}

/* h1 of the default lab, with a sweep of 8 s. */
static void start_world(void)
{
	struct shape shape = { .groups = 1,
			       .leaves = 4,
			       .spines = 2,
			       .hosts_per_leaf = 2,
			       .addressing = ADDRESSING_NONE };
	CLEANUP(planner_free) struct planner *planner = NULL;

	assert_ok(topology_generate(&shape, &world.topology));
	assert_ok(planner_new(world.topology, &planner));
	planner_plan(planner, topology_find_node(world.topology, "h1"), &world.plan);
	world.plan.sweep_ns = 8 * SECOND;
	memset(world.spines, 1, sizeof(world.spines));
	world.host = (struct traced_host){ .leg = leg_of, .on_error = count_error };
	traced_host_attach(&world.host, &world.plan);
}

static int start(void **state)
{
	test_reset(state);
	start_world();
	return 0;
}

static int stop(void **state)
{
	instance_close(&world.host.instance);
	snapshot_free(&world.snapshot);
	plan_free(&world.plan);
	topology_free(&world.topology);
	memset(&world, 0, sizeof(world));
	return 0;
}

static void run_for(uint64_t seconds)
{
	traced_host_run_until(&world.host, world.host.time_ns + seconds * SECOND);
}

static const struct snapshot_path *look(uint64_t window_s)
{
	snapshot_reset(&world.snapshot);
	assert_ok(snapshot_collect(world.host.instance, &(struct period){ window_s * SECOND },
				   &world.snapshot));
	return &world.snapshot.paths.items[WATCHED];
}

static bool goes_out_by(const struct snapshot_path *path, const char *spine)
{
	return trace_has_route(&path->trace) && !strncmp(path->trace.out, spine, strlen(spine));
}

/* The watched path's counts in the last snapshot that are put on a route out by this spine. */
static struct probe_counts counts_by(const char *spine)
{
	struct probe_counts sum = {};

	if (goes_out_by(&world.snapshot.paths.items[WATCHED], spine))
		counts_add(&sum, &world.snapshot.paths.items[WATCHED].counts);
	vec_for_each(path, &world.snapshot.earlier_paths)
		if (path->slot == WATCHED && goes_out_by(path, spine))
			counts_add(&sum, &path->counts);
	return sum;
}

static void both_ways_are_traced_within_a_lap(void **state)
{
	world.spines[WATCHED][FP_BACK] = 2;
	assert_int_equal(look(10)->trace.state, TRACE_PENDING);
	run_for(6);
	assert_string_equal(look(10)->trace.out, "10.0.1.1 10.9.1.1");
	assert_string_equal(look(10)->trace.back, "10.0.2.1 10.9.2.1");
	assert_int_equal(world.snapshot.paths.items[0].trace.state, TRACE_NONE);
}

static void an_old_reflector_leaves_the_way_back_unknown(void **state)
{
	world.host.old_reflectors = true;
	run_for(10);
	assert_string_equal(look(10)->trace.out, "10.0.1.1 10.9.1.1");
	assert_null(look(10)->trace.back);
}

/* However the change falls between the traces, and whenever the snapshot is taken. */
static void losses_never_move_to_the_healthy_route(void **state)
{
	world.loss[2] = 0.05;
	for (int change = 0; change < 12; change++) {
		uint64_t seconds = 20 + random_below(10);

		for (size_t slot = 0; slot < MAX_PATHS; slot++)
			world.spines[slot][FP_OUT] = 1 + change % 2;
		while (seconds--) {
			run_for(1);
			look(2 + random_below(120));
			assert_int_equal(counts_by("10.0.1.").lost, 0);
		}
		look(55);
		assert_true(!change || counts_by("10.0.2.").lost > 0);
	}
}

static bool watched_is_traced_back(void)
{
	const struct fp_maps *maps = &world.host.instance->maps;

	for (size_t i = 0; i < FP_TRACE_JOBS; i++)
		if (maps->tracer->jobs[i].path_id == maps->paths[WATCHED].id)
			return maps->tracer->jobs[i].direction == FP_BACK;
	return false;
}

/* The trace has already been out by the healthy spine, and so confirms that route. */
static void check_move_during_a_trace(void)
{
	/* A silent hop makes the way back slow to trace. */
	world.spines[WATCHED][FP_BACK] = 3;
	world.silent[3] = true;
	world.loss[2] = 0.1;
	run_for(20);
	for (int step = 0; !watched_is_traced_back(); step++) {
		assert_true(step < 100);
		traced_host_run_until(&world.host, world.host.time_ns + TRACED_COUNT_NS);
	}
	world.spines[WATCHED][FP_OUT] = 2;
	for (int second = 0; second < 10; second++) {
		run_for(1);
		look(50);
		assert_int_equal(counts_by("10.0.1.").lost, 0);
	}
}

/* Whether a wrong count would show depends on the draw, so several hosts try it. */
static void a_move_during_a_trace_leaves_no_loss_on_the_old_route(void **state)
{
	for (int host = 0; host < 20; host++) {
		stop(state);
		start_world();
		check_move_during_a_trace();
	}
}

static void every_probe_is_counted_once(void **state)
{
	uint64_t sent;

	world.loss[2] = 0.05;
	run_for(20);
	world.spines[WATCHED][FP_OUT] = 2;
	run_for(25);
	sent = look(50)->counts.sent;
	vec_for_each(path, &world.snapshot.earlier_paths)
		sent += path->slot == WATCHED ? path->counts.sent : 0;
	assert_int_equal(sent, world.snapshot.paths.items[WATCHED].totals.counts.sent);
	assert_true(counts_by("10.0.1.").sent && counts_by("10.0.2.").sent);
}

static void routes_survive_another_attach(void **state)
{
	uint64_t since_ms;

	run_for(20);
	since_ms = look(10)->trace.since_ms;
	traced_host_attach(&world.host, &world.plan);
	assert_int_equal(look(10)->trace.state, TRACE_KNOWN);
	run_for(20);
	assert_int_equal(look(10)->trace.since_ms, since_ms);
}

static void a_dead_path_keeps_its_route(void **state)
{
	world.spines[WATCHED][FP_OUT] = 2;
	run_for(20);
	world.loss[2] = 1;
	run_for(100);
	assert_int_equal(look(10)->trace.state, TRACE_STUCK);
	assert_true(goes_out_by(look(10), "10.0.2."));
}

static void a_path_that_dies_in_a_rehash_loses_its_route(void **state)
{
	run_for(20);
	world.loss[3] = 1;
	for (size_t slot = 0; slot < MAX_PATHS; slot++)
		world.spines[slot][FP_OUT] = slot == WATCHED ? 3 : 2;
	run_for(30);
	assert_string_equal(look(10)->trace.out, HOPS_STOP);
	assert_int_equal(counts_by("10.0.1.").lost, 0);
}

static void a_silent_hop_is_passed_over(void **state)
{
	world.silent[2] = true;
	run_for(20);
	world.spines[WATCHED][FP_OUT] = 2;
	run_for(30);
	assert_string_equal(look(10)->trace.out, HOP_SILENT " 10.9.2.1");
}

static void heavy_loss_does_not_look_like_another_route(void **state)
{
	run_for(10);
	world.loss[1] = 0.2;
	run_for(120);
	assert_int_equal(world.host.instance->maps.traces[WATCHED].moves, 0);
}

static void spraying_is_recognised(void **state)
{
	world.sprays = true;
	run_for(60);
	look(10);
	for (size_t slot = WATCHED; slot < world.plan.paths.count; slot++)
		assert_int_equal(world.snapshot.paths.items[slot].trace.state, TRACE_SPRAYED);
	world.sprays = false;
	run_for(60);
	assert_int_equal(look(10)->trace.state, TRACE_KNOWN);
}

static uint64_t lost_on_routes(void)
{
	uint64_t lost = 0;

	vec_for_each(path, &world.snapshot.paths)
		lost += trace_has_route(&path->trace) ? path->counts.lost : 0;
	vec_for_each(path, &world.snapshot.earlier_paths)
		lost += trace_has_route(&path->trace) ? path->counts.lost : 0;
	return lost;
}

/* In the first laps spraying is not yet recognised, and a quarter of the traces agree by chance. */
static void sprayed_losses_are_put_on_no_route(void **state)
{
	int misled = 0;

	for (int host = 0; host < 40; host++) {
		uint64_t lost = 0;

		stop(state);
		start_world();
		world.sprays = true;
		world.loss[2] = 0.05;
		for (int second = 0; second < 30; second++) {
			run_for(1);
			look(60);
			lost += lost_on_routes();
		}
		misled += lost > 0;
	}
	assert_in_range(misled, 0, 2);
}

static uint64_t errors_in_80_s(void)
{
	run_for(16);
	world.errors = 0;
	run_for(80);
	return world.errors;
}

/* Nine paths, four errors a trace, and ten sweeps. */
static void losing_paths_are_traced_twice_as_often_and_no_more(void **state)
{
	assert_between(errors_in_80_s(), 330, 364);
	world.loss[1] = 0.02;
	assert_between(errors_in_80_s(), 660, 728);
}

static void tracing_keeps_to_its_share_of_packets(void **state)
{
	world.plan.sweep_ns = FP_NS_PER_MS;
	traced_host_attach(&world.host, &world.plan);
	run_for(60);
	assert_between((double)world.host.trace_packets / 2 / (double)world.host.probes, 0.01,
		       0.02);
}

#define TRACER_TEST(function) cmocka_unit_test_setup_teardown(function, start, stop)

RUN_TESTS(TRACER_TEST(both_ways_are_traced_within_a_lap),
	  TRACER_TEST(an_old_reflector_leaves_the_way_back_unknown),
	  TRACER_TEST(losses_never_move_to_the_healthy_route),
	  TRACER_TEST(a_move_during_a_trace_leaves_no_loss_on_the_old_route),
	  TRACER_TEST(every_probe_is_counted_once), TRACER_TEST(routes_survive_another_attach),
	  TRACER_TEST(a_dead_path_keeps_its_route),
	  TRACER_TEST(a_path_that_dies_in_a_rehash_loses_its_route),
	  TRACER_TEST(a_silent_hop_is_passed_over),
	  TRACER_TEST(heavy_loss_does_not_look_like_another_route),
	  TRACER_TEST(spraying_is_recognised), TRACER_TEST(sprayed_losses_are_put_on_no_route),
	  TRACER_TEST(losing_paths_are_traced_twice_as_often_and_no_more),
	  TRACER_TEST(tracing_keeps_to_its_share_of_packets))
