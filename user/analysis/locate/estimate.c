// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/analysis/locate/estimate.h"

#include <math.h>

#define MAX_CEILINGS 4000
#define ROUNDS 8
/* In a sample this small, the paths of one faintly lossy link would raise the rate. */
#define SMALL_SAMPLE 256
#define PATHS_OF_ONE_LINK 4
#define LONE_LOSS 1.5
/* Where a path expects fewer losses, faults cannot be kept out of the spread. */
#define MIN_LOST_FOR_SPREAD 1
/* Of the paths that an even loss would have hit. */
#define WIDESPREAD 0.7

/* Links differ, so a path may fairly lose twice the mean, and then some by chance. */
bool sample_stands_out(const struct sample *sample, double rate)
{
	double expected = sample->lower + rate * sample->crossings;

	return sample->lost > 2 * expected + 3 * sqrt(expected) + 2;
}

/* Returns a generous bound on the rate that gave the path's losses. */
static double ceiling(const struct sample *sample)
{
	return (MAX(sample->lost - sample->lower, 0) + 2 * sqrt(sample->lost) + 1) /
	       sample->crossings;
}

static double starting_rate(const struct sample *samples, size_t count)
{
	AUTO_VEC(double) ceilings = {};

	for (size_t i = 0; i < count; i += count / MAX_CEILINGS | 1)
		vec_push(&ceilings, ceiling(&samples[i]));
	vec_sort(&ceilings, compare_double);
	return ceilings.count ? ceilings.items[ceilings.count / 5] : 0;
}

static int by_loss(const void *first, const void *second)
{
	const struct sample *a = first, *b = second;

	return COMPARE(a->lost / a->probes, b->lost / b->probes);
}

/* The variance that is left, beyond doubt, after the chance of which probes are lost. */
static double variance_of(const struct sample *samples, size_t count, double rate)
{
	double excess = 0, noise = 0, scale = 0;

	for (const struct sample *sample = samples; sample < samples + count; sample++) {
		double expected = sample->lower + rate * sample->crossings;

		if (sample_stands_out(sample, rate) || expected < MIN_LOST_FOR_SPREAD)
			continue;
		excess += pow(sample->lost - expected, 2) - sample->lost - sample->lower_variance;
		noise += 2 * expected * expected;
		scale += sample->probes * sample->crossings;
	}
	return scale > 0 ? MIN(MAX(excess - 2 * sqrt(noise), 0) / scale, rate * rate) : 0;
}

/* A tier that loses does so on most of its paths. One bad link leaves too many of them clean. */
static bool is_widespread(const struct sample *samples, size_t count, double rate)
{
	double losing = 0, expected = 0;

	for (const struct sample *sample = samples; sample < samples + count; sample++) {
		if (sample_stands_out(sample, rate))
			continue;
		losing += sample->lost > 0;
		expected -= expm1(-sample->lower - rate * sample->crossings);
	}
	return losing >= WIDESPREAD * expected;
}

/*
 * Leaves out the lossiest of the sorted samples, as those of one link. Where more paths than that
 * have lost a single probe, such paths are most of the evidence, and stay.
 */
static size_t count_without_one_link(const struct sample *samples, size_t count)
{
	size_t least = count - MIN(PATHS_OF_ONE_LINK, count / 8);

	if (!least || samples[least - 1].lost <= 0)
		return least;
	while (count > least && samples[count - 1].lost > LONE_LOSS)
		count--;
	return count;
}

/* The rate starts from above, as set by the best paths, and falls as the outliers drop away. */
struct stratum stratum_estimate(const struct sample *given, size_t count)
{
	AUTO_FREE struct sample *copy = NULL;
	const struct sample *samples = given;
	struct stratum found = { .rate = starting_rate(samples, count) };

	if (count < SMALL_SAMPLE) {
		samples = copy =
			memcpy(xcalloc(count, sizeof(*copy)), given, count * sizeof(*copy));
		qsort(copy, count, sizeof(*copy), by_loss);
		count = count_without_one_link(samples, count);
	}
	for (int round = 0; round < ROUNDS; round++) {
		double lost = 0, lower = 0, crossings = 0;

		for (const struct sample *sample = samples; sample < samples + count; sample++) {
			if (sample_stands_out(sample, found.rate))
				continue;
			lost += sample->lost;
			lower += sample->lower;
			crossings += sample->crossings;
		}
		if (crossings <= 0)
			break;
		found.rate = MAX(lost - lower, 0) / crossings;
		found.lost = lost;
		found.crossings = crossings;
		found.significant = lost - lower > 5 * sqrt(lost) + lower / 4;
	}
	found.significant &= is_widespread(samples, count, found.rate);
	found.variance = variance_of(samples, count, found.rate);
	return found;
}
