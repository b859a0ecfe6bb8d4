// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * ICMP errors and replies that answer a trace, and those that only look so. Spelled from the RFCs.
 */
#include "kern/native.h"
#include "loader/base/checksum.h"
#include "loader/instance/reflector_table.h"
#include "selftests/support/engine.h"
#include "selftests/support/layers.h"
#include "selftests/support/test.h"

#define ETH_LEN 14
#define TICKET "1122334455667788"
#define BLANK_STAMP \
	"00000001 e800000180000000 0001 0000 00000000 0000000000000000 0000000000000000 0000000000000000"
#define QUERY(hop_limit)                                                  \
	{                                                                 \
		BLANK_STAMP "80fb 0010" hop_limit "00000000000000" TICKET \
	}
#define ROUTER_V6 "20010db8ffff00000000000000000009"

static const struct family {
	struct layer query[MAX_LAYERS];
	const char *error;  /* from a router to the reflector, up to the quoted packet */
	const char *router; /* as a 16-byte address */
	size_t ip_len, quoted, hop_limit_at, addresses_at;
} families[] = {
	{ { ETH("0800"), IPV4("11"), UDP("035e"), QUERY("02") },
	  MACS "0800 45c0 0038 0000 0000 3f01 0000 0a800009 0a000002 0b00 0000 00000000",
	  "00000000000000000000ffff0a800009",
	  .ip_len = 20,
	  .quoted = 28,
	  .hop_limit_at = 8,
	  .addresses_at = 12 },
	{ { ETH("86dd"), IPV6("11"), UDP("035e"), QUERY("02") },
	  MACS "86dd 60000000 0078 3a3f" ROUTER_V6
	       "20010db8000000000000000000000002 0300 0000 00000000",
	  ROUTER_V6,
	  .ip_len = 40,
	  .quoted = 112,
	  .hop_limit_at = 7,
	  .addresses_at = 8 },
};

struct bench {
	struct engine engine;
	const struct family *family;
	uint8_t error[256];
	size_t len, quote_at;
};

static void start(struct bench *bench, enum engine_kind kind)
{
	union fp_addr own[2] = { FP_ADDR_IPV4(10, 0, 0, 2) };
	const struct reflection everyone = {
		.prefix_count = 1, .own = own, .own_count = 2, .rate = 1000000000
	};

	from_hex("20010db8000000000000000000000002", own[1].bytes);
	engine_start(&bench->engine, kind, 0);
	reflector_table_write(bench->engine.instance->maps.reflector, &everyone);
	from_hex("020000000001", bench->engine.instance->maps.config->ports[0].mac);
}

/* Has the reflector answer a query, and makes the least error that a router may send for that. */
static void provoke_error(struct bench *bench)
{
	const struct family *family = bench->family;
	uint8_t query[256];

	assert_int_equal(engine_run(&bench->engine, query, layers_build(family->query, 0, query)),
			 ENGINE_REFLECTED);
	assert_int_equal(bench->engine.reply[ETH_LEN + family->hop_limit_at], 2);
	bench->quote_at = from_hex(family->error, bench->error);
	bench->len = bench->quote_at + family->quoted;
	memcpy(bench->error + bench->quote_at, bench->engine.reply + ETH_LEN, family->quoted);
	bench->error[bench->quote_at + family->hop_limit_at] = 1;
}

/* The test's kernel may be so slow that the reflector has given up on the error. */
static enum engine_verdict run_error(struct bench *bench, size_t len)
{
	for (size_t i = 0; i < FP_EXPIRIES; i++)
		bench->engine.instance->maps.tracer->expiries[i].deadline_ns = UINT64_MAX;
	return engine_run(&bench->engine, bench->error, len);
}

static void check_relay(const struct bench *bench)
{
	const struct family *family = bench->family;
	const uint8_t *ip = bench->engine.reply + ETH_LEN, *udp = ip + family->ip_len;
	size_t pair_len = family->ip_len - family->addresses_at;
	uint8_t expected[24], rest[] = { 0, 17, 0, 32 };

	assert_memory_equal(ip + family->addresses_at,
			    bench->error + bench->quote_at + family->addresses_at, pair_len);
	from_hex(family->router, expected + from_hex(TICKET, expected));
	assert_memory_equal(udp + 8, expected, sizeof(expected));
	assert_int_equal(
		checksum_add(checksum_add(checksum_add(0, ip + family->addresses_at, pair_len),
					  rest, sizeof(rest)),
			     udp, 32),
		0xffff);
}

