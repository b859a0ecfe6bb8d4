// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The packet table: each frame, whole and cut at every length, through every build. */
#include "selftests/support/engine.h"
#include "selftests/support/layers.h"
#include "selftests/support/test.h"
#include "user/collect/traffic.h"

#define SEGMENTS_4 SEGMENT SEGMENT SEGMENT SEGMENT
#define SEGMENTS_16 SEGMENTS_4 SEGMENTS_4 SEGMENTS_4 SEGMENTS_4
#define OPTIONS(next) EXTENSION(next "00 0104 00000000")

static const struct row {
	const char *what;
	struct layer layers[MAX_LAYERS];
	enum fp_reason reason;
	/* For RoCE. */
	const char *source;
	uint8_t opcode;
	unsigned int marks, naks, rnr_naks;
	uint8_t dscp, nak_code, resent, trimmed;
} table[] = {
#define ROCE4(opcode) FP_REASON_ROCE, "10.0.0.1", opcode
#define ROCE6(opcode) FP_REASON_ROCE, "2001:db8::1", opcode
	{ "IPv4", { ETH("0800"), IPV4("11"), ROCE_UDP, BTH("07"), PAYLOAD }, ROCE4(0x07) },
	{ "IPv4 options",
	  { ETH("0800"), IPV4_WITH("47", "00", "0000", "11", "01010101 01010100"), ROCE_UDP,
	    BTH("04"), PAYLOAD },
	  ROCE4(0x04) },
	{ "IPv6", { ETH("86dd"), IPV6("11"), ROCE_UDP, BTH("07"), PAYLOAD }, ROCE6(0x07) },
	{ "VLAN",
	  { ETH("8100"), VLAN("0800"), IPV4("11"), ROCE_UDP, BTH("0a"), PAYLOAD },
	  ROCE4(0x0a) },
	{ "QinQ",
	  { ETH("88a8"), VLAN("8100"), VLAN("86dd"), IPV6("11"), ROCE_UDP, BTH("0a"), PAYLOAD },
	  ROCE6(0x0a) },
	{ "SRH",
	  { ETH("86dd"), IPV6("2b"), SRH("11"), ROCE_UDP, BTH("07"), PAYLOAD },
	  ROCE6(0x07) },
	{ "IPv6 in IPv6",
	  { ETH("86dd"), OUTER("29"), IPV6("11"), ROCE_UDP, BTH("07"), PAYLOAD },
	  ROCE6(0x07) },
	{ "IPv4 in SRv6",
	  { ETH("86dd"), OUTER("2b"), SRH("04"), IPV4("11"), ROCE_UDP, BTH("07"), PAYLOAD },
	  ROCE4(0x07) },
	{ "everything at once",
	  { ETH("88a8"), VLAN("8100"), VLAN("86dd"), OUTER("00"), OPTIONS("2b"), SRH("29"),
	    IPV6("11"), ROCE_UDP, BTH("11"), AETH("60") },
	  ROCE6(0x11),
	  .naks = 1 },
	{ "a long SRH",
	  { ETH("86dd"), OUTER("2b"), EXTENSION("29 20 04 00 0f 00 0000" SEGMENTS_16), IPV6("11"),
	    ROCE_UDP, BTH("07") },
	  ROCE6(0x07) },
	{ "MRC's port",
	  { ETH("86dd"), OUTER("29"), IPV6("11"), UDP("136b"), BTH("c7"), PAYLOAD },
	  ROCE6(0xc7) },
	{ "a vendor's opcode",
	  { ETH("0800"), IPV4("11"), ROCE_UDP, BTH("ff"), PAYLOAD },
	  ROCE4(0xff) },
	{ "ECN mark, IPv4",
	  { ETH("0800"), IPV4_WITH("45", "6b", "4000", "11", ""), ROCE_UDP, BTH("07"), PAYLOAD },
	  ROCE4(0x07),
	  .marks = 1,
	  .dscp = 26 },
	{ "ECT(1) is no mark",
	  { ETH("0800"), IPV4_WITH("45", "fd", "4000", "11", ""), ROCE_UDP, BTH("07"), PAYLOAD },
	  ROCE4(0x07),
	  .dscp = 63 },
	{ "ECN mark, IPv6",
	  { ETH("86dd"), IPV6_WITH("66b00000", "11", V6_PAIR), ROCE_UDP, BTH("07") },
	  ROCE6(0x07),
	  .marks = 1,
	  .dscp = 26 },
	{ "ECN mark, outer",
	  { ETH("86dd"), IPV6_WITH("60300000", "29", OUTER_PAIR), IPV6("11"), ROCE_UDP, BTH("07") },
	  ROCE6(0x07),
	  .marks = 1 },
	{ "CNP", { ETH("0800"), IPV4("11"), ROCE_UDP, BTH("81"), PAYLOAD }, ROCE4(0x81) },
	{ "ACK",
	  { ETH("0800"), IPV4("11"), ROCE_UDP, BTH("11"), AETH("1f"), PAYLOAD },
	  ROCE4(0x11) },
	{ "NAK",
	  { ETH("0800"), IPV4("11"), ROCE_UDP, BTH("11"), AETH("62"), PAYLOAD },
	  ROCE4(0x11),
	  .naks = 1,
	  .nak_code = 2 },
	{ "RNR NAK",
	  { ETH("0800"), IPV4("11"), ROCE_UDP, BTH("b1"), AETH("2c"), PAYLOAD },
	  ROCE4(0xb1),
	  .rnr_naks = 1 },
	{ "MRC NACK",
	  { ETH("86dd"),
	    IPV6("11"),
	    ROCE_UDP,
	    BTH("dd"),
	    { "00000100", FP_REASON_SHORT_AETH, 4 },
	    PAYLOAD },
	  ROCE6(0xdd),
	  .naks = 1,
	  .nak_code = 1 },
	{ "MRC, resent",
	  { ETH("86dd"),
	    IPV6("11"),
	    ROCE_UDP,
	    { "c700 ffff 00 000123 20 000456", FP_REASON_SHORT_BTH, 12 },
	    PAYLOAD },
	  ROCE6(0xc7),
	  .resent = 1 },
	{ "that bit outside MRC",
	  { ETH("86dd"),
	    IPV6("11"),
	    ROCE_UDP,
	    { "0700 ffff 00 000123 20 000456", FP_REASON_SHORT_BTH, 12 },
	    PAYLOAD },
	  ROCE6(0x07) },
	{ "trimmed",
	  { ETH("86dd"),
	    IPV6("11"),
	    { "c000 12b7 ff00 0000", FP_REASON_SHORT_UDP, 8 },
	    BTH("c7"),
	    PAYLOAD },
	  ROCE6(0xc7),
	  .trimmed = 1 },
	{ "a payload that looks like a NAK",
	  { ETH("0800"), IPV4("11"), ROCE_UDP, BTH("04"), { "60000000" } },
	  ROCE4(0x04) },

	{ "ARP", { ETH("0806"), PAYLOAD, PAYLOAD }, FP_REASON_OTHER },
	{ "LLDP", { ETH("88cc"), PAYLOAD, PAYLOAD }, FP_REASON_LLDP },
	{ "a global pause", { ETH("8808"), { "0001 ffff" }, PAYLOAD, PAYLOAD }, FP_REASON_PAUSE },
	{ "RoCEv1", { ETH("8915"), PAYLOAD, PAYLOAD, PAYLOAD }, FP_REASON_OTHER },
	{ "TCP to 4791", { ETH("0800"), IPV4("06"), { "c000 12b7" }, PAYLOAD }, FP_REASON_OTHER },
	{ "ICMPv6", { ETH("86dd"), IPV6("3a"), PAYLOAD }, FP_REASON_OTHER },
	{ "UDP from 4791",
	  { ETH("0800"), IPV4("11"), { "12b7 0035 0000 0000", FP_REASON_SHORT_UDP, 8 }, PAYLOAD },
	  FP_REASON_OTHER },
	{ "a tunnel in a tunnel",
	  { ETH("86dd"), OUTER("29"), OUTER("29"), PAYLOAD },
	  FP_REASON_OTHER },
	{ "somebody else on the probe port",
	  { ETH("86dd"), IPV6("11"), UDP("21ac"), PAYLOAD, PAYLOAD, PAYLOAD, PAYLOAD },
	  FP_REASON_PROBE_FOREIGN },
	{ "first fragment",
	  { ETH("0800"), IPV4_WITH("45", "00", "2000", "11", ""), { "c000 12b7" }, PAYLOAD },
	  FP_REASON_FRAGMENT },
	{ "later fragment",
	  { ETH("0800"), IPV4_WITH("45", "00", "00b9", "11", ""), { "c000 12b7" }, PAYLOAD },
	  FP_REASON_FRAGMENT },
	{ "IPv6 fragment",
	  { ETH("86dd"), IPV6("2c"), { "11000001 00000001 c000 12b7" }, PAYLOAD },
	  FP_REASON_FRAGMENT },
	{ "IHL 4",
	  { ETH("0800"), IPV4_WITH("44", "00", "0000", "11", ""), PAYLOAD },
	  FP_REASON_BAD_IP },
	{ "IPv6 called IPv4",
	  { ETH("0800"), IPV4_WITH("65", "00", "0000", "11", ""), PAYLOAD },
	  FP_REASON_BAD_IP },
	{ "IPv4 called IPv6",
	  { ETH("86dd"), IPV6_WITH("45000000", "11", V6_PAIR), PAYLOAD },
	  FP_REASON_BAD_IP },
	{ "a BTH made of Ethernet padding",
	  { ETH("0800"),
	    { "4500 0020 0001 4000 4011 0000" V4_PAIR, FP_REASON_SHORT_IP, 20 },
	    ROCE_UDP,
	    BTH("00"),
	    PAYLOAD },
	  FP_REASON_BAD_LENGTH },
	{ "three tags",
	  { ETH("88a8"), VLAN("8100"), VLAN("8100"), PAYLOAD, PAYLOAD },
	  FP_REASON_TOO_DEEP },
	{ "four extensions",
	  { ETH("86dd"), IPV6("3c"), OPTIONS("3c"), OPTIONS("3c"), OPTIONS("3c"), PAYLOAD },
	  FP_REASON_TOO_DEEP },
	{ "an SRH of 2 KiB",
	  { ETH("86dd"), IPV6("2b"), EXTENSION("11 ff 04 00 00 00 0000"), PAYLOAD },
	  FP_REASON_TOO_DEEP },
};

