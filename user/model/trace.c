// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/model/trace.h"

#include "user/lib/moment.h"

#define METRIC_SINCE "fabprobe_path_route_timestamp_seconds"

static const char *const state_names[TRACE_STATES] = {
	[TRACE_PENDING] = "pending",
	[TRACE_KNOWN] = "known",
	[TRACE_STUCK] = "stuck",
	[TRACE_SPRAYED] = "sprayed",
};

static void count_route(const struct series *series, void *record, struct arena *arena)
{
	struct path_trace *trace = record;

	trace->routes_read += trace->routes_read < UINT8_MAX;
}

static const struct schema_codec since_codec = { .take = count_route };

#define RECORD struct path_trace
static const struct schema_field trace_fields[] = {
	{ "state", AS_CHOICE(state, state_names), .metric = "fabprobe_path_route_state",
	  .help = "1 not confirmed, 2 known, 3 known and traces stop on the way, 4 sprayed." },
	{ "out", AS(TEXT, out), .label = "out", .label_of = METRIC_SINCE },
	{ "back", AS(TEXT, back), .label = "back", .label_of = METRIC_SINCE },
	{ "since_ms", AS(MS, since_ms), .max = MAX_TIME_MS, .metric = METRIC_SINCE,
	  .help = "Since when the path has crossed these routers; earlier counts are not theirs.",
	  .codec = &since_codec },
	{ "confirmed_ms", AS(MS, confirmed_ms), .max = MAX_TIME_MS,
	  .metric = "fabprobe_path_route_confirmed_timestamp_seconds",
	  .help = "When a trace last confirmed the path's route." },
	{ "reach", AS(COUNT, reach), .max = UINT8_MAX, .metric = "fabprobe_path_route_reach_hops",
	  .help = "Routers on the way out that still answer, where traces stop on the way." },
};
#undef RECORD

const struct schema trace_schema = { SCHEMA_OF(struct path_trace, trace_fields) };
