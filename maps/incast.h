/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The load of each port that incasts are looked for at, and the incasts recorded. */
#pragma once
#include "maps/address.h"

#define FP_INCAST_PAIRS 128
#define FP_INCAST_FLOWS 256
#define FP_INCAST_LOG 128
#define FP_SENDER_TABLE_WAYS 4
#define FP_EGRESS_WAYS 8

/* Load is judged over a window that slides by one bucket at a time. */
#define FP_WINDOW_BUCKETS 16
/* Only keeps the arithmetic from overflowing. */
#define FP_MAX_WINDOW_NS (86400ULL * FP_NS_PER_S)
/* Where every packet is seen, a window is this many full meters. */
#define FP_WINDOW_METERS 256
/* It takes this many random samples at line rate to tell 95% from 60% all but once in 10,000. */
#define FP_WINDOW_SAMPLES 480
/* Agents send their samples in batches, which a shorter window would take for bursts. */
#define FP_MIN_SAMPLED_WINDOW_NS (10 * FP_NS_PER_MS)
/* An RDMA write with the largest payload, 4,096 bytes, over IPv6. */
#define FP_FULL_ROCE_FRAME 4174
/* Trimming is judged as the load of a port this many times slower. */
#define FP_TRIMMING_SLOWDOWN 100

/*
 * An agent may send counters that are this old: SONiC's reads a database that is refreshed once a
 * second. Over a short interval that alone could make a busy port look full, so such an interval
 * counts only if the one before it was full too.
 */
#define FP_COUNTER_AGE_NS FP_NS_PER_S
#define FP_TRUSTED_POLL_NS (4 * FP_COUNTER_AGE_NS)
/* A poll that comes sooner than this after the previous one is ignored. */
#define FP_MIN_POLL_NS (900 * FP_NS_PER_MS)

/* An incast that pauses no longer than this is still the same incast. */
#define FP_INCAST_HOLD_NS(window_ns) \
	((window_ns) > 2500 * FP_NS_PER_US ? 4ULL * (window_ns) : 10 * FP_NS_PER_MS)

/* The time that a port takes to send this many bytes. */
static inline __u64 fp_line_time_ns(__u64 bytes, __u64 speed_bps)
{
	__u64 mbps = speed_bps / 1000000;

	return bytes * 8000 / (mbps + !mbps);
}

/* The window of a port whose samples each stand for `sample_bytes`. */
static inline __u64 fp_sampled_window_ns(__u64 sample_bytes, __u64 speed_bps)
{
	__u64 window_ns = FP_WINDOW_SAMPLES * fp_line_time_ns(sample_bytes, speed_bps);

	return window_ns > FP_MIN_SAMPLED_WINDOW_NS ? window_ns : FP_MIN_SAMPLED_WINDOW_NS;
}

/* Says what a key's address and index are. */
enum fp_egress_kind {
	FP_EGRESS_LOCAL,    /* a destination, and one of our ports */
	FP_EGRESS_MIRRORED, /* a destination, and the mirror session's index in `agents` */
	FP_EGRESS_TRUNK,    /* no address, and the index of a session that mirrors a trunk */
	FP_EGRESS_SFLOW,    /* an agent, and an ifIndex */
	FP_EGRESS_TRIMMING, /* a destination that sends last-hop NACKs, and no index */
	FP_EGRESS_PORTLESS, /* a destination, and the index of an agent that names no output port */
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

/* A switch port's octet counters at its latest poll, and what samples have shown since. */
struct fp_poll_interval {
	__u64 start_ns; /* 0: the port has never been polled */
	__u64 in_octets;
	__u64 out_octets;
	__u64 sampled_bytes; /* that samples show leaving by the port */
	__u64 other_bytes;   /* those of them from senders other than the leader */
	__u64 incast_id;     /* the record that the previous interval belongs to, or 0 */
	__u32 other_samples;
	__u32 was_full; /* the previous interval was over the threshold */
};

/* A switch port as an sFlow data source. */
struct fp_data_source {
	__u64 last_ns;	      /* 0: it has never sent a flow sample */
	__u64 entering_bytes; /* sampled on ingress since the latest poll, at the nominal rate */
	__u64 leaving_bytes;  /* the same on egress */
	__u32 pool;	      /* these three are as in its latest sample */
	__u32 drops;
	__u32 rate;
	__u32 packets_per_sample; /* by the pool: a short moving average */
	__u32 agent;		  /* the sub-agent's index in `agents` */
	__u32 restarts;		  /* that agent's count at the latest sample */
};

/* A port toward some destination. Its load is kept as the time that the bytes take to send. */
struct fp_egress {
	struct fp_egress_key key;
	__u64 last_ns;
	__u64 epoch; /* the open bucket's number */
	__u64 busy_sum_ns;
	__u64 crowd_sum_ns;
	__u64 bucket_ns;
	__s64 lead_ns; /* by how much the leader is ahead of the other senders */
	__u64 busy_ns[FP_WINDOW_BUCKETS];
	/* The part of busy_ns from other senders than the leader. */
	__u64 crowd_ns[FP_WINDOW_BUCKETS];
	__u64 incast_id;     /* the latest record that its window raised */
	__u64 checked_epoch; /* when its sender table was last checked */
	__u32 leader; /* the hash of the source and destination that have lately carried most */
	__u8 hot;

