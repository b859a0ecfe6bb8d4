// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The reflector: request in, verdict and bytes out. Both are spelled in hex from the RFCs. */
#include <arpa/inet.h>
#include <time.h>

#include "kern/native.h"
#include "loader/base/checksum.h"
#include "loader/instance/reflector_table.h"
#include "selftests/support/engine.h"
#include "selftests/support/layers.h"
#include "selftests/support/test.h"
#include "user/lib/units.h"

#define TO_STAMP UDP("035e")
#define ZEROS_28 "00000000 0000000000000000 0000000000000000 0000000000000000"
/* Sequence 7, a send time, error estimate 0x0001 and session 0x1234. */
#define SENDER(error) "00000007 e800000180000000" error "1234" ZEROS_28
#define REQUEST(tlvs)               \
	{                           \
		SENDER("0001") tlvs \
	}
#define RETURN_VIA(len, sub_len, segments) "800a" len "8004" sub_len segments
#define SENDER_V6 "20010db8000000000000000000000001"
#define OURS_V6 "20010db8000000000000000000000002"
#define FAR_SEGMENT "fcbbbbbb003000000000000000000000"

#define BACK(type) "020000000002 020000000001" type
#define BACK_V4(len) "4500" len "0000 4000 ff11 xxxx 0a000002 0a000001"
#define BACK_V6(len, next, to) "60000000" len next "ff" OURS_V6 to
#define BACK_UDP(len) "035e c000" len "xxxx"
#define REPLY \
	"00000000 xxxxxxxxxxxxxxxx 2001 1234 xxxxxxxxxxxxxxxx 00000007 e800000180000000 0001 0000 40 000000"
#define PLAIN_V6(len) BACK("86dd") BACK_V6(len, "11", SENDER_V6) BACK_UDP(len) REPLY

