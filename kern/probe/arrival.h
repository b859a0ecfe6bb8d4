/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Records a probe that has come back and passed its checks. This side only claims the probe's
 * flight; the pacer does the accounting. It may run on any CPU.
 */
#pragma once

#include "kern/probe/flight.h"
#include "kern/probe/overrun.h"

struct probe_arrival {
	__u64 sent_ns;	/* as in the probe */
	__u64 heard_ns; /* 0: the clock has not been read yet */
	__u64 rtt_ns;	/* less the time spent in a reflector, or behind a NIC timestamp */
	__u32 slot;
	__u32 seq;
	__u32 reply_seq; /* the reflector's own number */
	__u16 queue;	 /* the port's receive queue */
	__u8 hops;	 /* routers crossed, by the hop limit; 0: unknown */
	__u8 reflected : 1;
	__u8 corrupt : 1;
	__u8 nic_timed : 1;
};

/* Returns whether it is the newest probe to have come back. */
FP_INLINE bool probe_note_heard(struct fp_path_state *state, __u32 seq)
{
	__u32 heard = READ_ONCE(state->heard_seq);

	return (__s32)(seq - heard) > 0 && fp_claim(&state->heard_seq, heard, seq);
}

/*
 * A probe that comes back after its timeout waited in a stalled queue, perhaps our own, and was
 * never lost. Its bit excuses it once. One that is too old to have a bit is excused if it is beyond
 * all that were heard, since it cannot then be a copy of one of them.
 */
FP_INLINE enum fp_reason probe_claim_late(struct fp_path_state *state, __u32 seq, bool tracked)
{
	bool newest = probe_note_heard(state, seq);
	bool has_bit = READ_ONCE(state->next_seq) - seq <= FP_LOST_BITS;

	if (has_bit ? !lost_bit_take(state, seq) : !newest)
		return tracked || newest ? FP_REASON_PROBE_LATE : FP_REASON_PROBE_STALE;
	__sync_fetch_and_add(&state->to_file.excused, 1);
	return FP_REASON_PROBE_LATE;
}

/*
 * `result` has the flags and the RTT that the flight is to get. If the flight is still on record,
 * this sets `*sent_tick`. Returns an enum fp_reason.
 */
FP_GLOBAL int probe_claim(struct fp_path_state *state, __u32 seq, __u64 result, __u32 hops,
			  __u32 *sent_tick)
{
	__u64 *word, flight;

	if (!state || !sent_tick)
		return FP_REASON_PROBE_STALE;
	word = flight_of(state, seq);
	flight = READ_ONCE(*word);
	if ((__u32)flight != seq)
		return probe_claim_late(state, seq, false);
	*sent_tick = flight_value(flight);
	if (flight_fate(flight) == FP_FATE_PENDING) {
		state->flight_hops[fp_bound(seq, FP_FLIGHTS)] = hops;
		if (fp_claim(word, flight, flight_with(flight, FP_FATE_RETURNED, 0) | result)) {
			probe_note_heard(state, seq);
			return result & FP_FLIGHT_CORRUPT ? FP_REASON_PROBE_CORRUPT :
							    FP_REASON_PROBE;
		}
		flight = READ_ONCE(*word);
	}
	if (flight_fate(flight) == FP_FATE_LOST)
		return probe_claim_late(state, seq, true);
	if (flight_fate(flight) != FP_FATE_RETURNED)
		return FP_REASON_PROBE_STALE;
	__sync_fetch_and_add(&state->to_file.duplicated, 1);
	return FP_REASON_PROBE_DUPLICATE;
}

/*
 * A stateful reflector numbers its replies, so a gap in those was lost on the way back. A stateless
 * one copies our number, which starts far from 0 for the difference to show.
 */
FP_GLOBAL int probe_note_reply(struct fp_path_state *state, __u32 seq, __u32 reply_seq)
{
	__s32 step;

	if (!state)
		return 0;
	step = (__s32)(reply_seq - state->reply_seq);
	if (state->directed && step < 0 && step > -FP_FLIGHTS) {
		__sync_fetch_and_add(&state->reply_gaps, -1);
		return 0;
	}
	if (state->directed && step > 1)
		__sync_fetch_and_add(&state->reply_gaps,
				     step <= FP_FLIGHTS ? step - 1 : FP_FLIGHTS);
	state->reply_seq = reply_seq;
	state->directed = reply_seq != seq;
	return 0;
}

/* The flags and the RTT that the probe's flight is to get. */
FP_INLINE __u64 arrival_result(const struct probe_arrival *arrival)
{
	__u64 units = arrival->rtt_ns / FP_FLIGHT_RTT_UNIT_NS;

	if (units > FP_FLIGHT_VALUE_MASK)
		units = FP_FLIGHT_VALUE_MASK;
	return units << FP_FLIGHT_VALUE_SHIFT | arrival->nic_timed * FP_FLIGHT_HARDWARE |
	       arrival->corrupt * FP_FLIGHT_CORRUPT;
}

