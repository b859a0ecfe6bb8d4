/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Incasts as Prometheus carries them: the port, the time and the load, without the senders. */
#pragma once
#include "user/model/incast.h"
#include "user/model/schema.h"

#define METRIC_INCAST_END "fabprobe_incast_end_timestamp_seconds"
/*
 * A node's metrics have the incasts that ended within this time, and of those the latest so many.
 */
#define INCAST_SERIES_AGE_MS 3600000
#define INCAST_SERIES_MAX 128

struct incast_series {
	uint64_t id;
	bool collision;
	const char *seen_by, *node, *port, *agent, *destination;
	uint64_t ifindex;
	uint64_t start_ms, end_ms, error_ms;
	double utilization, speed_bytes_per_s;
	uint64_t sources;
};

typedef VEC(struct incast_series) incast_series_t;

extern const struct schema incast_series_schema;

/* Appends the recent incasts as of `now_ms`. Texts point into them, and into `arena`. */
void incast_series_from(const incasts_t *incasts, uint64_t now_ms, struct arena *arena,
			incast_series_t *series);
/* Appends to `incasts` those that lasted until `from_ms` or later. */
void incast_series_restore(const incast_series_t *series, uint64_t from_ms, incasts_t *incasts);
