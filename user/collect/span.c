// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/collect/span.h"

static uint64_t from_wall(uint64_t wall_ms, uint64_t offset_ns)
{
	return wall_ms * FP_NS_PER_MS - MIN(wall_ms * FP_NS_PER_MS, offset_ns);
}

uint64_t span_wall_ms(const struct span *span, uint64_t time_ns)
{
	return (time_ns + span->wall_offset_ns) / FP_NS_PER_MS;
}

static uint64_t oldest_kept(uint64_t now_ns, uint64_t width_ns)
{
	uint64_t epoch = now_ns / width_ns;

	return (epoch - MIN(epoch, FP_BUCKETS - 1)) * width_ns;
}

int span_choose(const struct instance *instance, const struct period *period, struct span *span)
{
	uint64_t window_ns = period->window_ns ? period->window_ns : DEFAULT_WINDOW_NS;
	uint64_t now_ns = instance_now_ns(instance), offset_ns = instance_wall_offset_ns(instance);
	uint64_t to_ns =
		period->until_ms ? MIN(from_wall(period->until_ms, offset_ns), now_ns) : now_ns;
	uint64_t from_ns = period->since_ms ? from_wall(period->since_ms, offset_ns) :
					      to_ns - MIN(to_ns, window_ns);
	uint64_t attached_ns = instance->maps.config->attached_ns, width_ns, earliest_ns;

	if (period->since_ms && period->window_ns && !period->until_ms)
		to_ns = MIN(from_ns + window_ns, now_ns);
	width_ns = MAX(from_ns, attached_ns) >= oldest_kept(now_ns, FP_FINE_NS) ? FP_FINE_NS :
										  FP_COARSE_NS;
	earliest_ns = MAX(oldest_kept(now_ns, FP_COARSE_NS), attached_ns);
	*span = (struct span){ .now_ns = now_ns,
			       .width_ns = width_ns,
			       .wall_offset_ns = offset_ns };
	if (to_ns < earliest_ns || from_ns > to_ns)
		return fail_input("the maps hold nothing of that time: they cover %s to now",
				  format_time(span_wall_ms(span, earliest_ns)).text);

	/* A window of two buckets or more is rounded inward, to keep older trouble out of it. */
	if (!period->since_ms && from_ns > attached_ns && to_ns - from_ns >= 2 * width_ns)
		from_ns += width_ns - 1;
	span->from_ns = MAX(from_ns - from_ns % width_ns, earliest_ns);
	span->to_ns = MIN(to_ns - to_ns % width_ns + width_ns - 1, now_ns);
	span->current = span->to_ns == now_ns;
	return 0;
}

uint64_t trouble_within_ns(const struct fp_trouble_log *log, uint64_t from_ns, uint64_t to_ns)
{
	uint64_t sum_ns = 0;

	for (size_t i = 0; i < MIN(log->count, FP_TROUBLES); i++) {
		const struct fp_trouble *entry = &log->entries[i];

		if (entry->from_ns <= to_ns && entry->to_ns >= from_ns)
			sum_ns += MIN(entry->losing_ns,
				      MIN(entry->to_ns, to_ns) - MAX(entry->from_ns, from_ns) + 1);
	}
	return sum_ns;
}
