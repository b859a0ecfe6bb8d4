/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Incast detection, for our own ports and the switches' alike. A port is hot while its window is
 * over the threshold and the senders other than the largest carry a tenth of it:
 *
 *	every port: its load  -->  a warm one: a watch on who sends  -->  a hot one: a record
 *
 * The window is judged whenever bytes arrive, so no timer is needed. Whether the senders share a
 * destination, or merely collide, is for the record's reader to see.
 */
#pragma once
#include "kern/env/event.h"
#include "kern/incast/egress.h"
#include "kern/incast/senders.h"

/* How long a port's largest sample sets its window, after the sampling rate has been raised. */
#define SAMPLE_MEMORY_NS (30 * FP_NS_PER_S)

FP_INLINE __u64 line_time_ns(__u64 bytes, __u64 speed_bps)
{
	__u64 mbps = speed_bps / 1000000;

	return bytes * 8000 / (mbps + !mbps);
}

FP_INLINE struct fp_incast *incast_at(const struct fp_config *config, __u64 id)
{
	return fp_lookup(incasts, id & (fp_entries_incasts(0, config->flow_capacity) - 1));
}

/* The port's record, if that may yet go on. */
FP_INLINE struct fp_incast *incast_open_at(const struct fp_config *config,
					   const struct fp_egress *egress, __u64 now_ns)
{
	struct fp_incast *incast = egress->incast_id ? incast_at(config, egress->incast_id) : NULL;

	if (!incast || incast->id != egress->incast_id ||
	    now_ns > incast->end_ns + FP_INCAST_HOLD_NS(incast->window_ns))
		return NULL;
	return incast;
}

