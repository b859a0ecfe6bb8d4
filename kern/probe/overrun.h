/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Recognises a receive ring that overran, from the probes alone. While a queue is not served its
 * ring fills, and all that arrives later is dropped. Its probes then come in one clump, and the
 * last of them has waited for as long as the ring was full:
 *
 *	sent	1 2 3 4 5 6 7 8 9
 *	heard	1               2349	5 to 8 were dropped by this host
 *
 * A full queue in a switch differs: it keeps draining, so its probes keep their spacing.
 */
#pragma once

#include "kern/env/trouble.h"

/* A shorter wait or gap is within what a busy CPU does to a ring that drops nothing. */
#define OVERRUN_MIN_TICKS 4

/* `waited_ticks` counts ticks that ran, so a stall of the whole node is no wait. */
FP_INLINE void queue_note_probe(struct fp_receiver *receiver, struct fp_rx_queue *queue,
				__u64 sent_ns, __u32 waited_ticks, __u64 interval_ns, __u64 now_ns)
{
	__u64 apart_ns = sent_ns - queue->sent_ns;
	bool clumped = apart_ns >= interval_ns / 2 && 4 * (now_ns - queue->heard_ns) < apart_ns;

	if (queue->backlog && apart_ns >= OVERRUN_MIN_TICKS * interval_ns) {
		__u64 to_ns = sent_ns < queue->heard_ns ? sent_ns : queue->heard_ns;

		/* The gap must reach to when the ring was served; its ends count as dropped too. */
		if (sent_ns + OVERRUN_MIN_TICKS * interval_ns > queue->heard_ns)
			trouble_note(&receiver->overruns, queue->sent_ns, to_ns,
				     to_ns - queue->sent_ns + 2 * interval_ns);
		queue->backlog = false;
	}
	queue->backlog = waited_ticks >= OVERRUN_MIN_TICKS && (queue->backlog || clumped);
	queue->sent_ns = sent_ns;
	queue->heard_ns = now_ns;
}