	/* The rest is for sFlow. */
	__u8 declared;	    /* the topology has the port, so it is never evicted */
	__u8 samples_own;   /* the switch samples on egress here, so ingress samples are left out */
	__u8 members_known; /* of a LAG: a whole round of polls has passed since it had members */
	__u32 discards;	    /* the switch's own count at the latest poll */
	__u32 lag_ifindex;  /* the LAG that the port is a member of, or 0 */
	__u64 polled_ns;
	__u64 speed_bps;
	__u64 lag_share_bps;	 /* what this member has added to its LAG's members_bps */
	__u64 members_bps;	 /* of a LAG: the summed speed of its members that are up */
	__u64 sample_bytes;	 /* the most that one sample has lately stood for */
	__u64 sample_bytes_ns;	 /* when a sample last came near that */
	__u64 mean_sample_bytes; /* a moving average, weighted by bytes */
	__u64 tail_busy_ns;	 /* since the open record's end, and not yet added to it */
	__u64 ingress_bytes;	 /* in ingress samples since the latest egress sample */
	struct fp_poll_interval interval;
	struct fp_data_source source;
	char name[FP_PORT_NAME_LEN];
};

/* 0 if neither the topology, the port's counters nor its members' have given a speed. */
static inline __u64 fp_egress_speed_bps(const struct fp_egress *egress)
{
	if (egress->speed_bps)
		return egress->speed_bps;
	return egress->members_known ? egress->members_bps : 0;
}

struct fp_egress_set {
	__u32 locked;
	__u32 reserved;
	__u64 tags[FP_EGRESS_WAYS]; /* 0: way unused */
	struct fp_egress ways[FP_EGRESS_WAYS];
};
FP_ASSERT_SIZE(struct fp_egress_set, 4680);

struct fp_incast_pair {
	union fp_addr src;
	union fp_addr dst;
	__u64 bytes;
	__u32 vni; /* 0 outside VXLAN */
	__u32 reserved;
};

static inline __u32 fp_pair_hash(const union fp_addr *src, const union fp_addr *dst)
{
	return fp_mix(fp_mix(src->words[0] + 3 * dst->words[0], src->words[1]), dst->words[1]);
}

struct fp_incast_flow {
	__u64 bytes;
	__u32 qp : 24, pair : 7, mrc_port : 1;
	__u16 source_port;
	__u16 pair_check; /* the top of the pair's hash, in case another pair has taken its slot */
};

/*
 * Both a sender table, which says who is sending through a busy port, and the record of an incast,
 * which begins as a copy of that table.
 */
struct fp_incast {
	__u64 id; /* of a record, from 1 */
	__u64 start_ns;
	__u64 end_ns;
	__u64 hot_ns;  /* how much of that time the port was over the threshold */
	__u64 busy_ns; /* how much of hot_ns it spent sending */
	__u64 speed_bps;
	__u64 window_ns;	/* or the poll interval, if by_counters */
	__u64 quantum_bytes;	/* that one sample or one full meter stands for */
	__u64 owner_tag;	/* of a sender table: its port's tag */
	__u32 load_permille;	/* of a sender table: its port's load, by which it is evicted */
	__u16 arrived_permille; /* if by_counters: the share of the octets that samples showed */
	__u8 by_counters;	/* the load is from the port's octet counter, not from samples */
	__u8 speed_assumed;	/* neither the topology nor the switch gave the speed */
	__u64 cnps;
	__u64 drops;
	__u64 discards; /* by the port's counter, between the polls around the incast */
	struct fp_egress_key key;

	/* From here on the fields describe the senders. Bytes give shares, not rates. */
	__u64 bytes;
	__u64 marked_bytes;
	__u64 not_roce_bytes;
	__u32 queue_bytes;
	__u32 delay_ns;
	__u32 queue; /* plus one */
	__u32 ttl;   /* the least */
	struct fp_incast_pair pairs[FP_INCAST_PAIRS];
	struct fp_incast_flow flows[FP_INCAST_FLOWS];
};
FP_ASSERT_SIZE(struct fp_incast, 10408);

/* Bytes on their way to the detector. The CPU's sample is the packet that stands for them. */
struct fp_byte_batch {
	struct fp_egress_key key;
	__u64 bytes;
	__u64 speed_bps;     /* for a random sample, only used if the port has none */
	__u64 window_ns;     /* 0 for a random sample, whose window follows from the quantum */
	__u64 quantum_bytes; /* that a full meter, or a sample of this size, usually stands for */
	__u16 loss_factor;   /* the agent's samples are this many times too few; 0: none are lost */
	__u8 not_roce;
	__u8 speed_assumed;
	__u8 agent_polls; /* the agent sends counters, so a port without any may be a LAG */
	__u8 provisional; /* the port may be a LAG: its load is kept, but not judged */
	__u8 sampled;
	__u8 reserved;
};
