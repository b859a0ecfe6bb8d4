/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Whom the STAMP reflector answers, and its sessions. */
#pragma once

#include "maps/address.h"
#include "maps/trouble.h"

#define FP_REFLECT_PREFIXES 32
#define FP_REFLECT_BLOCKS 64
/* The rate limit applies to windows of 2^26 ns, which is about a fifteenth of a second. */
#define FP_REFLECT_WINDOW_SHIFT 26

struct fp_prefix {
	union fp_addr addr;
	union fp_addr mask;
};

#define FP_KNOWN_OWN 1
#define FP_KNOWN_SENDER 2

/* A hash table, kept at most a quarter full and searched linearly from fp_known_slot(). */
#define FP_KNOWN_SLOTS 4096
#define FP_KNOWN_MAX (FP_KNOWN_SLOTS / 4)
#define FP_KNOWN_REACH 32

struct fp_known {
	union fp_addr addr;
	__u64 roles; /* 0: slot unused */
};

static inline __u32 fp_known_slot(const union fp_addr *addr)
{
	return fp_mix_addr(0, addr);
}

struct fp_reflector {
	__u32 window_limit; /* replies per window; 0: the reflector is off */
	__u32 stateless;
	__u32 prefix_count;
	__u32 block_count;
	__u64 window;	  /* the window's number << 32 | its requests so far */
	__u64 limited_ns; /* the first drop for the rate in the latest window that had one */
	struct fp_trouble_log limited; /* the windows in which requests were dropped */
	struct fp_prefix senders[FP_REFLECT_PREFIXES];
	struct fp_prefix blocks[FP_REFLECT_BLOCKS]; /* SID blocks that return paths may use */
	struct fp_known known[FP_KNOWN_SLOTS];
};
FP_ASSERT_SIZE(struct fp_reflector, 102952);

#define FP_SESSION_SETS 4096
#define FP_SESSION_WAYS 4

struct fp_session {
	__u64 tag; /* keyed hash of addresses, port and session id */
	__u32 replies;
	__u32 last_s;
};

struct fp_session_set {
	struct fp_session ways[FP_SESSION_WAYS];
};
FP_ASSERT_SIZE(struct fp_session_set, 64);
