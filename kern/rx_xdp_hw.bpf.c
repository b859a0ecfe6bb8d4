// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The receive path on XDP, bound to one device to read its timestamps. Linux 6.3 and later. */
#include "kern/env/frame_xdp.h"

extern int bpf_xdp_metadata_rx_timestamp(const struct xdp_md *ctx, __u64 *timestamp) __ksym;

FP_INLINE __u64 frame_hardware_ns(fp_ctx *ctx)
{
	__u64 stamped_ns = 0;

	return bpf_xdp_metadata_rx_timestamp(ctx, &stamped_ns) ? 0 : stamped_ns;
}

#include "kern/rx/fast_path.h"
#include "kern/rx/receive.h"

SEC("xdp.frags")
int fabprobe_xdp(struct xdp_md *ctx)
{
	return likely(fast_path_receive(ctx)) ? XDP_PASS : xdp_action(receive(ctx));
}
