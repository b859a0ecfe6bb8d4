// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* One verdict for each link, and its repair, from counters and light alone. */
#include <linux/ethtool_netlink.h>
#include <linux/genetlink.h>

#include "selftests/support/read_fabric.h"
#include "selftests/support/test.h"
#include "user/collect/link/port.h"

#define HOST "h1:p1"
#define LEAF "leaf1:p1"

static struct read_fabric fabric;

static void begin(void)
{
	read_fabric_free(&fabric);
	read_fabric_make(&fabric, (struct read_shape){ 2, 2, 2, 8, 2 });
}

static int end_all(void **state)
{
	read_fabric_free(&fabric);
	return 0;
}

static uint64_t *recent(const char *port)
{
	return read_end(&fabric, port)->recent;
}

static void err_at(const char *port)
{
	recent(port)[LINK_lost_codewords] = recent(port)[LINK_fcs_errors] = 400;
}

static void weaken(const char *port, enum fp_gauge gauge, size_t lanes, double times)
{
	for (size_t lane = 0; lane < lanes; lane++) {
		uint32_t *value = &read_end(&fabric, port)->light.now[gauge][lane];

		*value = (uint32_t)(*value / times);
	}
}

static const struct finding *findings_of(size_t count)
{
	const findings_t *findings = read_fabric_report(&fabric);

	check(findings->count == count, "%zu findings and not %zu; the first: %s", findings->count,
	      count, findings->count ? findings->items[0].message : "none");
	return findings->items;
}

static const struct finding *assert_repair(enum repair repair, const char *at, enum action action)
{
	const struct finding *finding = findings_of(1);

	check(finding->repair == repair, "%s: %s", finding->message, finding->next_step);
	assert_int_equal(finding->kind, KIND_link_marginal);
	assert_string_equal(finding->link.ends[0], HOST);
	assert_string_equal(finding->repair_at ? finding->repair_at : "", at);
	assert_string_equal(action_name(finding->action), action_name(action));
	return finding;
}

/* With one lane or all four, and with the errors at either end. */
static void each_cause_of_corropt_gets_its_repair(void **state)
{
	for (int round = 0; round < 4; round++) {
		const char *near = round % 2 ? HOST : LEAF, *far = round % 2 ? LEAF : HOST;
		size_t lanes = round < 2 ? 1 : 4;

		begin();
		err_at(near);
		assert_string_equal(assert_repair(REPAIR_RESEAT_MODULE, near, ACTION_DRAIN)->from,
				    far);
		weaken(near, FP_GAUGE_RX, lanes, 6);
		assert_repair(REPAIR_CLEAN_CONNECTOR, near, ACTION_DRAIN);
		weaken(far, FP_GAUGE_RX, lanes, 6);
		assert_repair(REPAIR_REPLACE_CABLE, "", ACTION_DRAIN);
		weaken(far, FP_GAUGE_RX, lanes, 1 / 6.0);
		weaken(far, FP_GAUGE_TX, lanes, 6);
		assert_repair(REPAIR_REPLACE_MODULE, far, ACTION_DRAIN);
	}
	begin();
	err_at(HOST);
	err_at(LEAF);
	assert_string_equal(
		assert_repair(REPAIR_REPLACE_CABLE, "", ACTION_DRAIN)->modules[1].serial, "SN1");
}

static void links_share_a_part_only_if_they_are_neighbours_or_in_one_module(void **state)
{
	begin();
	err_at(LEAF);
	err_at("leaf1:p7");
	err_at("h8:p1");
	for (size_t i = 0; i < 3; i++)
		assert_int_equal(findings_of(3)[i].repair, REPAIR_RESEAT_MODULE);
	err_at("h6:p1");
	for (size_t i = 0; i < 4; i++) {
		const struct finding *finding = &findings_of(4)[i];

		assert_int_equal(finding->repair == REPAIR_REPLACE_SHARED_PART,
				 strcmp(finding->link.ends[0], HOST) != 0);
	}
	begin();
	err_at(HOST);
	err_at("h2:p1");
	read_end(&fabric, "leaf1:p2")->serial = read_end(&fabric, LEAF)->serial;
	assert_int_equal(findings_of(2)->repair, REPAIR_REPLACE_SHARED_PART);
	assert_contains(findings_of(2)->repair_at, "leaf1:");
}

