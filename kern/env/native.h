/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * The native environment: maps are plain memory, and the caller sets the clock.
 * Include kern/env/env.h instead.
 */
#pragma once

#include <stdbool.h>

#include "kern/native.h"

#define FP_GLOBAL static __attribute__((unused))
#define fp_opaque(x) ((void)0)

/* The engine whose maps the logic uses. Each file that includes the logic sets its own. */
static struct fp_native *fp_engine;

#define X(name, type, entries, flows)                                                              \
	static inline type *fp_lookup_##name(__u32 index)                                          \
	{                                                                                          \
		return index < fp_entries(&fp_engine->maps, name) ? &fp_engine->maps.name[index] : \
								    NULL;                          \
	}
FP_ARRAYS(X)
#undef X

#define fp_lookup(name, index) fp_lookup_##name(index)
#define fp_this_cpu() (&fp_engine->cpu)
#define fp_now_ns() (fp_engine->now_ns)

#define fp_tai_ns() (fp_engine->tai_ns)

static inline long fp_sum(const void *data, __u64 len)
{
	long sum = 0;

	for (__u64 i = 0; i < len; i += sizeof(__u16)) {
		__u16 word;

		__builtin_memcpy(&word, (const __u8 *)data + i, sizeof(word));
		sum += word;
	}
	return sum;
}

/* SplitMix64. Seeded, so that replaying a capture twice gives one answer. */
static inline __u32 fp_random(void)
{
	__u64 z = fp_engine->random += 0x9e3779b97f4a7c15ULL;

	z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9ULL;
	z = (z ^ z >> 27) * 0x94d049bb133111ebULL;
	return (z ^ z >> 31) >> 32;
}

/* A native engine has one listener at most, which is called at once. */
static inline bool fp_ring_write(__u32 slot, void *record, __u32 size, __u32 wake_bytes)
{
	if (fp_engine->listener)
		fp_engine->listener(fp_engine->context, record, size);
	return fp_engine->listener;
}
