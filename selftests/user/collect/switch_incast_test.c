// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Incasts at switches' 400G ports, from simulated sFlow and mirrors. */
#include <math.h>

#include "selftests/support/telemetry.h"
#include "selftests/support/test.h"
#include "user/tools/lab/roce_frame.h"
#include "user/tools/replay/replay.h"

#define PORT_BPS 400e9
#define EPOCH_NS 1798000000000000000ULL
#define FRAME_LEN 4154
#define SPINE 100
#define LAST_LEAF 99
#define HOST_PORT 7
#define TARGET 200

/* Host N is under leaf N, and all go by one spine to the last leaf. */
struct stream {
	uint32_t from, to;
	double load;
	bool marked;
};

static struct {
	struct stream streams[80];
	size_t count;
	uint32_t sequences[SPINE + 1];
	bool every_hop, queue_records;
	struct replay replay;
} scene;

static int clear_scene(void **state)
{
	replay_free(&scene.replay);
	memset(&scene, 0, sizeof(scene));
	return 0;
}

static void begin(void)
{
	clear_scene(NULL);
	replay_begin(&scene.replay,
		     &(struct replay_options){ NULL, PORT_BPS, 1024, DEFAULT_INCAST_THRESHOLD,
					       .collection.max_flows = FP_LOCAL_FLOWS });
}

static void add_senders(uint32_t senders, uint32_t to, double load)
{
	for (uint32_t i = 0; i < senders; i++, scene.count++)
		scene.streams[scene.count] = (struct stream){ scene.count + 1, to, load / senders };
}

static union fp_addr host(uint32_t number)
{
	return (union fp_addr){ .bytes = { [10] = 0xff, 0xff, 10, 0, 0, number } };
}

/* Its headers, with the lengths of a full packet. */
static size_t headers_of(const struct stream *stream, uint8_t hops, uint8_t opcode,
			 uint8_t frame[ROCE_MAX_FRAME])
{
	size_t len = roce_frame_build(&(struct roce_frame){ .src = host(stream->from),
							    .dst = host(stream->to),
							    .traffic_class = stream->marked ? 3 : 2,
							    .source_port = 50000 + stream->from,
							    .opcode = opcode,
							    .qp = 0x100 + stream->from },
				      frame);

	frame[16] += 4096 >> 8;
	frame[38] += 4096 >> 8;
	frame[22] -= hops;
	return len;
}

static const struct stream *draw_stream(double total)
{
	const struct stream *stream = scene.streams;

	for (double left = total * random_unit();
	     stream + 1 < scene.streams + scene.count && (left -= stream->load) > 0;)
		stream++;
	return stream;
}

static double total_load(void)
{
	double total = 0;

	for (size_t i = 0; i < scene.count; i++)
		total += scene.streams[i].load;
	return total;
}

static void send_sample(const struct stream *stream, uint8_t hop, uint32_t rate, double time_ns)
{
	const uint32_t agents[] = { stream->from, SPINE, LAST_LEAF },
		       inputs[] = { 1, stream->from, 2 }, outputs[] = { 2, LAST_LEAF, HOST_PORT };
	static struct bytes records, sample, frame;
	uint8_t headers[ROCE_MAX_FRAME];

	records.len = sample.len = 0;
	put_header_record(&records, headers, headers_of(stream, hop, FP_OP_WRITE_MIDDLE, headers),
			  FRAME_LEN);
	if (scene.queue_records)
		PUT_WORDS(&records, 1036, 4, 3, 1039, 4, 90000, 1040, 4, 4500000);
	put_flow_sample(&sample, rate, inputs[hop], outputs[hop], scene.queue_records ? 4 : 1,
			&records);
	sflow_frame(&frame, agents[hop], ++scene.sequences[agents[hop]], 1000, 1, &sample);
	replay_frame(&scene.replay, frame.data, frame.len, EPOCH_NS + (uint64_t)time_ns);
}

/* Each packet is sampled by chance, as in an ASIC, so samples come as a Poisson process. */
static void play_sflow(uint32_t rate, double from_s, double to_s)
{
	double total = total_load(),
	       gap_ns = 8e9 * FRAME_LEN * rate / (total * PORT_BPS) / (scene.every_hop ? 3 : 1);

	for (double time_ns = from_s * 1e9;
	     (time_ns -= gap_ns * log(1 - random_unit())) < to_s * 1e9;)
		send_sample(draw_stream(total), scene.every_hop ? random_below(3) : 2, rate,
			    time_ns);
}

static const struct incast *the_event(void)
{
	replay_end(&scene.replay);
	assert_int_equal(scene.replay.incasts.count, 1);
	return scene.replay.incasts.items;
}

