// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/lib/units.h"

#include <time.h>

#include "selftests/support/test.h"
#include "user/lib/hostlist.h"
#include "user/lib/moment.h"

#define REFUSED UINT64_MAX

struct reading {
	const char *text;
	uint64_t value;
};

static void check_readings(const char *(*parse)(const char *, uint64_t *),
			   const struct reading *readings)
{
	for (; readings->text; readings++) {
		uint64_t value = 0;

		if (parse(readings->text, &value))
			value = REFUSED;
		check(value == readings->value, "\"%s\" gave %llu", readings->text,
		      (unsigned long long)value);
	}
}

static void durations_need_a_unit(void **state)
{
	check_readings(parse_duration, (struct reading[]){ { "250us", 250000 },
							   { "1ms", 1000000 },
							   { "1.5s", 1500000000 },
							   { "5m", 300000000000 },
							   { "10 s", 10000000000 },
							   { "10", REFUSED },
							   { "-1s", REFUSED },
							   { "ms", REFUSED },
							   { "1e99h", REFUSED },
							   { "nans", REFUSED },
							   { "", REFUSED },
							   {} });
}

static void speeds_are_read_as_people_write_them(void **state)
{
	const uint64_t g400 = 400000000000;

	check_readings(parse_speed, (struct reading[]){ { "400G", g400 },
							{ "400g", g400 },
							{ "400Gbps", g400 },
							{ "400 Gb/s", g400 },
							{ "400GbE", g400 },
							{ "400000", g400 },
							{ "1.6T", 4 * g400 },
							{ "100M", 100000000 },
							{ "400", REFUSED },
							{ "400GB/s", REFUSED },
							{ "1K", REFUSED },
							{ "400000000000", REFUSED },
							{ "fast", REFUSED },
							{} });
}

static void counts_are_whole(void **state)
{
	check_readings(parse_count, (struct reading[]){ { "0", 0 },
							{ "010", 10 },
							{ "1e4", 10000 },
							{ "3.0", 3 },
							{ "1.5", REFUSED },
							{ "-1", REFUSED },
							{ "0x10", REFUSED },
							{ "99999999999999999999", REFUSED },
							{ "", REFUSED },
							{} });
}

static const char *parse_moment_at_noon(const char *text, uint64_t *wall_ms)
{
	return parse_moment(text, 1798200000000, wall_ms); /* 2026-12-25T12:00:00Z */
}

static void moments_are_local_unless_they_say(void **state)
{
	setenv("TZ", "XXX-2", true);
	tzset();
	check_readings(parse_moment_at_noon,
		       (struct reading[]){ { "now", 1798200000000 },
					   { "10m", 1798199400000 },
					   { "10m ago", 1798199400000 },
					   { "13:50", 1798199400000 },
					   { "14:00:01", 1798113601000 },
					   { "2026-12-25T11:50:00Z", 1798199400000 },
					   { "2026-12-25 13:50", 1798199400000 },
					   { "2026-12-25T12:50:00.25+01:00", 1798199400000 },
					   { "1798199400", 1798199400000 },
					   { "1798199400123", 1798199400123 },
					   { "2026-02-30", REFUSED },
					   { "12/11/2026", REFUSED },
					   { "25:00", REFUSED },
					   { "10", REFUSED },
					   {} });
}

static void fractions_addresses_and_macs(void **state)
{
	union fp_addr addr;
	uint8_t mac[FP_MAC_LEN];
	double fraction;

	assert_null(parse_fraction("0.1%", &fraction));
	assert_between(fraction, 0.000999, 0.001001);
	assert_non_null(parse_fraction("5", &fraction));
	assert_null(parse_address("010.000.001.010/24", &addr, NULL));
	assert_string_equal(format_address(&addr).text, "10.0.1.10");
	assert_null(parse_address("FCBB:BBBB:0010:0000::", &addr, NULL));
	assert_string_equal(format_address(&addr).text, "fcbb:bbbb:10::");
	assert_non_null(parse_address("10.0.0.256", &addr, NULL));
	assert_non_null(parse_address("10.0.0.1/33", &addr, NULL));
	assert_null(parse_mac("0200.5E10.00ab", mac));
	assert_string_equal(format_mac(mac).text, "02:00:5e:10:00:ab");
	assert_non_null(parse_mac("02:00:5e:10:00", mac));
}

static void figures_are_shown_to_a_useful_precision(void **state)
{
	assert_string_equal(format_count(1002003).text, "1,002,003");
	assert_string_equal(format_duration(999999).text, "1 ms");
	assert_string_equal(format_speed(95.04e6).text, "95 Mbit/s");
	assert_string_equal(format_percent(0.00123).text, "0.12%");
	assert_string_equal(format_percent(0.00999).text, "1.0%");
	assert_string_equal(format_percent(0.99999).text, "99.99%");
	assert_string_equal(format_percent(1).text, "100%");
}

static void text_cannot_steer_a_terminal(void **state)
{
	AUTO_FREE char *shown = printable("caf\xc3\xa9 \x1b[2J \xc2\x9b \xe2\x80\xa8 \xff\xc3");

	assert_string_equal(shown, "caf\xc3\xa9 \\x1b[2J \\xc2\\x9b \\xe2\\x80\\xa8 \\xff\\xc3");
}

static void host_lists_expand_as_slurm_does(void **state)
{
	static const char *const wanted[] = { "gpu008", "gpu009", "gpu010", "gpu12", "login",
					      "r1n1.x", "r1n2.x", "r2n1.x", "r2n2.x" };
	CLEANUP(names_free) struct names names = {};

	assert_ok(hostlist_expand("gpu[008-010,12],login r[1-2]n[1-2].x,login", &names));
	assert_int_equal(names.texts.count, ARRAY_SIZE(wanted));
	for (size_t i = 0; i < ARRAY_SIZE(wanted); i++)
		assert_string_equal(names_text(&names, i), wanted[i]);
	assert_refused(hostlist_expand("gpu[1-2", &names), "unmatched bracket");
	assert_refused(hostlist_expand("gpu[3-1]", &names), "not rising");
	assert_refused(hostlist_expand("gpu[]", &names), "not rising");
	assert_refused(hostlist_expand(",", &names), "is empty");
	assert_refused(hostlist_expand("a[0-999999]b[0-999999]", &names), "over a million");
}

RUN_TESTS(TEST(durations_need_a_unit), TEST(speeds_are_read_as_people_write_them),
	  TEST(counts_are_whole), TEST(moments_are_local_unless_they_say),
	  TEST(fractions_addresses_and_macs), TEST(figures_are_shown_to_a_useful_precision),
	  TEST(text_cannot_steer_a_terminal), TEST(host_lists_expand_as_slurm_does))