static const struct exchange {
	const char *what;
	struct layer request[MAX_LAYERS];
	const char *reply; /* x is any digit */
} exchanges[] = {
	{ "IPv4",
	  { ETH("0800"), IPV4("11"), TO_STAMP, REQUEST("") },
	  BACK("0800") BACK_V4("0048") BACK_UDP("0034") REPLY },
	{ "IPv4 options",
	  { ETH("0800"), IPV4_WITH("46", "00", "0000", "11", "01010101"), TO_STAMP, REQUEST("") },
	  BACK("0800") BACK_V4("0048") BACK_UDP("0034") REPLY },
	{ "IPv6", { ETH("86dd"), IPV6("11"), TO_STAMP, REQUEST("") }, PLAIN_V6("0034") },
	{ "VLAN",
	  { ETH("8100"), VLAN("86dd"), IPV6("11"), TO_STAMP, REQUEST("") },
	  BACK("8100 6064 86dd") BACK_V6("0034", "11", SENDER_V6) BACK_UDP("0034") REPLY },
	{ "a spent SRH",
	  { ETH("86dd"), IPV6("2b"), SRH("11"), TO_STAMP, REQUEST("") },
	  PLAIN_V6("0034") },
	{ "encapsulated",
	  { ETH("86dd"), OUTER("29"), IPV6("11"), TO_STAMP, REQUEST("8001 0003 abcdef") },
	  PLAIN_V6("003b") "0001 0003 abcdef" },
	{ "IPv4 in IPv6",
	  { ETH("86dd"), OUTER("04"), IPV4("11"), TO_STAMP, REQUEST("") },
	  BACK("0800") BACK_V4("0048") BACK_UDP("0034") REPLY },
	{ "PTP",
	  { ETH("86dd"), IPV6("11"), TO_STAMP, { SENDER("4001") } },
	  BACK("86dd") BACK_V6("0034", "11", SENDER_V6) BACK_UDP(
		  "0034") "00000000 xxxxxxxxxxxxxxxx 6001 1234 xxxxxxxxxxxxxxxx 00000007 e800000180000000 4001" },
	{ "TWAMP Light, padded with noise to just 41 bytes",
	  { ETH("86dd"),
	    IPV6("11"),
	    TO_STAMP,
	    { "00000007 e800000180000000 0001 5a5a 1122334455667788 99aabbcc 1122334455667788 99aa bbcc dd" } },
	  BACK("86dd") BACK_V6("0031", "11", SENDER_V6) BACK_UDP(
		  "0031") "00000000 xxxxxxxxxxxxxxxx 2001 0000 xxxxxxxxxxxxxxxx 00000007 e800000180000000 0001 0000 40" },
	{ "class of service",
	  { ETH("86dd"), IPV6_WITH("66b00000", "11", V6_PAIR), TO_STAMP,
	    REQUEST("8004 0004 b8000000") },
	  BACK("86dd") "6b800000 003c 11ff" OURS_V6 SENDER_V6 BACK_UDP("003c") REPLY
	  "0004 0004 b9ac0000" },
	{ "an unknown TLV, then one that is too long",
	  { ETH("86dd"), IPV6("11"), TO_STAMP, REQUEST("0005 0001 aa 8001 0009 bb") },
	  PLAIN_V6("003e") "8005 0001 aa c001 0009 bb" },
	{ "a return path",
	  { ETH("86dd"), OUTER("29"), IPV6("11"), TO_STAMP,
	    REQUEST(RETURN_VIA("0014", "0010", SEGMENT)) },
	  BACK("86dd") BACK_V6("0074", "29", SEGMENT) BACK_V6("004c", "11", SENDER_V6)
		  BACK_UDP("004c") REPLY "000a 0014 0004 0010" SEGMENT },
	{ "a return path of two",
	  { ETH("86dd"), OUTER("2b"), SRH("29"), IPV6("11"), TO_STAMP,
	    REQUEST(RETURN_VIA("0024", "0020", SEGMENT FAR_SEGMENT)) },
	  BACK("86dd") BACK_V6("009c", "2b", SEGMENT) "2902 0401 0000 0000" FAR_SEGMENT BACK_V6(
		  "005c", "11", SENDER_V6) BACK_UDP("005c") REPLY "000a 0024 0004" },
	{ "a return path without encapsulation",
	  { ETH("86dd"), IPV6("2b"), SRH("11"), TO_STAMP,
	    REQUEST(RETURN_VIA("0014", "0010", SEGMENT)) },
	  BACK("86dd") BACK_V6("0064", "2b", SEGMENT) "1102 0401 0000 0000" SENDER_V6 BACK_UDP(
		  "004c") REPLY "000a 0014 0004" },
	{ "a return path with no room",
	  { ETH("86dd"), IPV6("11"), TO_STAMP, REQUEST(RETURN_VIA("0014", "0010", SEGMENT)) },
	  PLAIN_V6("004c") "800a 0014 8004" },
	{ "a return path out of the fabric",
	  { ETH("86dd"), OUTER("29"), IPV6("11"), TO_STAMP,
	    REQUEST(RETURN_VIA("0014", "0010", "20010db8ffff00000000000000000001")) },
	  PLAIN_V6("004c") "800a 0014 8004" },
	{ "a return address",
	  { ETH("86dd"), IPV6("11"), TO_STAMP, REQUEST("800a 0014 8002 0010" SEGMENT) },
	  PLAIN_V6("004c") "800a 0014 8002" },
};

struct bench {
	struct engine engine;
	struct reflection reflection;
	union fp_addr own[2];
	uint8_t frame[ENGINE_MAX_FRAME];
	size_t len;
};

static struct fp_prefix prefix(const char *text, unsigned int bits)
{
	union fp_addr addr;

	assert_null(parse_address(text, &addr, NULL));
	return prefix_of(&addr, bits);
}

static void start(struct bench *bench, enum engine_kind kind)
{
	engine_start(&bench->engine, kind, 1);
	bench->own[0] = prefix("10.0.0.2", 128).addr;
	bench->own[1] = prefix("2001:db8::2", 128).addr;
	bench->reflection =
		(struct reflection){ { prefix("10.0.0.0", 120), prefix("2001:db8::", 64) },
				     { prefix("fcbb:bbbb::", 32) },
				     2,
				     1,
				     .own = bench->own,
				     .own_count = 2,
				     .rate = 1000000000 };
	reflector_table_write(bench->engine.instance->maps.reflector, &bench->reflection);
	from_hex("020000000001", bench->engine.instance->maps.config->ports[0].mac);
	if (bench->engine.instance->native)
		bench->engine.instance->native->tai_ns = 1798000000 * FP_NS_PER_S;
}

static void expect(struct bench *bench, enum engine_verdict verdict, enum fp_reason reason)
{
	assert_int_equal(engine_run(&bench->engine, bench->frame, bench->len), verdict);
	assert_int_equal(engine_count(&bench->engine).reasons[reason], 1);
}

