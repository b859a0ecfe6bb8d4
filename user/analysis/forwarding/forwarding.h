/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Faults of forwarding, which no loss rate of a link or a switch describes: black holes and
 * detours. They are judged before anything else is located. Each adds to `fleet->forwarding`, and
 * withdraws trust from the paths that it explains, so that those neither blame nor clear a link.
 */
#pragma once

#include "user/analysis/fleet/fleet.h"
#include "user/model/finding.h"

void flow_holes_judge(struct fleet *fleet);
void port_pairs_judge(struct fleet *fleet);
void bypasses_judge(struct fleet *fleet);

/*
 * A switch that drops all that goes to some neighbours looks like dead links. Where those died at
 * once on ports that lie far apart, no optic or line card is common to them, and this says so.
 */
void black_hole_from_group(const struct fleet *fleet, struct finding *finding, struct arena *arena);

/* The rest is shared by the judges. */

const char *switch_name(const struct fleet *fleet, uint32_t part);
/* A finding that still needs its evidence and its message. */
struct finding black_hole_at(const struct fleet *fleet, uint32_t part);

/*
 * Whether the path is trusted, and goes out and back over the same known links with no reflector.
 */
bool path_is_pinned_loop(const struct fleet *fleet, uint32_t path);

/* Lists the parts of one kind that the most of `paths` cross, and returns how many cross each. */
uint32_t most_crossed(const struct fleet *fleet, const id_list_t *paths, enum part_kind kind,
		      bool (*is_eligible)(const struct fleet *, uint32_t part), id_list_t *parts);
/* Moves those of `paths` that cross the part to `taken`, which is emptied first. */
void paths_take_crossing(const struct fleet *fleet, id_list_t *paths, uint32_t part,
			 id_list_t *taken);
/* Adds the paths to the finding's evidence, and withdraws trust from them. */
void paths_explain(struct fleet *fleet, const id_list_t *paths, struct finding *finding);

/* Between these two calls, the fleet's last paths are its dead far leaves. */
void far_leaves_add_paths(struct fleet *fleet);
void far_leaves_remove_paths(struct fleet *fleet);
/* Returns NULL for any other path. */
const struct dead_far_leaf *far_leaf_of(const struct fleet *fleet, uint32_t path);
