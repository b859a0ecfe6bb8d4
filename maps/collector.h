/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Switches that send us their samples or their mirrored packets. */
#pragma once
#include "maps/incast.h"
#include "maps/reflector.h"

#define FP_UDP_SFLOW 6343
#define FP_COLLECTOR_PREFIXES 32
#define FP_AGENT_WAYS 8
#define FP_AGENT_NAME_LEN 64
#define FP_MIRROR_OFFSET_BY_PROTOCOL 0xffffffffU

/* The limits that incast is judged by where every packet is seen. */
struct fp_metering {
	__u64 speed_bps; /* 0: unknown, so it is not judged */
	__u32 window_ns;
	__u32 quantum_bytes; /* that a CPU gathers before it touches shared state */
};

struct fp_senders {
	__u64 count;
	struct fp_prefix prefixes[FP_COLLECTOR_PREFIXES];
};

struct fp_collector {
	struct fp_senders sflow;
	struct fp_senders mirror;
	struct fp_metering usual; /* of a switch port that nothing tells the speed of */
	__u32 mirror_offset;	  /* from GRE to the frame */
	__u32 reserved;
};
FP_ASSERT_SIZE(struct fp_collector, 2088);

enum fp_agent_kind {
	FP_AGENT_SFLOW,
	FP_AGENT_MIRROR,
};

struct fp_agent_key {
	union fp_addr addr;
	__u32 number; /* the sub-agent, or the mirror's session */
	enum fp_agent_kind kind;
};

static inline __u64 fp_agent_tag(__u64 secret, const struct fp_agent_key *key)
{
	return fp_mix(fp_mix_addr(secret, &key->addr), (__u64)key->kind << 32 | key->number) | 1;
}

/* One sequence of datagrams, or of mirrored packets. */
struct fp_agent {
	struct fp_agent_key key;
	__u64 last_ns;
	__u64 datagrams;
	__u64 lost;
	__u64 restarts;
	__u64 samples;
	__u64 window_ns; /* the longest of its ports', when last sampled */
	__u32 sequence;
	__u32 uptime_ms;
	__u32 rate;
	__u32 dropped; /* samples, by its own count: the most of any data source */
	/* From the topology. */
	__u8 declared;
	__u8 trunk; /* the mirrored port leads to a switch */
	__u16 reserved;
	__u32 ifindex;
	struct fp_metering metering;
	char node[FP_AGENT_NAME_LEN];
	char port[FP_PORT_NAME_LEN];
};

struct fp_agent_set {
	__u64 tags[FP_AGENT_WAYS]; /* 0: way unused */
	struct fp_agent ways[FP_AGENT_WAYS];
};
FP_ASSERT_SIZE(struct fp_agent_set, 1792);

/* A frame within the one received. */
struct fp_inner {
	__u32 offset;
	__u32 len;
	__u32 wire_len; /* 0: by its IP header */
	__u32 bare_ip;	/* it has no Ethernet header */
};
