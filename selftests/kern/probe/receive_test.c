// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Returning probes: only a true one, the first time, on its own port, settles a flight. */
#include "kern/probe/flight.h"
#include "kern/probe/stamp.h"
#include "selftests/support/engine.h"
#include "selftests/support/layers.h"
#include "selftests/support/test.h"

#define SLOT 3
#define PATH_ID (7 * FP_MAX_PATHS + SLOT)
#define SEQ 0xfffffffeU
#define PROBE_UDP UDP("21ac")

static const struct layer return_paths[][MAX_LAYERS] = {
	{ ETH("86dd"), OUTER("29"), IPV6("11"), PROBE_UDP },
	{ ETH("86dd"), IPV6("11"), PROBE_UDP },
	{ ETH("8100"), VLAN("86dd"), OUTER("2b"), SRH("29"), IPV6("11"), PROBE_UDP },
};

struct flight {
	struct engine engine;
	uint8_t frame[ENGINE_MAX_FRAME];
	size_t len, payload_at;
	__u64 *word;
};

static void sign(struct flight *flight, uint32_t path_id, uint32_t seq)
{
	uint64_t sent_ns = instance_now_ns(flight->engine.instance) - FP_NS_PER_MS;
	struct fp_probe probe = {
		.stamp.seq = be32(seq),
		.identity = { 0x80, 250, be16(20) },
		.sent_ns = be64(sent_ns),
		.tag = be64(probe_tag(flight->engine.instance->maps.config, path_id, seq, sent_ns)),
		.path_id = be32(path_id),
	};
	size_t padding = flight->len - flight->payload_at - FP_PROBE_LEAST_LEN;
	uint64_t word = pattern_word(seq, be64(probe.tag));
	uint8_t *at = mempcpy(flight->frame + flight->payload_at, &probe, FP_PROBE_LEN);

	at = mempcpy(at, &(struct fp_stamp_tlv){ 0x80, 1, be16(padding) },
		     sizeof(struct fp_stamp_tlv));
	memset(at, 0, padding);
	for (size_t i = 0; i < padding / 8; i++)
		memcpy(at + 8 * i, &word, 8);
}

static void launch(struct flight *flight, const struct layer *layers, size_t padding)
{
	struct fp_maps *maps = &flight->engine.instance->maps;

	maps->paths[SLOT].id = PATH_ID;
	maps->states[SLOT].heard_seq = SEQ - 1;
	maps->states[SLOT].next_seq = SEQ + 1;
	flight->word = flight_of(&maps->states[SLOT], SEQ);
	*flight->word = flight_with(FP_FLIGHT_TIMED | SEQ, FP_FATE_PENDING, 42);
	flight->len = layers_build(layers, FP_PROBE_LEAST_LEN + padding, flight->frame);
	flight->payload_at = flight->len - FP_PROBE_LEAST_LEN - padding;
	sign(flight, PATH_ID, SEQ);
}

static void expect(struct flight *flight, enum engine_verdict verdict, enum fp_reason reason,
		   enum fp_fate fate)
{
	assert_int_equal(engine_run(&flight->engine, flight->frame, flight->len), verdict);
	assert_int_equal(engine_count(&flight->engine).reasons[reason], 1);
	assert_int_equal(flight_fate(*flight->word), fate);
}

static void claimed_once_on_every_return_path(enum engine_kind kind)
{
	struct flight flight;

	engine_start(&flight.engine, kind, 1);
	for (size_t i = 0; i < 2 * ARRAY_SIZE(return_paths); i++) {
		size_t most_padding = kind == ENGINE_TC ? 3000 : 8800;

		launch(&flight, return_paths[i / 2], i % 2 ? most_padding : 0);
		expect(&flight, ENGINE_CONSUMED, FP_REASON_PROBE, FP_FATE_RETURNED);
		assert_true(flight_value(*flight.word) >= FP_NS_PER_MS / FP_FLIGHT_RTT_UNIT_NS);
		assert_true(*flight.word & FP_FLIGHT_TIMED);
		assert_int_equal(flight.engine.instance->maps.states[SLOT].heard_seq, SEQ);
		assert_int_equal(flight.engine.instance->maps.pacer->ports[0].heard_tick, 42);
		expect(&flight, ENGINE_CONSUMED, FP_REASON_PROBE_DUPLICATE, FP_FATE_RETURNED);
	}
	engine_stop(&flight.engine);
}

