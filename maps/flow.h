/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* RoCE flows, estimated from samples. */
#pragma once

#include "maps/types.h"

#define FP_FLOW_SETS 1024
#define FP_FLOW_WAYS 8

struct fp_flow_key {
	union fp_addr src;
	union fp_addr dst;
	__u32 qp;
	__u32 reserved;
};

/* Counts are already scaled by the rate each sample was taken at. */
struct fp_flow {
	__u64 tag; /* keyed hash of the key; 0: way unused */
	struct fp_flow_key key;
	__u64 first_ns;
	__u64 last_ns;
	__u64 samples;
	__u64 packets;
	__u64 bytes;
	__u64 ecn_marks;
	__u64 cnps;
	__u64 naks;
};

struct fp_flow_set {
	struct fp_flow ways[FP_FLOW_WAYS];
};
FP_ASSERT_SIZE(struct fp_flow_set, 896);
