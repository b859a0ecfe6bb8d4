// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* One path, tick by tick: its counts, its events and its history as a snapshot reads it. */
#include "kern/probe/job.h"
#include "loader/instance/configure.h"
#include "selftests/support/test.h"
#include "user/collect/snapshot.h"

#define RTT_NS 6000
#define START_NS (1798000020 * FP_NS_PER_S)

struct conditions {
	double loss;
	bool port_silent; /* no other path of the port is heard either */
	enum fp_send_result result;
	bool held; /* they will come back, but not yet */
};

typedef const struct conditions fp_sender;

static enum fp_send_result probe_build(fp_sender *conditions, const struct fp_path *stored,
				       const struct fp_port *port, struct probe_job *job)
{
	return FP_SEND_OK;
}

static enum fp_send_result probe_transmit(fp_sender *conditions, const struct fp_path *stored,
					  const struct fp_port *port, const struct probe_job *job)
{
	return conditions->result;
}

#include "kern/probe/send.h"

static struct instance *instance;
static struct fp_path_state *path;
static struct snapshot snapshot;

static int start(void **state)
{
	static const char *const route[] = { "h1:eth1", "leaf1:swp1", "leaf1:swp1", "h1:eth1" };
	struct path_request only = { .period = 1, .route = route, .route_len = 4 };
	struct request request = { "h1", settings_default(), .port_count = 1, .paths = &only,
				   .path_count = 1 };

	request.ports[0].link = (struct link){ "eth1", 1 };
	request.ports[0].has_gateway = true;
	instance = instance_new_native(1, 0);
	fp_engine = instance->native;
	fp_engine->now_ns = START_NS;
	configure(instance, &request);
	path = instance->maps.states;
	return test_reset(state);
}

static int finish(void **state)
{
	instance_close(&instance);
	snapshot_free(&snapshot);
	return 0;
}

static void deliver(__u64 *flight)
{
	if (flight_fate(*flight) != FP_FATE_PENDING)
		return;
	path->heard_seq = *flight;
	*flight = flight_with(*flight, FP_FATE_RETURNED, RTT_NS / FP_FLIGHT_RTT_UNIT_NS);
}

static void tick(size_t count, struct conditions conditions)
{
	struct fp_pacer *pacer = instance->maps.pacer;

	while (count--) {
		pacer->tick++;
		pacer->tick_ns = fp_engine->now_ns += FP_NS_PER_MS;
		probe_send(&conditions, 0, true);
		if (!conditions.port_silent)
			pacer->ports[0].heard_tick = pacer->tick & FP_FLIGHT_VALUE_MASK;
		if (!conditions.held && !random_chance(conditions.loss))
			deliver(flight_of(path, path->next_seq - 1));
	}
}

static void clean(size_t count)
{
	tick(count, (struct conditions){});
}

/* A letter for each event so far: Down, Lossy, Recovered. */
static const char *events(void)
{
	static char letters[FP_EVENT_LOG];
	size_t count = instance->maps.feed->events % FP_EVENT_LOG;

	for (size_t i = 0; i < count; i++)
		letters[i] = "?DLR"[instance->maps.events[i + 1].record.kind];
	letters[count] = '\0';
	return letters;
}

static const struct snapshot_path *look(struct period period)
{
	snapshot_reset(&snapshot);
	assert_ok(snapshot_collect(instance, &period, &snapshot));
	return snapshot.paths.items;
}

static void a_healthy_path_is_counted_and_timed(void **state)
{
	const struct snapshot_path *seen;

	clean(5001);
	seen = look((struct period){});
	assert_int_equal(seen->counts.sent, 5000);
	assert_int_equal(seen->counts.lost, 0);
	assert_int_equal(seen->state, PATH_UP);
	assert_int_equal(seen->rtt.floor_ns, RTT_NS);
	assert_between(seen->rtt.p99_ns, RTT_NS * 0.88, RTT_NS * 1.12);
	assert_int_equal(snapshot.window_ms, 5001);
	assert_string_equal(events(), "");
}

static void a_path_that_is_seldom_timed_has_the_floor_of_its_best(void **state)
{
	clean(9000);
	for (size_t i = 0; i < FP_BUCKETS; i++) {
		instance->maps.history->fine[i].rtt_count = 2;
		instance->maps.history->fine[i].rtt_min_ns = i % 4 ? 100 * RTT_NS : RTT_NS;
	}
	assert_int_equal(look((struct period){})->rtt.floor_ns, RTT_NS);
	for (size_t i = 0; i < FP_BUCKETS; i++)
		instance->maps.history->fine[i].rtt_count = 50;
	assert_int_equal(look((struct period){})->rtt.floor_ns, 100 * RTT_NS);
}

