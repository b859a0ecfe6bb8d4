/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* SipHash-2-4 of exactly two words: the tag that tells our probes from anybody else's. */
#pragma once

#include "kern/env/env.h"

FP_INLINE __u64 rotate_left(__u64 word, const int bits)
{
	return word << bits | word >> (64 - bits);
}

FP_INLINE void sip_rounds(__u64 v[4], const int rounds)
{
	for (int i = 0; i < rounds; i++) {
		v[0] += v[1];
		v[2] += v[3];
		v[1] = rotate_left(v[1], 13) ^ v[0];
		v[3] = rotate_left(v[3], 16) ^ v[2];
		v[0] = rotate_left(v[0], 32) + v[3];
		v[2] += v[1];
		v[1] = rotate_left(v[1], 17) ^ v[2];
		v[3] = rotate_left(v[3], 21) ^ v[0];
		v[2] = rotate_left(v[2], 32);
	}
}

FP_INLINE void sip_absorb(__u64 v[4], __u64 word)
{
	v[3] ^= word;
	sip_rounds(v, 2);
	v[0] ^= word;
}

FP_GLOBAL __u64 siphash(__u64 key0, __u64 key1, __u64 first, __u64 second)
{
	__u64 v[4] = {
		key0 ^ 0x736f6d6570736575ULL,
		key1 ^ 0x646f72616e646f6dULL,
		key0 ^ 0x6c7967656e657261ULL,
		key1 ^ 0x7465646279746573ULL,
	};

	sip_absorb(v, first);
	sip_absorb(v, second);
	sip_absorb(v, 16ULL << 56);
	v[2] ^= 0xff;
	sip_rounds(v, 4);
	return v[0] ^ v[1] ^ v[2] ^ v[3];
}
