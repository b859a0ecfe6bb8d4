// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The analysis on simulated fabrics of every shape, judged by the simulator's truth. */
#include "selftests/support/random.h"
#include "selftests/support/sim.h"
#include "selftests/support/test.h"
#include "user/analysis/fleet/subsample.h"
#include "user/fabric/generate.h"

static const struct shape shapes[] = {
	{ 2, 8, 8, 8, SHAPE_CLOS },
	{ 4, 4, 4, 4, SHAPE_CLOS3, .cores = 4 },
	{ 4, 4, 8, 8, SHAPE_RAIL },
	{ 5, 4, 4, 4, SHAPE_DRAGONFLY },
	{ .hosts_per_leaf = 4, .kind = SHAPE_TORUS, .sides = { 4, 4, 3 } },
};

static void build(struct sim *sim, const struct shape *shape)
{
	struct topology *topology = NULL;

	assert_ok(topology_generate(shape, &topology));
	sim_begin(sim, topology);
}

static void analyse(struct sim *sim, uint64_t probes, double min_loss, struct score *score)
{
	AUTO_REPORT struct report report = {};

	sim_draw(sim, probes);
	report_make(&sim->fleet, &(struct report_options){ .min_loss = min_loss }, &report);
	sim_score(sim, &report, score, NULL);
}

static void several_faults_are_named_on_every_shape(void **state)
{
	struct score score = {};

	for (size_t i = 0; i < ARRAY_SIZE(shapes); i++) {
		CLEANUP(sim_free) struct sim sim;

		build(&sim, &shapes[i]);
		sim_use_trees(&sim, 0.3);
		for (int round = 0; round < 10; round++) {
			sim_heal(&sim, 0, 1e-5);
			sim_break_switch(&sim, round % 2 ? 1 : 0.02);
			sim_break_link(&sim, 1);
			for (int link = 0; link < 4; link++)
				sim_break_link(&sim, 0.005 + 0.1 * random_unit());
			analyse(&sim, 10000, DEFAULT_MIN_LOSS, &score);
		}
	}
	/* A few draws put two faults where no probe could tell them apart. */
	assert_between(score.named, 270, 300);
	assert_between(score.missed + score.wrong, 0, 6);
	assert_between((double)score.covered / (double)score.intervals, 0.85, 1);
}

static void background_loss_is_learnt_and_raises_nothing(void **state)
{
	CLEANUP(sim_free) struct sim sim;
	struct score score = {};

	build(&sim, &(struct shape){ 4, 16, 16, 16 });
	sim_use_plans(&sim);
	for (int round = 0; round < 20; round++) {
		AUTO_REPORT struct report report = {};
		double mean = round % 2 ? 5e-4 : 5e-5;

		sim_heal(&sim, 0, 2 * mean);
		sim_draw(&sim, 10000);
		report_make(&sim.fleet, &(struct report_options){ .min_loss = 1e-6 }, &report);
		assert_between(report.background, 0.85 * mean, 1.15 * mean);
		sim_score(&sim, &report, &score, NULL);
	}
	assert_between(score.wrong, 0, 1);
}

/*
 * With 100 probes a path, some of its paths lose them all and others do not. There is no
 * background loss, which by chance gives a finding of its own in one report of 300.
 */
static void a_switch_is_one_finding_however_nearly_dead(void **state)
{
	CLEANUP(sim_free) struct sim sim;

	build(&sim, &(struct shape){ 6, 6, 6, 6, SHAPE_CLOS3, .cores = 6 });
	sim_use_tops(&sim, ROLE_SWITCH);
	for (int percent = 70; percent <= 100; percent++) {
		struct score score = {};

		sim_heal(&sim, 0, 0);
		sim_break_switch(&sim, percent / 100.0);
		analyse(&sim, 100, DEFAULT_MIN_LOSS, &score);
		check(score.named == 1 && !score.wrong, "at %d%%: %zu named, %zu wrong", percent,
		      score.named, score.wrong);
	}
}

/* Each of its paths loses about three probes, which does not stand out from the tier by itself. */
static void a_faintly_lossy_switch_is_not_taken_for_the_background(void **state)
{
	CLEANUP(sim_free) struct sim sim;
	struct score score = {};

	build(&sim, &(struct shape){ 2, 8, 4, 4 });
	sim_use_plans(&sim);
	for (int round = 0; round < 200; round++) {
		sim_heal(&sim, 0, 0);
		sim_break_switch(&sim, 0.0003);
		analyse(&sim, 10000, DEFAULT_MIN_LOSS, &score);
	}
	assert_between(score.named, 196, 200);
}

static void a_sample_of_redundant_paths_finds_the_same(void **state)
{
	CLEANUP(fleet_subsample_free) struct fleet sample = {};
	CLEANUP(sim_free) struct sim sim;
	struct score score = {};

	build(&sim, &(struct shape){ 4, 10, 10, 10, SHAPE_CLOS3, .cores = 10 });
	sim_use_tops(&sim, ROLE_SWITCH);
	sim_heal(&sim, 0, 1e-4);
	for (int link = 0; link < 20; link++)
		sim_break_link(&sim, 0.03 + 0.5 * random_unit());
	analyse(&sim, 100, 0.01, &score);
	assert_int_equal(score.named, 20);
	assert_int_equal(score.wrong, 0);

	assert_false(fleet_subsample(&sim.fleet, DEFAULT_MIN_LOSS, &sample));
	assert_true(fleet_subsample(&sim.fleet, 0.01, &sample));
	assert_true(sample.paths.count < sim.fleet.paths.count / 3);
	for (uint32_t part = 0; part < sample.parts.count; part++)
		assert_true(sample.part_starts[part + 1] - sample.part_starts[part] >= 10);
}

RUN_TESTS(TEST(several_faults_are_named_on_every_shape),
	  TEST(background_loss_is_learnt_and_raises_nothing),
	  TEST(a_switch_is_one_finding_however_nearly_dead),
	  TEST(a_faintly_lossy_switch_is_not_taken_for_the_background),
	  TEST(a_sample_of_redundant_paths_finds_the_same))
