// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The receive path on XDP. */
#include "kern/env/frame_xdp.h"

FP_INLINE __u64 frame_hardware_ns(fp_ctx *ctx)
{
	return 0;
}

#include "kern/rx/fast_path.h"
#include "kern/rx/receive.h"

SEC("xdp.frags")
int fabprobe_xdp(struct xdp_md *ctx)
{
	return likely(fast_path_receive(ctx)) ? XDP_PASS : xdp_action(receive(ctx));
}

/* libxdp's dispatcher: run before programs of the default priority, 50, and then go on. */
struct {
	__uint(priority, 10);
	__uint(XDP_PASS, 1);
} _fabprobe_xdp SEC(".xdp_run_config");
