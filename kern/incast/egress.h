/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * The load of a port, over a sliding window. It costs a few hundred bytes, so every port of a
 * fabric can have one; only those that are busy with more than one sender get a watch.
 */
#pragma once
#include "kern/env/env.h"
#include "kern/roce/flow.h"

/* A new sender leads once it has outweighed this share of a window, which a hand-over then costs.
 */
#define METERED_LEAD_SHARE 24
/* Random samples interleave senders fully, so a short memory serves. */
#define SAMPLED_LEAD_SAMPLES 2

FP_INLINE struct fp_egress_set *egress_set(const struct fp_config *config, __u64 tag)
{
	return fp_lookup(egresses,
			 (tag >> 32) & (fp_entries_egresses(0, config->flow_capacity) - 1));
}

/* Returns FP_EGRESS_WAYS if it is not there. */
FP_GLOBAL __u32 egress_find(const struct fp_egress_set *set, __u64 tag)
{
	for (__u32 way = 0; set && way < FP_EGRESS_WAYS; way++)
		if (set->tags[way] == tag)
			return way;
	return FP_EGRESS_WAYS;
}

FP_INLINE __u64 egress_window_ns(const struct fp_egress *egress)
{
	return (__u64)egress->bucket_ns * FP_WINDOW_BUCKETS;
}

/* Its recent load in thousandths, above what it knows from the switch. */
FP_GLOBAL __u64 egress_weight(const struct fp_egress *egress, __u64 now_ns)
{
	__u64 window_ns;

	if (!egress || egress->declared)
		return 1ULL << 40;
	window_ns = egress_window_ns(egress);
	if (!window_ns || now_ns > egress->last_ns + FP_INCAST_HOLD_NS(window_ns))
		return !!egress->last_ns + !!egress->speed_bps;
	return 3 + 1000 * egress->busy_sum_ns / window_ns + 1000 * !!egress->incast_id;
}

/* With the set locked. Returns the way, or FP_EGRESS_WAYS if all hold heavier ones. */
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
	if (least > 2 && !newcomer_wins(4, least))
		return FP_EGRESS_WAYS;
	lightest = fp_bound(lightest, FP_EGRESS_WAYS);
	__builtin_memset(&set->ways[lightest], 0, sizeof(set->ways[0]));
	set->ways[lightest].key = *key;
	set->tags[lightest] = tag;
	return lightest;
}

/* A window that changes much starts afresh. */
FP_GLOBAL int egress_slide(struct fp_egress *egress, __u64 window_ns, __u64 now_ns)
{
	__u64 bucket_ns = window_ns / FP_WINDOW_BUCKETS, epoch, steps;

	if (!egress || !bucket_ns)
		return 0;
	if (8 * bucket_ns > 9ULL * egress->bucket_ns || 9 * bucket_ns < 8ULL * egress->bucket_ns) {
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

/* The leader is found by majority vote, with a bound on its lead. */
FP_GLOBAL int egress_add(struct fp_egress *egress, __u32 pair, __u64 busy_ns, __u64 most_lead_ns)
{
	__u64 at;

	if (!egress)
		return 0;
	at = fp_bound(egress->epoch, FP_WINDOW_BUCKETS);
	if (egress->busy_ns[at] + busy_ns > ~0U)
		return 0;
	egress->busy_ns[at] += busy_ns;
	egress->busy_sum_ns += busy_ns;
	if (pair == egress->leader) {
		egress->lead_ns += (__s64)busy_ns;
		if (egress->lead_ns > (__s64)most_lead_ns)
			egress->lead_ns = (__s64)most_lead_ns;
		return 0;
	}
	egress->crowd_ns[at] += busy_ns;
	egress->crowd_sum_ns += busy_ns;
	egress->lead_ns -= (__s64)busy_ns;
	if (egress->lead_ns < 0) {
		egress->leader = pair;
		egress->lead_ns = -egress->lead_ns;
	}
	return 0;
}

FP_INLINE __u64 egress_span_ns(const struct fp_egress *egress)
{
	return (FP_WINDOW_BUCKETS - 1) * (__u64)egress->bucket_ns + egress->last_ns -
	       egress->epoch * egress->bucket_ns;
}

/* Busy just now, and with more than one sender. */
FP_INLINE bool egress_is_warm(const struct fp_egress *egress)
{
	__u64 recent_ns = (__u64)egress->busy_ns[fp_bound(egress->epoch, FP_WINDOW_BUCKETS)] +
			  egress->busy_ns[fp_bound(egress->epoch - 1, FP_WINDOW_BUCKETS)];

	return 2 * recent_ns > egress->bucket_ns &&
	       50 * egress->crowd_sum_ns > egress_window_ns(egress);
}

/* `permille` is the threshold. The crowd's tenth is given some slack, since a watch checks it
 * exactly. */
FP_INLINE bool egress_is_hot(const struct fp_egress *egress, __u64 permille, bool staying)
{
	__u64 span_ns = egress_span_ns(egress);

	/* Easier to stay in than to enter, or a load near the threshold would be many incasts. */
	return 1000 * egress->busy_sum_ns >
		       (staying ? permille - permille / 8 : permille) * span_ns &&
	       100 * egress->crowd_sum_ns >= (staying ? 5 : 8) * span_ns;
}
