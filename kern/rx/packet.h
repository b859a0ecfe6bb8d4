/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Reads the fields of a parsed frame that few packets need. */
#pragma once

#include "kern/rx/parse.h"

/* The innermost source and destination. */
FP_INLINE bool packet_addresses(fp_ctx *ctx, const struct packet *pkt, union fp_addr pair[2])
{
	__be32 ipv4[2];

	if (pkt->ipv6)
		return frame_copy(ctx, pkt->ip_offset + offsetof(struct fp_ipv6, src), pair,
				  2 * sizeof(*pair));
	if (!frame_copy(ctx, pkt->ip_offset + offsetof(struct fp_ipv4, src), ipv4, sizeof(ipv4)))
		return false;
	for (int i = 0; i < 2; i++) {
		pair[i].words[0] = 0;
		pair[i].words[1] = be64(0xffffULL << 32 | be32(ipv4[i]));
	}
	return true;
}
