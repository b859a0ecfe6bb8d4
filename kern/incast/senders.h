/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Sender tables: the shares of a busy port that its sources, destinations and queue pairs have.
 * There are fewer tables than ports, and the busiest ports get them.
 */
#pragma once
#include "kern/env/env.h"

#define SENDER_PROBES 16

/* A port is judged in two ways, each with sender tables of its own. */
enum sender_table_kind {
	SENDERS_OF_WINDOW,
	SENDERS_OF_POLL_INTERVAL,
};

/* Shifts every share right: by one to forget slowly, or by 63 to forget all. */
FP_GLOBAL int senders_fade(struct fp_incast *table, __u64 shift)
{
	if (!table)
		return 0;
	shift &= 63;
	table->bytes >>= shift;
	table->marked_bytes >>= shift;
	table->not_roce_bytes >>= shift;
	table->queue_bytes = table->delay_ns = table->queue = table->ttl = 0;
	for (__u32 i = 0; i < FP_INCAST_PAIRS; i++)
		table->pairs[i].bytes >>= shift;
	for (__u32 i = 0; i < FP_INCAST_FLOWS; i++)
		table->flows[i].bytes >>= shift;
	return 0;
}

/* Copies the fields that describe the senders. */
FP_GLOBAL int senders_copy(struct fp_incast *to, const struct fp_incast *from)
{
	for (__u32 i = offsetof(struct fp_incast, bytes) / sizeof(__u64);
	     to && from && i < sizeof(*to) / sizeof(__u64); i++)
		((__u64 *)to)[i] = READ_ONCE(((const __u64 *)from)[i]);
	return 0;
}

/* The bytes of the largest sender, where all that is not RoCE counts as one. */
FP_GLOBAL __u64 senders_largest(const struct fp_incast *table)
{
	__u64 largest;

	if (!table)
		return 0;
	largest = table->not_roce_bytes;
	for (__u32 i = 0; i < FP_INCAST_PAIRS; i++) {
		__u64 excess = table->pairs[i].bytes - largest;

		/* No branch: the verifier would follow it both ways in every iteration. */
		largest += excess & ((excess >> 63) - 1);
		fp_opaque(largest);
	}
	return largest;
}

/* Whether the senders other than the largest carry a tenth of a port with this load. */
FP_INLINE bool senders_are_several(const struct fp_incast *table, __u64 load_permille)
{
	return (table->bytes - senders_largest(table)) * load_permille >= 100 * table->bytes;
}

/* Returns the slot of the sample's pair. A new pair replaces the lightest one near its hash. */
FP_GLOBAL __u32 senders_pair_slot(struct fp_incast *table, const struct fp_sample *sample,
				  __u32 hash)
{
	__u64 least = ~0ULL, lightest = 0;

	if (!table || !sample)
		return 0;
	for (__u32 step = 0; step < SENDER_PROBES; step++) {
		__u64 i = fp_bound(hash + step, FP_INCAST_PAIRS);
		const struct fp_incast_pair *pair = &table->pairs[i];

		if (addr_equal(&pair->src, &sample->src) && addr_equal(&pair->dst, &sample->dst))
			return i;
		if (pair->bytes < least) {
			least = pair->bytes;
			lightest = i;
		}
	}
	table->pairs[fp_bound(lightest, FP_INCAST_PAIRS)] =
		(struct fp_incast_pair){ .src = sample->src, .dst = sample->dst };
	return lightest;
}

/* The same for one of that pair's queue pairs. */
FP_GLOBAL __u32 senders_flow_slot(struct fp_incast *table, __u32 pair, __u32 hash, __u32 qp)
{
	__u64 least = ~0ULL, lightest = 0;

	for (__u32 step = 0; table && step < SENDER_PROBES; step++) {
		__u64 i = fp_bound(hash + qp * 0x9e3779b1U + step, FP_INCAST_FLOWS);
		const struct fp_incast_flow *flow = &table->flows[i];

		if (!((flow->qp ^ qp) | (flow->pair ^ pair) | (flow->pair_check ^ hash >> 16)))
			return i;
		if (flow->bytes < least) {
			least = flow->bytes;
			lightest = i;
		}
	}
	if (table)
		table->flows[fp_bound(lightest, FP_INCAST_FLOWS)] =
			(struct fp_incast_flow){ .qp = qp, .pair = pair, .pair_check = hash >> 16 };
	return lightest;
}

