/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* RoCE flows, estimated from samples. */
#pragma once
#include "maps/address.h"

#define FP_FLOW_WAYS 8
#define FP_LOCAL_FLOWS 8192
#define FP_MAX_FLOWS (1U << 22)
#define FP_FLOW_HOPS 6
#define FP_ENTROPY_BITS 256

/* Where a packet was seen. */
enum fp_vantage {
	FP_SEEN_HERE,
	FP_SEEN_LEAVING,
	FP_SEEN_MIRRORED,
	FP_SEEN_BY_SFLOW,
};

struct fp_flow_key {
	union fp_addr src;
	union fp_addr dst;
	__u32 qp;
	__u32 vni; /* 0 outside VXLAN */
	enum fp_vantage vantage;
	__u32 reserved;
};

static inline __u64 fp_flow_tag(__u64 secret, const struct fp_flow_key *key)
{
	__u64 src = fp_mix_addr(secret, &key->src);

	return fp_mix(fp_mix_addr(src, &key->dst),
		      (__u64)key->vni << 40 | (__u64)key->vantage << 32 | key->qp) |
	       1;
}

/* Which of the latest packet sequence numbers have been seen. */
struct fp_sequence {
	__u64 seen; /* bit n is `highest` less n; 0 before the first */
	__u32 highest;
	__u32 reserved;
};

/* Counts are already scaled by each sample's rate, and summed over the switches that saw it. */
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
	__u64 trimmed;
	__u64 retransmitted;
	__u64 reordered;
	__u32 entropy; /* the latest: 16 bits of flow label above the UDP source port */
	__u16 port;
	__u8 dscp;
	__u8 reserved;
	__u64 entropies[FP_ENTROPY_BITS / 64]; /* a bit for the hash of each value seen */
	struct fp_sequence requests, responses;
};

struct fp_flow_set {
	struct fp_flow ways[FP_FLOW_WAYS];
};
FP_ASSERT_SIZE(struct fp_flow_set, 1728);

/* A switch that has seen a flow, and how much of it. */
struct fp_hop {
	__u64 packets; /* 0: entry unused */
	__u64 bytes;
	__u32 agent; /* its index in `agents` */
	__u32 input;
	__u32 output;
	__u8 ttl;
	__u8 leaving; /* sampled on the way out */
	__u16 reserved;
};

/* The hops of each flow in the set of the same index. */
struct fp_hop_set {
	struct fp_hop ways[FP_FLOW_WAYS][FP_FLOW_HOPS];
};
FP_ASSERT_SIZE(struct fp_hop_set, 1536);
