// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Samples the RoCE that this host itself sends, on tc egress. Only Soft-RoCE comes this way. */
#include "kern/env/frame_tc.h"
#include "kern/roce/roce.h"
#include "kern/rx/parse_frame.h"

SEC("tc")
int fabprobe_sent(struct __sk_buff *ctx)
{
	const struct fp_config *config = fp_lookup(config, 0);
	struct packet pkt = {};
	struct fp_cpu *cpu = fp_this_cpu();
	__u32 bytes;

	pkt.vantage = FP_SEEN_LEAVING;
	if (!config || !cpu || parse_frame(ctx, config, cpu, &pkt) != FP_REASON_ROCE)
		return TC_ACT_UNSPEC;
	bytes = frame_wire_len(ctx, pkt.claimed_len);
	cpu->counters.sent_packets++;
	cpu->counters.sent_bytes += bytes;
	sample_count_down(ctx, config, cpu, &pkt, bytes);
	return TC_ACT_UNSPEC;
}
