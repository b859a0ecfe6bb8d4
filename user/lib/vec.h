/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* A growing array. All zeros is an empty one. */
#pragma once

#include "loader/base/base.h"

#define VEC(type)                \
	struct {                 \
		type *items;     \
		size_t count;    \
		size_t capacity; \
	}

#define vec_reserve(vec, wanted)                                                \
	do {                                                                    \
		if ((wanted) > (vec)->capacity) {                               \
			(vec)->capacity = MAX(2 * (vec)->capacity, (wanted));   \
			(vec)->items = xrealloc((vec)->items, (vec)->capacity,  \
						sizeof(typeof(*(vec)->items))); \
		}                                                               \
	} while (0)

/* Appends a value, and gives a pointer to it that is good until the next push. */
#define vec_push(vec, ...)                                   \
	({                                                   \
		typeof(*(vec)->items) pushed_ = __VA_ARGS__; \
		vec_reserve(vec, (vec)->count + 1);          \
		(vec)->items[(vec)->count] = pushed_;        \
		&(vec)->items[(vec)->count++];               \
	})

#define vec_for_each(item, vec)                          \
	for (typeof(*(vec)->items) *item = (vec)->items; \
	     item && item < (vec)->items + (vec)->count; item++)

#define vec_sort(vec, compare)                                                                     \
	do {                                                                                       \
		if ((vec)->count)                                                                  \
			qsort((vec)->items, (vec)->count, sizeof(typeof(*(vec)->items)), compare); \
	} while (0)

static inline int compare_u32(const void *a, const void *b)
{
	return COMPARE(*(const uint32_t *)a, *(const uint32_t *)b);
}

static inline int compare_u64(const void *a, const void *b)
{
	return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

static inline int compare_double(const void *a, const void *b)
{
	return COMPARE(*(const double *)a, *(const double *)b);
}

#define vec_free(vec) (free((vec)->items), (vec)->items = NULL, (vec)->count = (vec)->capacity = 0)

/* Every vector has the same layout, so one function can free any that goes out of scope. */
static inline void vec_cleanup(void *any_vec)
{
	VEC(void) *vec = any_vec;

	free(vec->items);
}

/*
 * For local variables: `AUTO_VEC(uint32_t) ids = {}`, or with a typedef `AUTO_VEC_FREE ids_t ids`.
 */
#define AUTO_VEC_FREE CLEANUP(vec_cleanup)
#define AUTO_VEC(type) AUTO_VEC_FREE VEC(type)

/* No index. */
#define NONE UINT32_MAX
