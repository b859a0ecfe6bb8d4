/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Parses the frame at hand: in place, or from a copy where its headers are not linear. */
#pragma once

#include "kern/rx/vxlan.h"

/* Reaches the AETH behind two VLAN tags and IPv6-in-IPv6, and is only two cache lines. */
#define USUAL_HEADERS 128

/* Parses a copy of the frame's first `len` bytes. */
FP_GLOBAL int parse_copy(fp_ctx *ctx, struct packet *pkt, __u64 len)
{
	struct fp_cpu *cpu = fp_this_cpu();

	fp_opaque(len);
	if (!cpu || !pkt || len < sizeof(struct fp_eth) || len > FP_MAX_PARSE ||
	    !frame_copy(ctx, 0, cpu->scratch, len))
		return FP_REASON_SHORT_ETH;
	return parse_scratch(pkt, len);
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

FP_INLINE enum fp_reason parse_frame(fp_ctx *ctx, const struct fp_config *config,
				     struct fp_cpu *cpu, struct packet *pkt)
{
	enum fp_reason reason = parse(frame_start(ctx), frame_linear_end(ctx), pkt, config);

	if (unlikely(reason_is_truncation(reason)) &&
	    frame_len(ctx) > (__u32)(frame_linear_end(ctx) - frame_start(ctx))) {
		cpu->counters.copied++;
		reason = parse_nonlinear(ctx, pkt);
	}
	if (likely(reason != PARSE_VXLAN))
		return reason;
	return vxlan_open(ctx, pkt, frame_len(ctx)) == FP_REASON_ROCE ? FP_REASON_ROCE :
									FP_REASON_OTHER;
}
