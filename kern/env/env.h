/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * What the logic in this folder needs from its surroundings. Compiled for BPF that is the
 * kernel; compiled natively it is native.c, so `replay` runs the very same code.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "maps/maps.h"

#ifdef __bpf__
#include "kern/env/bpf.h"
#else
#include "kern/env/native.h"
#endif

#define FP_INLINE static inline __attribute__((always_inline))

#define likely(x) __builtin_expect(!!(x), 1)
#define unlikely(x) __builtin_expect(!!(x), 0)

#define READ_ONCE(x) (*(const volatile typeof(x) *)&(x))
#define WRITE_ONCE(x, value) (*(volatile typeof(x) *)&(x) = (value))

#if __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__
#define be16(x) __builtin_bswap16(x)
#define be32(x) __builtin_bswap32(x)
#define be64(x) __builtin_bswap64(x)
#else
#define be16(x) ((__u16)(x))
#define be32(x) ((__u32)(x))
#define be64(x) ((__u64)(x))
#endif

/* Compare-and-swap, and an atomic store. Both are full barriers. */
#define fp_claim(word, from, to) (__sync_val_compare_and_swap(word, from, to) == (from))
#define fp_publish(word, value) ((void)__atomic_exchange_n(word, value, __ATOMIC_SEQ_CST))

/* A word of a frame, which need not be aligned. */
FP_INLINE __u64 fp_load64(const void *at)
{
	const struct {
		__u64 word;
	} FP_WIRE *unaligned = at;

	return unaligned->word;
}

/* `index`, in a form that the verifier can see is below `count`. */
FP_INLINE __u64 fp_bound(__u64 index, const __u64 count)
{
	fp_opaque(index);
	if (!(count & (count - 1)))
		return index & (count - 1);
	return index < count ? index : 0;
}

/* min(left, chunk), with bounds that the verifier can see. `left` > 0; `chunk` is a power of 2. */
FP_INLINE __u64 fp_chunk(__u64 left, const __u64 chunk)
{
	return fp_bound((left < chunk ? left : chunk) - 1, chunk) + 1;
}

FP_INLINE __u32 fp_log2(__u32 value)
{
	__u32 log = 0;

	for (__u32 shift = 16; shift; shift /= 2) {
		/* This avoids branches, each of which would double the verifier's work. */
		__u32 step = ((0 - (__u64)(value >> shift)) >> 63) * shift;

		value >>= step;
		log += step;
	}
	return log;
}