/* A window is hot only once it has filled, so the record takes in the buckets that filled it. */
FP_GLOBAL int incast_catch_up(struct fp_incast *incast, const struct fp_egress *egress)
{
	__u64 from_ns = 0;

	if (!incast || !egress)
		return 0;
	for (__u64 age = FP_WINDOW_BUCKETS; age--;) {
		__u64 start_ns = (egress->epoch - age) * egress->bucket_ns;
		__u64 busy_ns = egress->busy_ns[fp_bound(egress->epoch - age, FP_WINDOW_BUCKETS)];

		if (!from_ns && start_ns >= incast->end_ns && 2 * busy_ns > egress->bucket_ns)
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

FP_GLOBAL int incast_begin(struct fp_egress *egress, struct fp_incast *watch, __u32 port)
{
	const struct fp_config *config = fp_lookup(config, 0);
	struct fp_feed *feed = fp_lookup(feed, 0);
	struct fp_event event = { .record = { FP_RECORD_INCAST, port } };
	struct fp_incast *incast;

	if (!egress || !watch || !config || !feed)
		return 0;
	event.record.time_ns = egress->last_ns;
	event.subject = egress->incast_id = __sync_fetch_and_add(&feed->incasts, 1) + 1;
	incast = incast_at(config, event.subject);
	if (!incast)
		return 0;
	fp_publish(&incast->id, 0);
	watch_copy(incast, watch);
	watch->id = watch->busy_ns = 0;
	incast->key = egress->key;
	incast->start_ns = incast->end_ns = incast->hot_ns = incast->busy_ns = 0;
	incast_catch_up(incast, egress);
	fp_publish(&incast->id, event.subject);
	egress->hot = true;
	event_raise(&event);
	return 0;
}

/* Whether the watch has seen enough, and the lesser senders really carry their tenth. */
FP_INLINE bool watch_confirms(const struct fp_incast *watch, struct fp_egress *egress)
{
	if (4 * line_time_ns(watch->bytes, watch->speed_bps) < watch->window_ns ||
	    egress->checked_epoch == egress->epoch)
		return false;
	egress->checked_epoch = egress->epoch;
	return (watch->bytes - watch_largest(watch)) * watch->busy_ns >= 100 * watch->bytes;
}

/* For a port with no open record. */
FP_GLOBAL int incast_suspect(struct fp_egress *egress, __u64 tag, __u32 hot)
{
	const struct fp_config *config = fp_lookup(config, 0);
	const struct fp_cpu *cpu = fp_this_cpu();
	struct fp_incast *watch;
	__u64 load;
	long index;

	if (!egress || !config || !cpu)
		return 0;
	egress->incast_id = 0;
	load = 1 + 1000 * egress->busy_sum_ns / (egress_span_ns(egress) + 1);
	index = watch_find(tag, hot || egress_is_warm(egress) ? load : 0, egress->last_ns);
	watch = index < 0 ? NULL : watch_at(config, index);
	if (!watch)
		return 0;
	watch->busy_ns = load;
	watch->end_ns = egress->last_ns;
	watch->window_ns = egress_window_ns(egress);
	watch->speed_bps = cpu->credit.speed_bps;
	watch->quantum_bytes = cpu->credit.quantum_bytes;
	if (watch->end_ns > watch->start_ns + watch->window_ns) {
		watch->start_ns = watch->end_ns;
		watch_fade(watch, 1);
	}
	watch_add(watch, &cpu->sample, cpu->credit.bytes);
	if (hot && watch_confirms(watch, egress))
		incast_begin(egress, watch, cpu->sample.record.port);
	return 0;
}

/* Fills in the credit's speed and window. Returns false if the samples are too few to judge by. */
FP_GLOBAL int egress_sampled(struct fp_egress *egress, struct fp_credit *credit, __u64 now_ns)
{
	if (!egress || !credit)
		return false;
	if (credit->bytes > egress->sample_bytes ||
	    now_ns > egress->sample_bytes_ns + SAMPLE_MEMORY_NS)
		egress->sample_bytes = credit->bytes;
	if (2 * credit->bytes > egress->sample_bytes)
		egress->sample_bytes_ns = now_ns;
	credit->quantum_bytes = egress->sample_bytes;
	if (egress->speed_bps)
		credit->speed_bps = egress->speed_bps;
	if (credit->speed_bps)
		credit->window_ns = fp_sampled_window_ns(egress->sample_bytes, credit->speed_bps);
	return credit->window_ns && credit->window_ns <= FP_MAX_WINDOW_NS;
}

FP_INLINE int egress_judge(const struct fp_config *config, struct fp_cpu *cpu,
			   struct fp_egress *egress, __u64 tag)
{
	__u64 now_ns, busy_ns, permille, most_lead_ns;
	struct fp_incast *incast;
	bool hot;

	now_ns = cpu->sample.record.time_ns > egress->last_ns ? cpu->sample.record.time_ns :
								egress->last_ns;
	egress->last_ns = now_ns;
	permille = config->incast_permille;
	most_lead_ns = cpu->credit.window_ns / METERED_LEAD_SHARE;
	if (!cpu->credit.window_ns) {
		if (!egress_sampled(egress, &cpu->credit, now_ns))
			return 0;
		most_lead_ns = SAMPLED_LEAD_SAMPLES * cpu->credit.window_ns / FP_WINDOW_SAMPLES;
		/* Half a standard error of benefit of the doubt. */
		permille -= permille / 40;
	}
	busy_ns = line_time_ns(cpu->credit.bytes, cpu->credit.speed_bps);
	egress_slide(egress, cpu->credit.window_ns, now_ns);
	egress_add(egress, fp_pair_hash(&cpu->sample.src, &cpu->sample.dst), busy_ns, most_lead_ns);

	incast = incast_open_at(config, egress, now_ns);
	hot = egress_is_hot(egress, permille, incast);
	if (!incast)
		return incast_suspect(egress, tag, hot);
	if (hot && egress->hot) {
		incast->busy_ns += busy_ns;
		incast->hot_ns += now_ns - incast->end_ns;
		incast->end_ns = now_ns;
	} else if (hot) {
		incast_catch_up(incast, egress);
	}
	egress->hot = hot;
	return hot ? watch_add(incast, &cpu->sample, cpu->credit.bytes) : 0;
}

/* A switch that samples both ways would have each packet counted twice. */
FP_INLINE bool egress_takes(struct fp_egress *egress, const struct fp_point *point)
{
	egress->samples_own |= point->leaving;
	return point->leaving || !egress->samples_own;
}

/* Takes the CPU's credit. Returns false, having done nothing, if another CPU is in the port's set.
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
	else if (egress_takes(egress, &cpu->sample.point))
		egress_judge(config, cpu, egress, tag);
	fp_publish(&set->locked, 0);
	return true;
}

/* Adds to the open record of the port that the CPU's credit names, if it has one. */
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
