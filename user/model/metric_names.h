/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The metrics that `report --prometheus` reads back, and how a route is spelled in a label. */
#pragma once

#include "user/model/snapshot.h"

/* Not `node` or `instance`, which scrape configurations set for themselves. */
#define LABEL_PROBER "prober"
#define METRIC_TIME "fabprobe_timestamp_seconds"
#define METRIC_ATTACHED "fabprobe_attached_timestamp_seconds"
#define METRIC_PATHS "fabprobe_paths"
#define METRIC_STALL "fabprobe_probing_stalled"
#define METRIC_CARRIER "fabprobe_port_carrier"
#define METRIC_NEIGHBOUR "fabprobe_port_neighbour_info"
#define METRIC_STATE "fabprobe_path_state"
#define METRIC_DIRECTED "fabprobe_path_directed"
#define METRIC_SINCE "fabprobe_path_trouble_timestamp_seconds"
#define METRIC_RTT_FLOOR "fabprobe_path_rtt_floor_seconds"

struct path_counter {
	const char *name;
	const char *help;
	size_t offset; /* in struct path_totals */
	bool rare;     /* left out while it is zero */
};

/* Ends with an empty entry. */
extern const struct path_counter path_counters[];

static inline uint64_t *path_counter_in(const struct path_counter *counter,
					const struct path_totals *totals)
{
	return (uint64_t *)((char *)totals + counter->offset);
}

/* Ports with blanks between and "?" for an unknown way; "%20" and "%25" within a name. */
const char *route_to_label(const struct snapshot_path *path, struct arena *arena);
/* Returns false if the label is no route. */
bool route_from_label(const char *label, struct arena *arena, struct snapshot_path *path);