/* Notes which receive queue delivered the probe, and how long the probe waited. */
FP_GLOBAL int arrival_note_queue(const struct probe_arrival *arrival, __u32 port, __u32 sent_tick,
				 __u32 tick)
{
	struct fp_path_state *state = arrival ? fp_lookup(states, arrival->slot) : NULL;
	const struct fp_config *config = fp_lookup(config, 0);
	struct fp_receiver *receiver = fp_lookup(receivers, port);
	struct fp_rx_queue *queue;
	__u32 index;

	if (!arrival || !state || !config || !receiver)
		return 0;
	index = arrival->queue % FP_RX_QUEUES;
	if (state->queue != index + 1) {
		if (state->queue)
			state->spread_until_seq = arrival->seq + FP_SPREAD_PROBES;
		state->queue = index + 1;
	}
	queue = &receiver->queues[fp_bound(index, FP_RX_QUEUES)];
	if (arrival->sent_ns < queue->sent_ns)
		return 0;
	queue_note_probe(receiver, queue, arrival->sent_ns, ticks_between(sent_tick, tick),
			 config->interval_ns, arrival->heard_ns ? arrival->heard_ns : fp_now_ns());
	queue->sent_tick = sent_tick & FP_FLIGHT_VALUE_MASK;
	queue->spread = fp_path_is_spread(state, arrival->seq);
	return 0;
}

/*
 * For a probe that a later one of its path has overtaken. Flows are hashed to receive queues, and
 * any of those may wait for its CPU. But each keeps its order, so the fabric is to blame only if
 * this probe's own queue has already delivered one of a later tick.
 */
FP_GLOBAL int arrival_note_overtaken(const struct probe_arrival *arrival, __u32 port,
				     __u32 sent_tick)
{
	struct fp_path_state *state = arrival ? fp_lookup(states, arrival->slot) : NULL;
	const struct fp_receiver *receiver = fp_lookup(receivers, port);
	const struct fp_rx_queue *queue;

	if (!arrival || !state || !receiver ||
	    *departure_of(state, arrival->seq) & FP_DEPARTURE_FOLLOWUP)
		return 0;
	queue = &receiver->queues[fp_bound(arrival->queue, FP_RX_QUEUES)];
	if (queue->sent_ns > arrival->sent_ns && queue->sent_tick != sent_tick)
		__sync_fetch_and_add(&state->to_file.reordered, 1);
	return 0;
}

/* Records a probe that has turned round at a far leaf. Returns an enum fp_reason. */
FP_GLOBAL int far_leaf_arrive(__u32 id, __u32 seq)
{
	struct fp_far_leaf *far = fp_lookup(far_leaves, id - 1);

	if (!far || READ_ONCE(far->seq) != seq)
		return FP_REASON_PROBE_STALE;
	if (READ_ONCE(far->heard_seq) == seq)
		return FP_REASON_PROBE_DUPLICATE;
	WRITE_ONCE(far->heard_seq, seq);
	return FP_REASON_PROBE;
}

/* Returns an enum fp_reason. */
FP_GLOBAL int probe_arrive(const struct probe_arrival *arrival)
{
	struct fp_pacer *pacer = fp_lookup(pacer, 0);
	struct fp_path_state *state;
	const struct fp_path *path;
	enum fp_reason reason;
	__u32 tick, sent_tick;

	if (!arrival || !pacer)
		return FP_REASON_PROBE_STALE;
	path = fp_lookup(paths, arrival->slot);
	state = fp_lookup(states, arrival->slot);
	if (!path || !state)
		return FP_REASON_PROBE_STALE;
	/* A flight that is no longer on record was sent at least a timeout ago. */
	tick = READ_ONCE(pacer->tick);
	sent_tick = tick - FP_FLIGHTS;
	reason = probe_claim(state, arrival->seq, arrival_result(arrival), arrival->hops,
			     &sent_tick);
	if (reason == FP_REASON_PROBE_DUPLICATE || reason == FP_REASON_PROBE_STALE)
		return reason;
	arrival_note_queue(arrival, path->port, sent_tick, tick);
	if (reason == FP_REASON_PROBE_LATE)
		return reason;
	WRITE_ONCE(pacer->ports[fp_bound(path->port, FP_MAX_PORTS)].heard_tick, sent_tick);
	if (READ_ONCE(state->heard_seq) != arrival->seq)
		arrival_note_overtaken(arrival, path->port, sent_tick);
	if (arrival->reflected)
		probe_note_reply(state, arrival->seq, arrival->reply_seq);
	return reason;
}
