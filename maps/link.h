/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The two ends of links: a host's earlier readings of its ports, and switches' latest polls. */
#pragma once
#include "maps/incast.h"

#define FP_LANES 8
#define FP_LINK_COUNTERS 18
#define FP_LINK_READINGS 12
#define FP_SWITCH_POLLS 4
#define FP_MODULE_TEXT_LEN 20

/* What a module measures on each lane. Power is in nW, and the laser's bias in uA. */
enum fp_gauge {
	FP_GAUGE_RX,
	FP_GAUGE_TX,
	FP_GAUGE_BIAS,
	FP_GAUGES,
};

/* A module's monitors. Each is 0 where it is not known. */
struct fp_light {
	__u32 now[FP_GAUGES][FP_LANES];
	__u32 first[FP_GAUGES][FP_LANES]; /* the earliest reading since the link came up */
	__u32 low[FP_GAUGES];		  /* the module's own warning thresholds */
	__u32 high[FP_GAUGES];
	__u32 temperature_mc; /* in thousandths of a degree Celsius */
	__u32 high_temperature_mc;
};

struct fp_module {
	char vendor[FP_MODULE_TEXT_LEN];
	char part[FP_MODULE_TEXT_LEN];
	char serial[FP_MODULE_TEXT_LEN]; /* empty: no module could be read */
	__u32 copper;
	struct fp_light light;
};

struct fp_link_reading {
	__u64 time_ns;
	__u64 values[FP_LINK_COUNTERS];
};

/* One of the node's own ports. No program touches this. */
struct fp_own_link {
	__u64 locked_ns; /* when a command took the entry to copy it; 0 if none has it */
	__u32 ifindex;
	__u32 reading_count;
	struct fp_link_reading readings[FP_LINK_READINGS]; /* the oldest first */
	__u64 module_ns;	      /* when the module was last read, or tried */
	__u64 module_carrier_changes; /* the interface's count at that time */
	struct fp_module module;
};
FP_ASSERT_SIZE(struct fp_own_link, 2144);

/* The 32-bit counters that are kept of a counter sample, in the order of their records. */
enum fp_polled {
	FP_POLLED_IN_ERRORS,
	FP_POLLED_OUT_DISCARDS,
	FP_POLLED_FCS_ERRORS,
	FP_POLLED_SYMBOL_ERRORS,
	FP_POLLED_PFC_REQUESTS,
	FP_POLLED_PFC_INDICATIONS,
	FP_POLLED_PAUSE_US,
	FP_POLLED_STORMS,
	FP_POLLED_COUNTERS,
};

/* sFlow's value for a counter that the agent does not have. */
#define FP_NOT_POLLED 0xffffffffU

struct fp_switch_poll {
	__u64 time_ns; /* 0: unused, or being written */
	__u64 in_octets;
	__u64 out_octets;
	__u32 counters[FP_POLLED_COUNTERS];
	__u32 was_down; /* at this poll, or at one that it has replaced */
	__u32 reserved;
};

/* A switch port's latest counter samples. */
struct fp_switch_link {
	__u64 tag; /* that of the port in `egresses`, or else the entry is of an evicted port */
	__u64 poll_count;
	struct fp_switch_poll polls[FP_SWITCH_POLLS]; /* a ring */
	__u64 light_ns;				      /* when `light` came; 0 if it never has */
	struct fp_light light;
};

/* The ports of the set in `egresses` that has the same index. */
struct fp_switch_link_set {
	struct fp_switch_link ways[FP_EGRESS_WAYS];
};
FP_ASSERT_SIZE(struct fp_switch_link_set, 4032);
