/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Incast detection. Time is cut into windows, and a destination's window is hot when it is over
 * the port's threshold and the sources other than the largest carry a tenth of the port. Two hot
 * windows in a row open an incast; one alone may be a sender handing over to the next. Further
 * hot windows extend the same record.
 *
 * A window is judged when the first bytes of a later one arrive, so no timer is needed.
 */
#pragma once

#include "kern/env.h"
#include "kern/event.h"
#include "kern/flow.h"
#include "kern/parse.h"

#define SOURCE_PROBES 16

struct incast_credit {
	union fp_addr src;
	union fp_addr dst;
	__u64 now_ns;
	__u32 bytes;
	__u32 port;
};

FP_INLINE bool addr_same(const union fp_addr *a, const union fp_addr *b)
{
	return !((a->words[0] ^ b->words[0]) | (a->words[1] ^ b->words[1]));
}

/* Whether a hot window that starts at `start_ns` belongs to the target's current record. */
FP_INLINE bool incast_goes_on(const struct fp_incast *incast, __u64 start_ns)
{
	__u64 gap_ns = incast->id ? FP_INCAST_HOLD_NS(incast->window_ns) : 0;

	return incast->windows && start_ns <= incast->end_ns + gap_ns;
}

FP_GLOBAL __u32 largest_source_bytes(const struct fp_target *target)
{
	__u64 largest = 0;

	for (__u32 i = 0; target && i < FP_INCAST_SOURCES; i++) {
		__u64 excess = target->source_bytes[i] - largest;

		/* A maximum without a branch, which the verifier would follow both ways each time.
		 */
		largest += excess & ((excess >> 63) - 1);
		fp_opaque(largest);
	}
	return largest;
}

FP_INLINE bool window_is_hot(const struct fp_target *target, const struct fp_port *port)
{
	__u64 busy = port->busy_bytes, crowd = port->crowd_bytes;

	/* Easier to stay in than to enter, or a load near the threshold would be many incasts. */
	if (target->incast.id && incast_goes_on(&target->incast, target->window_start_ns)) {
		busy -= busy / 8;
		crowd /= 2;
	}
	return target->bytes > busy && target->bytes >= largest_source_bytes(target) + crowd;
}

/* Empties the window's counts; the record's are first scaled by `keep`, and gain `add` of them. */
FP_GLOBAL int sources_fold(struct fp_target *target, __u64 keep, __u64 add)
{
	for (__u32 i = 0; target && i < FP_INCAST_SOURCES; i++) {
		struct fp_incast_source *source = &target->incast.sources[i];

		source->bytes = source->bytes * keep + target->source_bytes[i] * add;
		target->source_bytes[i] = 0;
	}
	return 0;
}

FP_GLOBAL int incast_record(const struct fp_incast *incast, __u32 is_new)
{
	struct fp_incast *entry = incast ? fp_lookup(incasts, incast->id % FP_INCAST_LOG) : NULL;

	/* An incast so long that the log has gone all the way round does not overwrite a newer. */
	if (!entry || (!is_new && entry->id != incast->id))
		return 0;
	fp_publish(&entry->id, 0);
	entry->start_ns = incast->start_ns;
	entry->end_ns = incast->end_ns;
	entry->bytes = incast->bytes;
	entry->speed_bps = incast->speed_bps;
	entry->windows = incast->windows;
	entry->window_ns = incast->window_ns;
	entry->quantum_bytes = incast->quantum_bytes;
	entry->port = incast->port;
	entry->dst = incast->dst;
	for (__u32 i = 0; i < FP_INCAST_SOURCES; i++)
		entry->sources[i] = incast->sources[i];
	fp_publish(&entry->id, incast->id);
	return 0;
}

FP_INLINE void incast_open(struct fp_incast *incast, __u64 now_ns)
{
	struct fp_feed *feed = fp_lookup(feed, 0);
	struct fp_event event = {
		.record = { .kind = FP_RECORD_INCAST, .port = incast->port, .time_ns = now_ns },
	};

	if (!feed)
		return;
	incast->id = __sync_fetch_and_add(&feed->incasts, 1) + 1;
	incast_record(incast, true);
	event.subject = incast->id;
	event_raise(&event);
}

