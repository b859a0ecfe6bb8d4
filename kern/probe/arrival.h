/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Records a probe that has come back and passed its checks. This side only claims the probe's
 * flight; the pacer does the accounting. It may run on any CPU.
 */
#pragma once

#include "kern/probe/flight.h"

struct probe_arrival {
	__u64 sent_ns; /* as in the probe */
	__u64 rtt_ns;  /* less the time spent in a reflector, or behind a NIC timestamp */
	__u32 slot;
	__u32 seq;
	__u32 reply_seq; /* the reflector's own number */
	__u16 queue;	 /* the port's receive queue */
	__u8 hops;	 /* routers crossed, by the hop limit; 0: unknown */
	__u8 reflected : 1;
	__u8 corrupt : 1;
	__u8 nic_timed : 1;
};

/* Returns whether no probe as recent had come back. */
FP_INLINE bool probe_is_newest(struct fp_path_state *state, __u32 seq)
{
	__u32 heard = READ_ONCE(state->heard_seq);

	return (__s32)(seq - heard) > 0 && fp_claim(&state->heard_seq, heard, seq);
}

/* `result` has the flags and the RTT that the flight is to get. Returns an enum fp_reason. */
FP_GLOBAL int probe_claim(struct fp_path_state *state, struct fp_port_state *port, __u32 seq,
			  __u64 result)
{
	__u64 *word, flight;
	bool tracked;

	if (!state || !port)
		return FP_REASON_PROBE_STALE;
	word = flight_of(state, seq);
	flight = READ_ONCE(*word);
	tracked = (__u32)flight == seq;
	if (tracked && flight_fate(flight) == FP_FATE_PENDING) {
		if (fp_claim(word, flight, flight_with(flight, FP_FATE_RETURNED, 0) | result)) {
			if (!probe_is_newest(state, seq))
				__sync_fetch_and_add(&state->to_file.reordered, 1);
			WRITE_ONCE(port->heard_tick, flight_value(flight));
			return result & FP_FLIGHT_CORRUPT ? FP_REASON_PROBE_CORRUPT :
							    FP_REASON_PROBE;
		}
		flight = READ_ONCE(*word);
	}
	if (tracked && flight_fate(flight) == FP_FATE_RETURNED) {
		__sync_fetch_and_add(&state->to_file.duplicated, 1);
		return FP_REASON_PROBE_DUPLICATE;
	}
	if (tracked && flight_fate(flight) != FP_FATE_LOST)
		return FP_REASON_PROBE_STALE;
	/*
	 * It waited in a stalled queue, perhaps our own, and was never lost. Its word may have been
	 * reused by now, but a probe beyond all that were heard cannot be a copy of one of them.
	 */
	if (!probe_is_newest(state, seq))
		return tracked ? FP_REASON_PROBE_LATE : FP_REASON_PROBE_STALE;
	__sync_fetch_and_add(&state->to_file.excused, 1);
	return FP_REASON_PROBE_LATE;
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

/* Returns an enum fp_reason. */
FP_GLOBAL int probe_arrive(const struct probe_arrival *arrival)
{
	struct fp_pacer *pacer = fp_lookup(pacer, 0);
	struct fp_path_state *state;
	const struct fp_path *path;
	enum fp_reason reason;

	if (!arrival || !pacer)
		return FP_REASON_PROBE_STALE;
	path = fp_lookup(paths, arrival->slot);
	state = fp_lookup(states, arrival->slot);
	if (!path || !state)
		return FP_REASON_PROBE_STALE;
	reason = probe_claim(state, &pacer->ports[fp_bound(path->port, FP_MAX_PORTS)], arrival->seq,
			     arrival_result(arrival));
	if (arrival->reflected && (reason == FP_REASON_PROBE || reason == FP_REASON_PROBE_CORRUPT))
		probe_note_reply(state, arrival->seq, arrival->reply_seq);
	return reason;
}
