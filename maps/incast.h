/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Destinations being watched for incast, and the incasts recorded. */
#pragma once

#include "maps/types.h"

#define FP_INCAST_SOURCES 128
#define FP_INCAST_LOG 128
#define FP_TARGET_SETS 32
#define FP_TARGET_WAYS 8

/* An incast that pauses no longer than this is still the same incast. */
#define FP_INCAST_HOLD_NS(window_ns) \
	((window_ns) > 1250 * FP_NS_PER_US ? 8ULL * (window_ns) : 10 * FP_NS_PER_MS)

struct fp_incast_source {
	union fp_addr addr;
	__u64 bytes;
};

struct fp_incast {
	__u64 id; /* from 1; 0 until a second hot window confirms it */
	__u64 start_ns;
	__u64 end_ns; /* of the last hot window */
	__u64 bytes;  /* in hot windows, sources that lost their entry included */
	__u64 speed_bps;
	__u32 windows; /* that were hot */
	__u32 window_ns;
	__u32 quantum_bytes;
	__u32 port;
	union fp_addr dst;
	struct fp_incast_source sources[FP_INCAST_SOURCES];
};
FP_ASSERT_SIZE(struct fp_incast, 3144);

struct fp_target {
	__u64 window_start_ns;
	__u64 bytes;	  /* in the open window */
	__u64 last_bytes; /* in the one before */
	struct fp_incast incast;
	__u32 source_bytes[FP_INCAST_SOURCES]; /* in the open window */
};

struct fp_target_set {
	__u32 locked;
	__u32 reserved;
	struct fp_target ways[FP_TARGET_WAYS];
};
FP_ASSERT_SIZE(struct fp_target_set, 29448);
