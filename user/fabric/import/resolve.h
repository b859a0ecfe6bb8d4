/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Stages that turn what the files say into plain cables between two named interfaces. */
#pragma once

#include "user/fabric/import/survey.h"

/*
 * Replaces each run of cables through patch panels by one cable between its two interfaces. Drops,
 * with a remark, the runs and the breakout cables whose ends cannot be paired.
 */
void resolve_panels(struct survey *survey);
/*
 * Gives the far ends of the cables that LLDP heard the names by which the other sources know those
 * nodes and ports. `own` is our own topology, which may be empty.
 */
void resolve_neighbours(struct survey *survey, const struct topology *own);

/* Removes the cables that are marked as dropped. */
static inline void remove_dropped_cables(struct survey *survey)
{
	size_t kept = 0;

	vec_for_each(cable, &survey->cables)
		if (!cable->dropped)
			survey->cables.items[kept++] = *cable;
	survey->cables.count = kept;
}
