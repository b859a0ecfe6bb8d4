// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The packet tables of sFlow and of mirrors, through every build. */
#include "loader/instance/collector_table.h"
#include "selftests/support/engine.h"
#include "selftests/support/layers.h"
#include "selftests/support/telemetry.h"
#include "selftests/support/test.h"
#include "user/collect/coverage.h"
#include "user/collect/traffic.h"

#define RATE 1000
#define WIRE_LEN 4154
#define GRE 47

/* Each is 4,154 bytes on the wire, to QP 0x123. */
#define IP4 "4502102c 00014000 40110000" V4_PAIR
#define WRITE "c00012b7 10180000 0700ffff 00000123 00000456"
#define ROCE4 MACS "0800" IP4 WRITE
#define ROCE4_LEN "00000036"
#define HEADER "00000001 00000048 00000001 0000103e 00000004" ROCE4_LEN ROCE4 "0000"
#define FLOW(len, output, count) \
	"00000001" len "00000007 00000003 000003e8 00001b58 00000000 00000003" output count

static const struct sflow_row {
	const char *what, *sample;
	uint64_t flow_packets, drops;
	enum fp_sflow_kind kind;
} sflow_table[] = {
	{ "a flow sample", FLOW("00000070", "00000009", "00000001") HEADER, RATE },
	{ "expanded",
	  "00000003 0000007c 00000007 00000000 01000003 000003e8 00001b58 00000000 00000000 01000003 00000000 01000009 00000001" HEADER,
	  RATE },
	{ "the header last",
	  FLOW("00000098", "00000009",
	       "00000004") "00000410 00000004 00100000 0000040f 00000004 00003000 0113d005 00000008 00000000 00000000" HEADER,
	  RATE },
	{ "a header that starts at IP",
	  FLOW("00000060", "00000009",
	       "00000001") "00000001 00000038 0000000b 0000103e 00000004 00000028" IP4 WRITE,
	  RATE },
	{ "cut within the BTH, behind an SRH",
	  FLOW("000000b8", "00000009",
	       "00000001") "00000001 00000090 00000001 0000103e 00000004 00000080" MACS
			   "86dd 60000000 10042b40" OUTER_PAIR "29020400 00000000" SEGMENT
			   "60000000 0fc41140" V6_PAIR "c00012b7 0fc40000 0700",
	  RATE },
	{ "to several ports", FLOW("00000070", "80000004", "00000001") HEADER, RATE },
	{ "sampled and dropped", FLOW("00000070", "40000103", "00000001") HEADER, RATE, RATE },
	{ "not RoCE", FLOW("00000048", "00000009",
			   "00000001") "00000001 00000020 00000001 00000040 00000004 00000010" MACS
				       "0806 0001" },
	{ "a discard",
	  "00000005 00000070 00000007 00000000 00000000 00000000 00000003 00000009 00000103 00000001" HEADER,
	  0, 1, FP_SFLOW_DISCARDS },
	{ "a discard with no header",
	  "00000005 00000020 00000007 00000000 00000000 00000000 00000003 00000009 00000103 00000000",
	  0, 1, FP_SFLOW_DISCARDS },
	{ "counters",
	  "00000002 0000001c 00000007 00000009 00000001 000003ed 00000008 00000004 73777039",
	  .kind = FP_SFLOW_COUNTERS },
	{ "expanded counters", "00000004 00000010 00000007 00000000 00000009 00000000",
	  .kind = FP_SFLOW_COUNTERS },
};

