// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Follow-up probing: when it runs, what bounds it, and that it biases no estimate. */
#include <math.h>

#include "selftests/support/prober.h"

static const struct path_request self_probe = { .followups = 8 };
static double loss;
static int losses_left;

static struct journey lose_all(const struct probe_job *job)
{
	return (struct journey){ .lost = true };
}

/* A tick's follow-up probes leave before its scheduled ones. */
static struct journey lose_first(const struct probe_job *job)
{
	return (struct journey){ .lost = TAKE(losses_left, 0) };
}

static struct journey lose_at_random(const struct probe_job *job)
{
	return (struct journey){ .lost = random_chance(loss) };
}

static struct journey lose_large(const struct probe_job *job)
{
	return (struct journey){ .lost = job->ip_len == PROBER_MTU };
}

static void one_loss_brings_four_seconds_of_it(void **state)
{
	const struct probe_counts *counts;

	prober_start(2, self_probe, settings_default());
	prober_run(1000, NULL);
	assert_int_equal(prober.probes, 2000);
	prober_run(1, lose_all);
	prober_run(9000, NULL);
	counts = &prober_look(0, 0)->counts;
	assert_int_equal(counts->sent, 10000);
	assert_int_equal(counts->lost, 1);
	assert_between(counts->followup_sent, 31500, 32000);
	assert_int_equal(counts->followup_lost, 0);
	assert_int_equal(counts->reordered, 0);
	assert_int_equal(prober_look(6000, 0)->counts.followup_sent, 0);
}

/* Runs a path whose follow-up loses so many probes. Returns how long it lasted. */
static double followup_ms(size_t losses)
{
	prober_start(1, self_probe, settings_default());
	prober_run(1000, NULL);
	prober_run(1, lose_all);
	for (size_t i = 0; i < losses; i++) {
		prober_run(400, NULL);
		losses_left = 1;
		prober_run(1, lose_first);
	}
	prober_run(20000, NULL);
	assert_int_equal(prober_look(0, 0)->counts.followup_lost, losses);
	return (double)prober_look(0, 0)->counts.followup_sent / self_probe.followups;
}

static void its_first_losses_prolong_it(void **state)
{
	assert_between(followup_ms(1), 5700, 6000);
	prober_stop(state);
	assert_between(followup_ms(6), 11000, 12000);
}

/* The loss is there for one second in five, and follow-up probes crowd into that second. */
static void intermittent_loss_is_estimated_without_bias(void **state)
{
	const struct probe_counts *counts;

	prober_start(1, self_probe, settings_default());
	for (int second = 0; second < 55; second++) {
		loss = second % 5 ? 0 : 0.05;
		prober_run(1000, lose_at_random);
	}
	counts = &prober_look(0, 0)->counts;
	assert_int_equal(counts->sent, 54999);
	assert_between(counts->lost, 550 - 120, 550 + 120);
	assert_true(counts->followup_sent > 0);
}

static void faint_loss_is_confirmed_at_its_true_rate(void **state)
{
	const struct probe_counts *counts;
	double expected;

	prober_start(1, self_probe, settings_default());
	loss = 0.001;
	prober_run(55000, lose_at_random);
	counts = &prober_look(0, 0)->counts;
	expected = loss * (double)counts->followup_sent;
	assert_true(counts->followup_sent > counts->sent);
	assert_between(counts->followup_lost, expected - 5 * sqrt(expected),
		       expected + 5 * sqrt(expected));
	assert_between(counts->followup_events, 0.7 * counts->followup_lost, counts->followup_lost);
}

/* Returns the bits a second that follow-ups used, when every path has just lost a large probe. */
static double followup_bps(size_t paths, struct settings settings, uint64_t *most_per_tick)
{
	uint64_t scheduled_bytes, before;

	prober_start(paths, self_probe, settings);
	prober_run(1000, NULL);
	scheduled_bytes = prober.bytes;
	prober_run(8, lose_large);
	prober_run(192, NULL);
	prober.bytes = *most_per_tick = 0;
	for (int tick = 0; tick < 1000; tick++) {
		before = prober.probes;
		prober_run(1, NULL);
		*most_per_tick = MAX(*most_per_tick, prober.probes - before);
	}
	return 8.0 * (double)(prober.bytes - scheduled_bytes);
}

static void it_stays_within_the_budget_and_the_bandwidth(void **state)
{
	struct settings settings = settings_default();
	uint64_t most;

	assert_between(followup_bps(12, settings, &most), 1.5e8, 2e8);
	assert_int_equal(most, 12 + FOLLOWUP_MAX_BURST);
	assert_true(prober_look(0, 0)->counts.followup_lost == 0);
	prober_stop(state);

	settings.budget = 15;
	assert_true(followup_bps(12, settings, &most) > 0);
	assert_int_equal(most, 15);
	prober_stop(state);

	settings.followup_bps = 1000000;
	/* A large probe may be sent on credit. */
	assert_between(followup_bps(12, settings, &most), 1e6 - 8 * PROBER_MTU,
		       1e6 + 8 * PROBER_MTU);
	prober_stop(state);

	settings.followup_bps = 0;
	assert_true(followup_bps(12, settings, &most) == 0);
}