/* Exactly one reason is counted, and RoCE's counters move only for RoCE. */
static void check_counters(const struct row *row, size_t len, uint64_t bytes,
			   struct fp_counters *counted)
{
	enum fp_reason reason = layers_reason(row->layers, len, row->reason);
	struct fp_counters wanted = { .copied = counted->copied };

	wanted.reasons[reason] = 1;
	if (reason == FP_REASON_ROCE) {
		wanted.opcodes[row->opcode] = wanted.samples = 1;
		wanted.classes[row->dscp] = (struct fp_class_counters){ 1, bytes, row->marks };
		(row->opcode == 0xdd ? wanted.nack_reasons : wanted.nak_codes)[row->nak_code] =
			row->naks;
		wanted.resent = row->resent;
		wanted.trimmed = row->trimmed;
		wanted.naks = row->naks;
		wanted.rnr_naks = row->rnr_naks;
	}
	for (size_t word = 0; word < sizeof(wanted) / sizeof(__u64); word++)
		check(((__u64 *)counted)[word] == ((__u64 *)&wanted)[word],
		      "%s, %zu bytes: counter %zu is %llu, not %llu", row->what, len, word,
		      ((__u64 *)counted)[word], ((__u64 *)&wanted)[word]);
}

static bool run_row(struct engine *engine, const struct row *row, const uint8_t *frame, size_t len,
		    size_t whole)
{
	enum engine_verdict verdict = engine_run(engine, frame, len);
	struct fp_counters counted = engine_count(engine);

	if (verdict == ENGINE_UNTESTABLE)
		return false;
	check(verdict == ENGINE_PASSED, "%s, %zu bytes: not passed", row->what, len);
	/* A capture is believed about its length; the wire is not. */
	check_counters(row, len, engine->kind == ENGINE_NATIVE ? whole : len, &counted);
	return true;
}

