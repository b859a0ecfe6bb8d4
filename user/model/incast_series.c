// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/model/incast_series.h"

#include <math.h>
#include <string.h>

#include "user/lib/moment.h"

#define METRIC_START "fabprobe_incast_start_timestamp_seconds"

static const char *const kind_names[] = { "incast", "collision" };

/* The id and not the start tells two apart, since that moves a little as the clock is adjusted. */
#define RECORD struct incast_series
static const struct schema_field series_fields[] = {
	{ NULL, AS(COUNT, id), .required = true, .label = "id" },
	{ NULL, AS_CHOICE(collision, kind_names), .always = true, .label = "kind" },
	{ NULL, AS(TEXT, seen_by), .label = "seen_by" },
	{ NULL, AS(TEXT, node), .label = "device" },
	{ NULL, AS(TEXT, port), .label = "port" },
	{ NULL, AS(TEXT, agent), .label = "agent" },
	{ NULL, AS(COUNT, ifindex), .label = "ifindex" },
	{ NULL, AS(TEXT, destination), .required = true, .label = "destination" },
	{ NULL, AS(MS, start_ms), .max = MAX_TIME_MS, .metric = METRIC_START,
	  .help = "When an incast of the last hour began." },
	{ NULL, AS(MS, end_ms), .max = MAX_TIME_MS, .metric = METRIC_INCAST_END,
	  .help = "When it was last seen to go on." },
	{ NULL, AS(MS, error_ms), .max = MAX_TIME_MS,
	  .metric = "fabprobe_incast_time_error_seconds",
	  .help = "How far those times may be off." },
	{ NULL, AS(NUMBER, utilization), .metric = "fabprobe_incast_utilization_ratio",
	  .help = "Its load, as a share of the port's speed." },
	{ NULL, AS(NUMBER, speed_bytes_per_s),
	  .metric = "fabprobe_incast_port_speed_bytes_per_second", .help = "That speed." },
	{ NULL, AS(COUNT, sources), .metric = "fabprobe_incast_sources",
	  .help = "How many sources it has." },
};
#undef RECORD

const struct schema incast_series_schema = { SCHEMA_OF(struct incast_series, series_fields) };

static const char *address_label(const union fp_addr *address, struct arena *arena)
{
	return arena_strdup(arena, format_address(address).text);
}

static int latest_first(const void *first, const void *second)
{
	const struct incast_series *a = first, *b = second;

	return COMPARE(b->end_ms, a->end_ms);
}

void incast_series_from(const incasts_t *incasts, uint64_t now_ms, struct arena *arena,
			incast_series_t *series)
{
	vec_for_each(incast, incasts) {
		uint64_t end_ms = incast->time_ms + (uint64_t)ceil(incast->duration_ms);

		if (end_ms + INCAST_SERIES_AGE_MS < now_ms)
			continue;
		vec_push(series, {
					 .id = incast->id,
					 .collision = incast->collision,
					 .seen_by = sample_source_name(incast->seen_by),
					 .node = incast->node,
					 .port = incast->port,
					 .agent = addr_is_zero(&incast->agent) ?
							  NULL :
							  address_label(&incast->agent, arena),
					 .destination = address_label(&incast->destination, arena),
					 .ifindex = incast->ifindex,
					 .start_ms = incast->time_ms,
					 .end_ms = end_ms,
					 .error_ms = (uint64_t)ceil(incast->duration_error_ms),
					 .utilization = incast->bps / incast->speed_bps,
					 .speed_bytes_per_s = incast->speed_bps / 8,
					 .sources = incast->source_count,
				 });
	}
	vec_sort(series, latest_first);
	series->count = MIN(series->count, INCAST_SERIES_MAX);
}

void incast_series_restore(const incast_series_t *series, uint64_t from_ms, incasts_t *incasts)
{
	vec_for_each(each, series) {
		struct incast incast = {
			.node = each->node,
			.port = each->port,
			.seen_by = sample_source_named(each->seen_by),
			.collision = each->collision,
			.ifindex = each->ifindex,
			.time_ms = each->start_ms,
			.duration_ms = (double)each->end_ms - (double)each->start_ms,
			.duration_error_ms = (double)each->error_ms,
			.bps = 8 * each->utilization * each->speed_bytes_per_s,
			.speed_bps = 8 * each->speed_bytes_per_s,
			.pairs_in_all = each->sources,
		};

		/* Relabelling may have dropped a series, or spoilt a label. */
		if (!each->start_ms || !each->speed_bytes_per_s ||
		    each->end_ms < MAX(each->start_ms, from_ms) ||
		    parse_address(each->destination, &incast.destination, NULL) ||
		    (each->agent && parse_address(each->agent, &incast.agent, NULL)))
			continue;
		incast.hot_ms = incast.duration_ms;
		incast.other_bps = incast.bps;
		vec_push(incasts, incast);
	}
}
