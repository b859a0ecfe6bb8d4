/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* A probe comes home. All this side does is claim its flight; the pacer does the accounting. */
#pragma once

#include "kern/env.h"
#include "kern/flight.h"

/* Returns whether no probe as recent had come back. */
FP_INLINE bool probe_is_news(struct fp_path_state *state, __u32 seq)
{
	__u32 heard = READ_ONCE(state->heard_seq);

	return (__s32)(seq - heard) > 0 && fp_claim(&state->heard_seq, heard, seq);
}

FP_INLINE enum fp_reason probe_claim(struct fp_path_state *state, struct fp_port_state *port,
				     __u32 seq, __u64 rtt_ns)
{
	__u64 rtt = rtt_ns / FP_FLIGHT_RTT_UNIT_NS;
	__u64 *word = flight_of(state, seq);
	__u64 flight = READ_ONCE(*word);
	bool tracked = (__u32)flight == seq;

	if (rtt > FP_FLIGHT_VALUE_MASK)
		rtt = FP_FLIGHT_VALUE_MASK;
	if (tracked && flight_fate(flight) == FP_FATE_PENDING) {
		if (fp_claim(word, flight, flight_with(flight, FP_FATE_RETURNED, rtt))) {
			probe_is_news(state, seq);
			WRITE_ONCE(port->heard_tick, flight_value(flight));
			return FP_REASON_PROBE;
		}
		flight = READ_ONCE(*word);
	}
	if (tracked && flight_fate(flight) != FP_FATE_LOST)
		return flight_fate(flight) == FP_FATE_RETURNED ? FP_REASON_PROBE_DUPLICATE :
								 FP_REASON_PROBE_STALE;

	/*
	 * It waited in a stalled queue, perhaps our own, and was never lost. Its word may have been
	 * reused by now, but a probe beyond all that were heard cannot be a copy of one of them.
	 */
	if (!probe_is_news(state, seq))
		return tracked ? FP_REASON_PROBE_LATE : FP_REASON_PROBE_STALE;
	__sync_fetch_and_add(&state->to_excuse, 1);
	return FP_REASON_PROBE_LATE;
}

/* Returns an enum fp_reason. */
FP_GLOBAL int probe_receive(fp_ctx *ctx, __u32 offset)
{
	const struct fp_config *config = fp_lookup(config, 0);
	struct fp_pacer *pacer = fp_lookup(pacer, 0);
	__u64 now_ns = fp_now_ns();
	struct fp_path_state *state;
	const struct fp_path *path;
	struct fp_probe probe;
	__u32 id, seq;
	__u64 port;

	if (!config || !pacer || !frame_copy(ctx, offset, &probe, sizeof(probe)))
		return FP_REASON_PROBE_FOREIGN;
	id = be32(probe.path_id);
	seq = be32(probe.seq);
	if (be64(probe.tag) != probe_tag(config, id, seq, be64(probe.sent_ns)))
		return FP_REASON_PROBE_FOREIGN;

	path = fp_lookup(paths, FP_PATH_SLOT(id));
	state = fp_lookup(states, FP_PATH_SLOT(id));
	if (!path || !state || path->id != id)
		return FP_REASON_PROBE_STALE;
	/* It did not cross the links that its route names, so it cannot vouch for them. */
	port = fp_bound(path->port, FP_MAX_PORTS);
	if (config->ports[port].ifindex != frame_ifindex(ctx))
		return FP_REASON_PROBE_WRONG_PORT;
	return probe_claim(state, &pacer->ports[port], seq, now_ns - be64(probe.sent_ns));
}