static void a_dead_path_is_announced_at_once_and_counted_after_the_timeout(void **state)
{
	clean(100);
	tick(4, (struct conditions){ 1 });
	assert_string_equal(events(), "D");
	assert_int_equal(path->lost, 0);
	assert_int_equal(look((struct period){})->state, PATH_UP);
	tick(496, (struct conditions){ 1 });
	assert_int_equal(look((struct period){})->state, PATH_DOWN);
	clean(2);
	assert_string_equal(events(), "DR");
	clean(200);
	assert_int_equal(path->lost, 500);
	assert_int_equal(path->outage_lost, 500);
	assert_int_equal(path->outages, 1);
	assert_string_equal(events(), "DR");
}

static void a_stalled_receive_queue_is_neither_down_nor_loss(void **state)
{
	clean(100);
	tick(90, (struct conditions){ .port_silent = true, .held = true });
	for (size_t i = 0; i < FP_FLIGHTS; i++)
		deliver(&path->flights[i]);
	clean(200);
	assert_int_equal(path->lost, 0);
	assert_string_equal(events(), "");
}

static void a_silent_port_is_down_once_its_probes_time_out(void **state)
{
	clean(100);
	tick(105, (struct conditions){ 1, .port_silent = true });
	assert_string_equal(events(), "D");
}

static void a_stalled_node_ages_no_probe(void **state)
{
	clean(100);
	tick(1, (struct conditions){ .held = true });
	fp_engine->now_ns += 30 * FP_NS_PER_S;
	clean(2);
	deliver(flight_of(path, 100));
	clean(200);
	assert_int_equal(path->lost, 0);
}

static void what_was_not_sent_is_not_lost(void **state)
{
	clean(100);
	tick(1000, (struct conditions){ .result = FP_SEND_QUEUE_FULL });
	clean(1);
	assert_int_equal(path->sent, 100);
	assert_int_equal(path->lost, 0);
	assert_string_equal(events(), "");
}

static void a_flapping_carrier_is_outages_but_no_loss(void **state)
{
	const struct snapshot_path *seen;

	for (int flap = 0; flap < 3; flap++) {
		clean(300);
		tick(500, (struct conditions){ .result = FP_SEND_NO_CARRIER });
		assert_int_equal(look((struct period){})->state, PATH_DOWN);
	}
	clean(10);
	seen = look((struct period){});
	assert_int_equal(seen->counts.lost, 0);
	assert_int_equal(seen->counts.no_carrier, 1500);
	assert_int_equal(seen->counts.outages, 3);
	assert_string_equal(events(), "DRDRDR");
}

static void excused_losses_leave_the_seconds_they_were_counted_in(void **state)
{
	struct period before = { .until_ms = START_NS / FP_NS_PER_MS + 2500 };

	clean(500);
	tick(1, (struct conditions){ 1 });
	clean(500);
	tick(3000, (struct conditions){ 1, .port_silent = true });
	clean(200);
	assert_true(look(before)->counts.lost > 1000);
	path->to_file.excused = 3000;
	clean(2000);
	assert_int_equal(look(before)->counts.lost, 1);
	assert_int_equal(look((struct period){})->counts.lost, 1);
	assert_int_equal(snapshot.paths.items->counts.outages, 0);
}

static void probes_that_all_return_after_the_timeout_are_slow_and_not_lost(void **state)
{
	const struct snapshot_path *seen;

	clean(100);
	for (uint32_t sent = 0; sent < 1000; sent++) {
		tick(1, (struct conditions){ .held = true });
		if (sent >= 150) {
			path->heard_seq++;
			path->to_file.excused++;
		}
	}
	seen = look((struct period){});
	assert_int_equal(seen->counts.lost, 0);
	assert_int_equal(seen->counts.outages, 0);
	assert_int_equal(seen->rtt.floor_ns, DEFAULT_TIMEOUT_NS);
}

static void a_path_that_never_answered_says_so(void **state)
{
	tick(50, (struct conditions){ 1 });
	assert_int_equal(look((struct period){})->state, PATH_UNSTATED);
	tick(100, (struct conditions){ 1 });
	assert_int_equal(look((struct period){})->state, PATH_NEVER_ANSWERED);
}

