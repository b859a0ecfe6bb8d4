/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* A priority queue of parts. All zeros is an empty one. */
#pragma once

#include "user/lib/vec.h"

struct ranked {
	double score;
	uint32_t part;
};

typedef VEC(struct ranked) heap_t;

void heap_push(heap_t *heap, struct ranked entry);
/* The highest score; of equals, the lowest part. The heap must not be empty. */
struct ranked heap_pop(heap_t *heap);

static inline double heap_best(const heap_t *heap)
{
	return heap->count ? heap->items[0].score : 0;
}
