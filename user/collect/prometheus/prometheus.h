/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Snapshots from a Prometheus that has scraped `fabprobe metrics` on every node. */
#pragma once

#include "user/collect/prometheus/query.h"
#include "user/collect/sink.h"

/* Several scrapes at the usual intervals. */
#define PROMETHEUS_WINDOW_NS (300 * FP_NS_PER_S)

struct prometheus_request {
	struct query_options query;
	struct period period;
	const char *const *matches; /* the values of --match */
	size_t match_count;
};

/* Whatever the server lists or hints at, and does not deliver, goes to the sink as a gap. */
int prometheus_gather(const struct prometheus_request *request, const struct snapshot_sink *sink);
