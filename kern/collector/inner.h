/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* A frame that a switch has wrapped and sent us, or its first bytes. */
#pragma once
#include "kern/roce/sample.h"

/* Parses a copy of the CPU's inner frame, and makes the offsets those of the whole. Returns whether
 * it is RoCE. */
FP_GLOBAL int inner_parse(fp_ctx *ctx, struct packet *pkt)
{
	const struct fp_config *config = fp_lookup(config, 0);
	struct fp_cpu *cpu = fp_this_cpu();
	enum fp_reason reason;
	__u64 len, lead, base;
	struct fp_eth *eth;

	if (!config || !cpu || !pkt || !cpu->inner.len)
		return false;
	eth = (struct fp_eth *)cpu->scratch;
	lead = cpu->inner.bare_ip ? sizeof(*eth) : 0;
	base = cpu->inner.offset - lead;
	len = fp_chunk(cpu->inner.len + lead, FP_SAMPLE_BYTES);
	if (!frame_copy(ctx, base, eth, len))
		return false;
	if (lead)
		eth->type = ip_ethertype(*(__u8 *)(eth + 1));
	reason = parse(eth, (void *)eth + len, pkt, config);
	if (!cpu->inner.wire_len)
		cpu->inner.wire_len = pkt->claimed_len;
	pkt->outer_offset += base;
	pkt->ip_offset += base;
	pkt->payload_offset += base;
	/* 128 bytes end within the transport header behind an SRH. The addresses are still good. */
	return reason == FP_REASON_ROCE || reason == FP_REASON_SHORT_BTH ||
	       reason == FP_REASON_SHORT_AETH;
}

/* Shows listeners a frame that is not RoCE, or was dropped. The sample's time, port and point are
 * set. */
FP_INLINE void inner_publish_other(fp_ctx *ctx, struct fp_cpu *cpu, enum fp_vantage vantage)
{
	cpu->sample.record.kind = FP_RECORD_HEADER;
	cpu->sample.vantage = vantage;
	cpu->sample.frame_len =
		cpu->inner.wire_len > cpu->inner.len ? cpu->inner.wire_len : cpu->inner.len;
	sample_publish(ctx, 0);
}
