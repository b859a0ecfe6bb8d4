/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* A probed path: what to send, what is in flight, and what became of earlier probes. */
#pragma once

#include <stdbool.h>

#include "maps/stamp.h"
#include "maps/types.h"

#define FP_DEFAULT_PATHS 2048
#define FP_MAX_PATHS 65536
#define FP_MAX_HEADER 160
#define FP_MAX_ROUTE 24
#define FP_ROUTE_UNKNOWN 0xffffffffU

/* A path id is a generation above a slot, so a slot's next path ignores the old one's probes. */
#define FP_PATH_SLOT(id) ((id) % FP_MAX_PATHS)

#define FP_VARY_FLOW_LABEL 1
#define FP_VARY_SOURCE_PORT 2

struct fp_path {
	__u32 id; /* 0: slot unused */
	__u16 port;
	__u16 lane;
	__u16 header_len;   /* from the outer IP header through UDP */
	__u16 inner_offset; /* of the inner IPv6 header, if there is one */
	__u16 checksum;	    /* UDP's partial sum: addresses, protocol, ports and `tlv`, as stored */
	__u16 route_len;
	__u8 header[FP_MAX_HEADER];
	__u32 route[FP_MAX_ROUTE]; /* offsets of port names in fp_names */
	__u32 via; /* likewise: the switch where probes turn, beyond parallel links */
	__u8 turn; /* where in the route a reflector's reply starts; 0: there is none */
	__u8 tlv_len;
	__u8 learnable; /* it is routed like any packet, with no SID */
	__u8 traced;	/* the switches choose some of its route, which the tracer finds */
	struct fp_return_tlv tlv;
	__u16 source_port;	   /* the one in `header` */
	__u8 varies;		   /* FP_VARY_*: what changes from probe to probe */
	__u8 followups;		   /* follow-up probes a tick; to a reflector, a period */
	__u8 peer_mac[FP_MAC_LEN]; /* of a peer on the port's own subnet */
	__u8 on_link;		   /* its probes go to peer_mac, not to the gateway */
	__u8 unused;
	__u32 leaf_id; /* its port's leaf path, which is followed up with it; or 0 */
};
FP_ASSERT_SIZE(struct fp_path, 320);

/* The values of fp_names together are one pool of NUL-terminated strings. */
struct fp_names {
	char text[192];
};
FP_ASSERT_SIZE(struct fp_names, 192);

struct fp_schedule_entry {
	__u32 slot;
	__u32 reserved;
};
FP_ASSERT_SIZE(struct fp_schedule_entry, 8);

/*
 * A probe in flight is one word, so one compare-and-swap decides whether it returned or was lost:
 *
 *	63  62 61   58 57                              32 31       0
 *	| fate | flags | tick sent, or RTT once returned | sequence |
 */
#define FP_FLIGHTS 128
#define FP_FLIGHT_FATE_SHIFT 62
#define FP_FLIGHT_LARGE (1ULL << 61)
#define FP_FLIGHT_TIMED (1ULL << 60)
#define FP_FLIGHT_CORRUPT (1ULL << 59)
#define FP_FLIGHT_HARDWARE (1ULL << 58) /* the NIC timed its return */
#define FP_FLIGHT_VALUE_SHIFT 32
#define FP_FLIGHT_VALUE_MASK 0x03ffffffU
#define FP_FLIGHT_RTT_UNIT_NS 8

/*
 * The pacer keeps a second word for each flight:
 *
 *	31    30          29             24 23               0
 *	| 1 | follow-up | place in round | millisecond sent |
 */
#define FP_DEPARTURE_KNOWN (1U << 31)
#define FP_DEPARTURE_FOLLOWUP (1U << 30)
#define FP_DEPARTURE_PLACE_SHIFT 24
#define FP_DEPARTURE_MS_MASK 0xffffffU

/* A bit for each of the latest probes says that it was counted as lost, and is not yet excused. */
#define FP_LOST_BITS 2048