static void every_truncation(enum engine_kind kind)
{
	uint8_t frame[ENGINE_MAX_FRAME];
	struct engine engine;

	engine_start(&engine, kind, 1);
	for (const struct row *row = table; row < table + ARRAY_SIZE(table); row++) {
		size_t whole = layers_build(row->layers, 0, frame);

		for (size_t len = 0; len < whole; len++)
			run_row(&engine, row, frame, len, whole);
		check(run_row(&engine, row, frame, whole, whole), "%s did not run", row->what);
	}
	check((engine.counters.copied > 0) == (kind == ENGINE_XDP_FRAGMENTED), "%llu copied",
	      engine.counters.copied);
	engine_stop(&engine);
}

static void jumbo_frames(enum engine_kind kind)
{
	/* TEST_RUN gives XDP several buffers beyond a page, and tc no more than one. */
	size_t padding = kind == ENGINE_TC ? 3000 : 8800;
	uint8_t frame[ENGINE_MAX_FRAME];
	struct engine engine;

	engine_start(&engine, kind, 1);
	for (const struct row *row = table; row < table + ARRAY_SIZE(table); row++) {
		size_t len = layers_build(row->layers, padding, frame);

		check(run_row(&engine, row, frame, len, len), "%s did not run", row->what);
	}
	engine_stop(&engine);
}

