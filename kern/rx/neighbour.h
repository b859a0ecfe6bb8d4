/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Stores each port's latest LLDP frame. */
#pragma once
#include "kern/rx/port.h"

FP_GLOBAL int neighbour_note(fp_ctx *ctx)
{
	struct fp_neighbour *neighbour = fp_lookup(neighbours, port_of(frame_ifindex(ctx)));
	__u64 len = frame_len(ctx), group = 0;

	/*
	 * No bridge forwards to 01:80:c2:00:00:0e, so such a frame is from the
	 * other end of the cable.
	 */
	if (!neighbour || !len || !frame_copy(ctx, 0, &group, FP_MAC_LEN) ||
	    group != be64(FP_LLDP_NEAREST_BRIDGE << 16))
		return 0;
	len = fp_chunk(len, FP_LLDP_BYTES);
	fp_publish(&neighbour->heard_ns, 0);
	if (!frame_copy(ctx, 0, neighbour->frame, len))
		return 0;
	neighbour->len = len;
	fp_publish(&neighbour->heard_ns, fp_now_ns());
	return 0;
}
