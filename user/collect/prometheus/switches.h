/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The switches' ends of links, from a Prometheus that scrapes an exporter of theirs. */
#pragma once

#include "user/collect/prometheus/query.h"
#include "user/collect/prometheus/switch_metrics.h"

struct switches_request {
	struct query_options query;
	const struct switch_metrics *table;
	const char *matchers; /* as matchers_parse() makes them */
	uint64_t from_ms, to_ms;
};

/* Appends an end for each port that has series. A partial answer is an error. */
int switches_gather(const struct switches_request *request, struct arena *arena, link_ends_t *ends);
