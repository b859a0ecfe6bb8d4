/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* STAMP's timestamps and checksums, and the pattern that pads our probes. */
#pragma once

#include "kern/env/env.h"

FP_INLINE struct fp_stamp_time stamp_time(__u64 unix_ns, bool ptp)
{
	__u64 seconds = unix_ns / FP_NS_PER_S, ns = unix_ns % FP_NS_PER_S;

	if (ptp)
		return (struct fp_stamp_time){ be32(seconds), be32(ns) };
	return (struct fp_stamp_time){ be32(seconds + FP_NTP_UNIX_EPOCH),
				       be32((ns << 32) / FP_NS_PER_S) };
}

FP_INLINE bool stamp_is_ptp(const struct fp_stamp *stamp)
{
	return stamp->error_estimate & be16(FP_STAMP_ERROR_PTP);
}

FP_INLINE __u64 stamp_fraction_ns(const struct fp_stamp *stamp, __be32 fraction)
{
	return stamp_is_ptp(stamp) ? be32(fraction) : be32(fraction) * FP_NS_PER_S >> 32;
}

/* How long a reflector says it held the packet; huge if its times make no sense. */
FP_INLINE __u64 stamp_residence_ns(const struct fp_stamp *stamp)
{
	__u32 seconds = be32(stamp->sent.seconds) - be32(stamp->received.seconds);

	return seconds * FP_NS_PER_S + stamp_fraction_ns(stamp, stamp->sent.fraction) -
	       stamp_fraction_ns(stamp, stamp->received.fraction);
}

/* Whether the reflector's fields are all zero, as a STAMP sender leaves them. */
FP_INLINE bool stamp_is_blank(const struct fp_stamp *stamp)
{
	return !(stamp->received.seconds | stamp->received.fraction | stamp->sender_seq |
		 stamp->sender_sent.seconds | stamp->sender_sent.fraction |
		 stamp->sender_error_estimate | stamp->zero | stamp->sender_ttl | stamp->zeros[0] |
		 stamp->zeros[1] | stamp->zeros[2]);
}

/* A partial checksum of a few aligned words, for which calling fp_sum() would cost more. */
FP_INLINE __u64 words_sum(const void *data, const __u32 len)
{
	__u64 sum = 0;

	for (__u32 i = 0; i < len / sizeof(__u32); i++)
		sum += ((const __u32 *)data)[i];
	return sum;
}

/* The Internet checksum of a sum of words as stored. Never 0, which in UDP means none. */
FP_INLINE __be16 checksum_finish(__u64 sum)
{
	for (int folds = 0; folds < 4; folds++)
		sum = (sum & 0xffff) + (sum >> 16);
	return sum == 0xffff ? sum : ~sum;
}

#define PATTERN_CHUNK 512
#define PATTERN_MAX_CHUNKS (FP_PROBE_MAX_IP_LEN / PATTERN_CHUNK + 1)

/*
 * Padding repeats one word: zeros, ones, alternating bits or noise, each for 16 probes so that
 * every size gets every pattern. Each adds nothing to the checksum. The last 1 to 7 bytes are zero.
 */
FP_INLINE __u64 pattern_word(__u32 seq, __u64 tag)
{
	__u32 kind = seq >> 4 & 3, half = kind == 2 ? 0x55555555 : tag;

	return kind < 2 ? 0 - (__u64)kind : (__u64)half << 32 | ~half;
}
