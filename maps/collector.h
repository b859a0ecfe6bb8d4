/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Switches that send us their samples or their mirrored packets. */
#pragma once
#include "maps/incast.h"
#include "maps/link.h"
#include "maps/reflector.h"

#define FP_UDP_SFLOW 6343
#define FP_DESTINATION_WAYS 8
#define FP_COLLECTOR_PREFIXES 32
#define FP_AGENT_WAYS 8
#define FP_AGENT_NAME_LEN 64
#define FP_MIRROR_OFFSET_BY_PROTOCOL 0xffffffffU

/* An agent that has sent nothing for this long is gone, and its entry may be reused. */
#define FP_AGENT_SILENCE_NS (120 * FP_NS_PER_S)

/* How a port is judged where every packet is seen. */
struct fp_metering {
	__u64 speed_bps; /* 0: unknown, so the port is not judged */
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
	struct fp_metering usual; /* for a switch port of unknown speed */
	__u32 mirror_offset;	  /* from GRE to the frame */
	__u32 consume_sflow;	  /* decoded datagrams are dropped, not passed to the stack */
	/* The shortest that the operator wants to see; only advice uses it. */
	__u64 wanted_incast_ns;
};
FP_ASSERT_SIZE(struct fp_collector, 2096);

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

/* What a switch's samples add up to, beside what it says they should. All halve as they age. */
struct fp_sample_check {
	__u64 halved_ns;
	__u64 counted_bytes;   /* by its ports' octet counters */
	__u64 sampled_bytes;   /* by the samples between the same polls, at the nominal rate */
	__u64 pool_samples;    /* those for which the pool's growth is known */
	__u64 pool_packets;    /* that growth */
	__u64 nominal_packets; /* the sum of those samples' rates */
	__u64 scaled_packets;  /* what they were counted as */
};

/* What all the sub-agents of a switch have shown. Only the entry of sub-agent 0 has it. */
struct fp_switch {
	struct fp_sample_check check;
	__u64 samples;
	__u64 roce_samples;
	__u64 cut_before_udp; /* samples whose header ends too soon to tell whether it is RoCE */
	__u64 cut_in_bth;     /* RoCE samples whose header ends before the QP */
	__u64 entering_ns;    /* when the latest ingress sample came */
	__u64 leaving_ns;     /* and the latest egress sample */
	__u64 portless_ns;    /* and the latest RoCE sample that could be tied to no port */
	__u64 guessed_ns;     /* and the latest of those whose speed the topology did not give */
	__u64 polled_ns;
	__u64 poll_interval_ns;
	__u64 fastest_bps;
	__u64 slowest_bps; /* of the ports that are sampled */

	/* The port with the longest window, if its frames were full-sized. */
	__u64 window_ns;
	__u64 window_seen_ns;
	__u64 window_speed_bps;
	__u32 window_rate;

	__u32 unjudged_ifindex; /* of the latest RoCE sample whose port had no speed */
	__u64 unjudged_ns;
	__u64 second_ns; /* when the second that second_samples counts began */
	__u32 second_samples;
	__u32 peak_samples; /* in one second */
	/* Packets per sample over the nominal rate: a moving average, in 65,536ths. */
	__u32 pool_ratio;
	__u16 header_bytes; /* of the latest sample that was cut short */
	__u8 real_pool; /* the pool counts packets, rather than adding the rate for each sample */
	__u8 scaled;	/* the pool shows a loss, so samples are weighted by it */
};

/* One sequence of sFlow datagrams, or of mirrored packets. */
struct fp_agent {
	struct fp_agent_key key;
	__u64 last_ns;
	__u64 datagrams;
	__u64 lost;
	__u64 restarts;
	__u64 samples;
	__u64 roce_samples;
	__u64 window_ns; /* the longest of its ports' windows, as of its latest sample */
	__u32 sequence;
	__u32 uptime_ms;
	__u32 rate; /* of its latest sample */
	__u32 padding;
	__u64 dropped;	      /* samples that its data sources dropped while we listened */
	__u64 earlier_drops;  /* and those that they had dropped before */
	union fp_addr sender; /* the source address of its latest datagram */
	__u64 sender_changed_ns;
	/* The agent address that it shares, if it goes by its sender's. */
	union fp_addr shared_addr;
	struct fp_switch sflow;
	__u8 shared; /* several switches use this address, so each goes by its sender's instead */

	/* From the topology, except that a switch may give its own name. */
	__u8 declared;
	__u8 trunk; /* the mirrored port leads to a switch */
	__u8 reserved;
	__u32 ifindex;
	struct fp_metering metering;
	char node[FP_AGENT_NAME_LEN];
	char port[FP_PORT_NAME_LEN];
};

struct fp_agent_set {
	__u64 tags[FP_AGENT_WAYS]; /* 0: way unused */
	struct fp_agent ways[FP_AGENT_WAYS];
};
FP_ASSERT_SIZE(struct fp_agent_set, 4032);

/* Where the topology has a host's address, for samples that name no output port. */
struct fp_destination {
	__u64 tag; /* 0: way unused */
	__u64 speed_bps;
	__u64 agent_tag; /* of its leaf's agent address; 0 if that or the ifIndex is unknown */
	__u32 ifindex;
	__u32 reserved;
};

struct fp_destination_set {
	struct fp_destination ways[FP_DESTINATION_WAYS];
};
FP_ASSERT_SIZE(struct fp_destination_set, 256);

static inline __u64 fp_address_tag(__u64 secret, const union fp_addr *addr)
{
	return fp_mix_addr(secret, addr) | 1;
}

/* A frame within the one received. */
struct fp_inner {
	__u32 offset;
	__u32 len;
	__u32 wire_len; /* 0: go by its IP header */
	__u32 bare_ip;	/* it has no Ethernet header */
};

/* What has been read of the sFlow sample at hand, beside the CPU's fp_sample. */
struct fp_sflow_sample {
	__u32 switch_index; /* of the datagram's sub-agent 0 in `agents` */
	__u32 source;	    /* the data source's ifIndex, or 0 if it is not a port */

	/* Of a flow sample. */
	__u32 pool;
	__u32 drops;
	__u32 nominal_rate;
	__u32 portless; /* it says that the output port is unknown */

	/* Of a counter sample. */
	__u64 speed_bps;
	__u64 in_octets;
	__u64 out_octets;
	__u32 out_discards;
	__u32 lag_ifindex;
	__u32 name_offset;
	__u32 name_len;
	__u32 optics_offset;
	__u32 optics_len;
	__u32 inverted[FP_POLLED_COUNTERS]; /* each counter's complement */
	__u8 has_counters;
	__u8 is_lag;
	__u8 is_up;
	__u8 reserved[5];
};
