/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * The load of a port over a sliding window. That takes a few hundred bytes, so every port of a
 * fabric can have it; only a port that is busy with more than one sender gets a sender table.
 */
#pragma once
#include "kern/env/env.h"
#include "kern/roce/flow.h"

/* Eviction weights. A port that carries traffic weighs WEIGHT_ACTIVE plus its load in permille. */
#define WEIGHT_ACTIVE 3
#define WEIGHT_HEARD 500 /* added while the port's counters or samples keep coming */
#define WEIGHT_HOT 1000	 /* added during an incast */
#define WEIGHT_DECLARED (1ULL << 40)

/* The vote for the leader takes all traffic that is not RoCE as one sender. */
#define NOT_ROCE_SENDER 1

FP_INLINE struct fp_egress_set *egress_set(const struct fp_config *config, __u64 tag)
{
	return fp_lookup(egresses,
			 (tag >> 32) & (fp_entries_egresses(0, config->flow_capacity) - 1));
}

/* Returns the way that has the tag, or FP_EGRESS_WAYS. */
FP_GLOBAL __u32 egress_find(const struct fp_egress_set *set, __u64 tag)
{
	for (__u32 way = 0; set && way < FP_EGRESS_WAYS; way++)
		if (set->tags[way] == tag)
			return way;
	return FP_EGRESS_WAYS;
}

FP_INLINE __u64 egress_window_ns(const struct fp_egress *egress)
{
	return egress->bucket_ns * FP_WINDOW_BUCKETS;
}

/* A full set evicts its lightest port. An idle one weighs 0 to 2, by how much is known of it. */
FP_GLOBAL __u64 egress_weight(const struct fp_egress *egress, __u64 now_ns)
{
	__u64 window_ns, heard_ns, weight = 0;

	if (!egress || egress->declared)
		return WEIGHT_DECLARED;
	heard_ns = egress->polled_ns ? egress->polled_ns : egress->source.last_ns;
	if (egress->members_bps || (heard_ns && now_ns < heard_ns + FP_AGENT_SILENCE_NS))
		weight = WEIGHT_HEARD;
	window_ns = egress_window_ns(egress);
	if (!window_ns || now_ns > egress->last_ns + FP_INCAST_HOLD_NS(window_ns))
		return weight + !!egress->last_ns + !!egress->speed_bps;
	return weight + WEIGHT_ACTIVE + 1000 * egress->busy_sum_ns / window_ns +
	       (egress->hot ? WEIGHT_HOT : 0);
}

/*
 * Finds the port in a set that the caller has locked, or makes room for it. Returns its way, or
 * FP_EGRESS_WAYS if every way holds a heavier port.
 */
FP_GLOBAL __u32 egress_enter(struct fp_egress_set *set, const struct fp_egress_key *key, __u64 tag,
			     __u64 now_ns)
{
	__u64 least = ~0ULL, lightest = egress_find(set, tag);

	if (!set || !key || lightest < FP_EGRESS_WAYS)
		return lightest;
	for (__u32 way = 0; way < FP_EGRESS_WAYS; way++) {
		__u64 weight = egress_weight(&set->ways[way], now_ns);

		if (weight < least) {
			least = weight;
			lightest = way;
		}
	}
	if (least >= WEIGHT_ACTIVE && !newcomer_wins(WEIGHT_ACTIVE + 1, least))
		return FP_EGRESS_WAYS;
	lightest = fp_bound(lightest, FP_EGRESS_WAYS);
	__builtin_memset(&set->ways[lightest], 0, sizeof(set->ways[0]));
	set->ways[lightest].key = *key;
	set->tags[lightest] = tag;
	return lightest;
}

