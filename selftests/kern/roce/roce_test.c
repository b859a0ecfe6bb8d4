// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Sampling, the flow table and the live feed. */
#include <math.h>

#include "loader/instance/feed.h"
#include "selftests/support/engine.h"
#include "selftests/support/layers.h"
#include "selftests/support/test.h"
#include "user/collect/traffic.h"

#define QP_AT (14 + 20 + 8 + 5)

static const struct layer plain[MAX_LAYERS] = { ETH("0800"), IPV4("11"), ROCE_UDP, BTH("07") };

static void send_qp(struct engine *engine, uint32_t qp, size_t padding)
{
	static uint8_t frame[ENGINE_MAX_FRAME];
	static size_t len, built_padding;

	if (!len || padding != built_padding)
		len = layers_build(plain, built_padding = padding, frame);
	memcpy(frame + QP_AT, (uint8_t[]){ qp >> 16, qp >> 8, qp }, 3);
	assert_int_equal(engine_run(engine, frame, len), ENGINE_PASSED);
}

/* Sixteen flows in strict rotation, sampled 1 in 16: a fixed stride would see only one. */
static void periodic_traffic_is_sampled_fairly(enum engine_kind kind)
{
	CLEANUP(traffic_free) struct traffic traffic = {};
	const double each = 4000;
	struct engine engine;

	engine_start(&engine, kind, 16);
	for (uint32_t i = 0; i < 16 * each; i++)
		send_qp(&engine, i % 16, 0);
	assert_ok(traffic_collect(engine.instance, &traffic));
	assert_int_equal(traffic.counters.reasons[FP_REASON_ROCE], 16 * each);
	assert_between(traffic.counters.samples, each - 6 * sqrt(each), each + 6 * sqrt(each));
	assert_int_equal(traffic.flows.count, 16);
	vec_for_each(flow, &traffic.flows)
		assert_between(flow->packets, each - 6 * sqrt(16 * each),
			       each + 6 * sqrt(16 * each));
	engine_stop(&engine);
}

static void a_new_rate_holds_from_the_next_packet(enum engine_kind kind)
{
	struct engine engine;

	engine_start(&engine, kind, 0);
	send_qp(&engine, 1, 0);
	assert_int_equal(engine_count(&engine).samples, 0);
	engine.instance->maps.config->sample_rate = MAX_SAMPLE_RATE;
	send_qp(&engine, 1, 0);
	engine_count(&engine);
	engine.instance->maps.config->sample_rate = 1;
	send_qp(&engine, 1, 0);
	assert_int_equal(engine_count(&engine).samples, 1);
	engine_stop(&engine);
}

static void a_flood_of_small_flows_leaves_the_heavy_ones(void **state)
{
	CLEANUP(traffic_free) struct traffic traffic = {};
	struct engine engine;

	engine_start(&engine, ENGINE_NATIVE, 1);
	for (uint32_t i = 0; i < 100 * 200; i++)
		send_qp(&engine, i % 100, 4096);
	for (uint32_t qp = 1000; qp < 201000; qp++)
		send_qp(&engine, qp, 0);
	assert_ok(traffic_collect(engine.instance, &traffic));
	for (size_t i = 0; i < 100; i++) {
		assert_true(traffic.flows.items[i].key.qp < 100);
		assert_int_equal(traffic.flows.items[i].packets, 200);
	}
	assert_int_equal(traffic.flows.count + traffic.counters.flows_evicted +
				 traffic.counters.flows_refused,
			 200100);
	engine_stop(&engine);
}

static void send_psns(struct engine *engine, uint8_t opcode, const uint32_t *psns, size_t count)
{
	uint8_t frame[ENGINE_MAX_FRAME];
	size_t len = layers_build(plain, 0, frame);

	frame[QP_AT - 5] = opcode;
	for (const uint32_t *psn = psns; psn < psns + count; psn++) {
		memcpy(frame + QP_AT + 4, (uint8_t[]){ *psn >> 16, *psn >> 8, *psn }, 3);
		engine_run(engine, frame, len);
	}
}

/* One packet is overtaken across the wrap, and then the sender goes back by three. */
static void sequence_numbers_tell_reordering_from_retransmission(enum engine_kind kind)
{
	static const uint32_t requests[] = { 0xfffffd, 0xfffffe, 0, 0xffffff, 1, 2, 3, 1, 2, 3, 4 },
			      responses[] = { 2, 3, 4 };
	CLEANUP(traffic_free) struct traffic traffic = {};
	struct engine engine;

	engine_start(&engine, kind, 1);
	send_psns(&engine, 0x07, requests, ARRAY_SIZE(requests));
	send_psns(&engine, 0x0e, responses, ARRAY_SIZE(responses));
	send_psns(&engine, 0x11, responses, ARRAY_SIZE(responses));
	assert_ok(traffic_collect(engine.instance, &traffic));
	assert_int_equal(traffic.flows.items[0].reordered, 1);
	assert_int_equal(traffic.flows.items[0].retransmitted, 3);
	engine_stop(&engine);
}

