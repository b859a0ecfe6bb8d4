/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * The ends of this node's own links. No process runs to watch them, so `attach` and each snapshot
 * leave their readings in the maps, and the next one counts from those.
 */
#pragma once

#include "loader/instance/instance.h"
#include "user/model/link_end.h"

/* How long a snapshot may go on starting to read modules, and how long `attach` may. */
#define MODULE_BUDGET_NS (60 * FP_NS_PER_MS)
#define FIRST_MODULE_BUDGET_NS (2 * FP_NS_PER_S)

/* Appends an end for each port that exists. The modules that are most overdue are read anew. */
void own_links_collect(const struct instance *instance, uint64_t window_ns,
		       uint64_t module_budget_ns, struct arena *arena, link_ends_t *ends);
/* Leaves a first reading of each port and module. */
void own_links_begin(const struct instance *instance);

/* Stores a reading, as those do. Older ones are thinned out, so that a dozen reach back an hour. */
void own_link_keep(struct fp_own_link *kept, const struct fp_link_reading *reading);
