/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Frame accessors for tc. */
#pragma once

#include "kern/env/env.h"

typedef struct __sk_buff fp_ctx;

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
	return ctx->len;
}

/* The length that the IP header claims, capped at the frame's real length. */
FP_INLINE __u32 frame_wire_len(fp_ctx *ctx, __u32 claimed)
{
	__u32 len = ctx->len;

	return claimed < len ? claimed : len;
}

/*
 * Linux 5.15 has no helper for CLOCK_TAI, and the tc programs must load there. This clock misses
 * any step of the wall clock since the last `attach`.
 */
FP_INLINE __u64 frame_tai_ns(const struct fp_config *config)
{
	return fp_now_ns() + config->wall_offset_ns + config->tai_offset_ns;
}

FP_INLINE __u32 frame_ifindex(fp_ctx *ctx)
{
	return ctx->ifindex;
}

/* A driver records its receive queue plus one, or nothing. */
FP_INLINE __u32 frame_queue(fp_ctx *ctx)
{
	return ctx->queue_mapping ? ctx->queue_mapping - 1 : 0;
}

FP_INLINE bool frame_copy(fp_ctx *ctx, __u32 offset, void *to, __u64 len)
{
	return !bpf_skb_load_bytes(ctx, offset, to, len);
}

FP_INLINE bool frame_store(fp_ctx *ctx, __u32 offset, const void *from, __u64 len)
{
	return !bpf_skb_store_bytes(ctx, offset, from, len, 0);
}
