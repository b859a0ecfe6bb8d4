/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Snapshots from a Prometheus that has scraped `fabprobe metrics` on every node. */
#pragma once

#include "user/collect/files.h"
#include "user/collect/prometheus/query.h"

/* Several scrapes at the usual intervals. */
#define PROMETHEUS_WINDOW_NS (300 * FP_NS_PER_S)

/* Of `nodes`, or for NULL of all that it knows at the period's end. */
int prometheus_gather(const struct query_options *options, const struct period *period,
		      const struct names *nodes, const struct snapshot_sink *sink);
