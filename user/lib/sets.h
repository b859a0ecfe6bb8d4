/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Disjoint sets of the numbers below a count. A set is known by its least member. */
#pragma once

#include "loader/base/base.h"

/* Each number by itself. The caller frees this. */
static inline uint32_t *sets_new(size_t count)
{
	uint32_t *parents = xcalloc(count, sizeof(*parents));

	for (uint32_t i = 0; i < count; i++)
		parents[i] = i;
	return parents;
}

static inline uint32_t sets_find(uint32_t *parents, uint32_t member)
{
	while (parents[member] != member)
		member = parents[member] = parents[parents[member]];
	return member;
}

static inline void sets_join(uint32_t *parents, uint32_t one, uint32_t other)
{
	one = sets_find(parents, one);
	other = sets_find(parents, other);
	parents[MAX(one, other)] = MIN(one, other);
}

/* Returns the same array, which now gives each number's set. */
static inline uint32_t *sets_finish(uint32_t *parents, size_t count)
{
	for (uint32_t i = 0; i < count; i++)
		parents[i] = sets_find(parents, i);
	return parents;
}
