/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Turns the lifetime totals of a node's successive readings into counts over the window. */
#pragma once

#include "user/collect/prometheus/reading.h"

struct window_summary {
	bool restarted;	      /* the node was attached afresh within the window */
	bool fell;	      /* a counter fell without that */
	size_t unknown_paths; /* whose counts are not known for some of the window */
};

/*
 * Whether counters did not simply rise between two readings, so that one from between them would
 * save counts. Either is NULL where the node had no metrics.
 */
bool needs_reading_between(const struct reading *before, const struct reading *after);

/* Whether a path lost enough probes between two readings for their times to be worth finding. */
bool has_losses_between(const struct reading *before, const struct reading *after);

/*
 * Makes the last of the readings, which are in order of time, a snapshot of the window from
 * `from_ms`. Its `window_ms` is 0 if they span no time. Each step in which a path lost probes
 * becomes one of its episodes.
 */
struct window_summary window_sum(struct reading *const *readings, size_t count, uint64_t from_ms);