static const struct mirror_row {
	const char *what, *gre;
	enum fp_reason reason;
	uint32_t session;
	const char *frame;
} mirror_table[] = {
	{ "plain, with a key", "20006558 00000007", FP_REASON_MIRROR, 7 },
	{ "type I", "000088be", FP_REASON_MIRROR },
	{ "type II", "100088be 00000001 10000405 00000009", FP_REASON_MIRROR, 5 },
	{ "type II, with a checksum", "900088be 00000000 00000001 10000006 00000009",
	  FP_REASON_MIRROR, 6 },
	{ "type III", "100022eb 00000001 20000008 00000000 00000000", FP_REASON_MIRROR, 8 },
	{ "type III, unnumbered, with its subheader",
	  "000022eb 20000009 00000000 00000001 0c000000 00000000", FP_REASON_MIRROR, 9 },
	{ "type III of bare IP", "000022eb 2000000a 00000000 00000800", FP_REASON_MIRROR, 10,
	  IP4 WRITE },
	{ "Spectrum", "00008949 0102030405060708090a0b 0102030405060708090a0b", FP_REASON_MIRROR },
	{ "type III of another frame type", "000022eb 2000000a 00000000 00001c00",
	  FP_REASON_MIRROR_BAD },
	{ "type II of version 3", "100088be 00000001 30000405 00000009", FP_REASON_MIRROR_BAD },
	{ "a tunnel of IP", "00000800", FP_REASON_OTHER, 0, IP4 WRITE },
};

static struct engine engine;
static uint32_t sequence;

/* Of the flow of the tables, which is then forgotten. */
static struct fp_flow take_flow(void)
{
	CLEANUP(traffic_free) struct traffic traffic = {};
	const struct fp_maps *maps = &engine.instance->maps;

	assert_ok(traffic_collect(engine.instance, &traffic));
	assert_true(traffic.flows.count <= 1);
	memset(maps->flows, 0, fp_entries(maps, flows) * sizeof(*maps->flows));
	return traffic.flows.count ? traffic.flows.items[0] : (struct fp_flow){};
}

/* The row's sample, twice. */
static struct bytes datagram_of(const struct sflow_row *row, uint32_t agent)
{
	struct bytes samples = {}, frame;

	put_hex(&samples, row->sample);
	put_hex(&samples, row->sample);
	sflow_frame(&frame, agent, ++sequence, 1000, 2, &samples);
	return frame;
}

static struct fp_counters pass(const struct bytes *frame, size_t len)
{
	assert_true(engine_run(&engine, frame->data, len) % ENGINE_UNTESTABLE == ENGINE_PASSED);
	return engine_count(&engine);
}

static void each_kind_of_sample(enum engine_kind kind)
{
	engine_start_collecting(&engine, kind);
	for (const struct sflow_row *row = sflow_table; row < sflow_table + ARRAY_SIZE(sflow_table);
	     row++) {
		struct bytes frame = datagram_of(row, 1);
		struct fp_counters counted = pass(&frame, frame.len);
		struct fp_flow flow = take_flow();

		check(counted.reasons[FP_REASON_SFLOW] == 1 &&
			      counted.sflow_samples[row->kind] == 2,
		      "%s was not decoded", row->what);
		check(counted.switch_drops == 2 * row->drops, "%s: %llu drops", row->what,
		      counted.switch_drops);
		check(flow.packets == 2 * row->flow_packets &&
			      flow.bytes == WIRE_LEN * flow.packets,
		      "%s: %llu packets of %llu bytes", row->what, flow.packets, flow.bytes);
	}
	assert_string_equal(collector_port(&engine.instance->maps,
					   &(union fp_addr)FP_ADDR_IPV4(172, 16, 0, 1), 9)
				    ->name,
			    "swp9");
	engine_stop(&engine);
}

/* A sample counts if it is whole, and never in part. */
static void every_truncation_of_a_datagram(enum engine_kind kind)
{
	engine_start_collecting(&engine, kind);
	for (const struct sflow_row *row = sflow_table; row < sflow_table + 5; row++) {
		size_t whole = datagram_of(row, 1).len, first_end = 70 + (whole - 70) / 2;

		for (size_t len = 54; len < whole; len++) {
			struct bytes frame = datagram_of(row, 1);
			struct fp_counters counted = pass(&frame, len);

			check(counted.reasons[FP_REASON_SFLOW_BAD] == 1 &&
				      counted.sflow_roce_samples == (len >= first_end),
			      "%s, cut to %zu", row->what, len);
		}
	}
	engine_stop(&engine);
}

