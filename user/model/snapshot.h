/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* One node's results over a window: what nodes exchange, and all that the analysis looks at. */
#pragma once

#include "user/lib/moment.h"
#include "user/lib/names.h"
#include "user/model/coverage.h"
#include "user/model/far_leaf.h"
#include "user/model/incast_series.h"
#include "user/model/infiniband.h"
#include "user/model/link_end.h"
#include "user/model/nic.h"
#include "user/model/path.h"
#include "user/model/port.h"
#include "user/model/queue_pair.h"

#define SNAPSHOT_FORMAT "fabprobe-snapshot"
#define SNAPSHOT_VERSION 1
#define DEFAULT_WINDOW_NS (10 * FP_NS_PER_S)

/* Not `node` or `instance`, which scrape configurations set for themselves. */
#define LABEL_PROBER "prober"
/* `report --prometheus` finds and dates a node by these. */
#define METRIC_TIME "fabprobe_timestamp_seconds"
#define METRIC_ATTACHED "fabprobe_attached_timestamp_seconds"
#define METRIC_PATHS "fabprobe_paths"

struct snapshot {
	const char *node;
	uint64_t time_ms; /* the window's end */
	uint64_t window_ms;
	uint64_t attached_ms; /* when the node began to probe and reflect; 0 if unknown */
	const char *plan;     /* identifies the fabric that its plan was made for; or NULL */
	VEC(struct snapshot_path) paths;
	/* What traced paths counted in the window before they took their latest route. */
	VEC(struct snapshot_path) earlier_paths;
	VEC(struct dead_far_leaf) dead_far_leaves;
	VEC(struct snapshot_port) ports;
	VEC(struct snapshot_stall) stalls;
	incasts_t incasts;
	incast_series_t incast_series; /* the same, only on the way to and from Prometheus */
	struct sampling_coverage sampling;
	nics_t nics;
	queue_pair_owners_t queue_pairs;
	link_ends_t link_ends;
	ib_ports_t ib_ports;
	struct arena arena;
};

/* A row for each member above: its JSON key, its metrics, and the table of its entries. */
extern const struct schema snapshot_schema;

/* Empties the snapshot, and keeps its memory for the next one. */
void snapshot_reset(struct snapshot *snapshot);
void snapshot_free(struct snapshot *snapshot);
#define AUTO_SNAPSHOT CLEANUP(snapshot_free)

/* The time asked about. All zeros means the last DEFAULT_WINDOW_NS, and every recorded incast. */
struct period {
	uint64_t window_ns;
	uint64_t since_ms;
	uint64_t until_ms;
};

/* Prints one line of JSON. */
void snapshot_write(const struct snapshot *snapshot, FILE *out);
/* Writes the same keys into an object that is open. */
void snapshot_write_fields(const struct snapshot *snapshot, struct json *json);
/* Writes only the list "stalls". */
void snapshot_write_stalls(const struct snapshot *snapshot, struct json *json);
/* Replaces the snapshot's contents. Its texts point into the document. */
int snapshot_parse(const struct doc *doc, struct snapshot *snapshot);
/* Prints the snapshot's metrics, and has `out` label all later ones with the node's name too. */
void snapshot_expose(const struct snapshot *snapshot, struct exposition *out);
