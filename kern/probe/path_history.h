/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Files one probe's fate in a path's time buckets and RTT histogram. Only the pacer calls this. */
#pragma once

#include "kern/env/env.h"
#include "kern/probe/flight.h"

struct outcome {
	__u64 flight;
	__u32 outage_lost; /* probes now known to have been lost in an outage */
	__u32 outage_began;
	__u32 no_carrier;
	__u32 lost_back;
	struct fp_receive_counts received;
};

FP_INLINE __u32 flight_rtt_ns(__u64 flight)
{
	return flight_value(flight) * FP_FLIGHT_RTT_UNIT_NS;
}

FP_INLINE bool flight_has_rtt(__u64 flight)
{
	return flight_fate(flight) == FP_FATE_RETURNED && flight & FP_FLIGHT_TIMED;
}

FP_INLINE __u32 rtt_bin(__u32 rtt_ns)
{
	__u32 octave = fp_log2(rtt_ns);
	__u32 bin;

	if (octave < FP_RTT_FIRST_OCTAVE)
		return 0;
	bin = (octave - FP_RTT_FIRST_OCTAVE) * 4 + (rtt_ns >> (octave - 2) & 3);
	return bin < FP_RTT_BINS ? bin : FP_RTT_BINS - 1;
}

FP_INLINE __u32 saturating_add(__u32 count, __u32 more)
{
	return count + (__u64)more < FP_BUCKET_MAX_12_BITS ? count + more : FP_BUCKET_MAX_12_BITS;
}

FP_INLINE void bucket_add_rtt(struct fp_bucket *bucket, __u64 flight)
{
	__u32 rtt_ns = flight_rtt_ns(flight), bin = rtt_bin(rtt_ns);

	if (!bucket->rtt_count || rtt_ns < bucket->rtt_min_ns)
		bucket->rtt_min_ns = rtt_ns;
	if (bin > bucket->rtt_max_bin)
		bucket->rtt_max_bin = bin;
	bucket->rtt_software |= !(flight & FP_FLIGHT_HARDWARE);
	bucket->rtt_count += bucket->rtt_count != 0xffff;
}

FP_GLOBAL int bucket_add(struct fp_bucket *bucket, __u32 epoch, const struct outcome *outcome)
{
	__u32 sent, lost, large;

	if (!bucket || !outcome)
		return 0;
	if (bucket->epoch != epoch) {
		/* Counts first: a reader must not take the old ones for the new epoch's. */
		*bucket = (struct fp_bucket){ .epoch = bucket->epoch };
		fp_publish(&bucket->epoch, epoch);
	}
	sent = flight_fate(outcome->flight) != FP_FATE_UNSENT;
	lost = flight_fate(outcome->flight) == FP_FATE_LOST;
	large = sent && outcome->flight & FP_FLIGHT_LARGE;
	bucket->sent += sent;
	bucket->lost += lost;
	bucket->large_sent += large;
	bucket->large_lost += large & lost;
	bucket->outage_lost += outcome->outage_lost;
	bucket->no_carrier += outcome->no_carrier;
	bucket->corrupt += !!(outcome->flight & FP_FLIGHT_CORRUPT);
	bucket->lost_back += outcome->lost_back;
	bucket->excused += outcome->received.excused;
	bucket->duplicated = saturating_add(bucket->duplicated, outcome->received.duplicated);
	bucket->reordered = saturating_add(bucket->reordered, outcome->received.reordered);
	bucket->outages += outcome->outage_began && bucket->outages != 0xff;
	if (flight_has_rtt(outcome->flight))
		bucket_add_rtt(bucket, outcome->flight);
	return 0;
}

FP_GLOBAL int histogram_add(struct fp_path_state *state, __u32 bin)
{
	if (!state || ++state->rtt_bins[fp_bound(bin, FP_RTT_BINS)] != ~0U)
		return 0;
	for (__u32 i = 0; i < FP_RTT_BINS; i++)
		state->rtt_bins[i] /= 2;
	return 0;
}

FP_INLINE void history_add(struct fp_history *history, struct fp_path_state *state,
			   const struct outcome *outcome, __u64 now_ns)
{
	__u32 second = now_ns / FP_FINE_NS, minute = now_ns / FP_COARSE_NS;

	state->sent += flight_fate(outcome->flight) != FP_FATE_UNSENT;
	state->no_carrier += outcome->no_carrier;
	state->corrupt += !!(outcome->flight & FP_FLIGHT_CORRUPT);
	state->lost_back += outcome->lost_back;
	state->excused += outcome->received.excused;
	state->duplicated += outcome->received.duplicated;
	state->reordered += outcome->received.reordered;
	state->lost += flight_fate(outcome->flight) == FP_FATE_LOST;
	if (outcome->flight & FP_FLIGHT_LARGE) {
		state->large_sent += flight_fate(outcome->flight) != FP_FATE_UNSENT;
		state->large_lost += flight_fate(outcome->flight) == FP_FATE_LOST;
	}
	state->outage_lost += outcome->outage_lost;
	state->outages += outcome->outage_began;
	if (flight_has_rtt(outcome->flight))
		histogram_add(state, rtt_bin(flight_rtt_ns(outcome->flight)));
	bucket_add(&history->fine[fp_bound(second % FP_BUCKETS, FP_BUCKETS)], second, outcome);
	bucket_add(&history->coarse[fp_bound(minute % FP_BUCKETS, FP_BUCKETS)], minute, outcome);
}
