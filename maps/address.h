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

/* An initialiser of union fp_addr, for the IPv4 address a.b.c.d. */
#define FP_ADDR_IPV4(a, b, c, d)                           \
	{                                                  \
		.bytes = { [10] = 0xff, 0xff, a, b, c, d } \
	}

/* Maps an IPv4 address, given as four bytes in network order. */
static inline union fp_addr addr_from_ipv4(const void *address)
{
	const __u8 *bytes = address;

	return (union fp_addr)FP_ADDR_IPV4(bytes[0], bytes[1], bytes[2], bytes[3]);
}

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