static void cut_short_it_is_passed_and_settles_nothing(enum engine_kind kind)
{
	struct flight flight;

	engine_start(&flight.engine, kind, 1);
	for (size_t i = 0; i < ARRAY_SIZE(return_paths); i++) {
		launch(&flight, return_paths[i], 0);
		flight.len -= sizeof(struct fp_stamp_tlv);
		while (flight.len-- > 54)
			expect(&flight, ENGINE_PASSED,
			       layers_reason(return_paths[i], flight.len, FP_REASON_PROBE_FOREIGN),
			       FP_FATE_PENDING);
	}
	engine_stop(&flight.engine);
}

static void any_bit_of_its_identity_changed_makes_it_foreign(enum engine_kind kind)
{
	struct flight flight;

	engine_start(&flight.engine, kind, 1);
	for (size_t bit = 0; bit < 8 * FP_PROBE_LEN; bit++) {
		if (bit / 8 >= sizeof(__be32) && bit / 8 < offsetof(struct fp_probe, sent_ns))
			continue;
		launch(&flight, return_paths[0], 0);
		flight.frame[flight.payload_at + bit / 8] ^= 1 << bit % 8;
		expect(&flight, ENGINE_PASSED, FP_REASON_PROBE_FOREIGN, FP_FATE_PENDING);
	}
	launch(&flight, return_paths[0], 0);
	flight.engine.instance->maps.config->key[1]++;
	expect(&flight, ENGINE_PASSED, FP_REASON_PROBE_FOREIGN, FP_FATE_PENDING);
	engine_stop(&flight.engine);
}

static void any_bit_of_its_padding_changed_makes_it_corrupt(enum engine_kind kind)
{
	static const size_t paddings[] = { 1, 7, 8, 13, 512, 513, 3001 };
	struct flight flight;

	engine_start(&flight.engine, kind, 1);
	for (size_t i = 0; i < 40 * ARRAY_SIZE(paddings); i++) {
		size_t padding = paddings[i % ARRAY_SIZE(paddings)];

		launch(&flight, return_paths[i % ARRAY_SIZE(return_paths)], padding);
		if (i < ARRAY_SIZE(paddings)) {
			expect(&flight, ENGINE_CONSUMED, FP_REASON_PROBE, FP_FATE_RETURNED);
			continue;
		}
		flight.frame[flight.len - 1 - (i % 2 ? random_below(padding) : 0)] ^=
			1 << random_below(8);
		expect(&flight, ENGINE_CONSUMED, FP_REASON_PROBE_CORRUPT, FP_FATE_RETURNED);
		assert_true(*flight.word & FP_FLIGHT_CORRUPT);
	}
	launch(&flight, return_paths[0], 100);
	flight.len--;
	expect(&flight, ENGINE_CONSUMED, FP_REASON_PROBE_CORRUPT, FP_FATE_RETURNED);
	engine_stop(&flight.engine);
}

/* The probe was sent 1 ms ago. Returns the RTT, which is negative unless the NIC timed it. */
static double rtt_us_stamped(enum fp_clock clock, int64_t stamp_age_us)
{
	struct flight flight;
	struct fp_native *native;
	double rtt_us;

	engine_start(&flight.engine, ENGINE_NATIVE, 1);
	native = flight.engine.instance->native;
	native->now_ns = FP_NS_PER_S;
	native->tai_ns = 1798000037 * FP_NS_PER_S;
	native->maps.config->tai_offset_ns = 37 * FP_NS_PER_S;
	native->maps.config->ports[0].clock = clock;
	launch(&flight, return_paths[0], 0);
	fp_native_receive(native, &(struct fp_native_frame){
					  flight.frame, flight.len, ENGINE_IFINDEX,
					  .hardware_ns = native->tai_ns - 1000 * stamp_age_us });
	rtt_us = flight_value(*flight.word) * FP_FLIGHT_RTT_UNIT_NS /
		 (*flight.word & FP_FLIGHT_HARDWARE ? 1e3 : -1e3);
	engine_stop(&flight.engine);
	return rtt_us;
}

