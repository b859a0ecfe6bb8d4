// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The receive path on XDP. */
#include "kern/env.h"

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

/* A header that claims more than arrived is not believed. */
FP_INLINE __u32 frame_wire_len(fp_ctx *ctx, __u32 claimed)
{
	__u32 len = frame_linear_end(ctx) - frame_start(ctx);

	if (claimed > len)
		len = frame_len(ctx);
	return claimed < len ? claimed : len;
}

FP_INLINE __u32 frame_ifindex(fp_ctx *ctx)
{
	return ctx->ingress_ifindex;
}

FP_INLINE bool frame_copy(fp_ctx *ctx, __u32 offset, void *to, __u64 len)
{
	return !bpf_xdp_load_bytes(ctx, offset, to, len);
}

#include "kern/receive.h"

SEC("xdp.frags")
int fabprobe_xdp(struct xdp_md *ctx)
{
	return receive(ctx) ? XDP_DROP : XDP_PASS;
}

/* libxdp's dispatcher: run before programs of the default priority, 50, and then go on. */
struct {
	__uint(priority, 10);
	__uint(XDP_PASS, 1);
} _fabprobe_xdp SEC(".xdp_run_config");
