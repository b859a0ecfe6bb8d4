/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* What a fleet's probes prove of single links: not that they are faulty, but how good they are. */
#pragma once

#include "user/analysis/report.h"

struct proof {
	const struct fleet *fleet;
	bool *troubled; /* by part: a finding says that it is, or may be, losing probes */
};

struct loss_bound {
	struct probe_counts counts; /* of the paths that give the bound */
	double loss; /* the link loses less, with 95% confidence; 1 if nothing is proven */
};

void proof_begin(struct proof *proof, const struct fleet *fleet, const findings_t *findings);
void proof_end(struct proof *proof);
#define AUTO_PROOF CLEANUP(proof_end)

/*
 * Bounds a link's loss by the paths that cross no other troubled part, as if all theirs were its.
 */
struct loss_bound proof_bound(const struct proof *proof, uint32_t link);
/* Whether no finding names the link, and its loss is proven to be under `max_loss`. */
bool proof_is_clean(const struct proof *proof, uint32_t link, double max_loss);

/*
 * Adds a warning unless every probed link, or with `own_links` each of the reporting hosts', is
 * named by a finding or is proven to lose under `max_loss`.
 */
void proof_demand(const struct fleet *fleet, bool own_links, double max_loss,
		  struct report *report);

/* The 95% upper bound of a Poisson mean, given one count. */
double poisson_ceiling(double count);