static void the_nic_times_it_only_while_its_clock_makes_sense(void **state)
{
	assert_true(rtt_us_stamped(FP_CLOCK_NIC_TAI, 900) == 100);
	assert_true(rtt_us_stamped(FP_CLOCK_NIC_UTC, 37000900) == 100);
	assert_true(rtt_us_stamped(FP_CLOCK_SOFTWARE, 900) == -1000);
	/* As after a step of the system's clock, either i. */
	assert_true(rtt_us_stamped(FP_CLOCK_NIC_TAI, 1001) == -1000);
	assert_true(rtt_us_stamped(FP_CLOCK_NIC_TAI, -5) == -1000);
	assert_true(rtt_us_stamped(FP_CLOCK_NIC_UTC, 900) == -1000);
}

static void old_or_misplaced_it_hides_no_loss(enum engine_kind kind)
{
	struct flight flight;

	engine_start(&flight.engine, kind, 1);
	launch(&flight, return_paths[0], 0);
	sign(&flight, PATH_ID, SEQ - FP_FLIGHTS);
	expect(&flight, ENGINE_CONSUMED, FP_REASON_PROBE_STALE, FP_FATE_PENDING);
	sign(&flight, PATH_ID - FP_MAX_PATHS, SEQ);
	expect(&flight, ENGINE_CONSUMED, FP_REASON_PROBE_STALE, FP_FATE_PENDING);
	sign(&flight, PATH_ID + 5000, SEQ);
	expect(&flight, ENGINE_CONSUMED, FP_REASON_PROBE_STALE, FP_FATE_PENDING);

	sign(&flight, PATH_ID, SEQ);
	flight.engine.instance->maps.paths[SLOT].port = 1;
	expect(&flight, ENGINE_CONSUMED, FP_REASON_PROBE_WRONG_PORT, FP_FATE_PENDING);
	assert_int_equal(flight.engine.instance->maps.states[SLOT].to_file.excused, 0);
	engine_stop(&flight.engine);
}

static void late_it_is_excused_once(enum engine_kind kind)
{
	struct fp_path_state *state;
	struct flight flight;

	engine_start(&flight.engine, kind, 1);
	launch(&flight, return_paths[0], 0);
	state = &flight.engine.instance->maps.states[SLOT];
	state->heard_seq = SEQ - 2 * FP_LOST_BITS;
	/* The first is too old to have a bit. The second has one, but its flight is another's. */
	lost_bit_set(state, SEQ - FP_FLIGHTS);
	for (uint32_t age = FP_LOST_BITS; age >= FP_FLIGHTS; age /= FP_LOST_BITS / FP_FLIGHTS) {
		sign(&flight, PATH_ID, SEQ - age);
		expect(&flight, ENGINE_CONSUMED, FP_REASON_PROBE_LATE, FP_FATE_PENDING);
		expect(&flight, ENGINE_CONSUMED, FP_REASON_PROBE_STALE, FP_FATE_PENDING);
	}
	/* Later probes may have come back meanwhile, through another receive queue. */
	state->heard_seq = SEQ + 1;
	sign(&flight, PATH_ID, SEQ);
	*flight.word = flight_with(*flight.word, FP_FATE_LOST, 0);
	lost_bit_set(state, SEQ);
	expect(&flight, ENGINE_CONSUMED, FP_REASON_PROBE_LATE, FP_FATE_LOST);
	expect(&flight, ENGINE_CONSUMED, FP_REASON_PROBE_LATE, FP_FATE_LOST);
	assert_int_equal(state->to_file.excused, 3);
	engine_stop(&flight.engine);
}

/* The reference implementation's vector for the key 00..0f and the message 00..0f. */
static void siphash_matches_its_reference(void **state)
{
	assert_int_equal(siphash(0x0706050403020100, 0x0f0e0d0c0b0a0908, 0x0706050403020100,
				 0x0f0e0d0c0b0a0908),
			 0x3f2acc7f57c29bdb);
}

RUN_TESTS(ENGINE_TESTS(claimed_once_on_every_return_path),
	  ENGINE_TESTS(cut_short_it_is_passed_and_settles_nothing),
	  ENGINE_TESTS(any_bit_of_its_identity_changed_makes_it_foreign),
	  ENGINE_TESTS(old_or_misplaced_it_hides_no_loss), ENGINE_TESTS(late_it_is_excused_once),
	  ENGINE_TESTS(any_bit_of_its_padding_changed_makes_it_corrupt),
	  TEST(the_nic_times_it_only_while_its_clock_makes_sense),
	  TEST(siphash_matches_its_reference))
