// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* What counter samples say of links, through every build. */
#include "kern/native.h"
#include "selftests/support/engine.h"
#include "selftests/support/layers.h"
#include "selftests/support/telemetry.h"
#include "selftests/support/test.h"
#include "user/collect/link/sflow.h"

#define ABSENT 0xffffffffU
#define UP 3
#define DOWN 1

struct poll {
	uint32_t status, fcs_errors, requests, rx_uw;
	uint32_t lanes_claimed, lanes;
	bool is_lag, bare; /* a bare one has only the interface's record */
};

static struct engine engine;
static struct arena arena;
static uint32_t sequence;

static void put_optics(struct bytes *records, const struct poll *poll)
{
	struct bytes body = {};

	PUT_WORDS(&body, 1, poll->lanes, 3300, 41500, poll->lanes_claimed);
	for (uint32_t lane = 0; lane < poll->lanes; lane++)
		PUT_WORDS(&body, lane + 1, 7000 + lane, 1400 + lane, 400, 3000, 1310,
			  poll->rx_uw + lane, 200, 3100, 1310);
	put_item(records, 10, &body);
}

static struct bytes frame_of(const struct poll *poll)
{
	struct bytes records = {}, body = {}, sample = {}, samples = {}, frame;

	if (!poll->bare) {
		put_optics(&records, poll);
		PUT_WORDS(&body, 1, poll->fcs_errors, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13);
		put_item(&records, 2, &body);
		body.len = 0;
		PUT_WORDS(&body, poll->requests, 22, 23, ABSENT, 25);
		put_item(&records, 11, &body);
		body.len = 0;
	}
	PUT_WORDS(&body, 3, poll->is_lag ? 161 : 6, 93, 568041472, 1, poll->status, 1, 31, 32, 33,
		  34, 35, 36, 37, 2, 41, 42, 43, 44, 45, 46, 0);
	put_item(&records, 1, &body);
	PUT_WORDS(&sample, sequence, 3, poll->bare ? 1 : 4);
	put_bytes(&sample, records.data, records.len);
	put_item(&samples, 2, &sample);
	sflow_frame(&frame, 1, ++sequence, 1000, 1, &samples);
	return frame;
}

static void send_frame(const struct bytes *frame, size_t len)
{
	assert_true(engine_run(&engine, frame->data, len) % ENGINE_UNTESTABLE == ENGINE_PASSED);
}

/* Returns the only end, or one without a name. */
static struct link_end collected(void)
{
	AUTO_VEC_FREE link_ends_t ends = {};

	sflow_links_collect(engine.instance, FP_NS_PER_S, &arena, &ends);
	assert_true(ends.count <= 1);
	return ends.count ? ends.items[0] : (struct link_end){};
}

static struct link_end poll_port(struct poll poll)
{
	struct bytes frame = frame_of(&poll);

	if (engine.instance->native)
		engine.instance->native->now_ns += FP_NS_PER_MS;
	send_frame(&frame, frame.len);
	return collected();
}

static void stop(void)
{
	engine_stop(&engine);
	arena_free(&arena);
}

static void each_record_gives_its_counters_and_lanes(enum engine_kind kind)
{
	struct link_end end;

	engine_start_collecting(&engine, kind);
	assert_int_equal(poll_port((struct poll){ UP, 100, 1000, 900, 9, 9 }).recent_ms, 0);
	end = poll_port((struct poll){ UP, 170, 1500, 300, 9, 9 });
	assert_string_equal(end.port, "172.16.0.1:3");
	assert_int_equal(end.speed_bps, 400000000000);
	assert_int_equal(end_count(&end, LINK_fcs_errors), 70);
	assert_int_equal(end_count(&end, LINK_pause_requests), 500);
	assert_int_equal(end.totals[LINK_symbol_errors], 13);
	assert_int_equal(end.totals[LINK_pause_indications], 22);
	assert_int_equal(end.totals[LINK_paused_us], 23);
	assert_int_equal(end.totals[LINK_storms], TOTAL_UNKNOWN);
	assert_int_equal(end.totals[LINK_input_errors], 36);
	assert_int_equal(end.totals[LINK_discards], 45);
	assert_int_equal(end.totals[LINK_rx_bytes], (1ULL << 32) + 31);
	assert_int_equal(end.totals[LINK_tx_bytes], (2ULL << 32) + 41);
	assert_int_equal(end.light.temperature_mc, 41500);
	for (uint32_t lane = 0; lane < FP_LANES; lane++) {
		assert_int_equal(end.light.now[FP_GAUGE_RX][lane], 1000 * (300 + lane));
		assert_int_equal(end.light.first[FP_GAUGE_RX][lane], 1000 * (900 + lane));
		assert_int_equal(end.light.now[FP_GAUGE_TX][lane], 1000 * (1400 + lane));
		assert_int_equal(end.light.now[FP_GAUGE_BIAS][lane], 7000 + lane);
	}
	assert_int_equal(end.light.low[FP_GAUGE_RX], 200000);
	assert_int_equal(end.light.high[FP_GAUGE_TX], 3000000);
	stop();
}

