/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* What incasts say together, and what the topology adds to each. */
#pragma once
#include "user/fabric/topology.h"
#include "user/model/incast.h"

/* Names the incast's port, hosts and hops from the topology, which must outlive it. */
void incast_name(struct incast *incast, const struct topology *topology);
/* Makes one of what a port's samples and its counters have each recorded. Reorders them. */
void incasts_join_judgements(incasts_t *incasts);
/* Sets each incast's `occurrences` and `period_ms` from the others at its port. Reorders them. */
void incasts_count_recurrence(incasts_t *incasts);
/* Where one incast was seen in several places, keeps the most informative and notes the others. */
void incasts_merge(incasts_t *incasts, struct arena *arena);
/* Sorts ongoing incasts first, then the longest; collisions come last. */
void incasts_sort(incasts_t *incasts);