/* A path has at most one scheduled probe a tick, so this keeps a free word for the next. */
#define FP_MAX_TIMEOUT_TICKS (FP_FLIGHTS - 8)

enum fp_fate {
	FP_FATE_UNSENT, /* the flight's value is 1 if the port had no carrier */
	FP_FATE_PENDING,
	FP_FATE_RETURNED,
	FP_FATE_LOST,
};

enum fp_health {
	FP_HEALTH_NEW,
	FP_HEALTH_UP,
	FP_HEALTH_LOSSY,
	FP_HEALTH_DOWN,
};

/* Four bins to the octave from 512 ns; the first and last also take what lies beyond. */
#define FP_RTT_BINS 80
#define FP_RTT_FIRST_OCTAVE 9

/* Losses that follow each other closely enough to belong together. */
struct fp_loss_episode {
	__u64 start_ns;
	__u32 probes;
	__u32 losses;
	__u32 runs;  /* of lost probes, each too short to be an outage */
	__u32 clean; /* probes since the last loss */
};

/* Late, duplicate and reordered probes, counted on receive. The pacer moves them to the history. */
struct fp_receive_counts {
	__u32 excused; /* probes counted as lost that came back late, or that we lost ourselves */
	__u32 duplicated;
	__u32 reordered;
};

/* Losses this close to an event's first belong to that event. */
#define FP_LOSS_EVENT_NS (20 * FP_NS_PER_MS)
#define FP_RECENT_LOSSES 8

/* A path that varies its flow sends rounds of so many flows, each with so many probes. */
#define FP_VARIANTS 8
#define FP_VARIANT_PROBES 8

struct fp_loss_event {
	__u64 sent_ms; /* CLOCK_MONOTONIC, of its first probe */
	__u32 lost;
	__u32 delayed;
};

struct fp_round {
	__u32 settled;
	__u32 losses; /* four bits for each flow */
};

struct fp_rtt_median {
	__u32 ns;
	__u32 samples; /* stops counting once the median has settled */
};

enum fp_followup_wish {
	FP_FOLLOWUP_NONE,
	FP_FOLLOWUP_FULL,
	FP_FOLLOWUP_RESTORE, /* a path that stands in for this one lost a probe */
};

/* A path counts as spread over receive queues for this many probes after it changed queue. */
#define FP_SPREAD_PROBES 256

/* Far from 0, where a stateful reflector starts counting. */
#define FP_FIRST_REFLECTED_SEQ 0x10000

/*
 * The receive path writes the members before first_seq, and flight_hops. Both sides write
 * `flights` and lost_bits. The pacer alone writes the rest.
 */
