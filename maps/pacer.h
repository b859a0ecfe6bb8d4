/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The pacer's own state, and the packet that is its clock. */
#pragma once

#include "maps/config.h"
#include "maps/path.h"
#include "maps/stamp.h"
#include "maps/wire.h"

/*
 * The token is long, so that a router solicitation in the same qdisc delays a tick little. It still
 * fits in a buffer of 1 KiB, which each probe has to allocate.
 */
#define FP_TOKEN_LEN 600
/* A shorter token is released sooner: this far into the interval, when the burst has drained. */
#define FP_TOKEN_SHORT_LEN 420
/* "fp-tick2". A token of release 0.1.0, whose buffer may have grown, is not taken over. */
#define FP_TOKEN_MAGIC 0x326b6369742d7066ULL

/* The token's payload, behind an Ethernet and an IPv6 header. */
struct fp_token {
	__u64 magic;
	__u64 serial;
};
#define FP_TOKEN_OFFSET (sizeof(struct fp_eth) + sizeof(struct fp_ipv6))

enum fp_pacer_owner {
	FP_PACER_FREE,
	FP_PACER_TICKING,
	FP_PACER_HELD, /* by `attach`, while it rewrites the paths */
};

enum fp_send_result {
	FP_SEND_OK,
	FP_SEND_NO_GATEWAY,
	FP_SEND_NO_DEVICE,
	FP_SEND_NO_CARRIER,
	FP_SEND_QUEUE_FULL,
	FP_SEND_TOO_BIG,
	FP_SEND_NO_MEMORY,
	FP_SEND_RESULTS,
};

struct fp_port_state {
	__u32 heard_tick; /* when the probe that last came back was sent */
	enum fp_send_result last_failure;
	__u64 sent_ns;	 /* the last probe that left */
	__u64 failed_ns; /* the last one that did not */
	__u64 results[FP_SEND_RESULTS];
	__u32 excuses; /* raising it excuses the losses that the port's paths are having */
	__u32 reserved;
};

/* A reading of the pacer's counters. */
struct fp_rate_mark {
	__u64 time_ns; /* 0: none has been taken since the last `attach` */
	__u64 ticks;
	__u64 probes;
};

#define FP_FOLLOWUPS 8

/* A path that is getting follow-up probes. */
struct fp_followup {
	__u64 until_ns;
	__u64 enough_lost; /* it ends early when the path's followup_lost reaches this */
	__u32 path_id;	   /* 0: entry unused */
	__u32 end_seq;	   /* once it is draining: the first probe after it */
	__u32 draining;	   /* it sends no more, and waits for its probes to settle */
	__u16 sent;	   /* it gives the next probe's size, and may wrap */
	__u16 restoring;   /* it only brings a quiet leaf path back to a probe a tick */
};

struct fp_burst {
	__u32 count;
	__u16 slots[FP_MAX_BURST];
};

struct fp_pacer {
	__u64 token_serial; /* only the token with this serial lives on */
	__u64 token_ns;
	__u64 due_ns;
	__u64 tick;
	__u64 tick_ns;
	__u64 runaway_ns; /* when a token was last dropped for spinning */
	__u32 owner;	  /* enum fp_pacer_owner */
	__u32 hasty;	  /* tokens in a row that came straight back */
	__u32 cpu;
	__u32 timed_id; /* the path whose probe was held back from the burst, or 0 */
	__u64 seeds;
	__u64 early_tokens;
	__u64 runaway_tokens;
	struct fp_rate_mark rate_marks[2]; /* the older one first */
	__u64 followup_probes;
	__s64 followup_bytes;  /* the bandwidth that follow-ups may still use */
	__u32 followup_count;  /* entries in use */
	__u32 restoring_count; /* of those */
	struct fp_followup followups[FP_FOLLOWUPS];
	__u32 first_far_leaf; /* of the group that this tick visits */
	__u32 far_leaves_due; /* a bit for each of that group */
	struct fp_port_state ports[FP_MAX_PORTS];
	struct fp_burst due;	     /* in this tick */
	struct fp_burst long_probes; /* those of them that go last */
	/* The probe being built. Two bytes of lead align its IPv6 header. */
	__u8 frame[2 + sizeof(struct fp_eth) + FP_MAX_HEADER + FP_PROBE_LEAST_LEN +
		   sizeof(struct fp_return_tlv)];
};
FP_ASSERT_SIZE(struct fp_pacer, 8384);
_Static_assert(__builtin_offsetof(struct fp_pacer, frame) % 8 == 0, "frames are written in words");

static inline __u64 fp_rate_mark_spacing_ns(__u64 interval_ns)
{
	return 5 * FP_NS_PER_S + 20 * interval_ns;
}

static inline __u64 fp_probes_sent(const struct fp_pacer *pacer)
{
	__u64 sum = 0;

	for (__u32 port = 0; port < FP_MAX_PORTS; port++)
		sum += pacer->ports[port].results[FP_SEND_OK];
	return sum;
}
