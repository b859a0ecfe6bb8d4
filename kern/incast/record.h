/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The log of incasts. It overwrites the oldest record, so it needs no reader. */
#pragma once
#include "kern/env/event.h"
#include "kern/incast/senders.h"

FP_INLINE struct fp_incast *incast_slot(const struct fp_config *config, __u64 id)
{
	return fp_lookup(incasts, id & (fp_entries_incasts(0, config->flow_capacity) - 1));
}

/* Returns NULL for id 0, and for a record that has been overwritten. */
FP_INLINE struct fp_incast *incast_by_id(const struct fp_config *config, __u64 id)
{
	struct fp_incast *incast = id ? incast_slot(config, id) : NULL;

	return incast && incast->id == id ? incast : NULL;
}

/*
 * Starts a record from a port's sender table, and returns its id. Readers ignore the record until
 * the caller has set its times and called incast_publish().
 */
FP_INLINE __u64 incast_create(const struct fp_egress *egress, const struct fp_incast *table)
{
	const struct fp_config *config = fp_lookup(config, 0);
	struct fp_feed *feed = fp_lookup(feed, 0);
	struct fp_incast *incast;
	__u64 id;

	if (!egress || !table || !config || !feed)
		return 0;
	id = __sync_fetch_and_add(&feed->incasts, 1) + 1;
	incast = incast_slot(config, id);
	if (!incast)
		return 0;
	fp_publish(&incast->id, 0);
	__builtin_memset(incast, 0, offsetof(struct fp_incast, key));
	incast->key = egress->key;
	incast->speed_bps = table->speed_bps;
	incast->speed_assumed = table->speed_assumed;
	incast->window_ns = table->window_ns;
	incast->quantum_bytes = table->quantum_bytes;
	senders_copy(incast, table);
	return id;
}

/* Shows the record to readers, and raises its event on our port `port`. */
FP_INLINE void incast_publish(struct fp_incast *incast, __u64 id, __u32 port)
{
	struct fp_event event = {
		.record = { .kind = FP_RECORD_INCAST, .port = port, .time_ns = incast->end_ns },
		.subject = id,
	};

	fp_publish(&incast->id, id);
	event_raise(&event);
}
