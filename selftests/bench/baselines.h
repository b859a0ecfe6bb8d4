/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Published localisers, written from their papers' descriptions, on the same simulated counts. */
#pragma once

#include "selftests/support/sim.h"

/* The counts and both indexes, packed for the baselines. Making this is not part of their time. */
struct problem {
	size_t path_count, link_count, part_count;
	float *sent, *lost;
	/* Each path's distinct parts, links first; and each part's paths. */
	uint32_t *parts, *part_starts, *link_counts;
	uint32_t *paths, *path_starts;
};

void problem_make(struct problem *problem, const struct sim *sim);
void problem_take_counts(struct problem *problem, const struct sim *sim);
void problem_free(struct problem *problem);

/* Both fill `blamed`, by part. This one returns how many rounds it took. */
int netbouncer(const struct problem *problem, double lambda, double min_loss, bool *blamed);
void flock(const struct problem *problem, double good_loss, double bad_loss, double prior,
	   bool *blamed);
