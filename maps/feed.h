/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Events and samples: the flight recorder, and the live feed that `tail` reads. */
#pragma once

#include "maps/flow.h"

#define FP_EVENT_LOG 4096
#define FP_FEED_SLOTS 4
#define FP_SAMPLE_BYTES 256

enum fp_record_kind {
	FP_RECORD_SAMPLE,
	FP_RECORD_PATH_DOWN,
	FP_RECORD_PATH_LOSSY,
	FP_RECORD_PATH_RECOVERED,
	FP_RECORD_INCAST,
	FP_RECORD_HEADER, /* a switch's sample of something other than RoCE, or of a drop */
	FP_RECORD_KINDS,
};

/* Opens every record in a ring. */
struct fp_record {
	enum fp_record_kind kind;
	__u32 port;
	__u64 time_ns;
};

struct fp_event {
	struct fp_record record;
	__u64 id;      /* from 1; 0 while being written */
	__u64 subject; /* a path id or an incast id */
	__u32 lost;    /* of `probes`: the evidence for a path event */
	__u32 probes;
};
FP_ASSERT_SIZE(struct fp_event, 40);

/* Where a switch saw a packet. Ports are ifIndexes, and 0 if unknown. */
struct fp_point {
	union fp_addr address;
	__u32 agent; /* its index in `agents` */
	__u32 input;
	__u32 output;
	__u32 dropped; /* sFlow's reason, plus one */
	__u32 queue;   /* plus one */
	__u32 queue_bytes;
	__u32 delay_ns;
	__u8 leaving; /* it was sampled on the way out */
	__u8 trunk;
	__u16 reserved;
};

/* Of an FP_RECORD_HEADER, only the fields up to `captured` and the data are set. */
struct fp_sample {
	struct fp_record record;
	struct fp_point point;
	enum fp_vantage vantage;
	__u32 rate;
	__u32 frame_len;
	__u16 bth_offset;
	__u16 captured;
	union {
		struct {
			union fp_addr src, dst;
		};
		union fp_addr pair[2];
	};
	__u32 qp;
	__u32 psn;
	__u32 vni; /* 0 outside VXLAN */
	__u32 padding;
	__u32 entropy;
	__u16 port;
	__u16 udp_len;
	__u8 opcode;
	__u8 syndrome;
	__u8 marked; /* ECN congestion experienced */
	__u8 trimmed;
	__u8 resent;
	__u8 dscp;
	__u8 ttl;
	__u8 reserved;
	__u8 data[FP_SAMPLE_BYTES];
};
FP_ASSERT_SIZE(struct fp_sample, 400);

/* A reader's claim on the ring of the same index. It lapses unless renewed. */
struct fp_lease {
	__u64 expires_ns;
	__u64 pid;
	__u64 dropped;
	__u32 kinds; /* a bit per enum fp_record_kind */
	__u32 wake_bytes;
};

struct fp_feed {
	__u64 events;  /* ever raised: the id of the latest */
	__u64 incasts; /* likewise */
	struct fp_lease leases[FP_FEED_SLOTS];
};
FP_ASSERT_SIZE(struct fp_feed, 144);