FP_GLOBAL int window_close(struct fp_target *target, const struct fp_port *port, __u64 now_ns)
{
	struct fp_incast *incast;
	bool hot, goes_on;

	if (!target || !port)
		return 0;
	incast = &target->incast;
	hot = window_is_hot(target, port);
	goes_on = incast_goes_on(incast, target->window_start_ns);
	sources_fold(target, goes_on, hot);
	if (!goes_on) {
		incast->id = incast->bytes = incast->windows = 0;
		incast->start_ns = target->window_start_ns;
	}
	if (!hot)
		return 0;

	incast->end_ns = target->window_start_ns + port->window_ns;
	incast->bytes += target->bytes;
	incast->windows++;
	incast->speed_bps = port->speed_bps;
	incast->window_ns = port->window_ns;
	incast->quantum_bytes = port->quantum_bytes;
	if (incast->id)
		incast_record(incast, false);
	else if (incast->windows > 1)
		incast_open(incast, now_ns);
	return 0;
}

/* Credits the source's entry, taking over the lightest near its hash if it has none. */
FP_GLOBAL int source_account(struct fp_target *target, const struct incast_credit *credit)
{
	__u64 least = ~0ULL, lightest = 0;
	__u32 home;

	if (!target || !credit)
		return 0;
	home = hash_pair(credit->src.words[0], credit->src.words[1]);
	for (__u32 step = 0; step < SOURCE_PROBES; step++) {
		__u64 i = fp_bound(home + step, FP_INCAST_SOURCES);
		__u64 weight = target->incast.sources[i].bytes + target->source_bytes[i];

		if (addr_same(&target->incast.sources[i].addr, &credit->src)) {
			target->source_bytes[i] += credit->bytes;
			return 0;
		}
		if (weight < least) {
			least = weight;
			lightest = i;
		}
	}
	lightest = fp_bound(lightest, FP_INCAST_SOURCES);
	target->incast.sources[lightest] = (struct fp_incast_source){ .addr = credit->src };
	target->source_bytes[lightest] = credit->bytes;
	return 0;
}

FP_INLINE bool target_matches(const struct fp_target *target, const struct incast_credit *credit)
{
	return target->incast.port == credit->port && addr_same(&target->incast.dst, &credit->dst);
}

/* Its recent bytes. */
FP_INLINE __u64 target_weight(const struct fp_target *target, __u64 now_ns)
{
	if (now_ns > target->window_start_ns + FP_INCAST_HOLD_NS(target->incast.window_ns))
		return 0;
	return target->bytes + target->last_bytes + target->incast.bytes;
}

/* Returns the way for the destination, or FP_TARGET_WAYS if all hold heavier ones. */
FP_GLOBAL __u32 target_find(struct fp_target_set *set, const struct incast_credit *credit)
{
	struct fp_target *target;
	__u64 least = ~0ULL;
	__u32 lightest = 0;

	if (!set || !credit)
		return FP_TARGET_WAYS;
	for (__u32 way = 0; way < FP_TARGET_WAYS; way++) {
		__u64 weight = target_weight(&set->ways[way], credit->now_ns);

		if (target_matches(&set->ways[way], credit))
			return way;
		if (weight < least) {
			least = weight;
			lightest = way;
		}
	}
	if (!newcomer_wins(credit->bytes, least))
		return FP_TARGET_WAYS;

	target = &set->ways[fp_bound(lightest, FP_TARGET_WAYS)];
	sources_fold(target, false, false);
	target->window_start_ns = target->bytes = target->last_bytes = 0;
	target->incast.id = target->incast.bytes = target->incast.windows = 0;
	target->incast.dst = credit->dst;
	target->incast.port = credit->port;
	return lightest;
}

FP_INLINE void target_account(struct fp_target *target, const struct fp_port *port,
			      const struct incast_credit *credit)
{
	__u64 window_ns = port->window_ns;

	if (window_ns && credit->now_ns >= target->window_start_ns + window_ns) {
		window_close(target, port, credit->now_ns);
		target->window_start_ns = credit->now_ns - credit->now_ns % window_ns;
		target->incast.window_ns = window_ns;
		target->last_bytes = target->bytes;
		target->bytes = 0;
	}
	target->bytes += credit->bytes;
	source_account(target, credit);
}

/* Returns false, having done nothing, if another CPU is in the destination's set. */
FP_GLOBAL int incast_account(const struct incast_credit *credit)
{
	const struct fp_config *config = fp_lookup(config, 0);
	struct fp_target_set *set;
	__u32 hash, way;

	if (!credit || !config)
		return true;
	hash = hash_pair(credit->dst.words[0] + credit->port, credit->dst.words[1]);
	set = fp_lookup(targets, hash % FP_TARGET_SETS);
	if (!set)
		return true;
	if (!fp_claim(&set->locked, 0, 1))
		return false;
	way = target_find(set, credit);
	if (way < FP_TARGET_WAYS)
		target_account(&set->ways[fp_bound(way, FP_TARGET_WAYS)],
			       &config->ports[fp_bound(credit->port, FP_MAX_PORTS)], credit);
	fp_publish(&set->locked, 0);
	return true;
}
