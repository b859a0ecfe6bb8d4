/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * The likelihood of one part's loss, with every other part's held as it is.
 *
 * Loss is measured as a rate x = -ln(1 - loss), because rates add up along a path: a probe that
 * crosses the part with weight w returns with chance pass * exp(-w * x), where `pass` is its
 * chance without the part. The binomial log-likelihood is concave in x.
 */
#pragma once

#include "user/analysis/locate/cause.h"

/* Not one probe in 20,000 returns. */
#define MAX_RATE 10.0

struct term {
	double pass;
	float lost;
	uint32_t weight;
};

/* Only paths that lost something need a term; the probes that returned are one sum. */
struct profile {
	VEC(struct term) terms;
	double returned; /* weighted */
	double lost;
};

/* `rate` is the part's present one, which the trials' chances include. */
void profile_gather(struct profile *profile, const struct fleet *fleet, const struct trial *trials,
		    uint32_t part, double rate);
/* The likeliest rate of at least `least`. `guess` saves time. */
double profile_peak(const struct profile *profile, double least, double guess);
/* The log-likelihood of one rate less that of another. */
double profile_gain(const struct profile *profile, double rate, double over);
/* Where the log-likelihood has fallen by `drop` between the peak and `limit`, or `limit`. */
double profile_bound(const struct profile *profile, double peak, double limit, double drop);

#define SURVIVAL_WEIGHTS 32

/* exp(-rate * weight), worked out once for each weight. Start with only the rate set. */
struct survival {
	double rate;
	uint32_t known; /* a bit per weight */
	double chances[SURVIVAL_WEIGHTS];
};

double survival_compute(struct survival *survival, uint32_t weight);

static inline double survival_of(struct survival *survival, uint32_t weight)
{
	return survival->known >> weight & 1 ? survival->chances[weight] :
					       survival_compute(survival, weight);
}