static void an_error_for_our_reply_is_relayed_once(enum engine_kind kind)
{
	struct bench bench;

	start(&bench, kind);
	for (bench.family = families; bench.family < families + 2; bench.family++) {
		provoke_error(&bench);
		assert_int_equal(run_error(&bench, bench.len), ENGINE_REFLECTED);
		check_relay(&bench);
		assert_int_equal(run_error(&bench, bench.len), ENGINE_PASSED);
	}
	assert_int_equal(engine_count(&bench.engine).reasons[FP_REASON_TRACE_RELAYED], 2);
	engine_stop(&bench.engine);
}

static void check_is_ignored_if_changed(struct bench *bench, size_t from, size_t len)
{
	for (size_t at = from; at < from + len; at++) {
		uint8_t bit = 1 << random_below(8);

		bench->error[at] ^= bit;
		check(run_error(bench, bench->len) == ENGINE_PASSED, "byte %zu does not matter",
		      at);
		bench->error[at] ^= bit;
	}
}

/* The engine checks that what is passed on is unchanged. */
static void any_other_error_is_left_to_the_host(enum engine_kind kind)
{
	struct bench bench;

	start(&bench, kind);
	for (bench.family = families; bench.family < families + 2; bench.family++) {
		const struct family *family = bench.family;
		bool ipv4 = family == families;
		size_t udp_at;

		provoke_error(&bench);
		udp_at = bench.quote_at + family->ip_len;
		/*
		 * The type and code, the quoted addresses and ports, the checksum, and the nonce.
		 */
		check_is_ignored_if_changed(&bench, bench.quote_at - 8, 2);
		check_is_ignored_if_changed(&bench, bench.quote_at + family->addresses_at,
					    family->ip_len - family->addresses_at + 4);
		check_is_ignored_if_changed(&bench, udp_at + 6, 2);
		check_is_ignored_if_changed(&bench, ipv4 ? bench.quote_at + 4 : udp_at + 16, 2);
		for (size_t len = ETH_LEN + family->ip_len; len < udp_at + (ipv4 ? 8 : 20); len++)
			check(run_error(&bench, len) != ENGINE_REFLECTED, "cut to %zu", len);
		assert_int_equal(run_error(&bench, bench.len), ENGINE_REFLECTED);
	}
	engine_stop(&bench.engine);
}

static void an_error_that_comes_too_late_is_left_to_the_host(enum engine_kind kind)
{
	struct bench bench = { .family = families };

	start(&bench, kind);
	provoke_error(&bench);
	for (size_t i = 0; i < FP_EXPIRIES; i++)
		bench.engine.instance->maps.tracer->expiries[i].deadline_ns = 0;
	if (bench.engine.instance->native)
		bench.engine.instance->native->now_ns = 1;
	assert_int_equal(engine_run(&bench.engine, bench.error, bench.len), ENGINE_PASSED);
	engine_stop(&bench.engine);
}

/* The engine plays both hosts: it hears its own relay, first without a query in flight. */
static void only_the_ticket_of_a_query_in_flight_is_taken(enum engine_kind kind)
{
	struct fp_trace_job *job;
	uint8_t relay[256];
	struct bench bench;
	union fp_addr router;
	__u64 ticket;

	start(&bench, kind);
	from_hex(TICKET, (uint8_t *)&ticket);
	job = &bench.engine.instance->maps.tracer->jobs[ticket % FP_TRACE_JOBS];
	for (bench.family = families; bench.family < families + 2; bench.family++) {
		provoke_error(&bench);
		assert_int_equal(run_error(&bench, bench.len), ENGINE_REFLECTED);
		memcpy(relay, bench.engine.reply, bench.len);
		*job = (struct fp_trace_job){ .ticket = ticket ^ 1ULL << 40 };
		assert_int_equal(engine_run(&bench.engine, relay, bench.len), ENGINE_PASSED);
		assert_int_equal(job->answer, FP_ANSWER_NONE);

		job->ticket = ticket;
		assert_int_equal(engine_run(&bench.engine, relay, bench.len), ENGINE_CONSUMED);
		assert_int_equal(job->answer, FP_ANSWER_EXPIRED);
		from_hex(bench.family->router, router.bytes);
		assert_true(addr_equal(&job->responder, &router));
		assert_int_equal(engine_run(&bench.engine, relay, bench.len), ENGINE_PASSED);
	}
	engine_stop(&bench.engine);
}

RUN_TESTS(ENGINE_TESTS(an_error_for_our_reply_is_relayed_once),
	  ENGINE_TESTS(any_other_error_is_left_to_the_host),
	  ENGINE_TESTS(an_error_that_comes_too_late_is_left_to_the_host),
	  ENGINE_TESTS(only_the_ticket_of_a_query_in_flight_is_taken))