static void a_jumbo_datagram_is_read_to_its_end(enum engine_kind kind)
{
	uint32_t count = kind == ENGINE_TC ? 25 : 72;
	struct bytes samples = {}, frame;

	engine_start_collecting(&engine, kind);
	for (uint32_t i = 0; i < count; i++)
		put_hex(&samples, sflow_table[0].sample);
	sflow_frame(&frame, 1, 1, 1000, count, &samples);
	assert_int_equal(pass(&frame, frame.len).sflow_roce_samples, count);
	assert_int_equal(take_flow().packets, count * RATE);
	engine_stop(&engine);
}

static void gaps_copies_and_restarts_are_noticed(enum engine_kind kind)
{
	static const uint32_t story[][2] = {
		{ 0xfffffffe, 9000 }, { 0xffffffff, 9001 }, { 3, 9002 }, { 3, 9002 },
		{ 1, 9001 },	      { 4, 9003 },	    { 1, 5 },	 { 2, 6 }
	};
	struct bytes samples = {}, frame;
	struct sampling_coverage sampling;

	engine_start_collecting(&engine, kind);
	put_hex(&samples, sflow_table[0].sample);
	for (size_t i = 0; i < ARRAY_SIZE(story); i++) {
		sflow_frame(&frame, 1, story[i][0], story[i][1], 1, &samples);
		pass(&frame, frame.len);
	}
	sampling_coverage_collect(engine.instance, &sampling);
	assert_int_equal(sampling.by[SAMPLE_SOURCE_SFLOW].lost, 2);
	assert_int_equal(sampling.by[SAMPLE_SOURCE_SFLOW].restarts, 1);
	assert_int_equal(take_flow().packets, (ARRAY_SIZE(story) - 1) * RATE);
	engine_stop(&engine);
}

static struct bytes mirrored(const struct mirror_row *row, uint32_t agent)
{
	struct bytes payload = {}, frame;

	put_hex(&payload, row->gre);
	put_hex(&payload, row->frame ? row->frame : ROCE4);
	switch_frame(&frame, agent, GRE, &payload);
	return frame;
}

static void each_kind_of_mirror_at_every_length(enum engine_kind kind)
{
	engine_start_collecting(&engine, kind);
	for (const struct mirror_row *row = mirror_table;
	     row < mirror_table + ARRAY_SIZE(mirror_table); row++) {
		struct fp_agent_key key = { { .bytes = { [10] = 0xff, 0xff, 172, 16, 0, 2 } },
					    row->session,
					    FP_AGENT_MIRROR };
		struct bytes frame = mirrored(row, 2);
		bool good = row->reason == FP_REASON_MIRROR;
		struct fp_flow flow;

		check(pass(&frame, frame.len).reasons[row->reason] == 1, "%s has another reason",
		      row->what);
		flow = take_flow();
		check(flow.bytes == good * WIRE_LEN && flow.key.qp == good * 0x123U,
		      "%s: %llu bytes", row->what, flow.bytes);
		check(!good || collector_agent(&engine.instance->maps, &key),
		      "%s has another session", row->what);
		/* It is RoCE from the end of UDP on, which is 12 bytes before the end. */
		for (size_t len = 54; len < frame.len; len++) {
			struct fp_counters counted = pass(&frame, len);

			check(roce_totals(&counted).packets == (good && len + 12 >= frame.len),
			      "%s, cut to %zu", row->what, len);
		}
		take_flow();
	}
	engine_stop(&engine);
}