/*
 * A miss has a chance of about 1 in 10,000 and a false alarm less, so the runs
 * have seeds of their own.
 */
static void runs_at_95_percent_are_found_and_at_60_are_not(void **state)
{
	static const struct {
		uint32_t rate;
		double seconds;
	} settings[] = { { 50000, 2 }, { 1000, 0.05 } };

	for (uint32_t run = 0; run < 400; run++) {
		bool busy = run % 2;
		double start_s;

		random_seed(run + 1);
		start_s = random_unit();
		begin();
		add_senders(3 + run / 4 % 5, TARGET, busy ? 0.95 : 0.6);
		play_sflow(settings[run / 2 % 2].rate, start_s,
			   start_s + settings[run / 2 % 2].seconds);
		replay_end(&scene.replay);
		check(scene.replay.incasts.count == busy &&
			      (!busy || !scene.replay.incasts.items[0].collision),
		      "seed %u gives %zu events", run + 1, scene.replay.incasts.count);
	}
}

static void check_path(const struct incast_flow *flow)
{
	uint32_t from = flow->source.bytes[15];

	assert_int_equal(flow->qp, 0x100 + from);
	assert_int_equal(flow->source_port, 50000 + from);
	assert_int_equal(flow->hop_count, 3);
	for (size_t hop = 0; hop < 3; hop++) {
		assert_int_equal(flow->hops[hop].agent.bytes[15],
				 ((uint32_t[]){ from, SPINE, LAST_LEAF })[hop]);
		assert_int_equal(flow->hops[hop].ifindex, ((uint32_t[]){ 1, from, 2 })[hop]);
		assert_int_equal(flow->hops[hop].ttl, 64 - hop);
	}
}

static void any_fan_in_is_one_event_with_every_path(void **state)
{
	static const uint32_t fan_ins[] = { 3, 7, 64 };

	for (size_t i = 0; i < ARRAY_SIZE(fan_ins); i++) {
		const struct incast *incast;
		double sum_bps = 0, bytes = 0;

		begin();
		scene.every_hop = true;
		add_senders(fan_ins[i], TARGET, 0.95);
		play_sflow(1000, 0, 0.4);
		incast = the_event();
		assert_int_equal(incast->agent.bytes[15], LAST_LEAF);
		assert_int_equal(incast->ifindex, HOST_PORT);
		assert_int_equal(incast->source_count, fan_ins[i]);
		assert_int_equal(incast->flow_count, fan_ins[i]);
		assert_contains(incast->also_seen, "172.16.0.100 ifIndex 99");
		for (size_t j = 0; j < fan_ins[i]; j++) {
			check_path(&incast->flows[j]);
			assert_true(fabs(incast->sources[j].bps - 0.95 * PORT_BPS / fan_ins[i]) <
				    3.5 * incast->sources[j].error_bps);
			sum_bps += incast->sources[j].bps;
		}
		assert_between(sum_bps / incast->bps, 0.999, 1.001);
		/* Three switches have seen each flow. */
		vec_for_each(flow, &scene.replay.traffic.flows)
			bytes += (double)flow->bytes;
		assert_between(8 * bytes / (0.4 * 0.95 * PORT_BPS), 0.92, 1.08);
	}
}

static void one_flow_at_line_rate_is_none(void **state)
{
	begin();
	scene.every_hop = true;
	add_senders(1, TARGET, 1);
	play_sflow(1000, 0, 0.5);
	replay_end(&scene.replay);
	assert_int_equal(scene.replay.incasts.count, 0);
	assert_between(scene.replay.sampling.by[SAMPLE_SOURCE_SFLOW].shortest_ns / 1e6, 40, 41);
}

static void unrelated_flows_on_one_port_are_a_collision(void **state)
{
	begin();
	add_senders(1, TARGET, 0.6);
	add_senders(1, TARGET + 1, 0.38);
	play_sflow(1000, 0, 0.3);
	assert_true(the_event()->collision);
	assert_int_equal(scene.replay.incasts.items[0].source_count, 2);
}

static void it_has_its_bystanders_queue_marks_and_drops(void **state)
{
	struct bytes discard = {}, frame;
	const struct incast *incast;

	begin();
	scene.queue_records = true;
	add_senders(4, TARGET, 0.8);
	add_senders(1, TARGET + 1, 0.18);
	scene.streams[0].marked = true;
	play_sflow(1000, 0, 0.4);
	PUT_WORDS(&discard, 5, 32, 1, 0, 0, 0, 2, HOST_PORT, 259, 0);
	sflow_frame(&frame, LAST_LEAF, ++scene.sequences[LAST_LEAF], 1000, 1, &discard);
	replay_frame(&scene.replay, frame.data, frame.len, EPOCH_NS + 400 * FP_NS_PER_MS);
	incast = the_event();
	assert_true(!incast->collision && incast->source_count == 4 && incast->flows_in_all == 4 &&
		    incast->flow_count == 5);
	assert_between(incast->bystander_bps / PORT_BPS, 0.14, 0.22);
	assert_between(incast->marked, 0.16, 0.25);
	assert_true(incast->queue == 3 + 1 && incast->delay_ns == 90000 &&
		    incast->queue_bytes == 4500000 && incast->drops == 1);
}