static void check_bytes(const uint8_t *bytes, const char *pattern, const char *what)
{
	for (size_t digit = 0; *pattern; pattern++) {
		char seen = "0123456789abcdef"[bytes[digit / 2] >> (digit % 2 ? 0 : 4) & 0xf];

		check(*pattern == ' ' || *pattern == 'x' || *pattern == seen,
		      "%s: byte %zu is %02x, at \"%.24s\"", what, digit / 2, bytes[digit / 2],
		      pattern);
		digit += *pattern != ' ';
	}
}

/* Finds UDP by its ports. Returns the payload. */
static const uint8_t *check_sums(const uint8_t *frame, size_t len, const char *what)
{
	const uint8_t *udp = memmem(frame, len, "\x03\x5e\xc0\x00", 4);
	bool ipv4 = udp && udp[-20] == 0x45;
	uint8_t pseudo[36] = {};

	check(udp, "%s: no UDP", what);
	from_hex(ipv4 ? "0a000002 0a000001 0011" : OURS_V6 SENDER_V6 "0011", pseudo);
	memcpy(pseudo + 34, udp + 4, 2);
	check(checksum_add(checksum_add(0, pseudo, sizeof(pseudo)), udp, udp[4] << 8 | udp[5]) ==
		      0xffff,
	      "%s: UDP checksum", what);
	check(!ipv4 || checksum_add(0, udp - 20, 20) == 0xffff, "%s: IP checksum", what);
	return udp + 8;
}

static void each_request_gets_its_reply(enum engine_kind kind)
{
	struct bench bench;

	start(&bench, kind);
	for (const struct exchange *each = exchanges; each < exchanges + ARRAY_SIZE(exchanges);
	     each++) {
		memset(bench.engine.instance->maps.sessions, 0,
		       FP_SESSION_SETS * sizeof(struct fp_session_set));
		bench.len = layers_build(each->request, 0, bench.frame);
		check(engine_run(&bench.engine, bench.frame, bench.len) == ENGINE_REFLECTED,
		      "%s: no reply", each->what);
		check_bytes(bench.engine.reply, each->reply, each->what);
		check_sums(bench.engine.reply, bench.len, each->what);
		/* Cut anywhere, it is left as it is; the engine checks that. */
		while (bench.len-- > 54)
			check(engine_run(&bench.engine, bench.frame, bench.len) == ENGINE_PASSED,
			      "%s, cut to %zu", each->what, bench.len);
	}
	engine_stop(&bench.engine);
}

static void a_long_payload_moves_up_whole(enum engine_kind kind)
{
	static const struct layer request[MAX_LAYERS] = {
		ETH("86dd"), OUTER("2b"), SRH("29"), IPV6("11"), TO_STAMP, REQUEST("0000")
	};
	struct bench bench;

	start(&bench, kind);
	for (int round = 0; round < 50; round++) {
		size_t padding = random_below(kind == ENGINE_TC ? 3000 : 8800);

		bench.len = layers_build(request, padding, bench.frame);
		expect(&bench, ENGINE_REFLECTED, FP_REASON_REFLECTED);

		assert_memory_equal(check_sums(bench.engine.reply, bench.len, "long") + 46,
				    bench.frame + bench.len - padding, padding);
	}
	engine_stop(&bench.engine);
}

static uint32_t word_at(const uint8_t *bytes)
{
	return (uint32_t)bytes[0] << 24 | bytes[1] << 16 | bytes[2] << 8 | bytes[3];
}

static uint32_t reply_number(struct bench *bench, uint8_t seq, uint8_t session)
{
	bench->len = layers_build(exchanges[0].request, 0, bench->frame);
	bench->frame[42 + 3] = seq;
	bench->frame[42 + 15] = session;
	expect(bench, ENGINE_REFLECTED, FP_REASON_REFLECTED);
	return word_at(bench->engine.reply + 42);
}

static void sessions_are_numbered_apart_and_times_are_now(enum engine_kind kind)
{
	uint32_t before_s = kind == ENGINE_NATIVE ? 1798000000 : time(NULL);
	struct bench bench;

	start(&bench, kind);
	assert_int_equal(reply_number(&bench, 5, 1), 0);
	assert_int_equal(reply_number(&bench, 9, 1), 1);
	assert_int_equal(reply_number(&bench, 9, 2), 0);
	assert_int_equal(reply_number(&bench, 10, 1), 2);
	assert_int_equal(reply_number(&bench, 0, 1), 0);
	/* The kernel's TAI may lead by 37 s, which only `attach` would have told the program. */
	assert_in_range(word_at(bench.engine.reply + 42 + 16) - 2208988800U - before_s, 0, 600);
	assert_true(memcmp(bench.engine.reply + 42 + 16, bench.engine.reply + 42 + 4, 8) <= 0);
	bench.engine.instance->maps.reflector->stateless = true;
	assert_int_equal(reply_number(&bench, 77, 1), 77);
	engine_stop(&bench.engine);
}