FP_INLINE void senders_note_queue(struct fp_incast *table, const struct fp_point *point)
{
	if (point->queue_bytes > table->queue_bytes)
		table->queue_bytes = point->queue_bytes;
	if (point->delay_ns > table->delay_ns)
		table->delay_ns = point->delay_ns;
	if (point->queue)
		table->queue = point->queue;
}

/* Counts the batch toward the sender of `sample`. */
FP_GLOBAL int senders_add(struct fp_incast *table, const struct fp_sample *sample,
			  const struct fp_byte_batch *batch)
{
	struct fp_incast_flow *flow;
	struct fp_incast_pair *pair;
	__u32 hash, slot;

	if (!table || !sample || !batch)
		return 0;
	table->bytes += batch->bytes;
	if (batch->not_roce) {
		table->not_roce_bytes += batch->bytes;
		return 0;
	}
	hash = fp_pair_hash(&sample->src, &sample->dst);
	slot = senders_pair_slot(table, sample, hash);
	pair = &table->pairs[fp_bound(slot, FP_INCAST_PAIRS)];
	pair->bytes += batch->bytes;
	pair->vni = sample->vni;
	slot = senders_flow_slot(table, slot, hash, sample->qp);
	flow = &table->flows[fp_bound(slot, FP_INCAST_FLOWS)];
	flow->bytes += batch->bytes;
	flow->source_port = sample->entropy;
	flow->mrc_port = sample->port == FP_UDP_MRC;
	table->marked_bytes += batch->bytes * sample->marked;
	if (!table->ttl || sample->ttl < table->ttl)
		table->ttl = sample->ttl;
	senders_note_queue(table, &sample->point);
	return 0;
}

/* Returns NULL for a negative index. */
FP_INLINE struct fp_incast *sender_table_at(const struct fp_config *config,
					    enum sender_table_kind kind, long index)
{
	if (index < 0)
		return NULL;
	if (kind == SENDERS_OF_WINDOW)
		return fp_lookup(watches,
				 index & (fp_entries_watches(0, config->flow_capacity) - 1));
	return fp_lookup(poll_senders,
			 index & (fp_entries_poll_senders(0, config->flow_capacity) - 1));
}

/* A table whose port has been idle for a window is free. */
FP_INLINE __u64 sender_table_weight(const struct fp_incast *table, __u64 now_ns)
{
	return now_ns > table->end_ns + table->window_ns ? 0 : table->load_permille;
}

FP_INLINE void sender_table_release(struct fp_incast *table)
{
	table->owner_tag = table->load_permille = 0;
}

/*
 * Returns the index of the port's sender table, or -1. A port that has none takes over the table
 * of one whose load is below `load_permille`.
 */
FP_GLOBAL long sender_table_find(__u32 kind, __u64 tag, __u64 load_permille, __u64 now_ns)
{
	const struct fp_config *config = fp_lookup(config, 0);
	struct fp_incast *table;
	long lightest = -1;

	if (!config)
		return -1;
	for (__u32 way = 0; way < FP_SENDER_TABLE_WAYS; way++) {
		long index = (__u32)(tag >> 8) % (1U << 30) + way;
		__u64 weight;

		table = sender_table_at(config, kind, index);
		if (!table)
			return -1;
		weight = sender_table_weight(table, now_ns);
		if (table->owner_tag == tag && weight)
			return index;
		if (weight < load_permille) {
			load_permille = weight;
			lightest = index;
		}
	}
	table = sender_table_at(config, kind, lightest);
	if (!table)
		return -1;
	table->owner_tag = tag;
	table->start_ns = now_ns;
	senders_fade(table, 63);
	return lightest;
}
