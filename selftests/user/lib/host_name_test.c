// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The rule for when two names are one machine's, and the index that goes by it. */
#include "user/lib/host_name.h"

#include "selftests/support/test.h"

static void case_and_a_missing_domain_do_not_count(void **state)
{
	static const struct {
		const char *a, *b;
		bool match;
	} pairs[] = {
		{ "gpu1", "GPU1", true },
		{ "gpu1", "gpu1.example.net", true },
		{ "gpu1.dc1", "Gpu1.dc1.example.net.", true },
		{ "gpu1.", "gpu1", true },
		{ "7", "7.example.net", true },
		{ "gpu1", "gpu10", false },
		{ "gpu1", "gpu01", false },
		{ "gpu1.dc1", "gpu1.dc2", false },
		{ "gpu1.dc1", "gpu1.dc10", false },
		{ "10.0.0.1", "10.0.0.1", true },
		{ "10.0.0.1", "10", false },
		{ "10.0.0.1", "10.0.0.2", false },
		{ "", ".net", false },
	};

	for (size_t i = 0; i < 2 * ARRAY_SIZE(pairs); i++) {
		const char *names[] = { pairs[i / 2].a, pairs[i / 2].b };
		const char *known = names[i % 2], *asked = names[!(i % 2)];
		CLEANUP(host_index_free) struct host_index index = {};

		host_index_add(&index, known, 5);
		check(host_names_match(known, asked) == pairs[i / 2].match, "%s, %s", known, asked);
		check(host_index_find(&index, asked) == (pairs[i / 2].match ? 5 : NONE),
		      "the index of %s, asked for %s", known, asked);
	}
}

static void the_index_does_not_choose_between_equals(void **state)
{
	static const char *const names[] = { "gpu1.dc1.net", "gpu1.dc2.net", "gpu2", "gpu2.dc1" };
	CLEANUP(host_index_free) struct host_index index = {};

	for (uint32_t id = 0; id < ARRAY_SIZE(names); id++)
		host_index_add(&index, names[id], id);
	assert_int_equal(host_index_find(&index, "gpu1"), HOST_AMBIGUOUS);
	assert_int_equal(host_index_find(&index, "GPU1.dc2"), 1);
	assert_int_equal(host_index_find(&index, "gpu1.dc3.net"), NONE);
	assert_int_equal(host_index_find(&index, "gpu2"), 2);
	assert_int_equal(host_index_find(&index, "gpu2.dc1.net"), 3);
	assert_int_equal(host_index_find(&index, "gpu2.dc2.net"), 2);
}

RUN_TESTS(TEST(case_and_a_missing_domain_do_not_count),
	  TEST(the_index_does_not_choose_between_equals))
