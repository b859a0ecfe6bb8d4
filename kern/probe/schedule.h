/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Which paths are due on a tick. A lane of period P sends every P-th of its entries. */
#pragma once

#include "kern/env/env.h"

FP_INLINE void burst_add(struct fp_burst *burst, __u32 slot)
{
	burst->slots[fp_bound(burst->count, FP_MAX_BURST)] = slot;
	burst->count++;
}

FP_GLOBAL int lane_list_due(const struct fp_lane *lane, __u64 tick, struct fp_burst *burst)
{
	__u32 position;

	if (!lane || !burst || !lane->count || !lane->period)
		return 0;
	position = tick % lane->period;
	for (__u32 i = 0; i < FP_MAX_BURST && position < lane->count; i++) {
		const struct fp_schedule_entry *entry = fp_lookup(schedule, lane->first + position);

		if (!entry || burst->count >= FP_MAX_BURST)
			break;
		burst_add(burst, entry->slot);
		position += lane->period;
	}
	return 0;
}

FP_INLINE void schedule_list_due(const struct fp_config *config, __u64 tick, struct fp_burst *burst)
{
	burst->count = 0;
	for (__u32 i = 0; i < FP_MAX_LANES; i++)
		lane_list_due(&config->lanes[i], tick, burst);
}
