// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The loss that healthy links have, learnt from the paths that do not stand out. */
#include <math.h>

#include "user/analysis/locate/cause.h"

/* With fewer, a fault or two would be most of the fabric. */
#define MIN_PATHS 24
#define MAX_SAMPLE 200000
#define MAX_CEILINGS 4000
/* A fabric that loses more than this everywhere has no healthy links to learn from. */
#define MAX_BACKGROUND 2e-3
#define ROUNDS 8

struct exposure {
	double lost;
	double crossings; /* probes times links, each out and back */
};

/* A generous bound on the rate that gave this path's losses. */
static double ceiling(const struct exposure *path)
{
	return (path->lost + 2 * sqrt(path->lost) + 1) / path->crossings;
}

double background_learn(const struct fleet *fleet, const struct trial *trials)
{
	/* Odd, so as not to fall into step with the order of a node's paths. */
	size_t stride = fleet->paths.count / MAX_SAMPLE | 1;
	AUTO_VEC(struct exposure) sample = {};
	AUTO_VEC(double) ceilings = {};
	double rate;

	for (size_t i = 0; i < fleet->paths.count; i += stride + (stride > 1 && sample.count % 2)) {
		double crossings = (trials[i].lost + trials[i].returned) *
				   fleet->paths.items[i].link_weight / WEIGHT_WHOLE;

		if (crossings > 0)
			vec_push(&sample, { trials[i].lost, crossings });
	}
	if (sample.count < MIN_PATHS)
		return 0;

	/* From above, as set by the best third of the paths, and down as the outliers fall away. */
	for (size_t i = 0; i < sample.count; i += sample.count / MAX_CEILINGS | 1)
		vec_push(&ceilings, ceiling(&sample.items[i]));
	vec_sort(&ceilings, compare_double);
	rate = MIN(ceilings.items[ceilings.count / 3], MAX_BACKGROUND);
	for (int round = 0; round < ROUNDS; round++) {
		struct exposure total = {};

		vec_for_each(path, &sample) {
			double expected = rate * path->crossings;

			/* Links differ, so a path may fairly lose twice the mean, and then some by
			 * chance. */
			if (path->lost <= 2 * expected + 3 * sqrt(expected) + 2) {
				total.lost += path->lost;
				total.crossings += path->crossings;
			}
		}
		if (total.crossings > 0)
			rate = MIN(total.lost / total.crossings, MAX_BACKGROUND);
	}
	return rate;
}
