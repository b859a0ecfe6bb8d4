/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Whether a probe that has come back is as it was sent. */
#pragma once

#include "kern/probe/stamp.h"

/* The verifier wants a bound on an offset into a packet. */
#define MAX_PADDING_OFFSET 32768

/* Returns the bits in which any word of a whole chunk differs. */
FP_INLINE __u64 chunk_difference(const __u64 *words, __u64 word)
{
	__u64 difference = 0;

#pragma GCC unroll 64
	for (__u32 i = 0; i < PATTERN_CHUNK / 8; i++) {
		difference |= fp_load64(words + i) ^ word;
		/* Otherwise clang loads all the words first, and keeps them on the stack. */
		fp_opaque(difference);
	}
	return difference;
}

/* Checks a whole chunk of padding: in place if it is linear, and else in a copy. */
FP_GLOBAL int chunk_differs(fp_ctx *ctx, __u32 offset, __u64 word)
{
	const void *chunk = frame_start(ctx) + fp_bound(offset, MAX_PADDING_OFFSET);
	struct fp_cpu *cpu;

	if (offset < MAX_PADDING_OFFSET && chunk + PATTERN_CHUNK <= frame_linear_end(ctx))
		return chunk_difference(chunk, word) != 0;
	cpu = fp_this_cpu();
	return !cpu || !frame_copy(ctx, offset, cpu->scratch, PATTERN_CHUNK) ||
	       chunk_difference(cpu->scratch, word);
}

/* Checks the last `left` bytes of padding, which are less than a chunk. */
FP_GLOBAL int remainder_differs(fp_ctx *ctx, __u32 offset, __u64 left, __u64 word)
{
	struct fp_cpu *cpu = fp_this_cpu();
	__u64 len = fp_chunk(left, PATTERN_CHUNK), difference = 0;
	__u64 *words;

	if (!cpu)
		return true;
	words = cpu->scratch;
	words[fp_bound((len - 1) / 8, PATTERN_CHUNK / 8)] = 0;
	if (!frame_copy(ctx, offset, words, len))
		return true;
	for (__u32 i = 0; i < PATTERN_CHUNK / 8 && i < len / 8; i++)
		difference |= words[i] ^ word;
	if (len % 8)
		difference |= words[fp_bound(len / 8, PATTERN_CHUNK / 8)];
	return difference != 0;
}

/* `offset` is that of the probe, and `tlv_len` of what lies between it and the padding. */
FP_GLOBAL int padding_differs(fp_ctx *ctx, __u32 offset, __u32 tlv_len, __u64 word)
{
	struct fp_stamp_tlv padding;
	struct fp_udp udp;
	__u32 len;

	if (!frame_copy(ctx, offset - sizeof(udp), &udp, sizeof(udp)) ||
	    !frame_copy(ctx, offset + FP_PROBE_LEN + tlv_len, &padding, sizeof(padding)))
		return true;
	len = be16(padding.length);
	if (padding.type != FP_STAMP_TLV_PADDING ||
	    be16(udp.length) != sizeof(udp) + FP_PROBE_LEAST_LEN + tlv_len + len)
		return true;
	offset += FP_PROBE_LEAST_LEN + tlv_len;
	for (__u32 i = 0; i < PATTERN_MAX_CHUNKS && i < len / PATTERN_CHUNK; i++)
		if (chunk_differs(ctx, offset + i * PATTERN_CHUNK, word))
			return true;
	return len % PATTERN_CHUNK && remainder_differs(ctx, offset + len - len % PATTERN_CHUNK,
							len % PATTERN_CHUNK, word);
}

/* The tag has vouched for the sequence number and the identity. */
FP_INLINE bool probe_is_corrupt(fp_ctx *ctx, __u32 offset, const struct fp_path *path,
				const struct fp_probe *probe, __u32 seq)
{
	return (!path->turn && !stamp_is_blank(&probe->stamp)) ||
	       probe->identity.type != FP_STAMP_TLV_PROBE ||
	       probe->identity.length != be16(FP_PROBE_IDENTITY_LEN) ||
	       padding_differs(ctx, offset, path->tlv_len, pattern_word(seq, be64(probe->tag)));
}
