/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The options and the step by which an analysis gets the switches' counters from Prometheus. */
#pragma once

#include "user/analysis/fleet/fleet.h"
#include "user/cli/command.h"
#include "user/collect/prometheus/prometheus.h"

struct switch_choices {
	const char *url, *table;
	texts_t matches;
};

#define SWITCH_COUNTER_OPTIONS(choices)                                                           \
	OPTION("switch-prometheus", OPTION_TEXT, &(choices).url, .argument = "URL",               \
	       .help = "take the switches' counters from this server (default: --prometheus)"),   \
		OPTION("switch-match", OPTION_TEXTS, &(choices).matches,                          \
		       .argument = "LABEL=VALUE,...",                                             \
		       .help = "only the switches' series with these labels (default: --match)"), \
		OPTION("switch-metrics", OPTION_TEXT, &(choices).table, .argument = "FILE",       \
		       .help = "more names of switches' metrics, beside gnmic's and snmp_exporter's")

/*
 * Adds the switches' ends to a finished fleet, for the time of its snapshots. `own` is how the
 * nodes' metrics were asked for; its URL is NULL if they were not. A server that fails leaves a
 * gap.
 */
int switch_counters_add(const struct switch_choices *choices, const struct prometheus_request *own,
			struct fleet *fleet, struct evidence_gaps *gaps);
