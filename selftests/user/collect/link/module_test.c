// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Modules' memory, on a bus that knows which bytes clear when read, and that can lose its module.
 */
#include "selftests/support/test.h"
#include "user/collect/link/module.h"

#define PAGES 0x12

struct cage {
	uint8_t pages[PAGES][256];
	bool is_cmis;
	int reads, pulled_after; /* the module is gone after so many reads, unless that is 0 */
	int empty_reads_as;	 /* a byte, or -1 for an error */
	size_t bytes;
};

static bool is_latched(const struct cage *cage, uint8_t page, size_t at)
{
	if (!cage->is_cmis)
		return !page && at >= 3 && at <= 21;
	return (!page && at >= 8 && at <= 13) || (page == 0x11 && at >= 134 && at <= 153);
}

static int read_cage(void *context, uint8_t page, uint8_t offset, uint8_t *data, size_t len)
{
	struct cage *cage = context;

	check(page < PAGES && offset / 128 == (offset + len - 1) / 128 && (!page || offset >= 128),
	      "the kernel would refuse %zu bytes at %u of page %u", len, offset, page);
	for (size_t at = offset; at < offset + len; at++)
		check(!is_latched(cage, page, at), "byte %zu of page %u has flags", at, page);
	cage->bytes += len;
	memcpy(data, &cage->pages[page][offset], len);
	if (!cage->pulled_after || cage->reads++ < cage->pulled_after)
		return 0;
	memset(data, cage->empty_reads_as, len);
	return cage->empty_reads_as < 0 ? -EIO : 0;
}

static void put(struct cage *cage, uint8_t page, uint8_t offset, const char *hex)
{
	from_hex(hex, &cage->pages[page][offset]);
}

static void put_text(struct cage *cage, uint8_t offset, const char *text)
{
	memset(&cage->pages[0][offset], ' ', 16);
	for (size_t i = 0; text[i]; i++)
		cage->pages[0][offset + i] = text[i];
}

/* Both have 45.5 C, and on lane 2 receive 0.5 mW, send 1.2 mW and have a bias of 40 mA. */
static struct cage make_cage(bool is_cmis)
{
	struct cage cage = { .is_cmis = is_cmis };

	put_text(&cage, is_cmis ? 129 : 148, "ACME");
	put_text(&cage, is_cmis ? 148 : 168, "DR4");
	put_text(&cage, is_cmis ? 166 : 196, "SN 1");
	if (is_cmis) {
		put(&cage, 0, 0, "18 50 00 07");
		put(&cage, 0, 14, "2d80");
		put(&cage, 1, 160, "0f");
		put(&cage, 2, 128, "5000 f600 4600 fb00");
		put(&cage, 2, 176, "9c40 07d0 7530 0fa0  7530 03e8 61a8 07d0  9c40 03e8 7530 07d0");
		put(&cage, 0x11, 154, "2710 2ee0 2710 2710");
		put(&cage, 0x11, 170, "2710 2710 2710 2710");
		put(&cage, 0x11, 186, "2710 1388 2710 2710 0001 0001 0001 0001");
		return cage;
	}
	put(&cage, 0, 0, "11 07 00");
	put(&cage, 0, 22, "2d80");
	put(&cage, 0, 34, "2710 1388 2710 2710  4e20 4e20 4e20 4e20  2710 2ee0 2710 2710");
	put(&cage, 0, 220, "0c");
	put(&cage, 3, 128, "5000 f600 4600 fb00");
	put(&cage, 3, 176, "9c40 03e8 7530 07d0  ea60 07d0 c350 0fa0  9c40 07d0 7530 0fa0");
	return cage;
}

static void read_into(struct cage *cage, struct fp_module *module)
{
	cage->bytes = 0;
	module_read(&(struct module_bus){ read_cage, cage }, module);
}

