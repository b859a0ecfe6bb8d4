// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Trouble on the receiving host is told as the host's, and a bad link is still the link's. */
#include "selftests/support/prober.h"
#include "user/collect/port_readings.h"

#define PATHS 4

/* The ring takes what is sent from `from_ms` to `full_ms`, and is served at `until_ms`. */
static struct {
	uint64_t from_ms, full_ms, until_ms;
	uint16_t queue;
} stall;

static struct journey through_queue(uint16_t queue, const struct probe_job *job)
{
	uint64_t served_ns = (PROBER_START_MS + stall.until_ms) * FP_NS_PER_MS;

	if (queue != stall.queue || prober_ms() < stall.from_ms || prober_ms() >= stall.until_ms)
		return (struct journey){ .queue = queue };
	return (struct journey){ .lost = prober_ms() >= stall.full_ms,
				 .delay_ns = served_ns - job->sent_ns - PROBER_RTT_NS,
				 .queue = queue };
}

static struct journey one_queue(const struct probe_job *job)
{
	return through_queue(0, job);
}

static struct journey queue_by_path(const struct probe_job *job)
{
	return through_queue(job->slot % 2, job);
}

static struct journey queue_by_flow(const struct probe_job *job)
{
	return through_queue(job->source_port % 8, job);
}

static void start(uint64_t from_ms, uint64_t full_ms, uint64_t until_ms, uint16_t queue)
{
	prober_start(PATHS, (struct path_request){ .varies = FP_VARY_SOURCE_PORT },
		     settings_default());
	stall = (typeof(stall)){ from_ms, full_ms, until_ms, queue };
}

/* The window's one stall, or "". */
static const char *stall_in(uint64_t since_ms, uint64_t until_ms)
{
	prober_look(since_ms, until_ms);
	assert_true(prober.snapshot.stalls.count <= 1);
	return prober.snapshot.stalls.count ? prober.snapshot.stalls.items->message : "";
}

static uint64_t lost_in_all(void)
{
	uint64_t lost = 0;

	prober_look(0, 0);
	vec_for_each(path, &prober.snapshot.paths)
		lost += path->counts.lost + path->counts.outages + path->counts.dead_variants;
	return lost;
}

static void one_queue_held_briefly_downs_no_path(void **state)
{
	start(1000, 1400, 1400, 1);
	prober_run(1350, queue_by_path);
	assert_int_equal(lost_in_all(), 0);
	assert_int_equal(prober_look(0, 0)[1].state, PATH_UNSTATED);
	prober_run(1000, queue_by_path);
	assert_int_equal(lost_in_all(), 0);
	assert_string_equal(stall_in(0, 0), "");
	assert_int_equal(prober_events(FP_RECORD_PATH_DOWN), 0);
}

static void a_queue_that_stays_stalled_is_named(void **state)
{
	start(1000, 3000, 3000, 1);
	prober_run(2500, queue_by_path);
	assert_non_null(strstr(stall_in(0, 0), "h1:eth1: receive queue 1 delivers no probes"));
	prober_run(1000, queue_by_path);
	assert_string_equal(stall_in(0, 0), "");
	assert_int_equal(lost_in_all(), 0);
}

static void so_is_one_that_takes_a_share_of_every_path(void **state)
{
	start(1000, 2000, 2000, 5);
	prober_run(1900, queue_by_flow);
	assert_non_null(strstr(stall_in(0, 0), "receive queue 5"));
	prober_run(1000, queue_by_flow);
	assert_string_equal(stall_in(0, 0), "");
	prober_look(0, 0);
	vec_for_each(path, &prober.snapshot.paths)
		assert_int_equal(path->counts.lost, 0);
}

static uint64_t reordered_in_all(void)
{
	uint64_t reordered = 0;

	prober_look(0, 0);
	vec_for_each(path, &prober.snapshot.paths)
		reordered += path->counts.reordered;
	return reordered;
}

static void probes_that_pass_a_held_queue_are_not_reordered(void **state)
{
	start(1000, 1050, 1050, 5);
	prober_run(2000, queue_by_flow);
	assert_int_equal(reordered_in_all(), 0);
}

