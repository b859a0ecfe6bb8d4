// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* What a snapshot says of how probes were lost: in bursts, beside delay, by flow, on a detour. */
#include "selftests/support/prober.h"

static double loss;

static void start(void)
{
	prober_start(1, (struct path_request){ .varies = FP_VARY_FLOW_LABEL | FP_VARY_SOURCE_PORT },
		     settings_default());
}

static struct journey lose_at_random(const struct probe_job *job)
{
	return (struct journey){ .lost = random_chance(loss) };
}

static struct journey lose_all(const struct probe_job *job)
{
	return (struct journey){ .lost = true };
}

static struct journey lose_every_other(const struct probe_job *job)
{
	return (struct journey){ .lost = job->seq % 2 };
}

static struct journey queue_up(const struct probe_job *job)
{
	return (struct journey){ .delay_ns = 80 * FP_NS_PER_US };
}

static void a_burst_or_an_outage_is_one_event(void **state)
{
	const struct snapshot_path *seen;

	start();
	prober_run(500, NULL);
	prober_run(10, lose_every_other);
	prober_run(490, NULL);
	prober_run(2000, lose_all);
	prober_run(500, NULL);
	seen = prober_look(0, 0);
	assert_int_equal(seen->counts.lost, 2005);
	assert_int_equal(seen->counts.loss_events, 2);
	assert_int_equal(seen->recent_loss_count, 2);
	assert_int_equal(seen->recent_losses[0].time_ms, PROBER_START_MS + 1000);
	assert_int_equal(seen->recent_losses[0].lost, 2000);
	assert_int_equal(seen->recent_losses[1].time_ms, PROBER_START_MS + 501);
	assert_int_equal(seen->recent_losses[1].lost, 5);
	/* A window within the outage holds its losses, so it holds an event too. */
	assert_int_equal(prober_look(2000, 2999)->counts.loss_events, 1);
}

static void steady_loss_has_nearly_an_event_for_each_loss(void **state)
{
	const struct probe_counts *counts;

	start();
	loss = 0.003;
	prober_run(50000, lose_at_random);
	counts = &prober_look(0, 0)->counts;
	assert_between(counts->loss_events, 0.8 * counts->lost, counts->lost);
	assert_int_equal(counts->delayed_events, 0);
	assert_int_equal(prober.snapshot.paths.items->recent_loss_count, FP_RECENT_LOSSES);
}

static void a_loss_is_filed_in_the_second_when_it_was_sent(void **state)
{
	start();
	prober_run(990, NULL);
	prober_run(1, lose_all);
	prober_run(1500, NULL);
	assert_int_equal(prober_look(0, 999)->counts.lost, 1);
	assert_int_equal(prober_look(0, 999)->counts.sent, 1000);
	assert_int_equal(prober_look(1000, 1999)->counts.lost, 0);
	assert_int_equal(prober_look(1000, 1999)->counts.sent, 1000);
}

static void an_event_is_delayed_if_the_probe_before_or_after_it_was(void **state)
{
	const struct snapshot_path *seen;

	start();
	for (int event = 0; event < 4; event++) {
		prober_run(500, NULL);
		prober_run(1, event & 1 ? queue_up : NULL);
		prober_run(2, lose_all);
		prober_run(1, event & 2 ? queue_up : NULL);
	}
	prober_run(200, NULL);
	prober_run(3, queue_up);
	prober_run(200, NULL);
	seen = prober_look(0, 0);
	assert_int_equal(seen->counts.loss_events, 4);
	assert_int_equal(seen->counts.delayed_events, 3);
	assert_int_equal(seen->counts.delayed, 7);
	assert_false(seen->recent_losses[3].delayed);
}

static void a_long_cable_is_not_a_delay(void **state)
{
	start();
	prober_run(500, queue_up);
	prober_run(1, lose_all);
	prober_run(500, queue_up);
	assert_int_equal(prober_look(0, 0)->counts.delayed, 0);
}

static struct journey drop_some_labels(const struct probe_job *job)
{
	return (struct journey){ .lost = job->flow_label % 50 == 0 };
}

static struct journey drop_some_ports(const struct probe_job *job)
{
	return (struct journey){ .lost = job->source_port % 50 == 0 };
}

