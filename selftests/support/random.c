// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "selftests/support/random.h"

#include <math.h>

static uint64_t state;

void random_seed(uint64_t seed)
{
	state = seed * 0x2545f4914f6cdd1dULL + 1;
}

/* wyrand. */
static uint64_t random_word(void)
{
	unsigned __int128 product;

	state += 0xa0761d6478bd642fULL;
	product = (unsigned __int128)state * (state ^ 0xe7037ed1a0b428dbULL);
	return (uint64_t)product ^ (uint64_t)(product >> 64);
}

uint64_t random_below(uint64_t limit)
{
	return ((unsigned __int128)random_word() * limit) >> 64;
}

double random_unit(void)
{
	return ((double)(random_word() >> 11) + 0.5) * 0x1p-53;
}

bool random_chance(double chance)
{
	return random_unit() < chance;
}

uint64_t random_binomial(uint64_t trials, double chance)
{
	double per_trial, position = 0;
	uint64_t count = 0;

	if (chance > 0.5)
		return trials - random_binomial(trials, 1 - chance);
	if (chance <= 0)
		return 0;
	/* Jumps from one success to the next. */
	per_trial = log1p(-chance);
	while ((position += floor(log(random_unit()) / per_trial) + 1) <= (double)trials)
		count++;
	return count;
}