/* Moves the window up to `now_ns`. If its length has changed by over an eighth, it starts empty. */
FP_GLOBAL int egress_slide(struct fp_egress *egress, __u64 window_ns, __u64 now_ns)
{
	__u64 bucket_ns = window_ns / FP_WINDOW_BUCKETS, epoch, steps;

	if (!egress || !bucket_ns)
		return 0;
	if (8 * bucket_ns > 9 * egress->bucket_ns || 9 * bucket_ns < 8 * egress->bucket_ns) {
		egress->bucket_ns = bucket_ns;
		egress->epoch = now_ns / bucket_ns - FP_WINDOW_BUCKETS;
	}
	epoch = now_ns / egress->bucket_ns;
	steps = epoch - egress->epoch;
	for (__u64 i = 0; i < FP_WINDOW_BUCKETS && i < steps; i++) {
		__u64 at = fp_bound(epoch - i, FP_WINDOW_BUCKETS);

		egress->busy_sum_ns -= egress->busy_ns[at];
		egress->crowd_sum_ns -= egress->crowd_ns[at];
		egress->busy_ns[at] = egress->crowd_ns[at] = 0;
	}
	if (!egress->busy_sum_ns)
		egress->lead_ns = egress->hot = 0;
	egress->epoch = epoch;
	return 0;
}

/*
 * Adds a sender's bytes to the open bucket. Returns whether that sender is not the leader. The
 * leader is found by majority vote, and its lead is bounded so that a successor soon replaces it.
 */
FP_GLOBAL int egress_add(struct fp_egress *egress, __u32 sender, __u64 busy_ns, __u64 most_lead_ns)
{
	__u64 at;

	if (!egress)
		return false;
	at = fp_bound(egress->epoch, FP_WINDOW_BUCKETS);
	egress->busy_ns[at] += busy_ns;
	egress->busy_sum_ns += busy_ns;
	if (sender == egress->leader) {
		egress->lead_ns += (__s64)busy_ns;
		if (egress->lead_ns > (__s64)most_lead_ns)
			egress->lead_ns = (__s64)most_lead_ns;
		return false;
	}
	egress->crowd_ns[at] += busy_ns;
	egress->crowd_sum_ns += busy_ns;
	egress->lead_ns -= (__s64)busy_ns;
	if (egress->lead_ns < 0) {
		egress->leader = sender;
		egress->lead_ns = -egress->lead_ns;
	}
	return true;
}

/* The time that the buckets cover, of which the open one is only partly over. */
FP_INLINE __u64 egress_span_ns(const struct fp_egress *egress)
{
	return (FP_WINDOW_BUCKETS - 1) * egress->bucket_ns + egress->last_ns -
	       egress->epoch * egress->bucket_ns;
}

/* Whether the port has been busy in the last two buckets, and has more than one sender. */
FP_INLINE bool egress_is_warm(const struct fp_egress *egress)
{
	__u64 recent_ns = egress->busy_ns[fp_bound(egress->epoch, FP_WINDOW_BUCKETS)] +
			  egress->busy_ns[fp_bound(egress->epoch - 1, FP_WINDOW_BUCKETS)];

	return 2 * recent_ns > egress->bucket_ns &&
	       50 * egress->crowd_sum_ns > egress_window_ns(egress);
}

/*
 * The least load, and the least part of it from other senders, that make a port hot. An incast is
 * easier to stay in than to enter, or a load near the threshold would be many incasts. The other
 * senders' tenth is given some slack here, since the sender table checks it exactly.
 */
FP_INLINE __u64 hot_load_permille(__u64 threshold_permille, bool staying)
{
	return staying ? threshold_permille - threshold_permille / 8 : threshold_permille;
}

FP_INLINE __u64 hot_others_permille(bool staying)
{
	return staying ? 50 : 80;
}

FP_INLINE bool egress_is_hot(const struct fp_egress *egress, __u64 threshold_permille, bool staying)
{
	__u64 span_ns = egress_span_ns(egress);

	return 1000 * egress->busy_sum_ns >
		       hot_load_permille(threshold_permille, staying) * span_ns &&
	       1000 * egress->crowd_sum_ns >= hot_others_permille(staying) * span_ns;
}