/* A path that got only small ones would clear its links of bit errors. */
static void it_has_the_usual_mix_of_sizes_however_little_bandwidth_there_is(void **state)
{
	struct settings settings = settings_default();

	for (; settings.followup_bps > 1000000; settings.followup_bps /= 10) {
		const struct snapshot_path *paths;

		prober_start(3, self_probe, settings);
		prober_run(1000, NULL);
		prober_run(1, lose_all);
		prober_run(5000, NULL);
		paths = prober_look(0, 0);
		assert_true(paths[0].counts.followup_sent >= 80);
		for (size_t i = 0; i < 3; i++)
			assert_int_equal(paths[i].counts.followup_large_sent,
					 paths[i].counts.followup_sent / 8);
		prober_stop(state);
	}
}

static void a_path_that_dies_meanwhile_is_counted_as_without_it(void **state)
{
	const struct snapshot_path *seen;

	prober_start(1, self_probe, settings_default());
	prober_run(500, NULL);
	prober_run(1, lose_all);
	prober_run(499, NULL);
	prober_run(2000, lose_all);
	assert_int_equal(prober_look(0, 0)->state, PATH_DOWN);
	prober_run(1000, NULL);
	seen = prober_look(0, 0);
	assert_int_equal(seen->counts.sent, 3999);
	assert_int_equal(seen->counts.lost, 2001);
	assert_int_equal(seen->counts.outages, 1);
	assert_true(seen->counts.followup_lost <= FP_FLIGHTS - 100);
}

static void a_slow_path_gets_the_full_rate_and_a_reflector_does_not(void **state)
{
	struct path_request model = { .followups = 8, .period = 250 };

	for (int reflected = 0; reflected < 2; reflected++) {
		prober_start(1, model, settings_default());
		prober_run(1000, NULL);
		prober_run(250, lose_all);
		prober_run(6000, NULL);
		if (reflected)
			assert_between(prober_look(0, 0)->counts.followup_sent, 30, 32);
		else
			assert_between(prober_look(0, 0)->counts.followup_sent, 31500, 32000);
		prober_stop(state);
		model.turn = model.followups = 2;
	}
}

enum {
	LEAF,
	UPLINK
};

static struct journey lose_uplink(const struct probe_job *job)
{
	return (struct journey){ .lost = job->slot == UPLINK };
}

static void start_quiet_leaf(struct settings settings)
{
	struct path_request paths[] = {
		[LEAF] = { .followups = 8, .essential = true, .quiet_period = 8 },
		[UPLINK] = self_probe,
	};

	prober_start_paths(paths, ARRAY_SIZE(paths), settings);
}

/* The probes of either kind that the leaf path gets in the next second. */
static uint64_t leaf_probes_a_second(void)
{
	uint64_t since_ms = (prober_ms() / 1000 + 1) * 1000;
	const struct probe_counts *counts;

	prober_run(since_ms + 1200 - prober_ms(), NULL);
	counts = &prober_look(since_ms, since_ms + 999)[LEAF].counts;
	return counts->sent + counts->followup_sent;
}

static void a_quiet_leaf_path_is_restored_by_the_first_loss_of_its_port(void **state)
{
	start_quiet_leaf(settings_default());
	assert_int_equal(leaf_probes_a_second(), 125);
	prober_run(1, lose_uplink);
	assert_int_equal(leaf_probes_a_second(), 1125);
	prober_run(FOLLOWUP_LONGEST_NS / FP_NS_PER_MS, NULL);
	assert_int_equal(leaf_probes_a_second(), 125);
}

static void a_second_loss_follows_the_leaf_path_up_in_full(void **state)
{
	start_quiet_leaf(settings_default());
	prober_run(1000, NULL);
	prober_run(1, lose_uplink);
	prober_run(400, NULL);
	prober_run(1, lose_uplink);
	assert_between(leaf_probes_a_second(), 8000, 8125);
}

static void a_leaf_path_that_is_not_quiet_waits_for_the_second_loss(void **state)
{
	struct path_request paths[] = {
		[LEAF] = { .followups = 8, .essential = true },
		[UPLINK] = self_probe,
	};

	prober_start_paths(paths, ARRAY_SIZE(paths), settings_default());
	prober_run(1000, NULL);
	prober_run(1, lose_uplink);
	assert_int_equal(leaf_probes_a_second(), 1000);
	prober_run(1, lose_uplink);
	assert_between(leaf_probes_a_second(), 8000, 9000);
}

RUN_TESTS(PROBER_TEST(one_loss_brings_four_seconds_of_it), PROBER_TEST(its_first_losses_prolong_it),
	  PROBER_TEST(intermittent_loss_is_estimated_without_bias),
	  PROBER_TEST(faint_loss_is_confirmed_at_its_true_rate),
	  PROBER_TEST(it_stays_within_the_budget_and_the_bandwidth),
	  PROBER_TEST(it_has_the_usual_mix_of_sizes_however_little_bandwidth_there_is),
	  PROBER_TEST(a_path_that_dies_meanwhile_is_counted_as_without_it),
	  PROBER_TEST(a_quiet_leaf_path_is_restored_by_the_first_loss_of_its_port),
	  PROBER_TEST(a_second_loss_follows_the_leaf_path_up_in_full),
	  PROBER_TEST(a_leaf_path_that_is_not_quiet_waits_for_the_second_loss),
	  PROBER_TEST(a_slow_path_gets_the_full_rate_and_a_reflector_does_not))