static void no_part_is_named_without_the_far_ends_light(void **state)
{
	begin();
	err_at(HOST);
	read_end(&fabric, LEAF)->light = (struct fp_light){};
	assert_contains(assert_repair(REPAIR_UNKNOWN, "", ACTION_DRAIN)->next_step, "not known");
	weaken(HOST, FP_GAUGE_RX, 1, 6);
	assert_contains(assert_repair(REPAIR_UNKNOWN, "", ACTION_DRAIN)->next_step, "its laser");
}

static void a_lane_is_held_to_its_thresholds_its_siblings_and_its_past(void **state)
{
	struct fp_light *light;

	begin();
	light = &read_end(&fabric, HOST)->light;
	light->now[FP_GAUGE_RX][1] = 500000;
	findings_of(0);
	light->now[FP_GAUGE_RX][1] = 300000;
	assert_contains(assert_repair(REPAIR_CLEAN_CONNECTOR, HOST, ACTION_INVESTIGATE)->message,
			"lane 2 of h1:p1 receives -5.2 dBm, against the other lanes' 0.8 dBm");
	light->now[FP_GAUGE_RX][1] = 0;
	findings_of(0);
	light_keep_first(light);
	weaken(HOST, FP_GAUGE_RX, 4, 2.5);
	assert_contains(findings_of(1)->message, "its earlier 0.8 dBm");
	read_end(&fabric, LEAF)->down = true;
	findings_of(0);
	begin();
	read_end(&fabric, HOST)->light.now[FP_GAUGE_BIAS][0] = 125000;
	assert_contains(assert_repair(REPAIR_REPLACE_MODULE, HOST, ACTION_INVESTIGATE)->message,
			"threshold of 120.0 mA");
	begin();
	read_end(&fabric, HOST)->light.temperature_mc = 76000;
	assert_contains(assert_repair(REPAIR_UNKNOWN, "", ACTION_INVESTIGATE)->message, "76 C");
}

