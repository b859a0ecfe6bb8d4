// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The receive path on XDP, on a clock that a test sets: it reads the time from `attached_ns`. */
#include "kern/env/frame_xdp.h"

FP_INLINE __u64 frame_hardware_ns(fp_ctx *ctx)
{
	return 0;
}

FP_INLINE __u64 test_clock_ns(void)
{
	const struct fp_config *config = fp_lookup(config, 0);

	return config ? config->attached_ns : 0;
}

#undef fp_now_ns
#define fp_now_ns() test_clock_ns()

#include "kern/rx/receive.h"

SEC("xdp.frags")
int clocked_xdp(struct xdp_md *ctx)
{
	return xdp_action(receive(ctx));
}