static void flows_have_the_innermost_addresses(enum engine_kind kind)
{
	uint8_t frame[ENGINE_MAX_FRAME];
	struct engine engine;

	engine_start(&engine, kind, 1);
	for (const struct row *row = table; row->source; row++) {
		CLEANUP(traffic_free) struct traffic traffic = {};
		size_t len = layers_build(row->layers, 0, frame);
		const struct fp_flow *flow;

		memset(engine.instance->maps.flows, 0,
		       FP_LOCAL_FLOWS / FP_FLOW_WAYS * sizeof(struct fp_flow_set));
		engine_run(&engine, frame, len);
		engine_run(&engine, frame, len);
		assert_ok(traffic_collect(engine.instance, &traffic));
		check(traffic.flows.count == 1, "%s: %zu flows", row->what, traffic.flows.count);
		flow = traffic.flows.items;
		assert_string_equal(format_address(&flow->key.src).text, row->source);
		assert_string_equal(format_address(&flow->key.dst).text,
				    strchr(row->source, ':') ? "2001:db8::2" : "10.0.0.2");
		assert_int_equal(flow->key.qp, 0x123);
		assert_int_equal(flow->packets, 2);
		assert_int_equal(flow->bytes, 2 * len);
		assert_int_equal(flow->ecn_marks, 2 * row->marks);
		assert_int_equal(flow->naks, 2 * (row->naks + row->rnr_naks));
		assert_int_equal(flow->cnps, row->opcode == 0x81 ? 2 : 0);
	}
	engine_stop(&engine);
}

/* Damaged frames have no expected reason, but every build must give the same one. */
/* Sampling nothing, the BPF builds take their fast path, which the native build does not have. */
static void builds_agree_on_damaged_frames(enum engine_kind kind)
{
	uint8_t frame[ENGINE_MAX_FRAME];
	struct engine engine, native;

	engine_start(&engine, kind, 0);
	engine_start(&native, ENGINE_NATIVE, 0);
	for (int round = 0; round < 10000; round++) {
		size_t len = layers_build(table[random_below(ARRAY_SIZE(table))].layers, 0, frame);
		struct fp_counters ours, theirs;

		for (size_t flips = 1 + random_below(4); flips--;)
			frame[12 + random_below(len - 12)] ^= 1 << random_below(8);
		len -= random_chance(0.1) ? random_below(len - 14) : 0;
		if (engine_run(&engine, frame, len) == ENGINE_UNTESTABLE)
			continue;
		assert_int_equal(engine_run(&native, frame, len), ENGINE_PASSED);
		ours = engine_count(&engine);
		theirs = engine_count(&native);
		/*
		 * Natively, a frame that is cut short is one from a capture, and
		 * has its claimed size.
		 */
		for (int dscp = 0; dscp < 64 && kind != ENGINE_NATIVE; dscp++)
			theirs.classes[dscp].bytes = MIN(theirs.classes[dscp].bytes, len);
		ours.copied = theirs.copied;
		ours.ports_refused = theirs.ports_refused;
		assert_memory_equal(&ours, &theirs, sizeof(ours));
	}
	engine_stop(&engine);
	engine_stop(&native);
}

RUN_TESTS(ENGINE_TESTS(every_truncation), ENGINE_TESTS(jumbo_frames),
	  ENGINE_TESTS(flows_have_the_innermost_addresses),
	  ENGINE_TESTS(builds_agree_on_damaged_frames))
