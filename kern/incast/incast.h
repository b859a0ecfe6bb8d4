/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Incast detection, for our own ports and the switches' alike. A port is hot while its window is
 * over the threshold and the senders other than the largest carry a tenth of it:
 *
 *	every port: its load  -->  a warm one: a sender table  -->  a hot one: a record
 *
 * The window is judged whenever bytes arrive, so no timer is needed. The record's reader decides
 * whether the senders share a destination or merely collide. polls.h judges switch ports a second
 * way, by their counters.
 */
#pragma once
#include "kern/incast/polls.h"
#include "kern/incast/sampled.h"

/*
 * A new sender leads once it has outweighed this share of a window, which a hand-over then costs.
 */
#define METERED_LEAD_SHARE 24
/* Random samples interleave senders fully, so a lead of this many serves. */
#define SAMPLED_LEAD_SAMPLES 2

/* The record that the port's window raised, if the incast may yet go on. */
FP_INLINE struct fp_incast *incast_open_at(const struct fp_config *config,
					   const struct fp_egress *egress, __u64 now_ns)
{
	struct fp_incast *incast = incast_by_id(config, egress->incast_id);

	if (!incast || now_ns > incast->end_ns + FP_INCAST_HOLD_NS(incast->window_ns))
		return NULL;
	return incast;
}

/*
 * The age of the bucket from which on a sampled load is furthest above the threshold. A port that
 * was busy before its incast began is over half full in the earlier buckets too.
 */
FP_INLINE __u64 incast_onset(const struct fp_egress *egress, __u64 threshold_permille)
{
	__s64 excess = 0, most = 0;
	__u64 onset = 0;

	for (__u64 age = 0; egress && age < FP_WINDOW_BUCKETS; age++) {
		__s64 is_less;

		excess += 1000 * egress->busy_ns[fp_bound(egress->epoch - age, FP_WINDOW_BUCKETS)];
		if (age)
			excess -= hot_load_permille(threshold_permille, true) * egress->bucket_ns;
		/* No branch: the verifier would follow it both ways in every iteration. */
		is_less = (excess - most) >> 63;
		fp_opaque(is_less);
		most = (most & is_less) | (excess & ~is_less);
		onset = (onset & is_less) | (age & ~is_less);
	}
	return onset;
}

/* A window is hot only once it has filled, so the record takes in the buckets that filled it. */
FP_GLOBAL int incast_catch_up(struct fp_incast *incast, struct fp_egress *egress)
{
	const struct fp_config *config = fp_lookup(config, 0);
	const struct fp_cpu *cpu = fp_this_cpu();
	__u64 from_ns = 0, earliest_ns;

	if (!incast || !egress || !config || !cpu)
		return 0;
	earliest_ns = incast->end_ns;
	if (cpu->credit.sampled) {
		__u64 onset_ns = (egress->epoch - incast_onset(egress, config->incast_permille)) *
				 egress->bucket_ns;

		if (onset_ns > earliest_ns)
			earliest_ns = onset_ns;
	}
	egress->tail_busy_ns = 0;
	for (__u64 age = FP_WINDOW_BUCKETS; age--;) {
		__u64 start_ns = (egress->epoch - age) * egress->bucket_ns;
		__u64 busy_ns = egress->busy_ns[fp_bound(egress->epoch - age, FP_WINDOW_BUCKETS)];

		if (!from_ns && start_ns >= earliest_ns && 2 * busy_ns > egress->bucket_ns)
			from_ns = start_ns;
		fp_opaque(from_ns);
		incast->busy_ns += from_ns ? busy_ns : 0;
	}
	from_ns = from_ns ? from_ns : egress->last_ns;
	incast->start_ns = incast->start_ns ? incast->start_ns : from_ns;
	incast->hot_ns += egress->last_ns - from_ns;
	incast->end_ns = egress->last_ns;
	return 0;
}

