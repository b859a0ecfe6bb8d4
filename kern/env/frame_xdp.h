/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Frame accessors for XDP. */
#pragma once

#include "kern/env/env.h"

typedef struct xdp_md fp_ctx;

FP_INLINE const void *frame_start(fp_ctx *ctx)
{
	return (void *)(long)ctx->data;
}

FP_INLINE const void *frame_linear_end(fp_ctx *ctx)
{
	return (void *)(long)ctx->data_end;
}

FP_INLINE __u32 frame_len(fp_ctx *ctx)
{
	return bpf_xdp_get_buff_len(ctx);
}

/* The length that the IP header claims, capped at the frame's real length. */
FP_INLINE __u32 frame_wire_len(fp_ctx *ctx, __u32 claimed)
{
	__u32 len = frame_linear_end(ctx) - frame_start(ctx);

	if (claimed > len)
		len = frame_len(ctx);
	return claimed < len ? claimed : len;
}

FP_INLINE __u64 frame_tai_ns(const struct fp_config *config)
{
	return fp_tai_ns();
}

FP_INLINE __u32 frame_ifindex(fp_ctx *ctx)
{
	return ctx->ingress_ifindex;
}

FP_INLINE __u32 frame_queue(fp_ctx *ctx)
{
	return ctx->rx_queue_index;
}

FP_INLINE bool frame_copy(fp_ctx *ctx, __u32 offset, void *to, __u64 len)
{
	return !bpf_xdp_load_bytes(ctx, offset, to, len);
}

FP_INLINE bool frame_store(fp_ctx *ctx, __u32 offset, const void *from, __u64 len)
{
	return !bpf_xdp_store_bytes(ctx, offset, (void *)from, len);
}

FP_INLINE enum xdp_action xdp_action(enum fp_verdict verdict)
{
	if (verdict == FP_PASS)
		return XDP_PASS;
	return verdict == FP_CONSUME ? XDP_DROP : XDP_TX;
}