static void a_black_hole_loses_whole_flows(void **state)
{
	start();
	for (uint64_t part = 0; part < 2; part++) {
		const struct probe_counts *counts;

		prober_run(16000, part ? drop_some_ports : drop_some_labels);
		prober_run(1024, NULL);
		counts = &prober_look(part * 17000, 0)->counts;
		assert_between(counts->dead_variants, 20, 65);
		assert_int_equal(counts->lost, FP_VARIANT_PROBES * counts->dead_variants);
		assert_int_equal(counts->variants, counts->sent / FP_VARIANT_PROBES);
	}
}

static struct journey drop_large(const struct probe_job *job)
{
	return (struct journey){ .lost = job->ip_len == PROBER_MTU };
}

static struct journey drop_every_seventh(const struct probe_job *job)
{
	return (struct journey){ .lost = job->seq % 7 == 0 };
}

static void other_kinds_of_loss_kill_no_flow(void **state)
{
	start();
	prober_run(2000, drop_large);
	prober_run(2000, drop_every_seventh);
	for (size_t ticks = 1; ticks < 140; ticks += 3) {
		prober_run(200, NULL);
		prober_run(ticks, lose_all);
	}
	prober_run(200, NULL);
	assert_int_equal(prober_look(0, 0)->counts.dead_variants, 0);
	/* Chance kills one flow in 400,000 rounds at worst, and these are 300. */
	for (int tenths = 1; tenths < 10; tenths += 2) {
		loss = tenths / 10.0;
		prober_run(4000, lose_at_random);
	}
	assert_true(prober_look(0, 0)->counts.dead_variants <= 1);
}

static uint8_t hops;

static struct journey cross_routers(const struct probe_job *job)
{
	return (struct journey){ .hops = hops };
}

static void run_with_hops(size_t ticks, uint8_t count)
{
	hops = count;
	prober_run(ticks, cross_routers);
}

static void a_detour_shows_for_the_time_it_lasts(void **state)
{
	const struct snapshot_path *seen;

	start();
	run_with_hops(700, 3);
	/* A bit error in one hop limit is no shorter route. */
	run_with_hops(1, 1);
	run_with_hops(799, 3);
	run_with_hops(1000, 5);
	seen = prober_look(0, 0);
	assert_int_equal(seen->least_hops, 3);
	assert_int_equal(seen->hops, 5);
	run_with_hops(1000, 3);
	assert_int_equal(prober_look(0, 0)->hops, 3);
	assert_between(prober_look(0, 0)->counts.detoured, 999, 1000);
	assert_int_equal(prober_look(0, 1999)->hops, 5);
	assert_int_equal(prober_look(0, 999)->counts.detoured, 0);
}

static struct journey find_no_carrier(const struct probe_job *job)
{
	return (struct journey){ .result = FP_SEND_NO_CARRIER };
}

static void a_past_window_that_ends_in_an_outage_has_the_path_down(void **state)
{
	start();
	prober_run(1990, NULL);
	prober_run(2510, lose_all);
	prober_run(1497, NULL);
	prober_run(6, lose_all);
	prober_run(1497, NULL);
	prober_run(1000, find_no_carrier);
	prober_run(2000, NULL);
	assert_int_equal(prober_look(0, 999)->state, PATH_UNSTATED);
	assert_int_equal(prober_look(0, 1999)->state, PATH_DOWN);
	assert_int_equal(prober_look(0, 3999)->state, PATH_DOWN);
	assert_int_equal(prober_look(3000, 3999)->state, PATH_DOWN);
	assert_int_equal(prober_look(0, 4999)->state, PATH_UNSTATED);
	/* This one ends within a burst of 6 ms. */
	assert_int_equal(prober_look(0, 5999)->state, PATH_UNSTATED);
	assert_int_equal(prober_look(0, 7999)->state, PATH_DOWN);
}

RUN_TESTS(PROBER_TEST(a_burst_or_an_outage_is_one_event),
	  PROBER_TEST(steady_loss_has_nearly_an_event_for_each_loss),
	  PROBER_TEST(a_loss_is_filed_in_the_second_when_it_was_sent),
	  PROBER_TEST(an_event_is_delayed_if_the_probe_before_or_after_it_was),
	  PROBER_TEST(a_long_cable_is_not_a_delay), PROBER_TEST(a_black_hole_loses_whole_flows),
	  PROBER_TEST(other_kinds_of_loss_kill_no_flow),
	  PROBER_TEST(a_detour_shows_for_the_time_it_lasts),
	  PROBER_TEST(a_past_window_that_ends_in_an_outage_has_the_path_down))
