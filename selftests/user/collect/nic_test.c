// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/collect/nic.h"

#include "selftests/support/test.h"

static void a_counter_may_wrap_or_be_reset(void **state)
{
	assert_int_equal(counter_rise(10, 25), 15);
	assert_int_equal(counter_rise(0xfffffff0, 5), 21);
	assert_int_equal(counter_rise(1000000, 7), 7);
	assert_int_equal(counter_rise(1ULL << 40, 7), 7);
	assert_int_equal(counter_rise(NIC_ABSENT, 7), 0);
}

static void pauses_are_summed_over_priorities_but_not_their_durations(void **state)
{
	static const char *const names[] = { "rx_prio3_pause",		"rx_prio4_pause",
					     "rx_pfc_ena_frames_pri3",	"rx_priority_3_xoff.nic",
					     "frames_rx_pripause",	"rx_global_pause",
					     "rx_prio3_pause_duration", "rx_global_pause_duration",
					     "tx_prio3_pause",		"rx_packets" };
	struct nic nic = { .totals[NIC_pauses] = NIC_ABSENT };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		nic_take_statistic(&nic, names[i], 1 << i);
	assert_int_equal(nic.totals[NIC_pauses], 63);
}

RUN_TESTS(TEST(a_counter_may_wrap_or_be_reset),
	  TEST(pauses_are_summed_over_priorities_but_not_their_durations))
