/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* A frame that a switch has wrapped and sent us, or its first bytes. */
#pragma once
#include "kern/roce/sample.h"
#include "kern/rx/vxlan.h"

/* The frame's length by the IP header at `pkt->outer_offset` in the CPU's scratch, or 0. */
FP_INLINE __u32 inner_ip_len(const struct fp_cpu *cpu, const struct packet *pkt, __u64 len)
{
	__u64 offset = fp_bound(pkt->outer_offset, 32);
	const struct fp_ipv4 *ip = (const void *)cpu->scratch + offset;

	/* The parser gives up on IPv4 before its length if it carries TCP. */
	if (pkt->claimed_len || offset < sizeof(struct fp_eth) || offset + sizeof(*ip) > len ||
	    ((const __be16 *)ip)[-1] != be16(FP_ETH_IPV4))
		return pkt->claimed_len;
	return offset + be16(ip->length);
}

/*
 * Parses a copy of the CPU's inner frame, with offsets into the whole. Returns an enum fp_reason.
 */
FP_GLOBAL int inner_parse(fp_ctx *ctx, struct packet *pkt)
{
	struct fp_cpu *cpu = fp_this_cpu();
	enum fp_reason reason;
	__u64 len, lead, base, ip_len;
	struct fp_eth *eth;

	if (!cpu || !pkt || !cpu->inner.len)
		return FP_REASON_OTHER;
	eth = (struct fp_eth *)cpu->scratch;
	lead = cpu->inner.bare_ip ? sizeof(*eth) : 0;
	base = cpu->inner.offset - lead;
	len = fp_chunk(cpu->inner.len + lead, FP_SAMPLE_BYTES);
	if (!frame_copy(ctx, base, eth, len))
		return FP_REASON_OTHER;
	if (lead)
		eth->type = ip_ethertype(*(__u8 *)(eth + 1));
	reason = parse_scratch(pkt, len);
	/* Some switches report the length of what they copied, not of the frame. */
	ip_len = inner_ip_len(cpu, pkt, len);
	if (cpu->inner.wire_len < ip_len)
		cpu->inner.wire_len = ip_len;
	pkt->outer_offset += base;
	pkt->ip_offset += base;
	pkt->payload_offset += base;
	if (reason == PARSE_VXLAN)
		return vxlan_open(ctx, pkt, cpu->inner.offset + cpu->inner.len);
	return reason;
}

/*
 * Shows listeners a frame that is not RoCE, or was dropped. The caller sets time, port and point.
 */
FP_INLINE void inner_publish_other(fp_ctx *ctx, struct fp_cpu *cpu, enum fp_vantage vantage)
{
	cpu->sample.record.kind = FP_RECORD_HEADER;
	cpu->sample.vantage = vantage;
	cpu->sample.frame_len =
		cpu->inner.wire_len > cpu->inner.len ? cpu->inner.wire_len : cpu->inner.len;
	sample_publish(ctx, 0);
}
