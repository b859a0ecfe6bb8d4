/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Counts PFC frames (IEEE 802.1Qbb) by priority, where the NIC passes them up. */
#pragma once
#include "kern/env/env.h"

#define PAUSE_BY_PRIORITY 0x0101

struct pause_frame {
	__be16 opcode;
	__be16 priorities;
	__be16 quanta[FP_PRIORITIES];
};

FP_GLOBAL int pause_note(fp_ctx *ctx, __u32 offset)
{
	struct fp_cpu *cpu = fp_this_cpu();
	struct pause_frame frame;

	if (!cpu || !frame_copy(ctx, offset, &frame, sizeof(frame)) ||
	    frame.opcode != be16(PAUSE_BY_PRIORITY))
		return 0;
	for (__u32 i = 0; i < FP_PRIORITIES; i++) {
		__u64 named = be16(frame.priorities) >> i & 1;

		cpu->counters.pauses[i] += named;
		cpu->counters.pause_quanta[i] += named * be16(frame.quanta[i]);
	}
	return 0;
}
