// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Exactly one token, at no more than one tick per interval. */
#include "kern/probe/token.h"

#include "selftests/support/test.h"

#define INTERVAL FP_NS_PER_MS

static struct fp_pacer pacer;
static struct fp_token token;
static __u64 now_ns;

static enum token_verdict arrive(struct fp_token *which, __u64 after_ns)
{
	return token_judge(&pacer, which, INTERVAL, now_ns += after_ns);
}

static int seed(void **state)
{
	pacer = (struct fp_pacer){};
	token = (struct fp_token){};
	now_ns = FP_NS_PER_S;
	return arrive(&token, 0) != TOKEN_TICK;
}

static void a_copy_of_the_token_dies(void **state)
{
	struct fp_token copy = token;

	assert_int_equal(arrive(&token, INTERVAL), TOKEN_TICK);
	assert_int_equal(arrive(&copy, INTERVAL), TOKEN_DROP);
	assert_int_equal(arrive(&token, 0), TOKEN_TICK);
}

static void a_seed_takes_over_only_from_a_lost_token(void **state)
{
	struct fp_token stray = {};

	assert_int_equal(arrive(&stray, INTERVAL), TOKEN_DROP);
	assert_int_equal(arrive(&stray, FP_NS_PER_S), TOKEN_TICK);
	assert_int_equal(arrive(&token, INTERVAL), TOKEN_DROP);
	assert_int_equal(pacer.seeds, 2);
}

static void without_its_qdisc_it_is_dropped(void **state)
{
	int rounds = 0;

	while (arrive(&token, 2000) == TOKEN_WAIT && rounds < 1000)
		rounds++;
	assert_int_equal(rounds, MAX_SPINNING_TOKENS - 1);
	assert_int_equal(pacer.runaway_tokens, 1);
}

static void a_fast_qdisc_does_not_raise_the_rate(void **state)
{
	int ticks = 0;

	for (int i = 0; i < 3000; i++)
		ticks += arrive(&token, INTERVAL / 3) == TOKEN_TICK;
	assert_between(ticks, 999, 1001);
}

static void a_burst_that_overruns_is_followed_by_rest(void **state)
{
	token_rest(&pacer, INTERVAL, now_ns, now_ns + 3 * INTERVAL);
	assert_int_equal(arrive(&token, 3 * INTERVAL), TOKEN_WAIT);
	assert_int_equal(arrive(&token, 2 * INTERVAL), TOKEN_WAIT);
	assert_int_equal(arrive(&token, INTERVAL), TOKEN_TICK);
}

#define TOKEN_TEST(function) cmocka_unit_test_setup(function, seed)

RUN_TESTS(TOKEN_TEST(a_copy_of_the_token_dies),
	  TOKEN_TEST(a_seed_takes_over_only_from_a_lost_token),
	  TOKEN_TEST(without_its_qdisc_it_is_dropped),
	  TOKEN_TEST(a_fast_qdisc_does_not_raise_the_rate),
	  TOKEN_TEST(a_burst_that_overruns_is_followed_by_rest))
