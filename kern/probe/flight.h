/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The word that tracks a probe in flight (drawn in maps/path.h), and the probe's tag. */
#pragma once

#include "kern/env/env.h"
#include "kern/probe/siphash.h"

FP_INLINE __u64 *flight_of(struct fp_path_state *state, __u32 seq)
{
	return &state->flights[fp_bound(seq, FP_FLIGHTS)];
}

FP_INLINE enum fp_fate flight_fate(__u64 flight)
{
	return flight >> FP_FLIGHT_FATE_SHIFT;
}

FP_INLINE __u32 flight_value(__u64 flight)
{
	return flight >> FP_FLIGHT_VALUE_SHIFT & FP_FLIGHT_VALUE_MASK;
}

/* `flight` with its sequence number and flags, and a new fate and value. */
FP_INLINE __u64 flight_with(__u64 flight, enum fp_fate fate, __u64 value)
{
	return (flight & (FP_FLIGHT_LARGE | FP_FLIGHT_TIMED | 0xffffffffULL)) |
	       (__u64)fate << FP_FLIGHT_FATE_SHIFT |
	       (value & FP_FLIGHT_VALUE_MASK) << FP_FLIGHT_VALUE_SHIFT;
}

/* Ticks wrap at the width of a flight's value. */
FP_INLINE __u32 ticks_between(__u32 earlier, __u32 later)
{
	return (later - earlier) & FP_FLIGHT_VALUE_MASK;
}

FP_INLINE __u64 probe_tag(const struct fp_config *config, __u32 path_id, __u32 seq, __u64 sent_ns)
{
	return siphash(config->key[0], config->key[1], (__u64)path_id << 32 | seq, sent_ns);
}

FP_INLINE __u32 *departure_of(struct fp_path_state *state, __u32 seq)
{
	return &state->departures[fp_bound(seq, FP_FLIGHTS)];
}

/* When the probe was sent. One that layout 1 launched has no departure, and counts as sent now. */
FP_INLINE __u64 departure_ms(__u32 departure, __u64 now_ms)
{
	if (!(departure & FP_DEPARTURE_KNOWN))
		return now_ms;
	return now_ms - ((now_ms - departure) & FP_DEPARTURE_MS_MASK);
}

FP_INLINE __u64 *lost_word_of(struct fp_path_state *state, __u32 seq)
{
	return &state->lost_bits[fp_bound(seq / 64, FP_LOST_BITS / 64)];
}

FP_INLINE void lost_bit_set(struct fp_path_state *state, __u32 seq)
{
	__sync_fetch_and_or(lost_word_of(state, seq), 1ULL << seq % 64);
}

/* Clears the bit. Returns whether it was set, which only one caller can find. */
FP_INLINE bool lost_bit_take(struct fp_path_state *state, __u32 seq)
{
	__u64 *word = lost_word_of(state, seq), bit = 1ULL << seq % 64;

	return READ_ONCE(*word) & bit && __sync_fetch_and_and(word, ~bit) & bit;
}
