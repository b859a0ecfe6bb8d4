/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Files one probe's fate in a path's time buckets and RTT histogram. Only the pacer calls this. */
#pragma once

#include "kern/env/env.h"
#include "kern/probe/flight.h"

/* What one settled probe adds to its path's counts. */
struct outcome {
	__u64 flight;
	__u64 sent_ms;
	struct fp_receive_counts received;
	__u32 outage_lost; /* probes now known to have been lost in an outage */
	__u8 outage_began;
	__u8 no_carrier;
	__u8 lost_back;
	__u8 followup;
	__u8 event_began;
	__u8 delayed_event;
	__u8 delayed;
	__u8 detoured;
	__u32 dead_variants;
	__u32 reserved;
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

FP_GLOBAL int histogram_add(struct fp_path_state *state, __u32 bin)
{
	if (!state || ++state->rtt_bins[fp_bound(bin, FP_RTT_BINS)] != ~0U)
		return 0;
	for (__u32 i = 0; i < FP_RTT_BINS; i++)
		state->rtt_bins[i] /= 2;
	return 0;
}

/* Buckets and totals name these counts alike. Follow-up probes have counts of their own. */
#define COUNT_PROBE(counts, prefix, flight)                                   \
	do {                                                                  \
		if (flight_fate(flight) == FP_FATE_UNSENT)                    \
			break;                                                \
		(counts)->prefix##sent++;                                     \
		if ((flight)&FP_FLIGHT_LARGE)                                 \
			(counts)->prefix##large_sent++;                       \
		if (flight_fate(flight) != FP_FATE_LOST)                      \
			break;                                                \
		(counts)->prefix##lost++;                                     \
		(counts)->prefix##large_lost += !!((flight)&FP_FLIGHT_LARGE); \
	} while (0)

/* Whether the outcome adds to any of the rarer counts. Nearly all probes skip those. */
FP_INLINE bool outcome_is_eventful(const struct outcome *outcome)
{
	return outcome->flight & FP_FLIGHT_CORRUPT ||
	       flight_fate(outcome->flight) != FP_FATE_RETURNED ||
	       outcome->delayed | outcome->detoured | outcome->dead_variants |
		       outcome->received.excused | outcome->received.duplicated |
		       outcome->received.reordered;
}

FP_INLINE void bucket_add_rare(struct fp_bucket *bucket, const struct outcome *outcome)
{
	bucket->excused += outcome->received.excused;
	bucket->duplicated = saturating_add(bucket->duplicated, outcome->received.duplicated);
	bucket->reordered = saturating_add(bucket->reordered, outcome->received.reordered);
	if (outcome->followup) {
		bucket->followup_events += outcome->event_began;
		return;
	}
	bucket->outage_lost += outcome->outage_lost;
	bucket->outages += outcome->outage_began && bucket->outages != 0xff;
	bucket->no_carrier += outcome->no_carrier;
	bucket->corrupt += !!(outcome->flight & FP_FLIGHT_CORRUPT);
	bucket->lost_back += outcome->lost_back;
	bucket->loss_events += outcome->event_began;
	bucket->delayed_events += outcome->delayed_event;
	bucket->delayed += outcome->delayed;
	bucket->detoured += outcome->detoured;
	bucket->dead_variants += outcome->dead_variants;
	bucket->last_run += outcome->no_carrier || flight_fate(outcome->flight) == FP_FATE_LOST;
}

FP_GLOBAL int bucket_add_any(struct fp_bucket *bucket, __u32 epoch, const struct outcome *outcome)
{
	if (!bucket || !outcome)
		return 0;
	if (bucket->epoch != epoch) {
		/* Counts first: a reader must not take the old ones for the new epoch's. */
		*bucket = (struct fp_bucket){ .epoch = bucket->epoch, .counts_events = true };
		fp_publish(&bucket->epoch, epoch);
	}
	if (outcome_is_eventful(outcome))
		bucket_add_rare(bucket, outcome);
	if (outcome->followup) {
		COUNT_PROBE(bucket, followup_, outcome->flight);
		return 0;
	}
	COUNT_PROBE(bucket, , outcome->flight);
	if (flight_fate(outcome->flight) == FP_FATE_RETURNED) {
		bucket->last_run = 0;
		bucket->ends_detoured = outcome->detoured;
	}
	if (flight_has_rtt(outcome->flight))
		bucket_add_rtt(bucket, outcome->flight);
	return 0;
}

/* Nearly every probe is small, untimed and back in order, and only needs counting. */
FP_INLINE void bucket_add(struct fp_bucket *bucket, __u32 epoch, const struct outcome *outcome,
			  bool ordinary)
{
	if (likely(ordinary && bucket->epoch == epoch && !bucket->last_run &&
		   !bucket->ends_detoured))
		bucket->sent++;
	else
		bucket_add_any(bucket, epoch, outcome);
}

FP_INLINE void totals_add_rare(struct fp_path_state *state, const struct outcome *outcome)
{
	state->excused += outcome->received.excused;
	state->duplicated += outcome->received.duplicated;
	state->reordered += outcome->received.reordered;
	if (outcome->followup) {
		state->followup_events += outcome->event_began;
		return;
	}
	state->outage_lost += outcome->outage_lost;
	state->outages += outcome->outage_began;
	state->no_carrier += outcome->no_carrier;
	state->corrupt += !!(outcome->flight & FP_FLIGHT_CORRUPT);
	state->lost_back += outcome->lost_back;
	state->loss_events += outcome->event_began;
	state->delayed_events += outcome->delayed_event;
	state->delayed += state->delayed_events ? outcome->delayed : 0;
	state->detoured += outcome->detoured;
	state->dead_variants += outcome->dead_variants;
}

/* Probes settle in the order of sending, so a path's buckets are filled in order too. */
FP_INLINE void history_add(struct fp_history *history, struct fp_path_state *state,
			   const struct outcome *outcome)
{
	__u32 second = outcome->sent_ms / (FP_FINE_NS / FP_NS_PER_MS);
	__u32 minute = outcome->sent_ms / (FP_COARSE_NS / FP_NS_PER_MS);
	bool eventful = outcome_is_eventful(outcome);
	bool ordinary = !eventful && !outcome->followup &&
			!(outcome->flight & (FP_FLIGHT_LARGE | FP_FLIGHT_TIMED));

	if (eventful)
		totals_add_rare(state, outcome);
	if (outcome->followup)
		COUNT_PROBE(state, followup_, outcome->flight);
	else
		COUNT_PROBE(state, , outcome->flight);
	if (flight_has_rtt(outcome->flight))
		histogram_add(state, rtt_bin(flight_rtt_ns(outcome->flight)));
	bucket_add(&history->fine[fp_bound(second % FP_BUCKETS, FP_BUCKETS)], second, outcome,
		   ordinary);
	bucket_add(&history->coarse[fp_bound(minute % FP_BUCKETS, FP_BUCKETS)], minute, outcome,
		   ordinary);
}