static void wrapped_missing_and_overstated_records_give_no_count(enum engine_kind kind)
{
	struct link_end end;

	engine_start_collecting(&engine, kind);
	assert_null(poll_port((struct poll){ UP, .is_lag = true }).port);
	end = poll_port((struct poll){ UP, 0xfffffff0, 5, 900, .lanes_claimed = 5, .lanes = 4 });
	assert_int_equal(light_lane_count(&end.light), 0);
	end = poll_port((struct poll){ UP, 7, 6, ABSENT - 3, 4, 4 });
	assert_false(end_knows(&end, LINK_fcs_errors));
	assert_int_equal(end_count(&end, LINK_pause_requests), 1);
	assert_int_equal(end.weakest_rx_nw, 0);
	end = poll_port((struct poll){ DOWN, .bare = true });
	assert_false(end_knows(&end, LINK_pause_requests));
	assert_true(poll_port((struct poll){ UP, .bare = true }).down);
	stop();
}

static void a_sample_that_is_cut_anywhere_is_left_out(enum engine_kind kind)
{
	const struct poll poll = { UP, 100, 1000, 900, 2, 2 };

	engine_start_collecting(&engine, kind);
	for (size_t len = 54; len < frame_of(&poll).len; len++) {
		struct bytes frame = frame_of(&poll);

		send_frame(&frame, len);
	}
	assert_null(collected().port);
	stop();
}

static void a_pausing_port_lists_where_its_sampled_flows_go(enum engine_kind kind)
{
	struct bytes packet = {}, records = {}, samples = {}, frame;
	struct link_end end;

	engine_start_collecting(&engine, kind);
	put_hex(&packet, MACS "0800 4502102c 00014000 40110000" V4_PAIR
			      "c00012b7 10180000 0700ffff 00000123 00000456");
	put_header_record(&records, packet.data, packet.len, 4154);
	put_flow_sample(&samples, 1000, 3, 9, 1, &records);
	sflow_frame(&frame, 1, ++sequence, 1000, 1, &samples);
	send_frame(&frame, frame.len);
	poll_port((struct poll){ UP });
	assert_int_equal(poll_port((struct poll){ UP }).feed_count, 0);
	end = poll_port((struct poll){ UP, .requests = 50 });
	check(end.feed_count == 1 && end.feeds, "%zu feeds", end.feed_count);
	assert_string_equal(end.feeds[0], "172.16.0.1:9");
	stop();
}

/* Polls 20 s apart, on the native build's clock. */
static void the_latest_two_intervals_are_counted_until_the_agent_falls_silent(void **state)
{
	struct link_end end;
	struct bytes frame;

	engine_start_collecting(&engine, ENGINE_NATIVE);
	for (uint32_t i = 1; i <= 7; i++) {
		frame = frame_of(&(struct poll){ i == 4 ? DOWN : UP, i * i });
		instance_receive(engine.instance, frame.data, frame.len, ENGINE_IFINDEX,
				 (1000 + 20 * i) * FP_NS_PER_S);
	}
	end = collected();
	assert_int_equal(end.recent_ms, 40000);
	assert_int_equal(end_count(&end, LINK_fcs_errors), 49 - 25);
	assert_int_equal(end.intervals_with_errors, 2);
	assert_false(end.down);
	instance_receive(engine.instance, frame.data, 20, ENGINE_IFINDEX, 2000 * FP_NS_PER_S);
	assert_null(collected().port);
	stop();
}

RUN_TESTS(ENGINE_TESTS(each_record_gives_its_counters_and_lanes),
	  ENGINE_TESTS(wrapped_missing_and_overstated_records_give_no_count),
	  ENGINE_TESTS(a_sample_that_is_cut_anywhere_is_left_out),
	  ENGINE_TESTS(a_pausing_port_lists_where_its_sampled_flows_go),
	  TEST(the_latest_two_intervals_are_counted_until_the_agent_falls_silent))
