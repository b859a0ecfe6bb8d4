/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Settings: written by `attach`. The programs only read them, except for a port's leaf. */
#pragma once

#include "maps/collector.h"
#include "maps/wire.h"

#define FP_MAX_SIZES 16
#define FP_MAX_LANES 8
#define FP_MAX_BOND_MEMBERS 8
#define FP_MAX_BURST 512
#define FP_SIZE_MTU 0xffff

/* What times a probe's return; for the NIC's clock, also the time scale that it keeps. */
enum fp_clock {
	FP_CLOCK_SOFTWARE,
	FP_CLOCK_NIC_TAI,
	FP_CLOCK_NIC_UTC,
};

struct fp_port {
	char name[FP_IFNAME_LEN];
	char nic[32];  /* ports of one adapter share this; empty if unknown */
	__u32 ifindex; /* 0: entry unused. The name stays, for older records */
	__u32 has_gateway;
	__u8 gateway_mac[FP_MAC_LEN];
	__u8 mac[FP_MAC_LEN];
	__u8 router_mac[FP_MAC_LEN]; /* that answered at `attach`, to notice a change; or zeros */
	__u8 reserved[6];
	struct fp_metering metering;
	/* "node:port", if it is a SPAN port that is known to show that. */
	char mirrors[FP_AGENT_NAME_LEN];
	enum fp_clock clock;
	__u64 carrier_changes;		/* the interface's count when it was first attached */
	__u32 kin[FP_MAX_BOND_MEMBERS]; /* the members of its bond, up to a 0 */
};

/* Schedule entries first .. first + count - 1, each probed once in `period` ticks. */
struct fp_lane {
	__u32 first;
	__u32 count;
	__u32 period;
	__u32 planned_period; /* less than period when the budget forces rotation */
};

/* The skb->priority that a port gives probes and replies. */
struct fp_priorities {
	__u8 of_dscp[FP_DSCPS];
};

struct fp_config {
	/* Read for every packet. */
	__u32 sample_rate; /* 1 in this many; 0: none */
	__be16 probe_port;
	__be16 stamp_port; /* of reflectors, ours and others' */

	__be16 sflow_port;
	__u16 reserved;
	__u32 flow_capacity;
	__u64 key[2]; /* of probe tags and table hashes; random per instance */
	__u64 interval_ns;
	__u64 wall_offset_ns; /* CLOCK_REALTIME less CLOCK_MONOTONIC at attach; for STAMP only */
	__u64 tai_offset_ns;  /* CLOCK_TAI less CLOCK_REALTIME */
	__u64 attached_ns;
	__u64 stop_ns;	     /* the pacer ends itself then; 0: never */
	__u32 pacer_ifindex; /* the end that has the qdisc */
	__s32 pacer_cpu;     /* -1: wherever it was seeded */
	__u32 timeout_ticks;
	__u32 budget; /* probes per tick */
	__u32 incast_permille;
	__u32 next_generation; /* of path ids */
	__u32 size_count;
	__u32 large_size; /* probes of this size are also counted apart; 0: none */
	__u32 small_size; /* the least of the sizes */
	__u32 followup_bytes_per_tick;
	__u16 sizes[FP_MAX_SIZES]; /* of the IP packet; a path cycles through them */
	struct fp_lane lanes[FP_MAX_LANES];
	struct fp_port ports[FP_MAX_PORTS];
	char node[FP_NAME_LEN];
	struct fp_priorities priorities[FP_MAX_PORTS];
	__u64 plan_id;	    /* of the fabric that the plan was made for; 0 if unknown */
	char pin_root[256]; /* by which the instance is recognised if its pins are lost */
	__u32 far_leaf_count;
	__u32 unused;
};
FP_ASSERT_SIZE(struct fp_config, 18208);