/* One probe waits in the fabric for 30 ticks, in which its queue delivers others. */
static struct journey delay_one_probe(const struct probe_job *job)
{
	struct journey journey = queue_by_flow(job);

	if (prober_ms() == 1000 && !job->slot)
		journey.delay_ns = 30 * FP_NS_PER_MS;
	return journey;
}

static void a_probe_that_is_overtaken_before_its_queue_is_reordered(void **state)
{
	start(0, 0, 0, 0);
	prober_run(2000, delay_one_probe);
	assert_int_equal(reordered_in_all(), 1);
}

static struct journey kill_one_path(const struct probe_job *job)
{
	return (struct journey){ .lost = job->slot == 1, .queue = job->slot % 2 };
}

static void a_dead_path_on_a_live_queue_is_down_at_once(void **state)
{
	start(0, 0, 0, 0);
	prober_run(500, queue_by_path);
	prober_run(6, kill_one_path);
	assert_int_equal(prober_events(FP_RECORD_PATH_DOWN), 1);
	prober_run(2000, kill_one_path);
	assert_string_equal(stall_in(0, 0), "");
	assert_int_equal(prober.snapshot.paths.items[1].state, PATH_DOWN);
}

static void an_overrun_ring_is_the_hosts_for_that_time_only(void **state)
{
	/* The probes in the ring come back within their timeout, and then after it. */
	for (uint64_t until_ms = 1960; until_ms < 3000; until_ms += 600) {
		start(1900, 1930, until_ms, 0);
		prober_run(5000, one_queue);
		assert_int_equal(lost_in_all(), 0);
		assert_between(prober.snapshot.paths.items->counts.host_lost, until_ms - 1930,
			       until_ms - 1926);
		assert_non_null(strstr(stall_in(0, 0), "a receive ring overran"));
		assert_true(prober.snapshot.stalls.items->lossy);
		assert_string_equal(stall_in(0, 999), "");
		assert_string_equal(stall_in(3000, 0), "");
		prober_stop(state);
	}
}

/* The last of the backlog waits on another CPU, so newer probes overtake it and leave a gap. */
static struct journey overtake_the_backlog(const struct probe_job *job)
{
	struct journey journey = one_queue(job);

	if (prober_ms() + 10 >= stall.until_ms && prober_ms() < stall.until_ms)
		journey.delay_ns += 5 * FP_NS_PER_MS;
	return journey;
}

static void a_held_queue_whose_probes_all_return_has_not_overrun(void **state)
{
	start(1500, 1900, 1900, 0);
	prober_run(5000, overtake_the_backlog);
	assert_int_equal(lost_in_all(), 0);
	assert_string_equal(stall_in(0, 0), "");
	assert_int_equal(prober.snapshot.paths.items->counts.host_lost, 0);
}

static struct journey lose_all(const struct probe_job *job)
{
	return (struct journey){ .lost = true };
}

static struct journey wait_in_a_switch(const struct probe_job *job)
{
	return (struct journey){ .delay_ns = 20 * FP_NS_PER_MS };
}

static void losses_behind_a_switchs_queue_are_not_the_hosts(void **state)
{
	start(0, 0, 0, 0);
	prober_run(500, NULL);
	prober_run(50, wait_in_a_switch);
	prober_run(30, lose_all);
	prober_run(500, NULL);
	assert_string_equal(stall_in(0, 0), "");
	assert_int_equal(prober.snapshot.paths.items->counts.lost, 30);
}

static void read_port(struct fp_port_reading reading)
{
	reading.time_ns = fp_engine->now_ns;
	port_readings_add(prober.instance->maps.receivers, &reading);
}

static struct journey lose_some(const struct probe_job *job)
{
	return (struct journey){ .lost = random_chance(0.05) };
}

static struct journey lose_some_of_one_path(const struct probe_job *job)
{
	return (struct journey){ .lost = job->slot == 1 && random_chance(0.05) };
}

static const char *stall_after_drops(struct journey (*carry)(const struct probe_job *job),
				     struct fp_port_reading after)
{
	prober_stop(NULL);
	start(0, 0, 0, 0);
	read_port((struct fp_port_reading){ .carrier = true });
	prober_run(3000, carry);
	after.carrier = true;
	read_port(after);
	return stall_in(0, 0);
}

