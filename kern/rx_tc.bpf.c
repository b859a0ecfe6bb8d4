// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The receive path on tc ingress, for interfaces whose XDP hook is taken. */
#include "kern/env/frame_tc.h"

FP_INLINE __u64 frame_hardware_ns(fp_ctx *ctx)
{
	return 0;
}

#include "kern/rx/fast_path.h"
#include "kern/rx/receive.h"

SEC("tc")
int fabprobe_tc(struct __sk_buff *ctx)
{
	enum fp_verdict verdict = likely(fast_path_receive(ctx)) ? FP_PASS : receive(ctx);

	if (verdict == FP_SEND_BACK)
		return bpf_redirect(ctx->ifindex, 0);
	/* TC_ACT_OK would skip the filters after ours, and TC_ACT_SHOT would count as a drop. */
	return verdict == FP_CONSUME ? TC_ACT_STOLEN : TC_ACT_UNSPEC;
}
