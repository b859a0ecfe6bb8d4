/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* A probe comes home. All this side does is claim its flight; the pacer does the accounting. */
#pragma once

#include "kern/probe/check.h"
#include "kern/probe/flight.h"
#include "kern/rx/port.h"

/* Returns whether no probe as recent had come back. */
FP_INLINE bool probe_is_news(struct fp_path_state *state, __u32 seq)
{
	__u32 heard = READ_ONCE(state->heard_seq);

	return (__s32)(seq - heard) > 0 && fp_claim(&state->heard_seq, heard, seq);
}

/* `arrival` has the flags and the RTT that the flight is to get. Returns an enum fp_reason. */
FP_GLOBAL int probe_claim(struct fp_path_state *state, struct fp_port_state *port, __u32 seq,
			  __u64 arrival)
{
	__u64 *word, flight;
	bool tracked;

	if (!state || !port)
		return FP_REASON_PROBE_STALE;
	word = flight_of(state, seq);
	flight = READ_ONCE(*word);
	tracked = (__u32)flight == seq;
	if (tracked && flight_fate(flight) == FP_FATE_PENDING) {
		if (fp_claim(word, flight, flight_with(flight, FP_FATE_RETURNED, 0) | arrival)) {
			if (!probe_is_news(state, seq))
				__sync_fetch_and_add(&state->to_file.reordered, 1);
			WRITE_ONCE(port->heard_tick, flight_value(flight));
			return arrival & FP_FLIGHT_CORRUPT ? FP_REASON_PROBE_CORRUPT :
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
	if (!probe_is_news(state, seq))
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

/*
 * How long ago the NIC received the frame, or 0 if it does not say. Its clock was checked at
 * attach; one that has come adrift since gives an age that cannot be.
 */
FP_INLINE __u64 probe_age_ns(fp_ctx *ctx, const struct fp_config *config,
			     const struct fp_port *port, __u64 rtt_ns)
{
	__u64 stamped_ns = port->clock == FP_CLOCK_SOFTWARE ? 0 : frame_hardware_ns(ctx), age_ns;

	if (!stamped_ns)
		return 0;
	age_ns = fp_tai_ns() - stamped_ns -
		 (port->clock == FP_CLOCK_NIC_UTC ? config->tai_offset_ns : 0);
	return age_ns < rtt_ns ? age_ns : 0;
}

/* The RTT as a flight keeps it. `held_ns` and `age_ns` are time that was not the fabric's. */
FP_INLINE __u64 probe_timing(__u64 rtt_ns, __u64 age_ns, __u64 held_ns)
{
	__u64 units;

	rtt_ns -= age_ns;
	units = (rtt_ns - (held_ns < rtt_ns ? held_ns : 0)) / FP_FLIGHT_RTT_UNIT_NS;
	return (units < FP_FLIGHT_VALUE_MASK ? units : FP_FLIGHT_VALUE_MASK)
		       << FP_FLIGHT_VALUE_SHIFT |
	       (age_ns ? FP_FLIGHT_HARDWARE : 0);
}

/* Returns an enum fp_reason. */
FP_GLOBAL int probe_receive(fp_ctx *ctx, __u32 offset, __u32 reflected)
{
	const struct fp_config *config = fp_lookup(config, 0);
	struct fp_pacer *pacer = fp_lookup(pacer, 0);
	__u64 now_ns = fp_now_ns(), rtt_ns, index, arrival;
	struct fp_path_state *state;
	const struct fp_path *path;
	struct fp_probe probe;
	enum fp_reason reason;
	__u32 id, seq;

	if (!config || !pacer || !frame_copy(ctx, offset, &probe, FP_PROBE_LEN))
		return FP_REASON_PROBE_FOREIGN;
	id = be32(probe.path_id);
	seq = be32(reflected ? probe.stamp.sender_seq : probe.stamp.seq);
	if (!id || be64(probe.tag) != probe_tag(config, id, seq, be64(probe.sent_ns)))
		return FP_REASON_PROBE_FOREIGN;
	path = fp_lookup(paths, FP_PATH_SLOT(id));
	state = fp_lookup(states, FP_PATH_SLOT(id));
	if (!path || !state || path->id != id)
		return FP_REASON_PROBE_STALE;
	/* It did not cross the links that its route names, so it cannot vouch for them. */
	index = fp_bound(path->port, FP_MAX_PORTS);
	if (!port_receives(&config->ports[index], frame_ifindex(ctx)))
		return FP_REASON_PROBE_WRONG_PORT;

	rtt_ns = now_ns - be64(probe.sent_ns);
	arrival = probe_timing(rtt_ns, probe_age_ns(ctx, config, &config->ports[index], rtt_ns),
			       reflected ? stamp_residence_ns(&probe.stamp) : 0);
	if (probe_is_corrupt(ctx, offset, path, &probe, seq))
		arrival |= FP_FLIGHT_CORRUPT;
	reason = probe_claim(state, &pacer->ports[index], seq, arrival);
	if (reflected && (reason == FP_REASON_PROBE || reason == FP_REASON_PROBE_CORRUPT))
		probe_note_reply(state, seq, be32(probe.stamp.seq));
	return reason;
}