FP_GLOBAL int incast_begin(struct fp_egress *egress, struct fp_incast *table, __u32 port)
{
	const struct fp_config *config = fp_lookup(config, 0);
	struct fp_incast *incast;

	if (!egress || !table || !config)
		return 0;
	egress->incast_id = incast_create(egress, table);
	sender_table_release(table);
	incast = incast_slot(config, egress->incast_id);
	if (!incast)
		return 0;
	incast_catch_up(incast, egress);
	egress->hot = true;
	incast_publish(incast, egress->incast_id, port);
	return 0;
}

/*
 * Whether the table holds enough bytes, and bears out the vote. It is read once a bucket at most.
 */
FP_INLINE bool sender_table_confirms(const struct fp_incast *table, struct fp_egress *egress)
{
	if (4 * fp_line_time_ns(table->bytes, table->speed_bps) < table->window_ns ||
	    egress->checked_epoch == egress->epoch)
		return false;
	egress->checked_epoch = egress->epoch;
	return senders_are_several(table, table->load_permille);
}

/* Keeps the sender table of a port that has no open record, and begins one if it is hot. */
FP_GLOBAL int incast_suspect(struct fp_egress *egress, __u64 tag, __u32 hot)
{
	const struct fp_config *config = fp_lookup(config, 0);
	const struct fp_cpu *cpu = fp_this_cpu();
	struct fp_incast *table;
	__u64 load;
	long index;

	if (!egress || !config || !cpu)
		return 0;
	egress->hot = false;
	load = 1 + 1000 * egress->busy_sum_ns / (egress_span_ns(egress) + 1);
	index = sender_table_find(SENDERS_OF_WINDOW, tag, hot || egress_is_warm(egress) ? load : 0,
				  egress->last_ns);
	table = sender_table_at(config, SENDERS_OF_WINDOW, index);
	if (!table)
		return 0;
	table->load_permille = load;
	table->end_ns = egress->last_ns;
	table->window_ns = egress_window_ns(egress);
	table->speed_bps = cpu->credit.speed_bps;
	table->speed_assumed = cpu->credit.speed_assumed;
	table->quantum_bytes = cpu->credit.quantum_bytes;
	if (table->end_ns > table->start_ns + table->window_ns) {
		table->start_ns = table->end_ns;
		senders_fade(table, 1);
	}
	senders_add(table, &cpu->sample, &cpu->credit);
	if (hot && sender_table_confirms(table, egress))
		incast_begin(egress, table, cpu->sample.record.port);
	return 0;
}

/* Adds the CPU's batch to the port's load. Returns the threshold, or 0 if it cannot be judged. */
FP_INLINE __u64 egress_account(struct fp_egress *egress, __u64 tag)
{
	const struct fp_config *config = fp_lookup(config, 0);
	struct fp_cpu *cpu = fp_this_cpu();
	__u64 permille, most_lead_ns;
	struct fp_byte_batch *batch;
	__u32 sender, from_other;

	if (!egress || !config || !cpu)
		return 0;
	batch = &cpu->credit;
	if (cpu->sample.record.time_ns > egress->last_ns)
		egress->last_ns = cpu->sample.record.time_ns;
	permille = config->incast_permille;
	most_lead_ns = batch->window_ns / METERED_LEAD_SHARE;
	if (!batch->window_ns) {
		if (!egress_prepare_sample(egress, batch, egress->last_ns))
			return 0;
		most_lead_ns = SAMPLED_LEAD_SAMPLES * batch->window_ns / FP_WINDOW_SAMPLES;
		permille = sampled_threshold_permille(egress, permille);
	}
	sender = batch->not_roce ? NOT_ROCE_SENDER :
				   fp_pair_hash(&cpu->sample.src, &cpu->sample.dst);
	egress_slide(egress, batch->window_ns, egress->last_ns);
	from_other = egress_add(egress, sender, fp_line_time_ns(batch->bytes, batch->speed_bps),
				most_lead_ns);
	if (egress->interval.start_ns)
		interval_add(egress, tag, from_other);
	return batch->provisional ? 0 : permille + !permille;
}