/* Edits the plain IPv4 request. */
static void expect_edited(struct bench *bench, size_t offset, const char *hex,
			  enum fp_reason reason)
{
	bench->len = layers_build(exchanges[0].request, 0, bench->frame);
	from_hex(hex, bench->frame + offset);
	expect(bench, ENGINE_PASSED, reason);
}

static void it_is_silent_to_strangers_and_to_reflections(enum engine_kind kind)
{
	static const struct layer in_transit[MAX_LAYERS] = {
		ETH("86dd"), IPV6("2b"), EXTENSION("11 02 04 01 00 00 0000" SEGMENT), TO_STAMP,
		REQUEST("")
	};
	static const struct layer unwanted[MAX_LAYERS] = {
		ETH("0800"), IPV4("11"), TO_STAMP, REQUEST("800a 0008 8001 0004 00000000")
	};
	struct bench bench;

	start(&bench, kind);
	expect_edited(&bench, 26, "0a000101", FP_REASON_STAMP_REFUSED);
	expect_edited(&bench, 26, "0a000002", FP_REASON_STAMP_REFUSED);
	expect_edited(&bench, 30, "0a000003", FP_REASON_OTHER);
	expect_edited(&bench, 0, "020000000009", FP_REASON_OTHER);
	expect_edited(&bench, 6, "ffffffffffff", FP_REASON_OTHER);
	expect_edited(&bench, 38, "0030", FP_REASON_STAMP_SHORT);
	expect_edited(&bench, 38, "0007", FP_REASON_STAMP_SHORT);
	expect_edited(&bench, 38, "0035", FP_REASON_STAMP_SHORT);
	bench.len = layers_build(in_transit, 0, bench.frame);
	expect(&bench, ENGINE_PASSED, FP_REASON_OTHER);
	bench.len = layers_build(unwanted, 0, bench.frame);
	expect(&bench, ENGINE_CONSUMED, FP_REASON_STAMP_UNANSWERED);

	/* Its own reply, sent back as an echo server or another reflector would. */
	reply_number(&bench, 1, 1);
	memcpy(bench.frame + 42, bench.engine.reply + 42, 44);
	expect(&bench, ENGINE_PASSED, FP_REASON_STAMP_REFLECTION);

	bench.reflection.prefixes[0] = prefix("::", 0);
	reflector_table_write(bench.engine.instance->maps.reflector, &bench.reflection);
	expect_edited(&bench, 26, "e0000001", FP_REASON_STAMP_REFUSED);
	expect_edited(&bench, 26, "00000000", FP_REASON_STAMP_REFUSED);
	bench.reflection.prefix_count = 0;
	reflector_table_write(bench.engine.instance->maps.reflector, &bench.reflection);
	expect_edited(&bench, 0, "", FP_REASON_OTHER);
	engine_stop(&bench.engine);
}

static void the_rate_is_held(void **state)
{
	struct fp_counters counted;
	struct bench bench;

	start(&bench, ENGINE_NATIVE);
	bench.reflection.rate = 3000;
	reflector_table_write(bench.engine.instance->maps.reflector, &bench.reflection);
	bench.len = layers_build(exchanges[0].request, 0, bench.frame);
	for (int i = 0; i < 100000; i++) {
		bench.engine.instance->native->now_ns += 100 * FP_NS_PER_US;
		engine_run(&bench.engine, bench.frame, bench.len);
	}
	counted = engine_count(&bench.engine);
	assert_between(counted.reasons[FP_REASON_REFLECTED], 29700, 30400);
	assert_int_equal(counted.reasons[FP_REASON_REFLECTED] +
				 counted.reasons[FP_REASON_STAMP_LIMITED],
			 100000);
	engine_stop(&bench.engine);
}

RUN_TESTS(ENGINE_TESTS(each_request_gets_its_reply), ENGINE_TESTS(a_long_payload_moves_up_whole),
	  ENGINE_TESTS(sessions_are_numbered_apart_and_times_are_now),
	  ENGINE_TESTS(it_is_silent_to_strangers_and_to_reflections), TEST(the_rate_is_held))
