// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* What is an incast and what is not, at 400G packet rates on a simulated clock. */
#include <math.h>

#include "loader/instance/configure.h"
#include "selftests/support/test.h"
#include "user/tools/lab/roce_frame.h"
#include "user/tools/replay/replay.h"

#define PORT_BPS 400e9
#define MS 1e6
#define EPOCH_NS 1798000000000000000ULL
#define MAX_STREAMS 300
#define ANY_SOURCE 0

struct stream {
	uint32_t from, to;
	double load; /* of the port */
	double start_ms, end_ms;
	uint8_t opcode;
	uint32_t qps;
};

struct scene {
	struct stream streams[MAX_STREAMS];
	size_t count;
	bool ipv6;
	struct replay replay;
	uint64_t origin_ns;
};

static struct scene scene;

static void add(struct stream stream)
{
	scene.streams[scene.count++] = stream;
}

static void add_senders(uint32_t senders, uint32_t to, double load, double start_ms, double end_ms)
{
	for (uint32_t from = 1; from <= senders; from++)
		add((struct stream){ from, to, load / senders, start_ms, end_ms });
}

static union fp_addr address_of(uint32_t host)
{
	if (scene.ipv6)
		return (union fp_addr){ .bytes = { 0x20, 0x01, 0x0d, 0xb8, host >> 16, host >> 8,
						   host, [15] = 2 } };
	return (union fp_addr){ .bytes = { [10] = 0xff, 0xff, 10, host >> 16, host >> 8, host } };
}

/*
 * Builds a header only, as a capture with a short snap length has it. Returns
 * the length on the wire.
 */
static size_t emit(const struct stream *stream, double time_ns)
{
	bool ack = stream->opcode == FP_OP_RC_ACK;
	struct roce_frame spec = {
		.src = address_of(stream->from == ANY_SOURCE ? 0x10000 + random_below(1 << 20) :
							       stream->from),
		.dst = address_of(stream->to == ANY_SOURCE ? 0x10000 + random_below(1 << 20) :
							     stream->to),
		.opcode = ack ? FP_OP_RC_ACK : FP_OP_WRITE_MIDDLE,
		.qp = random_below(MAX(stream->qps, 1)),
	};
	uint8_t frame[ROCE_MAX_FRAME];
	size_t len = roce_frame_build(&spec, frame);

	frame[scene.ipv6 ? 18 : 16] += ack ? 0 : 4096 >> 8;
	replay_frame(&scene.replay, frame, len, scene.origin_ns + (uint64_t)time_ns);
	return len + (ack ? 0 : 4096);
}

/* Each stream is paced at its load, with every gap jittered by half. */
static const incasts_t *play(void)
{
	double due_ns[MAX_STREAMS] = {};

	replay_begin(&scene.replay,
		     &(struct replay_options){ NULL, PORT_BPS, 1024, DEFAULT_INCAST_THRESHOLD });
	scene.origin_ns = EPOCH_NS + random_below(FP_NS_PER_MS);
	for (size_t i = 0; i < scene.count; i++)
		due_ns[i] = scene.streams[i].start_ms * MS;
	for (;;) {
		size_t next = scene.count;

		for (size_t i = 0; i < scene.count; i++)
			if (due_ns[i] < scene.streams[i].end_ms * MS &&
			    (next == scene.count || due_ns[i] < due_ns[next]))
				next = i;
		if (next == scene.count)
			break;
		due_ns[next] += (0.5 + random_unit()) * 8e9 *
				(double)emit(&scene.streams[next], due_ns[next]) /
				(scene.streams[next].load * PORT_BPS);
	}
	replay_end(&scene.replay);
	return &scene.replay.incasts;
}

static int clear_scene(void **state)
{
	replay_free(&scene.replay);
	memset(&scene, 0, sizeof(scene));
	return 0;
}

static void check_even_incast(uint32_t senders, bool ipv6)
{
	const struct incast *incast;
	double sum_bps = 0;

	clear_scene(NULL);
	scene.ipv6 = ipv6;
	add_senders(senders, 200, 0.95, 0, 20);
	assert_int_equal(play()->count, 1);
	incast = scene.replay.incasts.items;
	assert_string_equal(format_address(&incast->destination).text,
			    ipv6 ? "2001:db8:0:c800::2" : "10.0.0.200");
	assert_int_equal(incast->source_count, senders);
	assert_between(incast->bps / PORT_BPS, 0.93, 0.97);
	assert_between(incast->duration_ms, 20 - incast->duration_error_ms, 20.5);
	assert_in_range(incast->time_ms - scene.origin_ns / FP_NS_PER_MS, 0, 1);
	for (size_t i = 0; i < senders; i++) {
		check(fabs(incast->sources[i].bps - 0.95 * PORT_BPS / senders) <
			      2.5 * incast->sources[i].error_bps,
		      "source %zu of %u has %g bit/s", i, senders, incast->sources[i].bps);
		sum_bps += incast->sources[i].bps;
	}
	assert_between(sum_bps / incast->bps, 0.999, 1.001);
}

