/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * The receive path. The including file defines fp_ctx and the frame_*() accessors for its hook.
 * Only our own probes, the requests that we reflect and the answers to our own or our peers' traces
 * are consumed or written to.
 */
#pragma once

#include "kern/collector/mirror.h"
#include "kern/collector/sflow.h"
#include "kern/env/generation.h"
#include "kern/probe/receive.h"
#include "kern/reflect/reflect.h"
#include "kern/roce/roce.h"
#include "kern/rx/gateway.h"
#include "kern/rx/neighbour.h"
#include "kern/rx/parse_frame.h"
#include "kern/rx/pause.h"
#include "kern/trace/receive.h"

FP_INLINE enum fp_reason receive_probe(fp_ctx *ctx, const struct packet *pkt)
{
	enum fp_reason reason =
		probe_receive(ctx, pkt->outer_offset, pkt->payload_offset, pkt->reflected);

	if (unlikely(reason == FP_REASON_PROBE_FOREIGN) && pkt->reflected &&
	    trace_receive_datagram(ctx, pkt->outer_offset, pkt->payload_offset))
		return FP_REASON_TRACE;
	return reason;
}

FP_INLINE enum fp_reason receive_icmp(fp_ctx *ctx, const struct packet *pkt)
{
	enum fp_reason reason = trace_receive_icmp(ctx, pkt->outer_offset);

	if (reason == FP_REASON_OTHER)
		gateway_listen(ctx);
	return reason;
}

/* Hands the packet to the handler for its port or protocol. Returns the final reason. */
FP_INLINE enum fp_reason receive_dispatch(fp_ctx *ctx, const struct packet *pkt,
					  enum fp_reason reason)
{
	if (reason == FP_REASON_PROBE)
		return receive_probe(ctx, pkt);
	if (reason == FP_REASON_REFLECTED)
		return reflect(ctx, pkt);
	if (reason == FP_REASON_MIRROR)
		return mirror_receive(ctx, pkt);
	if (reason == FP_REASON_SFLOW)
		return sflow_receive(ctx, pkt);
	if (reason == PARSE_ICMP)
		return receive_icmp(ctx, pkt);
	if (reason == FP_REASON_LLDP)
		neighbour_note(ctx);
	else if (reason == FP_REASON_PAUSE)
		pause_note(ctx, pkt->outer_offset);
	return reason;
}

FP_INLINE enum fp_verdict receive(fp_ctx *ctx)
{
	const struct fp_config *config = fp_lookup(config, 0);
	struct fp_cpu *cpu = fp_this_cpu();
	struct packet pkt = {};
	enum fp_reason reason;

	if (!config || !cpu || !generation_is_current())
		return FP_PASS;

	reason = parse_frame(ctx, config, cpu, &pkt);
	if (reason == FP_REASON_ROCE)
		roce_receive(ctx, config, cpu, &pkt, frame_wire_len(ctx, pkt.claimed_len));
	else if (reason != FP_REASON_OTHER)
		reason = receive_dispatch(ctx, &pkt, reason);
	else
		gateway_listen(ctx);

	cpu->counters.reasons[fp_bound(reason, FP_MAX_REASONS)]++;
	if (unlikely(reason == FP_REASON_SFLOW))
		return sflow_verdict();
	if (unlikely(reason >= FP_REASON_TRACE))
		return reason == FP_REASON_TRACE ? FP_CONSUME : FP_SEND_BACK;
	if (reason < FP_REASON_PROBE || reason > FP_REASON_REFLECTED)
		return FP_PASS;
	return reason == FP_REASON_REFLECTED ? FP_SEND_BACK : FP_CONSUME;
}
