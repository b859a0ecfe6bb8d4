/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * The receive path. The including file defines fp_ctx and the frame_*() accessors for its hook.
 * Nothing here writes to a frame, and only our own probes are consumed.
 */
#pragma once

#include "kern/env.h"
#include "kern/parse.h"
#include "kern/probe_rx.h"
#include "kern/roce.h"

/* Reaches the AETH behind two VLAN tags and IPv6-in-IPv6, and is only two cache lines. */
#define USUAL_HEADERS 128

/* Parses a copy of the frame's first `len` bytes. */
FP_GLOBAL int parse_copy(fp_ctx *ctx, struct packet *pkt, __u64 len, __u32 probe_port)
{
	struct fp_cpu *cpu = fp_this_cpu();

	fp_opaque(len);
	if (!cpu || !pkt || len < sizeof(struct fp_eth) || len > FP_MAX_PARSE ||
	    !frame_copy(ctx, 0, cpu->headers, len))
		return FP_REASON_SHORT_ETH;
	return parse(cpu->headers, cpu->headers + len, pkt, probe_port);
}

/* At jumbo MTU some drivers, mlx5 among them, leave even the headers in a fragment. */
FP_INLINE enum fp_reason parse_nonlinear(fp_ctx *ctx, struct packet *pkt, __be16 probe_port)
{
	__u32 len = frame_len(ctx);
	enum fp_reason reason;

	reason = parse_copy(ctx, pkt, len < USUAL_HEADERS ? len : USUAL_HEADERS, probe_port);
	if (reason_is_truncation(reason) && len > USUAL_HEADERS)
		reason = parse_copy(ctx, pkt, len < FP_MAX_PARSE ? len : FP_MAX_PARSE, probe_port);
	return reason;
}

/* Returns whether the frame is consumed. */
FP_INLINE bool receive(fp_ctx *ctx)
{
	const struct fp_config *config = fp_lookup(config, 0);
	struct fp_cpu *cpu = fp_this_cpu();
	struct packet pkt = {};
	enum fp_reason reason;

	if (!config || !cpu)
		return false;

	reason = parse(frame_start(ctx), frame_linear_end(ctx), &pkt, config->probe_port);
	if (unlikely(reason_is_truncation(reason)) &&
	    frame_len(ctx) > (__u32)(frame_linear_end(ctx) - frame_start(ctx))) {
		cpu->counters.copied++;
		reason = parse_nonlinear(ctx, &pkt, config->probe_port);
	}

	if (reason == FP_REASON_ROCE)
		roce_receive(ctx, config, cpu, &pkt);
	else if (reason == FP_REASON_PROBE)
		reason = probe_receive(ctx, pkt.payload_offset);

	cpu->counters.reasons[fp_bound(reason, 32)]++;
	return reason >= FP_REASON_PROBE && reason <= FP_REASON_PROBE_WRONG_PORT;
}
