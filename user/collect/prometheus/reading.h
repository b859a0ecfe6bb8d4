/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* One node's metrics at one moment, and the snapshot that lies between two of those. */
#pragma once

#include "user/model/snapshot.h"

struct reading {
	struct snapshot snapshot; /* its paths have totals, and no counts */
	struct record_index index;
	uint64_t attached_ms;
	const char *source;    /* the labels that scraping added */
	const char *complaint; /* about a series that makes no sense */
};

/* The value of one series in a query's result, or 0 unless it is a number of at least that. */
double result_value(const struct doc *series);
const char *result_label(const struct doc *series, const char *name);

/*
 * Offer every series of the node, and then take every one. A node that is scraped twice over has
 * two sets of them, and only the fresher is taken.
 */
void reading_offer(struct reading *reading, const struct doc *series);
void reading_take(struct reading *reading, const struct doc *series);
void reading_free(struct reading *reading);

/* Makes `now` a snapshot. Returns false if its counts go back to the attach for want of `before`.
 */
bool reading_subtract(struct reading *now, const struct reading *before);
