// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/collect/port_readings.h"

#include <string.h>

#include "loader/attach/features.h"
#include "loader/net/port_reading.h"

#define READING_SPACING_NS (2 * FP_NS_PER_S)

static const struct fp_port_reading *reading_at(const struct fp_receiver *receiver, uint64_t number)
{
	return &receiver->readings[number % FP_PORT_READINGS];
}

/* Backlog drops are counted for the node, and for the interface among other drops. */
static uint64_t drops_between(const struct fp_port_reading *from, const struct fp_port_reading *to)
{
	uint64_t ring = to->ring_drops - MIN(to->ring_drops, from->ring_drops);
	uint64_t port = to->rx_dropped - MIN(to->rx_dropped, from->rx_dropped);
	uint64_t node = to->backlog_drops - MIN(to->backlog_drops, from->backlog_drops);

	return ring + MIN(port, node);
}

static uint32_t settings_changed(const struct fp_port_reading *from,
				 const struct fp_port_reading *to)
{
	uint32_t count = 0;

	for (size_t i = 0; i < FP_PORT_SETTINGS; i++)
		count += from->settings[i] != to->settings[i];
	return count;
}

static bool same_link_state(const struct fp_port_reading *from, const struct fp_port_reading *to)
{
	return from->carrier_changes == to->carrier_changes && !settings_changed(from, to);
}

/* A quiet stretch needs only its first and last reading, so the ring reaches far back. */
void port_readings_add(struct fp_receiver *receiver, const struct fp_port_reading *reading)
{
	uint64_t count = receiver->reading_count;
	const struct fp_port_reading *before = reading_at(receiver, count - 2);
	const struct fp_port_reading *last = reading_at(receiver, count - 1);

	if (count >= 2 && same_link_state(before, last) && same_link_state(last, reading) &&
	    (!drops_between(before, reading) ||
	     reading->time_ns < before->time_ns + READING_SPACING_NS))
		count--;
	receiver->readings[count % FP_PORT_READINGS] = *reading;
	__atomic_store_n(&receiver->reading_count, count + 1, __ATOMIC_SEQ_CST);
}

static void take_driver_counter(void *context, const char *name, uint64_t value)
{
	struct fp_port_reading *reading = context;

	/* Older versions of mlx5 add this to rx_dropped, and newer ones to rx_missed_errors. */
	if (!strcmp(name, "rx_out_of_buffer"))
		reading->ring_drops = MAX(reading->ring_drops, value);
	else if (!strcmp(name, "link_down_events_phy") || !strcmp(name, "link_down_events"))
		reading->link_downs = value;
}

void port_readings_take(const struct instance *instance)
{
	uint64_t backlog;

	if (instance->native || !instance_is_local(instance) ||
	    instance_make_writable(instance, MAP_receivers))
		return;
	backlog = backlog_drops();
	for (size_t i = 0; i < FP_MAX_PORTS; i++) {
		uint32_t ifindex = instance->maps.config->ports[i].ifindex;
		struct fp_port_reading reading;
		struct link link;

		if (!ifindex || link_by_index(ifindex, &link))
			continue;
		port_reading_take(&link, &reading);
		link_statistics(link.name, take_driver_counter, &reading);
		reading.time_ns = instance_now_ns(instance);
		reading.backlog_drops = backlog;
		port_readings_add(&instance->maps.receivers[i], &reading);
	}
}

/*
 * The PHY's own count tells a real loss of link. Without one, each changed setting accounts for
 * one loss and return of carrier, and any more were the link's.
 */
static bool was_reset(const struct fp_port_reading *from, const struct fp_port_reading *to,
		      uint32_t changes)
{
	uint32_t carrier_changes = to->carrier_changes - from->carrier_changes;

	if (!carrier_changes || !from->carrier)
		return false;
	if (from->link_downs != FP_NOT_COUNTED && to->link_downs == from->link_downs)
		return true;
	return from->link_downs == FP_NOT_COUNTED && carrier_changes <= 2 * changes;
}

struct port_changes port_changes_during(const struct fp_receiver *receiver, const struct span *span)
{
	uint64_t end = receiver->reading_count, first = end - MIN(end, FP_PORT_READINGS), last;
	const struct fp_port_reading *from, *to;
	uint32_t changes = 0;

	if (end < 2)
		return (struct port_changes){};
	/* A reset that was under way when the window began is seen from before it. */
	for (uint64_t i = first; i + 1 < end; i++)
		if (reading_at(receiver, i)->time_ns <= span->from_ns &&
		    reading_at(receiver, i)->carrier)
			first = i;
	for (last = first; last + 1 < end && reading_at(receiver, last)->time_ns < span->to_ns;
	     last++)
		changes += settings_changed(reading_at(receiver, last),
					    reading_at(receiver, last + 1));
	from = reading_at(receiver, first);
	to = reading_at(receiver, last);
	return (struct port_changes){
		.span_ns = to->time_ns - MIN(to->time_ns, from->time_ns),
		.dropped = drops_between(from, to),
		.was_reset = was_reset(from, to, changes),
	};
}