static void even_incasts_name_every_source(void **state)
{
	static const uint32_t fan_ins[] = { 2, 3, 7, 64 };

	for (size_t i = 0; i < 2 * ARRAY_SIZE(fan_ins); i++)
		check_even_incast(fan_ins[i / 2], i % 2);
}

static void sources_beyond_the_table_are_owned_up_to(void **state)
{
	const struct incast *incast;
	double sum_bps = 0;

	add_senders(MAX_STREAMS, 9999, 0.95, 0, 20);
	assert_int_equal(play()->count, 1);
	incast = scene.replay.incasts.items;
	for (size_t i = 0; i < incast->source_count; i++)
		sum_bps += incast->sources[i].bps;
	assert_true(incast->other_bps > incast->bps / 2);
	assert_between((sum_bps + incast->other_bps) / incast->bps, 0.999, 1.001);
}

static void one_source_is_none_however_many_qps(void **state)
{
	add((struct stream){ 1, 9, 1.0, 0, 30, .qps = 64 });
	assert_int_equal(play()->count, 0);
}

/* An acknowledgement for every packet, which is as heavy as they get. */
static void a_ring_at_line_rate_is_none(void **state)
{
	for (uint32_t host = 1; host <= 4; host++) {
		add((struct stream){ host, host % 4 + 1, 0.985, 0, 10 });
		add((struct stream){ host % 4 + 1, host, 0.015, 0, 10, FP_OP_RC_ACK });
	}
	assert_int_equal(play()->count, 0);
}

static void senders_taking_turns_are_none(void **state)
{
	for (uint32_t turn = 0; turn < 12; turn++)
		add((struct stream){ turn + 1, 99, 1.0, 2.3 * turn, 2.3 * (turn + 1) });
	assert_int_equal(play()->count, 0);
}

static size_t incasts_with(double largest, double others)
{
	clear_scene(NULL);
	add((struct stream){ 100, 99, largest, 0, 20 });
	add_senders(2, 99, others, 0, 20);
	return play()->count;
}

static void both_thresholds_must_be_crossed(void **state)
{
	assert_int_equal(incasts_with(0.25, 0.48), 0);
	assert_int_equal(incasts_with(0.30, 0.55), 1);
	assert_int_equal(incasts_with(0.90, 0.06), 0);
	assert_int_equal(incasts_with(0.82, 0.14), 1);
}

static void a_load_at_the_threshold_is_one_event(void **state)
{
	add_senders(4, 99, 0.805, 0, 100);
	assert_int_equal(play()->count, 1);
}

static void a_pause_splits_it_only_if_long(void **state)
{
	add_senders(3, 99, 0.95, 0, 5);
	add_senders(3, 99, 0.95, 8, 13);
	add_senders(3, 99, 0.95, 40, 45);
	assert_int_equal(play()->count, 2);
	assert_true(scene.replay.incasts.items[0].ongoing);
	assert_between(scene.replay.incasts.items[0].duration_ms, 4, 5.5);
	assert_false(scene.replay.incasts.items[1].ongoing);
	assert_between(scene.replay.incasts.items[1].duration_ms, 12, 13.5);
	assert_between(scene.replay.incasts.items[1].hot_ms, 8.5, 11);
	assert_between(scene.replay.incasts.items[1].bps / PORT_BPS, 0.87, 0.98);
}

static void it_is_raised_within_two_milliseconds(void **state)
{
	const struct fp_maps *maps;

	add_senders(3, 99, 0.95, 0, 5);
	play();
	maps = &scene.replay.engines[0].instance->maps;
	assert_int_equal(maps->feed->events, 1);
	assert_between(maps->events[1].record.time_ns - scene.origin_ns, 0, 2 * MS);
}

static void a_flood_of_other_addresses_does_not_hide_it(void **state)
{
	add((struct stream){ ANY_SOURCE, ANY_SOURCE, 2.0, 0, 30 });
	add_senders(3, 99, 0.95, 10, 30);
	assert_int_equal(play()->count, 1);
	assert_string_equal(format_address(&scene.replay.incasts.items[0].destination).text,
			    "10.0.0.99");
	assert_between(scene.replay.incasts.items[0].duration_ms, 17, 20.5);
}

static void more_incasts_than_the_log_holds_are_all_replayed(void **state)
{
	for (uint32_t i = 0; i < FP_INCAST_LOG + 12; i++)
		add_senders(2, 1000 + i, 0.95, 3 * i, 3 * i + 2.5);
	assert_int_equal(play()->count, FP_INCAST_LOG + 12);
}

#define SCENE(function) cmocka_unit_test_setup_teardown(function, test_reset, clear_scene)

RUN_TESTS(SCENE(even_incasts_name_every_source), SCENE(sources_beyond_the_table_are_owned_up_to),
	  SCENE(one_source_is_none_however_many_qps), SCENE(a_ring_at_line_rate_is_none),
	  SCENE(senders_taking_turns_are_none), SCENE(both_thresholds_must_be_crossed),
	  SCENE(a_load_at_the_threshold_is_one_event), SCENE(a_pause_splits_it_only_if_long),
	  SCENE(it_is_raised_within_two_milliseconds),
	  SCENE(a_flood_of_other_addresses_does_not_hide_it),
	  SCENE(more_incasts_than_the_log_holds_are_all_replayed))
