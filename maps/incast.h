/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Ports being watched for incast, and the incasts recorded. */
#pragma once
#include "maps/address.h"

#define FP_INCAST_PAIRS 128
#define FP_INCAST_FLOWS 256
#define FP_INCAST_LOG 128
#define FP_WATCH_WAYS 4
#define FP_EGRESS_WAYS 8

/* Load is judged over a window that slides by a bucket. */
#define FP_WINDOW_BUCKETS 16
#define FP_MAX_WINDOW_NS (FP_WINDOW_BUCKETS * FP_NS_PER_S)
/* Where every packet is seen, a window is this many full meters. */
#define FP_WINDOW_METERS 256
/* Random samples need this many at line rate to tell 95% from 60% all but once in 10,000. */
#define FP_WINDOW_SAMPLES 480
/* Agents send their samples in batches, which a shorter window would take for bursts. */
#define FP_MIN_SAMPLED_WINDOW_NS (10 * FP_NS_PER_MS)
/* Trimming is judged as the load of a port this many times slower. */
#define FP_TRIMMING_SLOWDOWN 100

/* An incast that pauses no longer than this is still the same incast. */
#define FP_INCAST_HOLD_NS(window_ns) \
	((window_ns) > 2500 * FP_NS_PER_US ? 4ULL * (window_ns) : 10 * FP_NS_PER_MS)

static inline __u64 fp_sampled_window_ns(__u64 sample_bytes, __u64 speed_bps)
{
	__u64 window_ns = FP_WINDOW_SAMPLES *
			  (sample_bytes * 8000 / (speed_bps / 1000000 + !(speed_bps / 1000000)));

	return window_ns > FP_MIN_SAMPLED_WINDOW_NS ? window_ns : FP_MIN_SAMPLED_WINDOW_NS;
}

/* What the address and the index of a key are. */
enum fp_egress_kind {
	FP_EGRESS_LOCAL,    /* a destination, and our port */
	FP_EGRESS_MIRRORED, /* a destination, and the mirror's place among the agents */
	FP_EGRESS_TRUNK,    /* none, and that of a mirror of a link between switches */
	FP_EGRESS_SFLOW,    /* an agent, and an ifIndex */
	FP_EGRESS_TRIMMING, /* a destination that sends last-hop NACKs, and none */
};

struct fp_egress_key {
	union fp_addr addr;
	__u32 index;
	enum fp_egress_kind kind;
};

static inline __u64 fp_egress_tag(__u64 secret, const struct fp_egress_key *key)
{
	return fp_mix(fp_mix_addr(secret, &key->addr), (__u64)key->kind << 32 | key->index) | 1;
}

#define FP_PORT_NAME_LEN 40

/* A way out toward some destination. Its load is kept as the time that the bytes take to send. */
struct fp_egress {
	struct fp_egress_key key;
	__u64 last_ns;
	__u64 epoch; /* of the open bucket */
	__u64 busy_sum_ns;
	__u64 crowd_sum_ns;
	__u32 bucket_ns;
	__u32 leader; /* the hash of the source and destination that have lately carried most */
	__s64 lead_ns;
	__u32 busy_ns[FP_WINDOW_BUCKETS];
	__u32 crowd_ns[FP_WINDOW_BUCKETS]; /* of all but the leader */
	__u64 incast_id;		   /* its latest */
	__u64 checked_epoch;
	__u8 hot;
	/* The rest is for sFlow. */
	__u8 declared;	  /* by the topology, so it is never evicted */
	__u8 samples_own; /* the switch samples what leaves by it, not what comes for it */
	__u8 reserved;
	__u32 discards; /* the switch's own count, when last polled */
	__u64 polled_ns;
	__u64 speed_bps;
	__u64 sample_bytes;    /* the most that one sample has lately stood for */
	__u64 sample_bytes_ns; /* when one came near that */
	char name[FP_PORT_NAME_LEN];
};

struct fp_egress_set {
	__u32 locked;
	__u32 reserved;
	__u64 tags[FP_EGRESS_WAYS]; /* 0: way unused */
	struct fp_egress ways[FP_EGRESS_WAYS];
};
FP_ASSERT_SIZE(struct fp_egress_set, 2440);

struct fp_incast_pair {
	union fp_addr src;
	union fp_addr dst;
	__u64 bytes;
};

static inline __u32 fp_pair_hash(const union fp_addr *src, const union fp_addr *dst)
{
	return fp_mix(fp_mix(src->words[0] + 3 * dst->words[0], src->words[1]), dst->words[1]);
}

struct fp_incast_flow {
	__u64 bytes;
	__u32 qp : 24, pair : 7, mrc_port : 1;
	__u16 source_port;
	__u16 pair_check; /* of its hash, in case another pair has taken that place */
};

/* While a port is busy it is a watch, and a copy of that goes on as the record. */
struct fp_incast {
	__u64 id; /* from 1; of a watch, the tag of its port */
	__u64 start_ns;
	__u64 end_ns;
	__u64 hot_ns;
	__u64 busy_ns; /* of that; of a watch, its port's load in thousandths */
	__u64 speed_bps;
	__u64 window_ns;
	__u64 quantum_bytes;
	/* The pairs and flows give shares of these, not rates. */
	__u64 bytes;
	__u64 marked_bytes;
	__u64 cnps;
	__u64 drops;
	__u64 discards; /* by the port's counter, between the polls around it */
	__u32 queue_bytes;
	__u32 delay_ns;
	__u32 queue; /* plus one */
	__u32 ttl;   /* the least */
	struct fp_egress_key key;
	struct fp_incast_pair pairs[FP_INCAST_PAIRS];
	struct fp_incast_flow flows[FP_INCAST_FLOWS];
};
FP_ASSERT_SIZE(struct fp_incast, 9360);

/* Bytes on their way to the detector. The packet that stands for them is the CPU's sample. */
struct fp_credit {
	struct fp_egress_key key;
	__u64 bytes;
	__u64 speed_bps; /* for sFlow, unless the port has its own */
	__u64 window_ns; /* 0: they are a random sample, and the window follows from that */
	__u64 quantum_bytes;
};