static void pauses_are_counted_by_priority(enum engine_kind kind)
{
	uint8_t frame[60] = {};
	struct engine engine;

	engine_start(&engine, kind, 1);
	from_hex("0180c2000001 020000000002 8808 0101 0028 0001 0001 0001 ffff 0001 0010", frame);
	engine_run(&engine, frame, sizeof(frame));
	assert_memory_equal(engine_count(&engine).pause_quanta,
			    ((__u64[FP_PRIORITIES]){ [3] = 0xffff, [5] = 16 }),
			    sizeof(__u64[FP_PRIORITIES]));
	engine_stop(&engine);
}

struct received {
	struct fp_sample last;
	size_t count;
};

static int keep_sample(void *context, const struct fp_record *record, size_t size)
{
	struct received *received = context;

	assert_int_equal(size, sizeof(received->last));
	received->last = *(const struct fp_sample *)record;
	received->count++;
	return 0;
}

static void listeners_each_get_the_headers(enum engine_kind kind)
{
	struct feed *feeds[FP_FEED_SLOTS + 1] = {};
	struct received received[FP_FEED_SLOTS] = {};
	uint8_t frame[ENGINE_MAX_FRAME];
	size_t len = layers_build(plain, kind == ENGINE_TC ? 3000 : 8800, frame);
	struct engine engine;

	engine_start(&engine, kind, 1);
	for (size_t i = 0; i < FP_FEED_SLOTS; i++)
		assert_ok(feed_open(engine.instance, 1 << FP_RECORD_SAMPLE, keep_sample,
				    &received[i], &feeds[i]));
	assert_int_equal(feed_open(engine.instance, 1, keep_sample, NULL, &feeds[FP_FEED_SLOTS]),
			 -EBUSY);
	engine_run(&engine, frame, len);
	for (size_t i = 0; i < FP_FEED_SLOTS; i++) {
		assert_ok(feed_poll(feeds[i]));
		assert_int_equal(received[i].count, 1);
		assert_int_equal(received[i].last.frame_len, len);
		assert_int_equal(received[i].last.psn, 0x456);
		assert_true(received[i].last.captured >= 192);
		assert_memory_equal(received[i].last.data, frame, received[i].last.captured);
		feed_close(&feeds[i]);
	}
	engine_stop(&engine);
}

static void a_full_ring_counts_what_it_drops(void **state)
{
	const size_t sent = 20000;
	struct received received = {};
	struct engine engine;
	struct feed *feed;

	engine_start(&engine, ENGINE_XDP, 1);
	assert_ok(feed_open(engine.instance, 1 << FP_RECORD_SAMPLE, keep_sample, &received, &feed));
	/* However slow the machine, the lease must outlast the sending. */
	engine.instance->maps.feed->leases[0].expires_ns ^= 1ULL << 62;
	for (size_t i = 0; i < sent; i++)
		send_qp(&engine, 1, 0);
	engine.instance->maps.feed->leases[0].expires_ns ^= 1ULL << 62;
	for (int i = 0; i < 3; i++)
		assert_ok(feed_poll(feed));
	assert_true(feed_dropped(feed) > 0);
	assert_int_equal(received.count + feed_dropped(feed), sent);
	feed_close(&feed);
	engine_stop(&engine);
}

#define BPF_TEST(function, kind)                                                          \
	{                                                                                 \
#function "/" #kind, engine_test, test_reset, NULL, &(struct engine_test) \
		{                                                                         \
			function, kind                                                    \
		}                                                                         \
	}

RUN_TESTS(ENGINE_TESTS(periodic_traffic_is_sampled_fairly),
	  ENGINE_TESTS(a_new_rate_holds_from_the_next_packet),
	  ENGINE_TESTS(sequence_numbers_tell_reordering_from_retransmission),
	  ENGINE_TESTS(pauses_are_counted_by_priority),
	  TEST(a_flood_of_small_flows_leaves_the_heavy_ones),
	  BPF_TEST(listeners_each_get_the_headers, ENGINE_XDP),
	  BPF_TEST(listeners_each_get_the_headers, ENGINE_XDP_FRAGMENTED),
	  BPF_TEST(listeners_each_get_the_headers, ENGINE_TC),
	  TEST(a_full_ring_counts_what_it_drops))
