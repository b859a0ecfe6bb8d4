/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * The table that says what switches' metrics mean: ours for gnmic and snmp_exporter, and a site's.
 */
#pragma once

#include "user/model/link_end.h"

/* A metric is one of enum link_counter, or one of these. */
enum quantity {
	QUANTITY_RX_POWER = LINK_COUNTER_COUNT,
	QUANTITY_TX_POWER,
	QUANTITY_BIAS,
	QUANTITY_RX_POWER_LOW,
	QUANTITY_RX_POWER_HIGH,
	QUANTITY_TX_POWER_LOW,
	QUANTITY_TX_POWER_HIGH,
	QUANTITY_SPEED,
	QUANTITY_UP,
	QUANTITY_LAST_CHANGE,
	QUANTITY_SERIAL,
	QUANTITIES,
};

struct switch_metric {
	const char *name; /* all of the metric's name, or its end after an underscore */
	unsigned int means;
	double scale;	 /* to dBm, mA, bit/s or the counter's own unit; 0 for 1 */
	bool milliwatts; /* a power is in these once scaled, and not in dBm */
	/* The labels that hold these, where they are not the usual ones; else NULL. */
	const char *node, *port, *lane, *serial;
};

struct switch_metrics {
	VEC(struct switch_metric) rows;
	struct arena arena;
};

/* Loads the rows of a YAML or JSON file, if `path` is given, and then ours. */
int switch_metrics_load(const char *path, struct switch_metrics *table);
void switch_metrics_free(struct switch_metrics *table);

/* The first row that the metric matches, or NULL. */
const struct switch_metric *switch_metric_find(const struct switch_metrics *table,
					       const char *name);
/* A regular expression for the names that any row matches. */
const char *switch_metrics_pattern(const struct switch_metrics *table, struct arena *arena);
