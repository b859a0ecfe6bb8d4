// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/collect/link/lab.h"

#include "user/collect/files.h"

/* The counts are of a second at least, so that a fault shows as soon as it is made. */
#define LEAST_MS 1000

static void count_since(struct link_end *end, uint64_t elapsed_ms, uint64_t window_ms)
{
	end->recent_ms = MAX(MIN(elapsed_ms, window_ms), LEAST_MS);
	for (enum link_counter counter = 0; counter < LINK_COUNTER_COUNT; counter++) {
		uint64_t rate = end->recent[counter];

		if (rate == TOTAL_UNKNOWN)
			continue;
		end->totals[counter] = rate * elapsed_ms / 1000;
		end->recent[counter] = rate * end->recent_ms / 1000;
	}
}

/* The port keeps the settings and the state that it really has. */
static void replace_own(struct snapshot *snapshot, struct link_end *end)
{
	vec_for_each(own, &snapshot->link_ends) {
		if (strcmp(own->port, end->port) != 0)
			continue;
		for (enum port_setting setting = 0; setting < SETTING_COUNT; setting++)
			if (!end->settings[setting])
				end->settings[setting] = own->settings[setting];
		end->adapter = own->adapter;
		end->down = own->down;
		*own = *end;
	}
}

static int take_ends(void *context, const struct snapshot *emulated)
{
	struct snapshot *snapshot = context;
	uint64_t elapsed_ms = snapshot->time_ms - MIN(snapshot->time_ms, emulated->time_ms);

	vec_for_each(each, &emulated->link_ends) {
		struct link_end end = link_end_copy(each, &snapshot->arena);

		count_since(&end, elapsed_ms, snapshot->window_ms);
		if (end.source == END_HOST)
			replace_own(snapshot, &end);
		else
			vec_push(&snapshot->link_ends, end);
	}
	return 0;
}

static void skip(void *context, const char *why)
{
	notice("skipped %s", why);
}

static void ignore_gap(void *context, const struct evidence_gap *gap)
{
}

void lab_links_collect(const struct instance *instance, struct snapshot *snapshot)
{
	const struct snapshot_sink sink = {
		.take = take_ends, .skip = skip, .gap = ignore_gap, .context = snapshot
	};
	AUTO_FREE char *path = NULL;

	if (!instance->root || strncmp(instance->root, LAB_ROOT "/", strlen(LAB_ROOT "/")) != 0)
		return;
	path = xasprintf("%s/../../" LAB_COUNTERS_FILE, instance->root);
	/* A `lab heal` may remove the file at any moment. */
	if (!access(path, R_OK) && snapshots_gather(path, &sink))
		error_clear();
}