struct fp_path_state {
	__u32 heard_seq; /* the highest that has come back */
	struct fp_receive_counts to_file;
	__u32 directed;	  /* the path's reflector numbers its replies */
	__u32 reply_seq;  /* the highest of those numbers */
	__s32 reply_gaps; /* numbers missed, and not yet matched with a lost probe */
	__u32 queue;	  /* the latest probe's receive queue, plus one; 0 before the first */
	__u32 spread_until_seq;
	__u32 first_seq; /* losses before this probe do not count; 0 once it is settled */
	__u32 dark_run;	 /* probes in a row that found no carrier */
	__u32 seen_seq;	 /* heard_seq at the pacer's last visit */
	__u32 next_seq;
	__u32 settle_seq; /* the oldest probe not yet accounted for */
	__u32 sent_tick;
	__u32 silent;	  /* probes sent since anything was heard */
	__u32 lost_run;	  /* settled probes lost in a row */
	__u32 outage_run; /* how many in a row chance cannot explain */
	enum fp_health health;
	__u32 answered;
	__u64 changed_ns; /* when health last changed */
	__u64 sent;	  /* probes whose fate is known */
	__u64 lost;
	__u64 large_sent;
	__u64 large_lost;
	__u64 outage_lost;
	__u64 outages;
	__u64 no_carrier;
	__u64 corrupt;
	__u64 lost_back;
	__u64 duplicated;
	__u64 reordered;
	__u64 excused;
	__u64 loss_events;
	__u64 delayed_events;
	__u64 delayed; /* from the first delayed event on, so that a clean path needs no metric */
	__u64 dead_variants;
	__u64 detoured;
	__u64 followup_sent;
	__u64 followup_lost;
	__u64 followup_large_sent;
	__u64 followup_large_lost;
	__u64 followup_events;
	__u64 followup_event_ms; /* when the latest of those began */
	__u64 followup_rest_ns;	 /* no follow-up begins before this */
	__u32 scheduled;	 /* probes launched, apart from follow-ups */
	__u32 excuses_seen;	 /* the port's `excuses` at the last visit */
	__u16 recent_loss_count;
	__u8 followup_wish; /* enum fp_followup_wish */
	__u8 last_delayed;  /* the last scheduled probe came back delayed */
	__u8 last_hops;
	__u8 hops; /* this and the next two take a value only when two probes in a row have it */
	__u8 least_hops;
	__u8 detour_hops; /* on the latest detour */
	struct fp_rtt_median median;
	struct fp_round round;
	struct fp_loss_episode spell;
	struct fp_loss_event recent_losses[FP_RECENT_LOSSES];
	__u32 rtt_bins[FP_RTT_BINS]; /* all are halved when one is full */
	__u64 flights[FP_FLIGHTS];
	__u32 departures[FP_FLIGHTS];
	__u8 flight_hops[FP_FLIGHTS];
	__u64 lost_bits[FP_LOST_BITS / 64];
};
FP_ASSERT_SIZE(struct fp_path_state, 2704);

static inline bool fp_path_is_spread(const struct fp_path_state *state, __u32 seq)
{
	return state->spread_until_seq - seq - 1 < 2 * FP_SPREAD_PROBES;
}

/*
 * The fates of the probes that were sent in one second or minute. It is packed, as these are most
 * of an instance's memory. A minute has at most 600,000 scheduled probes. The fields of width 0
 * keep the compiler from updating several words as one, which is slow and takes much stack.
 */
struct fp_bucket {
	__u32 epoch;   /* CLOCK_MONOTONIC over the bucket's width */
	__u32 excused; /* of the losses so far: readers take these off the latest */
	__u64 sent : 21, lost : 21, large_sent : 22;
	__u64 : 0;
	__u64 large_lost : 21, outage_lost : 21;
	__u64 no_carrier : 22; /* probes not sent, as the port had none */
	__u64 : 0;
	__u64 corrupt : 20, lost_back : 20;
	__u64 duplicated : 12,
		reordered : 12; /* these two, rtt_count and outages stop at their greatest value */
	__u32 rtt_min_ns;
	__u16 rtt_count;
	__u8 outages;
	__u8 rtt_max_bin : 7;
	__u8 rtt_software : 1; /* some RTT was not the NIC's */
	__u64 : 0;
	__u64 loss_events : 12, delayed_events : 12, delayed : 20, detoured : 20;
	__u64 : 0;
	__u64 followup_sent : 24, followup_large_sent : 20, dead_variants : 18;
	__u64 counts_events : 1; /* 0 in a bucket that layout 1 began */
	__u64 ends_detoured : 1;
	__u64 : 0;
	__u64 followup_lost : 16, followup_large_lost : 16, followup_events : 12;
	/* The scheduled probes that it ends with, all lost or without carrier. */
	__u64 last_run : 20;
};

#define FP_BUCKET_MAX_12_BITS 0xfff

/* A minute of seconds and an hour of minutes, each with the one being filled. */
#define FP_BUCKETS 61
#define FP_FINE_NS FP_NS_PER_S
#define FP_COARSE_NS (60 * FP_NS_PER_S)

struct fp_history {
	struct fp_bucket fine[FP_BUCKETS];
	struct fp_bucket coarse[FP_BUCKETS];
};
FP_ASSERT_SIZE(struct fp_history, 7808);