static void errors_are_graded_by_how_sure_they_are(void **state)
{
	static const struct {
		enum link_counter counter;
		uint64_t count;
		const char *verdict;
	} rows[] = {
		{ LINK_lost_codewords, 4, "" },
		{ LINK_lost_codewords, 5, "warn drain" },
		{ LINK_lost_codewords, 20000, "fail drain" },
		{ LINK_fcs_errors, 9, "" },
		{ LINK_fcs_errors, 10, "warn drain" },
		{ LINK_corrected_bits, 20000000, "" },
		{ LINK_corrected_bits, 90000000, "warn investigate" },
		{ LINK_corrected_bits, 900000000, "warn drain" },
		{ LINK_nearly_lost_codewords, 40, "warn investigate" },
		{ LINK_link_downs, 2, "" },
		{ LINK_link_downs, 3, "warn investigate" },
		{ LINK_fcs_errors, 1ULL << 62, "" },
		{ LINK_paused_us, 1ULL << 32, "" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
		const struct finding *finding;
		AUTO_FREE char *verdict = NULL;

		begin();
		recent(HOST)[rows[i].counter] = rows[i].count;
		finding = findings_of(!!rows[i].verdict[0]);
		if (!rows[i].verdict[0])
			continue;
		verdict = xasprintf("%s %s", level_name(finding->level),
				    action_name(finding->action));
		assert_string_equal(verdict, rows[i].verdict);
	}
}

static void errors_that_may_be_old_or_of_a_restart_drain_nothing(void **state)
{
	struct link_end *end;

	begin();
	end = read_end(&fabric, HOST);
	end->totals[LINK_fcs_errors] = 1000000000;
	findings_of(0);
	err_at(HOST);
	end->intervals = 3;
	end->intervals_with_errors = 1;
	assert_contains(assert_repair(REPAIR_RESEAT_MODULE, HOST, ACTION_INVESTIGATE)->message,
			"one burst");
	end->intervals = 0;
	end->recent_ms = 3600000;
	assert_repair(REPAIR_RESEAT_MODULE, HOST, ACTION_INVESTIGATE);
	end->recent_ms = 24 * 3600000ULL;
	findings_of(0);
	begin();
	recent(LEAF)[LINK_link_downs] = 4;
	findings_of(0);
	err_at(LEAF);
	assert_int_equal(findings_of(1)->level, LEVEL_INFO);
}

static void a_rise_in_corrections_counts_against_the_links_own_past(void **state)
{
	begin();
	recent(HOST)[LINK_corrected_bits] = 10000000;
	read_end(&fabric, HOST)->earlier_corrections = 500000;
	findings_of(0);
	read_end(&fabric, HOST)->earlier_corrections = 2000;
	assert_contains(findings_of(1)->message, "2.4e-06 before FEC");
	assert_contains(findings_of(1)->message, "500 times");
}

/* h1's bad frames go through leaf1 to h2 and to spine1, and from there to leaf2 and on to h9. */
static void cut_through_switches_pass_bad_frames_on_and_only_the_first_link_is_blamed(void **state)
{
	static const char *const later[] = { "h2:p1", "spine1:p1", "leaf2:p9", "h9:p1" };

	begin();
	recent(LEAF)[LINK_fcs_errors] = 1000;
	for (size_t i = 0; i < ARRAY_SIZE(later); i++)
		recent(later[i])[LINK_fcs_errors] = 500;
	assert_string_equal(findings_of(1)->link.ends[1], LEAF);
	assert_int_equal(fabric.report.counters.passed_on, ARRAY_SIZE(later));
	recent("h9:p1")[LINK_lost_codewords] = 300;
	findings_of(2);
}

static void put_bin(struct nlmsghdr *message, uint32_t bin, uint64_t count)
{
	struct nlattr *nest = mnl_attr_nest_start(message, 5);

	mnl_attr_put_u32(message, 2, bin);
	mnl_attr_put_u32(message, 3, bin);
	if (count > UINT32_MAX)
		mnl_attr_put_u64(message, 4, count);
	else
		mnl_attr_put_u32(message, 4, count);
	mnl_attr_nest_end(message, nest);
}

/* Reads a reply as Linux 6.18 would give it for this histogram. */
static struct fp_link_reading reading_of(const uint64_t bins[FEC_BINS], uint64_t time_ns,
					 struct link_end *end)
{
	struct fp_link_reading reading = { time_ns };
	struct netlink_request reply;
	struct phy phy = phy_unknown();
	struct nlattr *stats;
	uint64_t bits = 0;

	netlink_begin(&reply, 0, 0, GENL_HDRLEN);
	stats = mnl_attr_nest_start(reply.message, ETHTOOL_A_FEC_STATS);
	for (uint32_t bin = 0; bin < FEC_BINS; bin++) {
		bits += bin * bins[bin];
		put_bin(reply.message, bin, bins[bin]);
	}
	mnl_attr_put(reply.message, ETHTOOL_A_FEC_STAT_CORRECTED, 0, "");
	mnl_attr_put_u64(reply.message, ETHTOOL_A_FEC_STAT_UNCORR, 0);
	mnl_attr_put_u64(reply.message, ETHTOOL_A_FEC_STAT_CORR_BITS, bits);
	mnl_attr_nest_end(reply.message, stats);
	phy_take_fec(reply.message, &phy);
	end_take_phy(end, &phy);
	memcpy(reading.values, end->totals, sizeof(end->totals));
	return reading;
}

static void count_histogram(const uint64_t bins[FEC_BINS], uint64_t seconds)
{
	struct link_end *end = read_end(&fabric, HOST);
	struct fp_link_reading readings[2];

	*end = link_end_named(HOST, END_HOST);
	readings[0] = reading_of((uint64_t[FEC_BINS]){}, 1, end);
	memset(end->totals, 0xff, sizeof(end->totals));
	readings[1] = reading_of(bins, 1 + seconds * FP_NS_PER_S, end);
	link_end_set_counts(end, readings, 2, 0);
	assert_memory_equal(end->fec_histogram, bins, sizeof(end->fec_histogram));
	assert_false(end_knows(end, LINK_corrected_codewords));
}

/* A ConnectX-7 on 400G DR4 that lost nothing, as the mlxlink_exporter project published it. */
static void a_real_healthy_histogram_is_no_finding(void **state)
{
	uint64_t bins[FEC_BINS] = { 22900000000000, 65800000, 7970, 177, 64, 2, 1, 1, 3 };

	begin();
	count_histogram(bins, 81 * 3600ULL);
	findings_of(0);
	/* Nor is it if all of its bursts fall within one window. */
	bins[0] = 781250000;
	bins[1] = 2256;
	count_histogram(bins, 10);
	findings_of(0);
	bins[13] = 25;
	count_histogram(bins, 10);
	assert_contains(findings_of(1)->message, "25 codewords that FEC could barely correct");
}

static void set_all_hosts(enum port_setting setting, const char *value)
{
	vec_for_each(end, &fabric.snapshot.link_ends)
		if (end->source == END_HOST)
			end->settings[setting] = value;
}

static void drift_is_the_few_that_differ_from_ports_of_their_adapter(void **state)
{
	for (enum port_setting setting = 0; setting < SETTING_COUNT; setting++) {
		begin();
		set_all_hosts(setting, "usual");
		read_end(&fabric, "h2:p1")->settings[setting] = NULL;
		findings_of(0);
		read_end(&fabric, "h3:p1")->settings[setting] = "odd";
		read_end(&fabric, "h3:p1")->speed_bps = READ_SPEED_BPS / 2;
		assert_int_equal(findings_of(1)->kind, KIND_config_drift);
		assert_string_equal(findings_of(1)->port, "h3:p1");
		assert_contains(findings_of(1)->message, "odd on p1, where its peers have usual");
		read_end(&fabric, "h3:p1")->adapter = "another";
		findings_of(0);
	}
	/* Five hosts of 32 are a rollout, and a speed that the topology declares is meant. */
	begin();
	set_all_hosts(SETTING_firmware, "old");
	for (size_t host = 0; host < 5; host++)
		fabric.snapshot.link_ends.items[2 * host].settings[SETTING_firmware] = "new";
	set_all_hosts(SETTING_speed, "200G");
	read_end(&fabric, HOST)->settings[SETTING_speed] = "400G";
	findings_of(0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(each_cause_of_corropt_gets_its_repair),
		TEST(links_share_a_part_only_if_they_are_neighbours_or_in_one_module),
		TEST(no_part_is_named_without_the_far_ends_light),
		TEST(a_lane_is_held_to_its_thresholds_its_siblings_and_its_past),
		TEST(errors_are_graded_by_how_sure_they_are),
		TEST(errors_that_may_be_old_or_of_a_restart_drain_nothing),
		TEST(a_rise_in_corrections_counts_against_the_links_own_past),
		TEST(cut_through_switches_pass_bad_frames_on_and_only_the_first_link_is_blamed),
		TEST(a_real_healthy_histogram_is_no_finding),
		TEST(drift_is_the_few_that_differ_from_ports_of_their_adapter),
	};

	return cmocka_run_group_tests(tests, NULL, end_all);
}