static void counted_drops_excuse_only_losses_that_they_could_cause(void **state)
{
	struct fp_port_reading ring = { .ring_drops = 5000 };
	struct fp_port_reading backlog = { .rx_dropped = 5000, .backlog_drops = 6000 };

	assert_non_null(strstr(stall_after_drops(lose_some, ring), "no room for 5,000"));
	assert_non_null(strstr(stall_after_drops(lose_some, backlog), "no room for 5,000"));
	assert_string_equal(stall_after_drops(NULL, ring), "");
	assert_string_equal(stall_after_drops(lose_some_of_one_path, ring), "");
	assert_string_equal(
		stall_after_drops(lose_some, (struct fp_port_reading){ .ring_drops = 20 }), "");
	/* Frames of an unknown protocol count as dropped too. */
	assert_string_equal(
		stall_after_drops(lose_some, (struct fp_port_reading){ .rx_dropped = 5000 }), "");
}

static struct journey find_no_carrier(const struct probe_job *job)
{
	return (struct journey){ .result = FP_SEND_NO_CARRIER };
}

static bool flap_is_a_reset(uint64_t downs_before, uint64_t downs, uint32_t carrier_changes,
			    uint64_t rings)
{
	prober_stop(NULL);
	start(0, 0, 0, 0);
	read_port((struct fp_port_reading){ .carrier = true, .link_downs = downs_before });
	prober_run(500, NULL);
	prober_run(2000, find_no_carrier);
	prober_run(500, NULL);
	read_port((struct fp_port_reading){ .carrier = true,
					    .link_downs = downs,
					    .carrier_changes = carrier_changes,
					    .settings = { 0, rings } });
	return strstr(stall_in(0, 0), "the driver reset the port");
}

static void a_driver_reset_is_told_from_a_flap(void **state)
{
	assert_true(flap_is_a_reset(7, 7, 2, 0));
	assert_false(flap_is_a_reset(7, 8, 2, 512));
	assert_true(flap_is_a_reset(FP_NOT_COUNTED, FP_NOT_COUNTED, 2, 512));
	assert_false(flap_is_a_reset(FP_NOT_COUNTED, FP_NOT_COUNTED, 2, 0));
	assert_false(flap_is_a_reset(FP_NOT_COUNTED, FP_NOT_COUNTED, 6, 512));
}

static void the_reflectors_limit_counts_for_the_windows_that_hold_it(void **state)
{
	start(0, 0, 0, 0);
	prober_run(2500, NULL);
	trouble_note(&prober.instance->maps.reflector->limited, fp_engine->now_ns,
		     fp_engine->now_ns + 1000, 1000);
	prober_run(20000, NULL);
	assert_non_null(strstr(stall_in(0, 0), "rate limit"));
	assert_non_null(strstr(stall_in(2000, 2999), "rate limit"));
	assert_string_equal(stall_in(0, 1999), "");
	assert_string_equal(stall_in(3000, 0), "");
}

RUN_TESTS(PROBER_TEST(one_queue_held_briefly_downs_no_path),
	  PROBER_TEST(a_queue_that_stays_stalled_is_named),
	  PROBER_TEST(so_is_one_that_takes_a_share_of_every_path),
	  PROBER_TEST(probes_that_pass_a_held_queue_are_not_reordered),
	  PROBER_TEST(a_probe_that_is_overtaken_before_its_queue_is_reordered),
	  PROBER_TEST(a_dead_path_on_a_live_queue_is_down_at_once),
	  PROBER_TEST(an_overrun_ring_is_the_hosts_for_that_time_only),
	  PROBER_TEST(a_held_queue_whose_probes_all_return_has_not_overrun),
	  PROBER_TEST(losses_behind_a_switchs_queue_are_not_the_hosts),
	  PROBER_TEST(counted_drops_excuse_only_losses_that_they_could_cause),
	  PROBER_TEST(a_driver_reset_is_told_from_a_flap),
	  PROBER_TEST(the_reflectors_limit_counts_for_the_windows_that_hold_it))