/*
 * Extends the record of a port that stays hot. A sampled window is long, and stays hot for most of
 * its length after the load has fallen, so its record only takes in a tail that is full by itself.
 */
FP_INLINE void incast_extend(struct fp_incast *incast, struct fp_egress *egress,
			     const struct fp_byte_batch *batch, __u64 permille)
{
	__u64 tail_ns = egress->last_ns - incast->end_ns;

	egress->tail_busy_ns += fp_line_time_ns(batch->bytes, batch->speed_bps);
	if (batch->sampled && 1000 * egress->tail_busy_ns < permille * tail_ns &&
	    tail_ns < 2 * incast->window_ns)
		return;
	incast->busy_ns += egress->tail_busy_ns;
	incast->hot_ns += tail_ns;
	incast->end_ns = egress->last_ns;
	egress->tail_busy_ns = 0;
}

FP_INLINE void egress_judge(const struct fp_config *config, struct fp_cpu *cpu,
			    struct fp_egress *egress, __u64 tag)
{
	__u64 permille = egress_account(egress, tag);
	struct fp_incast *incast;
	bool hot;

	if (!permille)
		return;
	incast = incast_open_at(config, egress, egress->last_ns);
	hot = egress_is_hot(egress, permille, incast);
	if (!incast) {
		incast_suspect(egress, tag, hot);
		return;
	}
	if (hot && egress->hot)
		incast_extend(incast, egress, &cpu->credit, permille);
	else if (hot)
		incast_catch_up(incast, egress);
	egress->hot = hot;
	if (hot)
		senders_add(incast, &cpu->sample, &cpu->credit);
}

/*
 * Takes the CPU's batch. Returns false, having done nothing, if another CPU holds the port's set.
 */
FP_GLOBAL int incast_account(void)
{
	const struct fp_config *config = fp_lookup(config, 0);
	struct fp_cpu *cpu = fp_this_cpu();
	struct fp_egress_set *set;
	struct fp_egress *egress;
	__u64 tag, way;

	if (!config || !cpu)
		return true;
	tag = fp_egress_tag(config->key[1], &cpu->credit.key);
	set = egress_set(config, tag);
	if (!set)
		return true;
	if (!fp_claim(&set->locked, 0, 1))
		return false;
	way = egress_enter(set, &cpu->credit.key, tag, cpu->sample.record.time_ns);
	egress = &set->ways[fp_bound(way, FP_EGRESS_WAYS)];
	if (way >= FP_EGRESS_WAYS)
		cpu->counters.ports_refused++;
	else if (egress_takes(egress, &cpu->sample.point, cpu->credit.bytes))
		egress_judge(config, cpu, egress, tag);
	fp_publish(&set->locked, 0);
	return true;
}

/* Adds CNPs or drops to the open record, if any, of the port that the CPU's batch names. */
FP_GLOBAL int incast_note(__u64 cnps, __u64 drops)
{
	const struct fp_config *config = fp_lookup(config, 0);
	const struct fp_cpu *cpu = fp_this_cpu();
	const struct fp_egress_set *set;
	struct fp_incast *incast;
	__u64 tag, way;

	if (!config || !cpu)
		return 0;
	tag = fp_egress_tag(config->key[1], &cpu->credit.key);
	set = egress_set(config, tag);
	way = egress_find(set, tag);
	if (!set || way >= FP_EGRESS_WAYS)
		return 0;
	incast = incast_open_at(config, &set->ways[fp_bound(way, FP_EGRESS_WAYS)],
				cpu->sample.record.time_ns);
	if (incast) {
		__sync_fetch_and_add(&incast->cnps, cnps);
		__sync_fetch_and_add(&incast->drops, drops);
	}
	return 0;
}
