/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* An incast, as snapshots and reports carry it. Field names in JSON are sFlow-RT ai-monitor's. */
#pragma once

#include "loader/instance.h"
#include "user/input/doc.h"
#include "user/output/json.h"
#include "user/topology/topology.h"

struct incast_source {
	union fp_addr address;
	const char *node; /* NULL unless a topology names it */
	double bps;
	double error_bps;
};

/* What it points to lives in an arena. */
struct incast {
	const char *node;
	const char *port;
	union fp_addr destination;
	uint64_t time_ms;
	double duration_ms;
	double duration_error_ms;
	double hot_ms; /* how much of the duration was over the threshold; rates are of that time */
	double bps;
	double other_bps; /* from sources that are not listed */
	double speed_bps;
	bool ongoing;
	struct incast_source *sources; /* the largest first */
	size_t source_count;
};

typedef VEC(struct incast) incasts_t;

/* Fetches a record by its id. Returns false if it has been overwritten. */
bool incast_fetch(const struct instance *instance, uint64_t id, struct arena *arena,
		  struct incast *incast);
/* Appends the recorded incasts that overlap a span of the instance's clock. */
void incasts_collect(const struct instance *instance, uint64_t from_ns, uint64_t to_ns,
		     struct arena *arena, incasts_t *incasts);
struct incast incast_copy(const struct incast *incast, struct arena *arena);
/* Names the sources, and the destination if it has no name yet. */
void incast_name(struct incast *incast, const struct topology *topology);
/* Those going on first, then the longest. */
void incasts_sort(incasts_t *incasts);

/* As keys of an object that is open. */
void incast_write_fields(const struct incast *incast, struct json *json);
/* As the list "incasts". */
void incasts_write(const incasts_t *incasts, struct json *json);
int incast_read(const struct doc *doc, struct arena *arena, struct incast *incast);

/* "3 sources: 10.0.0.3 (h3) 32 Mbit/s, ..." */
const char *incast_sources_text(const struct incast *incast, struct arena *arena);
void incasts_print(const incasts_t *incasts);
