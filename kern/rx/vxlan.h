/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* RoCE inside VXLAN, as an EVPN fabric carries it between its leaves. */
#pragma once

#include "kern/rx/parse.h"

/* Reaches the AETH behind VXLAN, two VLAN tags and IPv6. */
#define VXLAN_HEADERS 128

/*
 * Parses the frame inside a packet for which parse() gave PARSE_VXLAN; its bytes stop at `end`.
 * If that is RoCE, `pkt` gets the inner addresses and transport header, and keeps the outer length,
 * DSCP and TTL, by which the fabric carries it. Returns the inner frame's enum fp_reason.
 */
FP_GLOBAL int vxlan_open(fp_ctx *ctx, struct packet *pkt, __u32 end)
{
	struct fp_cpu *cpu = fp_this_cpu();
	struct fp_vxlan vxlan;
	struct packet inner = {};
	enum fp_reason reason;
	__u64 len, base;

	if (!cpu || !pkt)
		return FP_REASON_OTHER;
	base = pkt->payload_offset + sizeof(vxlan);
	if (end <= base)
		return FP_REASON_SHORT_ETH;
	len = fp_chunk(end - base, VXLAN_HEADERS);
	if (!frame_copy(ctx, pkt->payload_offset, &vxlan, sizeof(vxlan)) ||
	    !(vxlan.flags & FP_VXLAN_HAS_VNI) || !frame_copy(ctx, base, cpu->scratch, len))
		return FP_REASON_OTHER;
	reason = parse_scratch(&inner, len);
	if (!reason_shows_roce(reason))
		return reason_is_truncation(reason) ? reason : FP_REASON_OTHER;
	inner.vni = be32(vxlan.vni) >> 8;
	inner.ip_offset += base;
	inner.payload_offset += base;
	inner.outer_offset = pkt->outer_offset;
	inner.claimed_len = pkt->claimed_len;
	inner.marked |= pkt->marked;
	inner.dscp = pkt->dscp;
	inner.vantage = pkt->vantage;
	*pkt = inner;
	return reason;
}
