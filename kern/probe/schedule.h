/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Which paths are due on a tick. Stateless: a lane of period P sends every P-th of its entries. */
#pragma once

#include "kern/env/env.h"

FP_INLINE __u32 lane_due(const struct fp_lane *lane, __u64 tick)
{
	__u32 period = lane->period;

	return period ? (lane->count + period - 1 - tick % period) / period : 0;
}

FP_INLINE __u32 schedule_due(const struct fp_config *config, __u64 tick)
{
	__u32 due = 0;

	for (__u32 i = 0; i < FP_MAX_LANES; i++)
		due += lane_due(&config->lanes[i], tick);
	return due < FP_MAX_BURST ? due : FP_MAX_BURST;
}

/* The `nth` entry due on this tick, or NULL. */
FP_INLINE const struct fp_schedule_entry *schedule_nth(const struct fp_config *config, __u64 tick,
						       __u32 nth)
{
	for (__u32 i = 0; i < FP_MAX_LANES; i++) {
		const struct fp_lane *lane = &config->lanes[i];
		__u32 due = lane_due(lane, tick);

		if (nth < due)
			return fp_lookup(schedule,
					 lane->first + tick % lane->period + nth * lane->period);
		nth -= due;
	}
	return NULL;
}
