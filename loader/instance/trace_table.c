// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "loader/instance/trace_table.h"

#include <string.h>

uint32_t trace_table_count(const struct request *request)
{
	uint32_t count = 0;

	for (size_t i = 0; i < request->path_count && !request->settings.untraced; i++)
		count += request->paths[i].traced;
	return count;
}

/* Where the `nth` traced path is in the schedule. */
static uint32_t position_of_traced(const struct fp_maps *maps, uint32_t nth)
{
	for (uint32_t position = 0; position < maps->tracer->schedule_len; position++)
		if (maps->paths[maps->schedule[position].slot].traced && !nth--)
			return position;
	return 0;
}

void trace_table_write(struct fp_maps *maps, const struct request *request, uint64_t now_ns)
{
	const struct settings *settings = &request->settings;
	uint64_t sweep_ns = settings->sweep_ns ? settings->sweep_ns : request->planned_sweep_ns;
	struct fp_tracer *tracer = maps->tracer;
	uint64_t random = fp_mix(maps->config->key[0], now_ns);

	tracer->path_count = trace_table_count(request);
	tracer->lap_ns = tracer->path_count ? MAX(sweep_ns / FP_LAPS_PER_SWEEP, 1) : 0;
	tracer->schedule_len = request->path_count;
	/* Hosts that attach at one moment must not trace the same rail at the same time. */
	tracer->cursor = position_of_traced(maps, random % MAX(tracer->path_count, 1));
	tracer->next_start_ns =
		now_ns + (random >> 16) % (tracer->lap_ns / MAX(tracer->path_count, 1) + 1);
	tracer->lap_started_ns = tracer->last_lap_ns = 0;
	/* A trace in progress may be of a path that is gone. */
	memset(tracer->jobs, 0, sizeof(tracer->jobs));
	tracer->job_count = 0;
}
