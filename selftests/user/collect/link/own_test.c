// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* A port's counters: the drivers' names for them, their history, and how many series they make. */
#include "selftests/support/test.h"
#include "user/collect/link/own.h"
#include "user/collect/link/port.h"
#include "user/model/snapshot.h"

#define UNKNOWN TOTAL_UNKNOWN

static struct link_end end_of(const char *names)
{
	struct link_end end = link_end_named("h1:eth1", END_HOST);
	AUTO_FREE char *copy = xstrdup(names);

	for (char *rest = copy, *name; (name = strsep(&rest, " "));)
		link_take_statistic(end.totals, name, 1);
	return end;
}

#define MLX5                                                                                       \
	"rx_corrected_bits_phy rx_crc_errors_phy rx_symbol_err_phy link_down_events_phy rx_bytes " \
	"rx_bytes_phy rx_prio3_pause tx_prio3_pause tx_prio4_pause rx_prio3_pause_duration "       \
	"tx_prio3_pause_duration rx_prio3_pause_transition tx_pause_storm_error_events rx0_bytes"

static void drivers_names_add_up_and_what_they_lack_is_unknown(void **state)
{
	struct link_end mlx5 = end_of(MLX5), ionic = end_of("frames_rx_stomped_crc rx_packets");

	assert_int_equal(mlx5.totals[LINK_pauses_sent], 2);
	assert_int_equal(mlx5.totals[LINK_pauses_received], 1);
	assert_int_equal(mlx5.totals[LINK_rx_bytes], 1);
	assert_int_equal(mlx5.totals[LINK_lost_codewords], UNKNOWN);
	for (enum link_counter counter = 0; counter < LINK_COUNTER_COUNT; counter++)
		assert_int_equal(ionic.totals[counter], UNKNOWN);
}

static void a_counter_that_wrapped_was_reset_or_dipped_has_no_recent_count(void **state)
{
	static const struct {
		uint64_t values[4], recent;
	} rows[] = {
		{ { 5, 10, 20, 40 }, 30 },
		{ { 0xfffffff0, 0xfffffff8, 0xfffffffc, 3 }, UNKNOWN },
		{ { 900, 900, 0, 1000 }, UNKNOWN },
		{ { 900, 0, 900, 900 }, UNKNOWN },
		{ { 900, 0, 20, 40 }, 40 },
		{ { 5, UNKNOWN, 900, 900 }, UNKNOWN },
		{ { 5, 5, 5, UNKNOWN }, UNKNOWN },
		{ { UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN }, UNKNOWN },
	};

	for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
		struct link_end end = link_end_named("h1:eth1", END_HOST);
		struct fp_link_reading readings[4] = {};

		for (size_t at = 0; at < ARRAY_SIZE(readings); at++) {
			readings[at].time_ns = (at + 1) * 5 * FP_NS_PER_S;
			readings[at].values[LINK_fcs_errors] = rows[i].values[at];
		}
		link_end_set_counts(&end, readings, 4,
				    link_readings_baseline(readings, 4, 10 * FP_NS_PER_S));
		assert_int_equal(end.recent_ms, 10000);
		check(end.recent[LINK_fcs_errors] == rows[i].recent, "row %zu", i);
	}
}

static void a_dozen_readings_serve_every_window_up_to_an_hour(void **state)
{
	static const uint64_t windows_s[] = { 10, 60, 300, 3000 };
	struct fp_own_link kept = {};

	for (uint64_t second = 1; second < 20000; second++) {
		own_link_keep(&kept, &(struct fp_link_reading){ second * FP_NS_PER_S });
		for (size_t i = 0; second > 4000 && i < ARRAY_SIZE(windows_s); i++) {
			size_t baseline = link_readings_baseline(kept.readings, kept.reading_count,
								 windows_s[i] * FP_NS_PER_S);

			assert_between((double)second -
					       (double)kept.readings[baseline].time_ns / 1e9,
				       windows_s[i], 4 * windows_s[i]);
		}
	}
}

static size_t series_of(const struct link_end *end)
{
	AUTO_SNAPSHOT struct snapshot snapshot = { "h1" };
	AUTO_FREE char *text = NULL;
	struct exposition exposition;
	size_t len, count = 0;
	FILE *out = open_memstream(&text, &len);

	vec_push(&snapshot.link_ends, *end);
	exposition_begin(&exposition, out, false);
	snapshot_expose(&snapshot, &exposition);
	exposition_end(&exposition);
	fclose(out);
	for (const char *at = text; (at = strstr(at, "\nfabprobe_link_")); at++)
		count++;
	return count;
}

static void a_healthy_port_has_at_most_twelve_series(void **state)
{
	CLEANUP(arena_free) struct arena arena = {};
	struct link_end end = end_of(MLX5 " rx_fec_corrected_blocks rx_fec_uncorrectable_blocks");
	struct fp_module module = { "ACME", "DR4", "SN1", .light.temperature_mc = 50000 };

	for (enum fp_gauge gauge = 0; gauge < FP_GAUGES; gauge++)
		for (size_t lane = 0; lane < FP_LANES; lane++)
			module.light.now[gauge][lane] = 900000;
	end.totals[LINK_nearly_lost_codewords] = 1;
	link_end_set_module(&end, &module, &arena);
	assert_int_equal(series_of(&end), 12);
	end.light.now[FP_GAUGE_RX][5] = 90000;
	assert_true(series_of(&end) > 3 * (size_t)FP_LANES);
}

RUN_TESTS(TEST(drivers_names_add_up_and_what_they_lack_is_unknown),
	  TEST(a_counter_that_wrapped_was_reset_or_dipped_has_no_recent_count),
	  TEST(a_dozen_readings_serve_every_window_up_to_an_hour),
	  TEST(a_healthy_port_has_at_most_twelve_series))
