/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Hands records to the flight recorder and to whoever is listening. */
#pragma once

#include "kern/env/env.h"

FP_INLINE bool lease_wants(const struct fp_lease *lease, enum fp_record_kind kind, __u64 now_ns)
{
	return lease->expires_ns > now_ns && lease->kinds >> kind & 1;
}

FP_INLINE bool feed_wants(const struct fp_feed *feed, enum fp_record_kind kind, __u64 now_ns)
{
	for (__u32 slot = 0; slot < FP_FEED_SLOTS; slot++)
		if (lease_wants(&feed->leases[slot], kind, now_ns))
			return true;
	return false;
}

FP_INLINE void feed_write(struct fp_feed *feed, struct fp_record *record, const __u32 size)
{
	bool urgent = record->kind != FP_RECORD_SAMPLE && record->kind != FP_RECORD_HEADER;

	for (__u32 slot = 0; slot < FP_FEED_SLOTS; slot++) {
		struct fp_lease *lease = &feed->leases[slot];

		if (lease_wants(lease, record->kind, record->time_ns) &&
		    !fp_ring_write(slot, record, size, urgent ? 0 : lease->wake_bytes))
			__sync_fetch_and_add(&lease->dropped, 1);
	}
}

/* Numbers the event, records it and sends it to each listening `tail`. */
FP_GLOBAL int event_raise(struct fp_event *event)
{
	struct fp_feed *feed = fp_lookup(feed, 0);
	struct fp_event *entry;

	if (!event || !feed)
		return 0;
	event->id = __sync_fetch_and_add(&feed->events, 1) + 1;
	entry = fp_lookup(events, event->id % FP_EVENT_LOG);
	if (entry) {
		fp_publish(&entry->id, 0);
		entry->record = event->record;
		entry->subject = event->subject;
		entry->lost = event->lost;
		entry->probes = event->probes;
		fp_publish(&entry->id, event->id);
	}
	feed_write(feed, &event->record, sizeof(*event));
	return 0;
}
