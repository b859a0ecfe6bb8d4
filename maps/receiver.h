/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* What each receive queue of a port has delivered. It tells a stalled queue from a dead link. */
#pragma once

#include <stdbool.h>

#include "maps/pacer.h"
#include "maps/trouble.h"

/* Queues beyond these share an entry with an earlier one. */
#define FP_RX_QUEUES 128
/* A path whose receive queue has fallen silent is not called down for this long. */
#define FP_QUEUE_PATIENCE_NS FP_NS_PER_S

/* Each member describes the newest probe that the queue has delivered. */
struct fp_rx_queue {
	__u64 sent_ns;
	__u64 heard_ns;
	__u32 sent_tick;
	__u8 backlog; /* it waited, and came with others that were sent well before it */
	__u8 spread;  /* its path's probes come back on several queues */
	__u16 reserved;
};

#define FP_PORT_READINGS 32
#define FP_PORT_SETTINGS 5
#define FP_NOT_COUNTED (~0ULL)

/* The driver's and the kernel's counters for a port. Commands take these; no program can. */
struct fp_port_reading {
	__u64 time_ns;
	__u64 ring_drops;    /* packets for which the NIC had no buffer */
	__u64 rx_dropped;    /* the interface's, which include harmless ones */
	__u64 backlog_drops; /* of all CPUs, whatever the interface */
	__u64 link_downs;    /* by the NIC's PHY, or FP_NOT_COUNTED */
	__u32 carrier_changes;
	__u32 carrier;
	__u64 settings[FP_PORT_SETTINGS]; /* hashes of those that reset the NIC when they change */
};

struct fp_receiver {
	struct fp_rx_queue queues[FP_RX_QUEUES];
	struct fp_trouble_log overruns; /* by the time when the dropped probes were sent */
	__u64 reading_count; /* the newest is at (reading_count - 1) % FP_PORT_READINGS */
	struct fp_port_reading readings[FP_PORT_READINGS];
};
FP_ASSERT_SIZE(struct fp_receiver, 7440);

/* Whether the port's other queues have delivered probes sent half a timeout after this one's. */
static inline bool fp_queue_is_silent(const struct fp_rx_queue *queue,
				      const struct fp_port_state *port, __u32 timeout_ticks)
{
	__u32 behind = (port->heard_tick - queue->sent_tick) & FP_FLIGHT_VALUE_MASK;

	return queue->heard_ns && behind > timeout_ticks / 2 && behind < FP_FLIGHT_VALUE_MASK / 2;
}

/* Whether the probes of a path that uses only this queue may still be waiting in it. */
static inline bool fp_queue_may_be_stalled(const struct fp_rx_queue *queue,
					   const struct fp_port_state *port, __u32 timeout_ticks,
					   __u64 now_ns)
{
	return fp_queue_is_silent(queue, port, timeout_ticks) &&
	       now_ns < queue->heard_ns + FP_QUEUE_PATIENCE_NS;
}
