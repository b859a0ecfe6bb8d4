/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * A path's counters run on when its route changes. Each reading says since when the path has been
 * on its present route, and that decides which route the rise between two readings belongs to.
 */
#pragma once

#include "user/model/snapshot.h"

/* The rise of one path's counters from one reading to the next. */
struct path_step {
	const struct snapshot_path *before; /* NULL if they rose from zero */
	const struct snapshot_path *after;
	uint64_t from_ms, to_ms;
};

/* Whether a reading from within the step could tell which route its losses were on. */
bool step_hides_route(const struct path_step *step);

/*
 * Returns the entry of `end` that the step adds to: `last`, which is the path's own, or one of the
 * earlier paths. The pointer is good until the next call.
 */
struct snapshot_path *step_entry(const struct path_step *step, struct snapshot *end,
				 struct snapshot_path *last);

/* Moves a clean step's probes since the route was found from `entry` to that route's own entry. */
void step_share_out(const struct path_step *step, struct snapshot_path *entry,
		    struct snapshot_path *last);