static void one_that_comes_back_is_counted(void **state)
{
	begin();
	add_senders(3, TARGET, 1);
	for (int step = 0; step < 4; step++)
		play_sflow(1000, step, step + 0.15);
	replay_end(&scene.replay);
	assert_int_equal(scene.replay.incasts.count, 4);
	assert_int_equal(scene.replay.incasts.items[0].occurrences, 4);
	assert_between(scene.replay.incasts.items[0].period_ms, 960, 1040);
}

static void five_milliseconds_are_caught_from_a_mirror_that_loses_some(void **state)
{
	const struct fp_maps *maps;
	struct bytes payload, frame;
	uint32_t sequence = 0;

	begin();
	add_senders(3, TARGET, 0.95);
	for (int nth = 0; nth < 5e-3 * 0.95 * PORT_BPS / 8 / FRAME_LEN; nth++) {
		double time_ns = nth * 8e9 * FRAME_LEN / (0.95 * PORT_BPS);
		uint8_t headers[ROCE_MAX_FRAME];

		payload.len = 0;
		PUT_WORDS(&payload, 0x100088be, ++sequence, 0x10000401, 0);
		put_bytes(&payload, headers,
			  headers_of(draw_stream(0.95), 3, FP_OP_WRITE_MIDDLE, headers));
		switch_frame(&frame, LAST_LEAF, 47, &payload);
		if (sequence % 100 != 50)
			replay_frame(&scene.replay, frame.data, frame.len,
				     EPOCH_NS + (uint64_t)time_ns);
	}
	assert_true(the_event()->seen_by == SAMPLE_SOURCE_MIRROR &&
		    scene.replay.incasts.items[0].source_count == 3);
	maps = &scene.replay.engines[0].instance->maps;
	assert_between(maps->events[1].record.time_ns - EPOCH_NS, 0, 2e6);
	assert_int_equal(scene.replay.sampling.by[SAMPLE_SOURCE_MIRROR].lost,
			 (sequence + 49) / 100);
}

/* 3% of what three senders offer is trimmed. */
static size_t incasts_from_nacks(uint8_t reason)
{
	begin();
	for (int nth = 0; nth < 50e-3 * 0.03 * PORT_BPS / 8 / FRAME_LEN; nth++) {
		double time_ns = nth * 8e9 * FRAME_LEN / (0.03 * PORT_BPS);
		uint8_t frame[ROCE_MAX_FRAME];
		size_t len =
			roce_frame_build(&(struct roce_frame){ .src = host(TARGET),
							       .dst = host(1 + random_below(3)),
							       .opcode = FP_OP_MRC_NACK,
							       .payload_len = 20 },
					 frame);

		frame[38] += 4096 >> 8;
		frame[14 + 20 + 8 + 12 + 2] = reason;
		replay_frame(&scene.replay, frame, len, EPOCH_NS + (uint64_t)time_ns);
	}
	replay_end(&scene.replay);
	return scene.replay.incasts.count;
}

static void last_hop_nacks_are_an_incast_and_others_are_not(void **state)
{
	assert_int_equal(incasts_from_nacks(1), 0);
	assert_int_equal(incasts_from_nacks(2), 1);
	assert_int_equal(scene.replay.incasts.items[0].seen_by, SAMPLE_SOURCE_TRIMMING);
	assert_int_equal(scene.replay.incasts.items[0].destination.bytes[15], TARGET);
	assert_int_equal(scene.replay.incasts.items[0].source_count, 3);
	assert_between(scene.replay.incasts.items[0].bps / PORT_BPS, 0.027, 0.033);
}

#define SCENE(function) cmocka_unit_test_setup_teardown(function, test_reset, clear_scene)

RUN_TESTS(SCENE(runs_at_95_percent_are_found_and_at_60_are_not),
	  SCENE(any_fan_in_is_one_event_with_every_path), SCENE(one_flow_at_line_rate_is_none),
	  SCENE(unrelated_flows_on_one_port_are_a_collision),
	  SCENE(it_has_its_bystanders_queue_marks_and_drops), SCENE(one_that_comes_back_is_counted),
	  SCENE(five_milliseconds_are_caught_from_a_mirror_that_loses_some),
	  SCENE(last_hop_nacks_are_an_incast_and_others_are_not))
