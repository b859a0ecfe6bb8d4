/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Who is sending through a busy port: the shares of its sources, destinations and queue pairs. */
#pragma once
#include "kern/env/env.h"

#define WATCH_PROBES 16
#define WATCH_WORDS (sizeof(struct fp_incast) / sizeof(__u64))

/* Shifts every share right: by one to forget slowly, or by 63 to forget all. */
FP_GLOBAL int watch_fade(struct fp_incast *watch, __u64 shift)
{
	if (!watch)
		return 0;
	shift &= 63;
	watch->bytes >>= shift;
	watch->marked_bytes >>= shift;
	watch->cnps = watch->drops = watch->discards = 0;
	watch->queue_bytes = watch->delay_ns = watch->queue = watch->ttl = 0;
	for (__u32 i = 0; i < FP_INCAST_PAIRS; i++)
		watch->pairs[i].bytes >>= shift;
	for (__u32 i = 0; i < FP_INCAST_FLOWS; i++)
		watch->flows[i].bytes >>= shift;
	return 0;
}

/* All but the id. */
FP_GLOBAL int watch_copy(struct fp_incast *to, const struct fp_incast *from)
{
	for (__u32 i = 1; to && from && i < WATCH_WORDS; i++)
		((__u64 *)to)[i] = READ_ONCE(((const __u64 *)from)[i]);
	return 0;
}

FP_GLOBAL __u64 watch_largest(const struct fp_incast *watch)
{
	__u64 largest = 0;

	for (__u32 i = 0; watch && i < FP_INCAST_PAIRS; i++) {
		__u64 excess = watch->pairs[i].bytes - largest;

		/* A maximum without a branch, which the verifier would follow both ways each time.
		 */
		largest += excess & ((excess >> 63) - 1);
		fp_opaque(largest);
	}
	return largest;
}

/* Returns the pair's place, having taken over the lightest near its hash if it had none. */
FP_GLOBAL __u32 watch_pair(struct fp_incast *watch, const struct fp_sample *sample, __u32 hash)
{
	__u64 least = ~0ULL, lightest = 0;

	if (!watch || !sample)
		return 0;
	for (__u32 step = 0; step < WATCH_PROBES; step++) {
		__u64 i = fp_bound(hash + step, FP_INCAST_PAIRS);
		const struct fp_incast_pair *pair = &watch->pairs[i];

		if (addr_equal(&pair->src, &sample->src) && addr_equal(&pair->dst, &sample->dst))
			return i;
		if (pair->bytes < least) {
			least = pair->bytes;
			lightest = i;
		}
	}
	watch->pairs[fp_bound(lightest, FP_INCAST_PAIRS)] =
		(struct fp_incast_pair){ sample->src, sample->dst };
	return lightest;
}

/* Likewise. */
FP_GLOBAL __u32 watch_flow(struct fp_incast *watch, __u32 pair, __u32 hash, __u32 qp)
{
	__u64 least = ~0ULL, lightest = 0;

	for (__u32 step = 0; watch && step < WATCH_PROBES; step++) {
		__u64 i = fp_bound(hash + qp * 0x9e3779b1U + step, FP_INCAST_FLOWS);
		const struct fp_incast_flow *flow = &watch->flows[i];

		if (!((flow->qp ^ qp) | (flow->pair ^ pair) | (flow->pair_check ^ hash >> 16)))
			return i;
		if (flow->bytes < least) {
			least = flow->bytes;
			lightest = i;
		}
	}
	if (watch)
		watch->flows[fp_bound(lightest, FP_INCAST_FLOWS)] =
			(struct fp_incast_flow){ .qp = qp, .pair = pair, .pair_check = hash >> 16 };
	return lightest;
}

FP_GLOBAL int watch_add(struct fp_incast *watch, const struct fp_sample *sample, __u64 bytes)
{
	struct fp_incast_flow *flow;
	__u32 hash, pair;

	if (!watch || !sample)
		return 0;
	hash = fp_pair_hash(&sample->src, &sample->dst);
	pair = watch_pair(watch, sample, hash);
	watch->pairs[fp_bound(pair, FP_INCAST_PAIRS)].bytes += bytes;
	flow = &watch->flows[fp_bound(watch_flow(watch, pair, hash, sample->qp), FP_INCAST_FLOWS)];
	flow->bytes += bytes;
	flow->source_port = sample->entropy;
	flow->mrc_port = sample->port == FP_UDP_MRC;
	watch->bytes += bytes;
	watch->marked_bytes += bytes * sample->marked;
	if (!watch->ttl || sample->ttl < watch->ttl)
		watch->ttl = sample->ttl;
	if (sample->point.queue_bytes > watch->queue_bytes)
		watch->queue_bytes = sample->point.queue_bytes;
	if (sample->point.delay_ns > watch->delay_ns)
		watch->delay_ns = sample->point.delay_ns;
	if (sample->point.queue)
		watch->queue = sample->point.queue;
	return 0;
}

FP_INLINE struct fp_incast *watch_at(const struct fp_config *config, __u64 index)
{
	return fp_lookup(watches, index & (fp_entries_watches(0, config->flow_capacity) - 1));
}

FP_INLINE __u64 watch_weight(const struct fp_incast *watch, __u64 now_ns)
{
	return now_ns > watch->end_ns + watch->window_ns ? 0 : watch->busy_ns;
}

/* The index of the port's watch, or -1. With a `load`, it takes over that of a less busy port. */
FP_GLOBAL long watch_find(__u64 tag, __u64 load, __u64 now_ns)
{
	const struct fp_config *config = fp_lookup(config, 0);
	struct fp_incast *watch;
	__u64 lightest = ~0ULL;

	for (__u32 way = 0; config && way < FP_WATCH_WAYS; way++) {
		__u64 index = (__u32)(tag >> 8) % (1U << 30) + way;

		watch = watch_at(config, index);
		if (watch && watch->id == tag && watch_weight(watch, now_ns))
			return (long)index;
		if (watch && watch_weight(watch, now_ns) < load) {
			load = watch_weight(watch, now_ns);
			lightest = index;
		}
	}
	watch = config && lightest != ~0ULL ? watch_at(config, lightest) : NULL;
	if (!watch)
		return -1;
	watch->id = tag;
	watch->start_ns = now_ns;
	watch_fade(watch, 63);
	return (long)lightest;
}
