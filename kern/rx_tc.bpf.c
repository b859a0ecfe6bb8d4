// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The receive path on tc ingress, for ports where native XDP is missing, taken or unsafe. */
#include "kern/env/frame_tc.h"

FP_INLINE __u64 frame_hardware_ns(fp_ctx *ctx)
{
	return 0;
}

#include "kern/probe/priority.h"
#include "kern/rx/fast_path.h"
#include "kern/rx/receive.h"

/* Set by the loader. */
const volatile __u32 fp_on_tcx = 0;

FP_INLINE int send_back(struct __sk_buff *skb)
{
	const struct fp_config *config = fp_lookup(config, 0);
	__u32 port = port_of(skb->ifindex);
	__u8 ip[2];

	if (config && port < FP_MAX_PORTS && frame_copy(skb, sizeof(struct fp_eth), ip, sizeof(ip)))
		skb->priority = priority_of(config, port, ip);
	return bpf_redirect(skb->ifindex, 0);
}

SEC("tc")
int fabprobe_tc(struct __sk_buff *ctx)
{
	enum fp_verdict verdict = likely(fast_path_receive(ctx)) ? FP_PASS : receive(ctx);

	if (verdict == FP_SEND_BACK)
		return send_back(ctx);
	/* TC_ACT_OK would skip the programs and filters after ours. */
	if (verdict != FP_CONSUME)
		return TC_ACT_UNSPEC;
	/* clsact counts TC_ACT_SHOT as a drop, and tcx passes TC_ACT_STOLEN on to the stack. */
	return fp_on_tcx ? TC_ACT_SHOT : TC_ACT_STOLEN;
}
