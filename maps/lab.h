/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The tables of the lab's switches. One program and one set of maps serve a whole lab. */
#pragma once

#include "maps/types.h"

#define FP_LAB_MAX_NODES 256
#define FP_LAB_MAX_LINKS 2048
#define FP_LAB_MAX_SIDS 65536

/* Interface indexes are unique across the lab's namespaces, so one array holds every port. */
#define FP_LAB_FIRST_IFINDEX 1000

/* Chances are out of 2^32. */
#define FP_LAB_ALWAYS (1ULL << 32)
#define FP_LAB_ANY_DSCP 0xff

struct fp_lab_fault {
	__u64 drop;
	__u64 drop_per_byte;
	__u64 corrupt;	/* one bit of the frame's last 72 bytes or, in a long one, of its payload */
	__u32 mtu;	/* 0: any */
	__u8 dscp;	/* the one class that suffers, or FP_LAB_ANY_DSCP */
	__u8 transit;	/* of a switch: only what leaves by another port than it came by suffers */
	__u8 withdrawn; /* of a link: the routes to other switches go round it */
	__u8 reserved;

	/* Each of these narrows down what suffers, unless it is 0. */
	__u64 flows;	  /* the chance that a flow is one of them */
	__u64 port_pairs; /* of a switch: likewise for a pair of ingress and egress ports */
	__u64 period_ns;  /* the fault strikes in the first `burst_ns` of each period */
	__u64 burst_ns;
};

/* The fault is of what comes in by this port. The two ends of a link differ in their last bit. */
struct fp_lab_port {
	struct fp_lab_fault fault;
	__u32 node;
	__u32 faces_host;
	__u8 peer_mac[FP_MAC_LEN];
	__u8 mac[FP_MAC_LEN];
	__u32 reserved;
};
FP_ASSERT_SIZE(struct fp_lab_port, 88);

struct fp_lab_node {
	struct fp_lab_fault fault;
};

/* What of the RoCE that they forward the switches hand to `lab traffic`. */
struct fp_lab_tap {
	__u32 sample_rate; /* 0: none */
	__u32 mirrored;	   /* an interface, or 0 */
};

struct fp_lab_copy {
	__u32 input, output;
	__u32 len;
	__u16 captured;
	__u8 sampled, mirrored;
	__u8 data[128];
};

struct fp_lab_sid_key {
	__u32 prefix_bits; /* of node and address together */
	__u32 node;
	__u8 addr[16];
};

enum fp_lab_action {
	FP_LAB_FORWARD, /* somebody else's SID */
	FP_LAB_UN,
	FP_LAB_UA,
	FP_LAB_UDT6,
};

#define FP_LAB_MAX_NEXT_HOPS 8

struct fp_lab_sid {
	enum fp_lab_action action;
	__u8 block_bytes;
	__u8 usid_bytes;
	__u8 usd; /* decapsulates when the carrier ends here */
	__u8 next_hops;
	__u32 ifindexes[FP_LAB_MAX_NEXT_HOPS];
};
FP_ASSERT_SIZE(struct fp_lab_sid, 40);
