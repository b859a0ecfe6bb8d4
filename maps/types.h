/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Ground rules for everything the BPF programs and the command share. */
#pragma once

#include <linux/types.h>

/* Raise this with any change to a map other than fp_manifest, whose layout is frozen. */
#define FP_LAYOUT_VERSION 2

#define FP_MAX_PORTS 64
#define FP_NAME_LEN 256
#define FP_IFNAME_LEN 16
#define FP_MAC_LEN 6

#define FP_NS_PER_US 1000ULL
#define FP_NS_PER_MS 1000000ULL
#define FP_NS_PER_S 1000000000ULL

/*
 * Shared structures are compiled for two targets and outlive the binary that pinned them, so
 * their sizes are spelled out. Array maps round values up to 8 bytes; insisting on that here
 * makes a mapped array an ordinary C array.
 */
#define FP_ASSERT_SIZE(type, size) \
	_Static_assert(sizeof(type) == (size) && (size) % 8 == 0, #type " changed size")

/* An IPv6 address, or an IPv4 address mapped into ::ffff:0:0/96. */
union fp_addr {
	__u8 bytes[16];
	__u64 words[2];
};

/* Hashes one more word. Good for tables, not for tags that an attacker sees. */
static inline __u64 fp_mix(__u64 hash, __u64 word)
{
	hash = (hash ^ word) * 0x9e3779b97f4a7c15ULL;
	hash = (hash ^ hash >> 32) * 0xd6e8feb86659fd93ULL;
	return hash ^ hash >> 32;
}