/* The engine has room for 2,048. */
static void more_agents_than_fit_are_counted_and_displace_none(enum engine_kind kind)
{
	struct bytes none = {}, frame;
	struct fp_counters counted;
	struct sampling_coverage sampling;

	engine_start_collecting(&engine, kind);
	for (uint32_t agent = 1; agent <= 2500; agent++) {
		sflow_frame(&frame, agent, 1, 1, 0, &none);
		engine_run(&engine, frame.data, frame.len);
	}
	counted = engine_count(&engine);
	sampling_coverage_collect(engine.instance, &sampling);
	assert_between(sampling.by[SAMPLE_SOURCE_SFLOW].senders, 1800, 2048);
	assert_int_equal(counted.reasons[FP_REASON_AGENTS_FULL],
			 2500 - sampling.by[SAMPLE_SOURCE_SFLOW].senders);
	sflow_frame(&frame, 1, 2, 2, 0, &none);
	assert_int_equal(pass(&frame, frame.len).reasons[FP_REASON_SFLOW], 1);
	engine_stop(&engine);
}

static void senders_outside_the_prefixes_change_nothing(enum engine_kind kind)
{
	struct bytes sflow = datagram_of(sflow_table, 1 << 16),
		     mirror = mirrored(mirror_table, 1 << 16);
	struct fp_counters wanted = { .reasons[FP_REASON_SFLOW_REFUSED] = 1 }, counted;
	struct sampling_coverage sampling;

	engine_start_collecting(&engine, kind);
	counted = pass(&sflow, sflow.len);
	wanted.copied = counted.copied;
	assert_memory_equal(&counted, &wanted, sizeof(wanted));
	assert_int_equal(pass(&mirror, mirror.len).reasons[FP_REASON_MIRROR_REFUSED], 1);
	sampling_coverage_collect(engine.instance, &sampling);
	assert_int_equal(sampling.by[SAMPLE_SOURCE_SFLOW].senders +
				 sampling.by[SAMPLE_SOURCE_MIRROR].senders + take_flow().packets,
			 0);
	engine_stop(&engine);
}

static void builds_agree_on_damaged_telemetry(enum engine_kind kind)
{
	struct engine native;

	engine_start_collecting(&engine, kind);
	engine_start_collecting(&native, ENGINE_NATIVE);
	for (int round = 0; round < 3000; round++) {
		struct bytes frame =
			round % 3 ?
				datagram_of(&sflow_table[random_below(ARRAY_SIZE(sflow_table))],
					    1) :
				mirrored(&mirror_table[random_below(ARRAY_SIZE(mirror_table))], 1);
		struct fp_counters ours, theirs;

		/*
		 * Beyond the agent's address, or the tables would fill, and each
		 * build has its own hash.
		 */
		for (size_t flips = 1 + random_below(3), from = round % 3 ? 58 : 42; flips--;)
			frame.data[from + random_below(frame.len - from)] ^= 1 << random_below(8);
		ours = pass(&frame, frame.len);
		engine_run(&native, frame.data, frame.len);
		theirs = engine_count(&native);
		assert_memory_equal(ours.reasons, theirs.reasons, sizeof(ours.reasons));
		assert_memory_equal(ours.opcodes, theirs.opcodes, sizeof(ours.opcodes));
		assert_memory_equal(ours.sflow_samples, theirs.sflow_samples, 5 * sizeof(uint64_t));
	}
	engine_stop(&engine);
	engine_stop(&native);
}

RUN_TESTS(ENGINE_TESTS(each_kind_of_sample), ENGINE_TESTS(every_truncation_of_a_datagram),
	  ENGINE_TESTS(a_jumbo_datagram_is_read_to_its_end),
	  ENGINE_TESTS(gaps_copies_and_restarts_are_noticed),
	  ENGINE_TESTS(each_kind_of_mirror_at_every_length),
	  ENGINE_TESTS(more_agents_than_fit_are_counted_and_displace_none),
	  ENGINE_TESTS(senders_outside_the_prefixes_change_nothing),
	  ENGINE_TESTS(builds_agree_on_damaged_telemetry))