static void one_loss_now_and_then_is_no_event(void **state)
{
	for (int i = 0; i < 5; i++) {
		clean(5000);
		tick(1, (struct conditions){ 1 });
	}
	clean(200);
	assert_int_equal(path->lost, 5);
	assert_string_equal(events(), "");
}

static void steady_loss_is_one_event_and_one_recovery(void **state)
{
	static const double losses[] = { 0.002, 0.01, 0.1, 0.5 };

	for (size_t i = 0; i < ARRAY_SIZE(losses); i++) {
		size_t onset;

		clean(100);
		/* Before the kernel has seen the rate, a run of losses may pass for an outage. */
		tick(30 / losses[i] + 500, (struct conditions){ losses[i] });
		onset = strlen(events());
		assert_int_equal(events()[onset - 1], 'L');
		tick(30000, (struct conditions){ losses[i] });
		clean(17000);
		assert_string_equal(events() + onset, "R");
	}
}

static void sequence_numbers_and_ticks_wrap(void **state)
{
	path->next_seq = path->settle_seq = UINT32_MAX - 150;
	instance->maps.pacer->tick = UINT32_MAX - 200;
	clean(100);
	tick(200, (struct conditions){ 1 });
	clean(301);
	assert_int_equal(path->sent, 600);
	assert_int_equal(path->lost, 200);
	assert_string_equal(events(), "DR");
}

static void after_weeks_of_silence_a_return_is_still_the_newest(void **state)
{
	clean(100);
	for (int week = 0; week < 12; week++) {
		tick(200, (struct conditions){ 1 });
		path->next_seq += 1 << 29;
		path->settle_seq += 1 << 29;
		assert_true((int32_t)(path->next_seq - path->heard_seq) > 0);
	}
	assert_string_equal(events(), "D");
	clean(2);
	assert_string_equal(events(), "DR");
}

static void history_answers_for_the_last_hour(void **state)
{
	uint64_t start_ms = START_NS / FP_NS_PER_MS;
	struct period then = { .since_ms = start_ms + 60000, .until_ms = start_ms + 119000 };

	clean(70000);
	tick(2000, (struct conditions){ 1 });
	clean(20000);
	assert_int_equal(look((struct period){})->counts.lost, 0);
	assert_between(snapshot.window_ms, 9000, 10000);
	assert_int_equal(look((struct period){ .window_ns = 30 * FP_NS_PER_S })->counts.lost, 2000);
	assert_between(snapshot.paths.items->since_ms, start_ms + 70000, start_ms + 71000);

	for (int minute = 0; minute < 50; minute++) {
		fp_engine->now_ns += FP_COARSE_NS;
		clean(10);
	}
	assert_int_equal(look(then)->counts.lost, 2000);
	assert_int_equal(snapshot.paths.items->state, PATH_UNSTATED);
	fp_engine->now_ns += 20 * FP_COARSE_NS;
	assert_refused(snapshot_collect(instance, &then, &snapshot), "hold nothing of that time");
}

#define PATH_TEST(function) cmocka_unit_test_setup_teardown(function, start, finish)

RUN_TESTS(PATH_TEST(a_healthy_path_is_counted_and_timed),
	  PATH_TEST(a_path_that_is_seldom_timed_has_the_floor_of_its_best),
	  PATH_TEST(a_dead_path_is_announced_at_once_and_counted_after_the_timeout),
	  PATH_TEST(a_stalled_receive_queue_is_neither_down_nor_loss),
	  PATH_TEST(a_silent_port_is_down_once_its_probes_time_out),
	  PATH_TEST(a_stalled_node_ages_no_probe), PATH_TEST(what_was_not_sent_is_not_lost),
	  PATH_TEST(a_flapping_carrier_is_outages_but_no_loss),
	  PATH_TEST(excused_losses_leave_the_seconds_they_were_counted_in),
	  PATH_TEST(probes_that_all_return_after_the_timeout_are_slow_and_not_lost),
	  PATH_TEST(a_path_that_never_answered_says_so),
	  PATH_TEST(one_loss_now_and_then_is_no_event),
	  PATH_TEST(steady_loss_is_one_event_and_one_recovery),
	  PATH_TEST(sequence_numbers_and_ticks_wrap),
	  PATH_TEST(after_weeks_of_silence_a_return_is_still_the_newest),
	  PATH_TEST(history_answers_for_the_last_hour))