static void both_layouts_give_the_same_module(void **state)
{
	struct fp_module modules[2] = {};
	const struct fp_light *light = &modules[0].light;

	for (int is_cmis = 0; is_cmis < 2; is_cmis++) {
		struct cage cage = make_cage(is_cmis);

		read_into(&cage, &modules[is_cmis]);
		assert_int_equal(light_lane_count(&modules[is_cmis].light), 4);
		for (enum fp_gauge gauge = 0; gauge < FP_GAUGES; gauge++) {
			assert_memory_equal(modules[is_cmis].light.now[gauge], light->now[gauge],
					    16);
			assert_int_equal(modules[is_cmis].light.low[gauge], light->low[gauge]);
			assert_int_equal(modules[is_cmis].light.high[gauge], light->high[gauge]);
		}
		assert_string_equal(modules[is_cmis].vendor, "ACME");
		assert_string_equal(modules[is_cmis].part, "DR4");
		assert_string_equal(modules[is_cmis].serial, "SN 1");
		assert_int_equal(modules[is_cmis].light.temperature_mc, 45500);
		assert_int_equal(modules[is_cmis].light.high_temperature_mc, 70000);
		assert_false(light_is_out_of_line(&modules[is_cmis].light, SCRUTINY_ALONE));
	}
	assert_int_equal(light->now[FP_GAUGE_RX][1], 500000);
	assert_int_equal(light->now[FP_GAUGE_TX][1], 1200000);
	assert_int_equal(light->now[FP_GAUGE_BIAS][1], 40000);
	assert_int_equal(light->low[FP_GAUGE_RX], 200000);
	assert_int_equal(light->low[FP_GAUGE_TX], 400000);
	assert_int_equal(light->high[FP_GAUGE_BIAS], 100000);
}

static void a_known_module_keeps_its_past_and_a_new_one_does_not(void **state)
{
	struct cage cage = make_cage(true);
	struct fp_module module = {};

	read_into(&cage, &module);
	put(&cage, 0x11, 186, "0fa0");
	read_into(&cage, &module);
	assert_true(cage.bytes < 100);
	assert_int_equal(light_judge(&module.light, FP_GAUGE_RX, SCRUTINY_ALONE).against,
			 YARDSTICK_PAST);
	put_text(&cage, 166, "SN 2");
	read_into(&cage, &module);
	assert_int_equal(module.light.first[FP_GAUGE_RX][0], 400000);
}

static void a_module_that_is_pulled_in_mid_read_is_no_module(void **state)
{
	static const int fillings[] = { -1, 0, 0xff };

	for (int round = 0; round < 12; round++) {
		struct cage whole = make_cage(round % 2);
		struct fp_module known = {};

		if (round >= 6)
			read_into(&whole, &known);
		whole.empty_reads_as = fillings[round / 2 % 3];
		for (whole.pulled_after = 1;; whole.pulled_after++) {
			struct fp_module module = known;
			struct cage cage = whole;

			read_into(&cage, &module);
			if (cage.reads <= cage.pulled_after)
				break;
			assert_memory_equal(&module, &(struct fp_module){}, sizeof(module));
		}
		assert_true(whole.pulled_after > 5);
	}
}

static void what_a_module_does_not_measure_is_unknown(void **state)
{
	static const struct {
		bool is_cmis;
		uint8_t page, offset, value;
	} lightless[] = {
		{ false, 0, 2, 0x01 }, { false, 0, 147, 0xa0 }, { true, 0, 2, 0x80 },
		{ true, 0, 3, 0x02 },  { true, 0, 212, 0x0a },	{ true, 1, 160, 0x00 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(lightless); i++) {
		struct cage cage = make_cage(lightless[i].is_cmis);
		struct fp_module module = {};

		cage.pages[lightless[i].page][lightless[i].offset] = lightless[i].value;
		read_into(&cage, &module);
		assert_string_equal(module.serial, "SN 1");
		assert_int_equal(light_lane_count(&module.light), 0);
		assert_int_equal(module.copper,
				 lightless[i].offset == 147 || lightless[i].offset == 212);
	}
}

RUN_TESTS(TEST(both_layouts_give_the_same_module),
	  TEST(a_known_module_keeps_its_past_and_a_new_one_does_not),
	  TEST(a_module_that_is_pulled_in_mid_read_is_no_module),
	  TEST(what_a_module_does_not_measure_is_unknown))
