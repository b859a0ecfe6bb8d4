// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The receive path on tc ingress, for interfaces whose XDP hook is taken. */
#include "kern/env.h"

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

/* A header that claims more than arrived is not believed. */
FP_INLINE __u32 frame_wire_len(fp_ctx *ctx, __u32 claimed)
{
	__u32 len = ctx->len;

	return claimed < len ? claimed : len;
}

FP_INLINE __u32 frame_ifindex(fp_ctx *ctx)
{
	return ctx->ifindex;
}

FP_INLINE bool frame_copy(fp_ctx *ctx, __u32 offset, void *to, __u64 len)
{
	return !bpf_skb_load_bytes(ctx, offset, to, len);
}

FP_INLINE bool frame_store(fp_ctx *ctx, __u32 offset, const void *from, __u64 len)
{
	return !bpf_skb_store_bytes(ctx, offset, from, len, 0);
}

FP_INLINE __u64 frame_hardware_ns(fp_ctx *ctx)
{
	return 0;
}

#include "kern/receive.h"

SEC("tc")
int fabprobe_tc(struct __sk_buff *ctx)
{
	enum fp_verdict verdict = receive(ctx);

	if (verdict == FP_SEND_BACK)
		return bpf_redirect(ctx->ifindex, 0);
	/* Not TC_ACT_OK, which would skip the filters after ours. Stolen is not counted as a drop.
	 */
	return verdict == FP_CONSUME ? TC_ACT_STOLEN : TC_ACT_UNSPEC;
}
