// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/analysis/locate/profile.h"

#include <math.h>

#define MAX_STEPS 60
/* In log-likelihood: far below what could change a decision. */
#define CLOSE_ENOUGH 1e-3
/* Rounding must not make a loss impossible. */
#define MAX_PASS (1 - 1e-12)
#define PREFETCH 16

double survival_compute(struct survival *survival, uint32_t weight)
{
	survival->known |= 1U << weight;
	return survival->chances[weight] = exp(-survival->rate * weight / WEIGHT_WHOLE);
}

void profile_gather(struct profile *profile, const struct fleet *fleet, const struct trial *trials,
		    uint32_t part, double rate)
{
	struct survival without = { -rate };
	double returned = 0, lost = 0;
	struct term *term;

	vec_reserve(&profile->terms, fleet->part_starts[part + 1] - fleet->part_starts[part] + 1UL);
	term = profile->terms.items;
	for_each_path_of(user, fleet, part) {
		const struct trial *trial = &trials[user->id];

		if (user + PREFETCH < user_end)
			__builtin_prefetch(&trials[user[PREFETCH].id]);
		returned += (double)trial->returned * user->weight;
		lost += trial->lost;
		*term = (struct term){ fmin(trial->pass * survival_of(&without, user->weight),
					    MAX_PASS),
				       trial->lost, user->weight };
		term += trial->lost > 0;
	}
	profile->terms.count = term - profile->terms.items;
	profile->returned = returned / WEIGHT_WHOLE;
	profile->lost = lost;
}

/* The slope at `rate` is pull - returned, and it falls by `stiffness` per unit of rate. */
struct slope {
	double pull;
	double stiffness;
};

static struct slope slope_at(const struct profile *profile, double rate)
{
	struct survival survival = { rate };
	struct slope slope = {};

	vec_for_each(term, &profile->terms) {
		double pass = term->pass * survival_of(&survival, term->weight);
		double share = term->weight / (WEIGHT_WHOLE * (1 - pass)),
		       pull = term->lost * pass * share;

		slope.pull += pull;
		slope.stiffness += pull * share;
	}
	return slope;
}

double profile_peak(const struct profile *profile, double least, double guess)
{
	double low = least, high = MAX_RATE, rate = MAX(guess, least);
	bool low_tried = false;

	if (!profile->terms.count)
		return least;
	if (!profile->returned)
		return MAX_RATE;
	for (int step = 0; step < MAX_STEPS; step++) {
		struct slope slope = slope_at(profile, rate);
		/* Newton's step for 1 / pull, which is nearly a straight line. */
		double change = (slope.pull / profile->returned - 1) * slope.pull / slope.stiffness;

		low_tried |= rate == least;
		if (slope.pull <= profile->returned && rate == least)
			break;
		*(slope.pull > profile->returned ? &low : &high) = rate;
		rate += change;
		if (rate <= least && low == least && !low_tried)
			rate = least;
		else if (!(rate > low && rate < high))
			rate = (low + high) / 2;
		else if (change * change * slope.stiffness < CLOSE_ENOUGH)
			break;
		if (high - low < 1e-9 * high)
			break;
	}
	return rate;
}

double profile_gain(const struct profile *profile, double rate, double over)
{
	struct survival with = { rate }, before = { over };
	double gain = -profile->returned * (rate - over);

	vec_for_each(term, &profile->terms)
		gain += term->lost * log((1 - term->pass * survival_of(&with, term->weight)) /
					 (1 - term->pass * survival_of(&before, term->weight)));
	return gain;
}

double profile_bound(const struct profile *profile, double peak, double limit, double drop)
{
	double stiffness = slope_at(profile, peak).stiffness, inside = 0,
	       outside = fabs(limit - peak);
	double distance = sqrt(2 * drop / stiffness), direction = limit > peak ? 1 : -1;

	for (int step = 0; step < MAX_STEPS; step++) {
		double fallen;

		if (!(distance > inside && distance < outside))
			distance = (inside + outside) / 2;
		fallen = -profile_gain(profile, peak + direction * distance, peak);
		if (fabs(fallen - drop) < 0.02)
			break;
		*(fallen < drop ? &inside : &outside) = distance;
		/* Exact for a parabola. */
		distance *= sqrt(drop / fallen);
	}
	return peak + direction * distance;
}
