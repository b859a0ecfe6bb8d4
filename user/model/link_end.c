// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/model/link_end.h"

const char *const link_counter_names[LINK_COUNTER_COUNT] = {
#define X(name, metric, help) #name,
	LINK_COUNTERS(X)
#undef X
};

struct link_end link_end_named(const char *port, enum end_source source)
{
	struct link_end end = { .port = port, .source = source };

	for (enum link_counter counter = 0; counter < LINK_COUNTER_COUNT; counter++)
		end.totals[counter] = end.recent[counter] = TOTAL_UNKNOWN;
	return end;
}

struct link_end link_end_copy(const struct link_end *end, struct arena *arena)
{
	struct link_end copy = *end;
	const char **texts[] = { &copy.port, &copy.agent,  &copy.vendor,
				 &copy.part, &copy.serial, &copy.adapter };

	for (size_t i = 0; i < ARRAY_SIZE(texts); i++)
		*texts[i] = arena_strdup(arena, *texts[i]);
	for (enum port_setting setting = 0; setting < SETTING_COUNT; setting++)
		copy.settings[setting] = arena_strdup(arena, end->settings[setting]);
	if (end->feed_count)
		copy.feeds = arena_alloc(arena, end->feed_count * sizeof(*copy.feeds));
	for (size_t i = 0; i < end->feed_count; i++)
		copy.feeds[i] = arena_strdup(arena, end->feeds[i]);
	return copy;
}

static const char *module_text(const char text[FP_MODULE_TEXT_LEN], struct arena *arena)
{
	return text[0] ? arena_text(arena, text, strnlen(text, FP_MODULE_TEXT_LEN)) : NULL;
}

void link_end_set_module(struct link_end *end, const struct fp_module *module, struct arena *arena)
{
	end->vendor = module_text(module->vendor, arena);
	end->part = module_text(module->part, arena);
	end->serial = module_text(module->serial, arena);
	end->copper = module->copper;
	end->light = module->light;
	end->weakest_rx_nw = light_weakest_rx_nw(&module->light);
}

size_t link_readings_baseline(const struct fp_link_reading *readings, size_t count,
			      uint64_t window_ns)
{
	size_t baseline = 0;

	for (size_t i = 1; i + 1 < count; i++)
		if (readings[i].time_ns + window_ns <= readings[count - 1].time_ns)
			baseline = i;
	return baseline;
}

static uint64_t rise_over(const struct fp_link_reading *first, const struct fp_link_reading *last,
			  enum link_counter counter)
{
	for (const struct fp_link_reading *each = first; each < last; each++)
		if (each[0].values[counter] > each[1].values[counter])
			return TOTAL_UNKNOWN;
	if (last->values[counter] == TOTAL_UNKNOWN)
		return TOTAL_UNKNOWN;
	return last->values[counter] - first->values[counter];
}

/* A driver whose query of the firmware fails reports zeros, and then the old totals again. */
static bool was_a_dip(const struct fp_link_reading *baseline, const struct fp_link_reading *last,
		      enum link_counter counter)
{
	uint64_t before = baseline[-1].values[counter];

	return before > baseline->values[counter] && before <= last->values[counter];
}

static bool has_errors_after(const struct fp_link_reading *reading)
{
	for (enum link_counter counter = 0; counter < LINK_COUNTER_COUNT; counter++) {
		uint64_t rise = rise_over(reading, reading + 1, counter);

		if (counts_errors(counter) && rise && rise != TOTAL_UNKNOWN)
			return true;
	}
	return false;
}

void link_end_set_counts(struct link_end *end, const struct fp_link_reading *readings, size_t count,
			 size_t baseline)
{
	const struct fp_link_reading *from = &readings[baseline], *last = &readings[count - 1];
	uint64_t earlier = rise_over(readings, from, LINK_corrected_bits);

	memcpy(end->totals, last->values, sizeof(end->totals));
	if (last->time_ns <= from->time_ns)
		return;
	end->recent_ms = DIV_ROUND_UP(last->time_ns - from->time_ns, FP_NS_PER_MS);
	for (enum link_counter counter = 0; counter < LINK_COUNTER_COUNT; counter++)
		if (!baseline || !was_a_dip(from, last, counter))
			end->recent[counter] = rise_over(from, last, counter);
	end->intervals = last - from;
	for (const struct fp_link_reading *each = from; each < last; each++)
		end->intervals_with_errors += has_errors_after(each);
	if (earlier != TOTAL_UNKNOWN && from->time_ns > readings->time_ns)
		end->earlier_corrections =
			1e9 * (double)earlier / (double)(from->time_ns - readings->time_ns);
}
