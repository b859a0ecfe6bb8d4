/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * The receive path. The including file defines fp_ctx and the frame_*() accessors for its hook.
 * Only our own probes and the requests that we reflect are consumed or written to.
 */
#pragma once

#include "kern/env.h"
#include "kern/neighbour.h"
#include "kern/parse.h"
#include "kern/probe_rx.h"
#include "kern/reflect.h"
#include "kern/roce.h"

/* Reaches the AETH behind two VLAN tags and IPv6-in-IPv6, and is only two cache lines. */
#define USUAL_HEADERS 128

/* Parses a copy of the frame's first `len` bytes. */
FP_GLOBAL int parse_copy(fp_ctx *ctx, struct packet *pkt, __u64 len)
{
	const struct fp_config *config = fp_lookup(config, 0);
	struct fp_cpu *cpu = fp_this_cpu();

	fp_opaque(len);
	if (!config || !cpu || !pkt || len < sizeof(struct fp_eth) || len > FP_MAX_PARSE ||
	    !frame_copy(ctx, 0, cpu->scratch, len))
		return FP_REASON_SHORT_ETH;
	return parse(cpu->scratch, (void *)cpu->scratch + len, pkt, config);
}

/* At jumbo MTU some drivers, mlx5 among them, leave even the headers in a fragment. */
FP_INLINE enum fp_reason parse_nonlinear(fp_ctx *ctx, struct packet *pkt)
{
	__u32 len = frame_len(ctx);
	enum fp_reason reason;

	reason = parse_copy(ctx, pkt, len < USUAL_HEADERS ? len : USUAL_HEADERS);
	if (reason_is_truncation(reason) && len > USUAL_HEADERS)
		reason = parse_copy(ctx, pkt, len < FP_MAX_PARSE ? len : FP_MAX_PARSE);
	return reason;
}

FP_INLINE enum fp_verdict receive(fp_ctx *ctx)
{
	const struct fp_config *config = fp_lookup(config, 0);
	struct fp_cpu *cpu = fp_this_cpu();
	struct packet pkt = {};
	enum fp_reason reason;

	if (!config || !cpu)
		return FP_PASS;

	reason = parse(frame_start(ctx), frame_linear_end(ctx), &pkt, config);
	if (unlikely(reason_is_truncation(reason)) &&
	    frame_len(ctx) > (__u32)(frame_linear_end(ctx) - frame_start(ctx))) {
		cpu->counters.copied++;
		reason = parse_nonlinear(ctx, &pkt);
	}

	if (reason == FP_REASON_ROCE)
		roce_receive(ctx, config, cpu, &pkt);
	else if (reason == FP_REASON_PROBE)
		reason = probe_receive(ctx, pkt.payload_offset, pkt.reflected);
	else if (reason == FP_REASON_REFLECTED)
		reason = reflect(ctx, &pkt);
	else if (reason == FP_REASON_LLDP)
		neighbour_note(ctx);

	cpu->counters.reasons[fp_bound(reason, 32)]++;
	if (reason < FP_REASON_PROBE || reason > FP_REASON_REFLECTED)
		return FP_PASS;
	return reason == FP_REASON_REFLECTED ? FP_SEND_BACK : FP_CONSUME;
}
