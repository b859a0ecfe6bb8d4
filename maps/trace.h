/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The routes that the switches choose for a path, and the tracer that finds them (kern/trace/). */
#pragma once

#include <stdbool.h>

#include "maps/path.h"

/* The first router is the host's own leaf, which the plan knows. Tracing starts at the second. */
#define FP_FIRST_TRACED_HOP 2
#define FP_TRACED_HOPS 7

enum fp_direction {
	FP_OUT,
	FP_BACK,
	FP_DIRECTIONS,
};

enum fp_leg_end {
	FP_LEG_UNTRACED, /* the reflector is out of reach, or does not help to trace */
	FP_LEG_STOPS,	 /* nothing answers beyond its last hop */
	FP_LEG_ARRIVES,
};

/* One direction of a route, as the addresses that answered. A silent hop has address zero. */
struct fp_leg {
	union fp_addr hops[FP_TRACED_HOPS];
	__u32 count;
	enum fp_leg_end end;
};

/* Losses and probes between confirmations are averaged in units of this fraction of a probe. */
#define FP_ROUTE_AVERAGE_SCALE 16

/* The path was on this route from `first_ns` to `confirmed_ns`, if that is later. */
struct fp_route {
	struct fp_leg legs[FP_DIRECTIONS];
	__u64 first_ns;	    /* when its first trace ended; 0: entry unused */
	__u64 confirmed_ns; /* when its latest trace began */
	__u64 confirmations;
};

#define FP_KEPT_ROUTES 4
/* A change of route adds 1 to a path's `unsteadiness`, and a confirmation takes 1 off. */
#define FP_UNSTEADINESS_OF_SPRAYING 3
#define FP_MAX_UNSTEADINESS 6

/* Only the pacer writes this. */
struct fp_trace {
	struct fp_route routes[FP_KEPT_ROUTES]; /* a ring */
	__u64 traced_ns;			/* when the latest trace that has ended began */
	__u64 stuck_ns;	    /* since when traces stop short on the newest route; or 0 */
	__u64 sent, harmed; /* the path's totals when the newest route was last confirmed */
	__u64 usual_sent, usual_harmed; /* moving averages from one confirmation to the next */
	__u32 route_count;		/* ever */
	__u32 lap;			/* of the tracer, when it last started on this path */
	__u32 moves;			/* from one complete route to another */
	__u8 unsteadiness;
	__u8 moved;	 /* the latest trace found another route */
	__u8 doubted;	 /* the latest trace missed a hop of the newest route */
	__u8 stuck_hops; /* how far out the latest stuck trace came */
};
FP_ASSERT_SIZE(struct fp_trace, 1120);

static inline bool fp_legs_are_complete(const struct fp_leg legs[FP_DIRECTIONS])
{
	return legs[FP_OUT].end == FP_LEG_ARRIVES && legs[FP_BACK].end != FP_LEG_STOPS;
}

enum fp_hop_answer {
	FP_ANSWER_NONE,
	FP_ANSWER_EXPIRED, /* at the router in `responder` */
	FP_ANSWER_ARRIVED,
	FP_ANSWER_UNSUPPORTED, /* the reflector did not limit its reply's hops */
};

#define FP_TRACE_JOBS 16

/* A trace in progress. Whoever takes its ticket, by compare-and-swap, may write the answer. */
struct fp_trace_job {
	__u64 ticket; /* of the query in flight; secret, but for the job's index in its low bits */
	union fp_addr responder;
	__u32 hop_limit_left; /* on arrival */
	__u32 answer;	      /* enum fp_hop_answer; written last */
	__u64 started_ns;
	__u64 sent, harmed; /* the path's totals then */
	__u64 deadline_ns;  /* 0: no query is in flight */
	__u32 path_id;	    /* 0: entry unused */
	__u8 direction;
	__u8 attempts;
	__u8 silent_hops; /* in a row */
	__u8 reserved;
	struct fp_leg legs[FP_DIRECTIONS];
};

#define FP_EXPIRIES 512

/* A packet that this host sent with a low hop limit, and whose ICMP error it awaits. */
struct fp_expiry {
	__u64 key; /* a keyed hash of what the error will quote; 0: entry unused */
	__u64 ticket;
	__u64 deadline_ns;
	__u64 relayed; /* it was a reflector's reply, so the answer is for the request's sender */
};

/* A path that loses nothing and keeps its route is traced in one lap of so many. */
#define FP_LAPS_PER_SWEEP 2
/* A node sends at most one query for so many probes. */
#define FP_PROBES_PER_QUERY 64
/* A hurry ends by itself, should the command that began it be killed. */
#define FP_MAX_HURRY_NS (60 * FP_NS_PER_S)

struct fp_tracer {
	/* Written by `attach`. */
	__u64 lap_ns; /* no path is traced more often than this; 0: tracing is off */
	__u32 path_count;
	__u32 schedule_len;

	/* Written by `trace --learn`: paths that were last traced before this do not wait. */
	__u64 hurry_ns;

	__u64 next_start_ns;
	__u64 lap_started_ns;
	__u64 last_lap_ns; /* how long the latest lap really took */
	__u64 queries;
	__u32 lap;
	__u32 cursor; /* in the schedule */
	__u32 credit; /* probes sent, and not yet spent on queries */
	__u32 job_count;
	__u64 moved_ns[FP_MAX_PORTS]; /* when a path of the port was last found on another route */
	struct fp_trace_job jobs[FP_TRACE_JOBS];
	struct fp_expiry expiries[FP_EXPIRIES];
};
FP_ASSERT_SIZE(struct fp_tracer, 21960);

#define FP_STAMP_TLV_TRACE 251 /* experimental range */

struct fp_trace_request {
	/*
	 * If this is 0 the reply goes to a random port, so that it does not depend on the path's
	 * own way back. Otherwise it is the reply's hop limit.
	 */
	__u8 reply_hop_limit;
	__u8 zeros[7];
	__u64 ticket;
};

/* The payload of a query, and of the reply to one. */
struct fp_trace_query {
	struct fp_stamp stamp;
	struct fp_stamp_tlv tlv;
	struct fp_trace_request request;
};
FP_ASSERT_SIZE(struct fp_trace_query, 64);

/*
 * The payload that tells a query's sender where the reply expired. Any ICMP error has room for it.
 */
struct fp_trace_relay {
	__u64 ticket;
	union fp_addr responder;
};

/* The probes that a path has lost or had damaged. */
static inline __u64 fp_path_harmed(const struct fp_path_state *state)
{
	return state->lost + state->corrupt - state->excused;
}

/* Excuses come after their losses, so the total can fall. */
static inline __u64 fp_harm_between(__u64 earlier, __u64 later)
{
	return (__s64)(later - earlier) > 0 ? later - earlier : 0;
}

static inline __u64 fp_harmed_since_confirmed(const struct fp_trace *trace,
					      const struct fp_path_state *state)
{
	return fp_harm_between(trace->harmed, fp_path_harmed(state));
}
