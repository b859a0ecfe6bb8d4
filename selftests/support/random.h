/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Seeded random numbers for tests and benchmarks. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

void random_seed(uint64_t seed);
uint64_t random_below(uint64_t limit);
/* In (0, 1). */
double random_unit(void);
bool random_chance(double chance);
/* Exactly binomial, at a cost that grows with the rarer outcome's count. */
uint64_t random_binomial(uint64_t trials, double chance);
