/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* IP addresses, for the BPF programs and the command alike. No helper here calls a library. */
#pragma once

#include <stdbool.h>

#include "maps/types.h"

#if __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__
#define FP_IPV4_MAPPED(second_word) ((__u32)(second_word) == 0xffff0000)
#else
#define FP_IPV4_MAPPED(second_word) ((second_word) >> 32 == 0xffff)
#endif

static inline bool addr_is_ipv4(const union fp_addr *addr)
{
	return !addr->words[0] && FP_IPV4_MAPPED(addr->words[1]);
}

static inline bool addr_is_zero(const union fp_addr *addr)
{
	return !(addr->words[0] | addr->words[1]);
}

static inline bool addr_equal(const union fp_addr *a, const union fp_addr *b)
{
	return !((a->words[0] ^ b->words[0]) | (a->words[1] ^ b->words[1]));
}

/* The length of a host route to the address. */
static inline __u8 addr_bits(const union fp_addr *addr)
{
	return addr_is_ipv4(addr) ? 32 : 128;
}

/* Hashes an address into `hash`, as fp_mix() does a word. */
static inline __u64 fp_mix_addr(__u64 hash, const union fp_addr *addr)
{
	return fp_mix(fp_mix(hash, addr->words[0]), addr->words[1]);
}
