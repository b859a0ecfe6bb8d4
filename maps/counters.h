/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* What each CPU keeps to itself: everything that a packet outside the sample touches. */
#pragma once

#include "maps/collector.h"
#include "maps/feed.h"

/*
 * Every received packet is counted under exactly one of these. PROBE to STAMP_UNANSWERED are
 * consumed, and so is TRACE.
 */
#define FP_REASONS(X)                                                                              \
	X(OTHER, "other", "neither RoCE nor a probe")                                              \
	X(ROCE, "roce", "RoCEv2")                                                                  \
	X(PROBE, "probe", "our probe, back in time")                                               \
	X(PROBE_CORRUPT, "probe_corrupt", "our probe, back with its payload changed")              \
	X(PROBE_LATE, "probe_late", "our probe, back after it was declared lost")                  \
	X(PROBE_DUPLICATE, "probe_duplicate", "our probe, back a second time")                     \
	X(PROBE_STALE, "probe_stale", "our probe, of a path or time no longer tracked")            \
	X(PROBE_WRONG_PORT, "probe_wrong_port", "our probe, back on another port than it left by") \
	X(STAMP_LIMITED, "stamp_limited", "a STAMP request over the reflector's rate")             \
	X(STAMP_UNANSWERED, "stamp_unanswered", "a STAMP request that wants no reply")             \
	X(REFLECTED, "reflected", "a STAMP request, answered")                                     \
	X(STAMP_REFUSED, "stamp_refused", "a STAMP request from a sender that is not allowed")     \
	X(STAMP_SHORT, "stamp_short", "a STAMP request too short to hold its reply")               \
	X(STAMP_REFLECTION, "stamp_reflection", "a reflection, sent to the reflector")             \
	X(PROBE_FOREIGN, "probe_foreign", "on the probe port, but without our tag")                \
	X(LLDP, "lldp", "LLDP, noted and passed on")                                               \
	X(PAUSE, "pause", "a pause frame")                                                         \
	X(SFLOW, "sflow", "sFlow, decoded")                                                        \
	X(SFLOW_REFUSED, "sflow_refused", "sFlow from a sender that is not allowed")               \
	X(SFLOW_BAD, "sflow_bad", "on the sFlow port, but not version 5, or cut short")            \
	X(MIRROR, "mirror", "a mirrored frame, decoded")                                           \
	X(MIRROR_REFUSED, "mirror_refused", "a mirrored frame from a sender that is not allowed")  \
	X(MIRROR_BAD, "mirror_bad", "ERSPAN of an unknown version or frame type, or cut short")    \
	X(AGENTS_FULL, "agents_full",                                                              \
	  "sFlow or a mirror from one sender more than there is room for")                         \
	X(FRAGMENT, "fragment", "an IP fragment")                                                  \
	X(TOO_DEEP, "too_deep", "more tags or extension headers than are followed")                \
	X(BAD_IP, "bad_ip", "wrong IP version or header length")                                   \
	X(BAD_LENGTH, "bad_length", "IP length too short for the headers inside")                  \
	X(SHORT_ETH, "truncated_eth", "cut short in the Ethernet header or a VLAN tag")            \
	X(SHORT_IP, "truncated_ip", "cut short in an IP header")                                   \
	X(SHORT_EXT, "truncated_ext", "cut short in an IPv6 extension header")                     \
	X(SHORT_UDP, "truncated_udp", "cut short before the end of the UDP header")                \
	X(SHORT_BTH, "truncated_bth", "cut short in the RoCE transport header")                    \
	X(SHORT_AETH, "truncated_aeth", "a RoCE acknowledgement cut short before its syndrome")    \
	X(TRACE, "trace", "the answer to a query of our tracer")                                   \
	X(TRACE_RELAYED, "trace_relayed", "an ICMP error for a peer's tracer, sent on to it")

enum fp_reason {
#define X(id, name, meaning) FP_REASON_##id,
	FP_REASONS(X)
#undef X
	FP_REASON_COUNT
};

enum fp_verdict {
	FP_PASS,
	FP_CONSUME,
	FP_SEND_BACK,
};

#define FP_MAX_REASONS 64
#define FP_PRIORITIES 8

enum fp_sflow_kind {
	FP_SFLOW_PACKETS,
	FP_SFLOW_COUNTERS,
	FP_SFLOW_DISCARDS,
	FP_SFLOW_KINDS
};

struct fp_class_counters {
	__u64 packets;
	__u64 bytes;
	__u64 ecn_marks;
};

/* Nothing but __u64, so that readers can sum the CPUs word by word. */
struct fp_counters {
	__u64 reasons[FP_MAX_REASONS];
	/* Of RoCE that came whole or mirrored. */
	struct fp_class_counters classes[64]; /* by DSCP */
	__u64 opcodes[256];
	__u64 naks;
	__u64 rnr_naks;
	__u64 nak_codes[32];
	__u64 nack_reasons[32]; /* MRC's; 0 is any other */
	__u64 trimmed;
	__u64 resent;
	__u64 samples;
	__u64 sent_packets;
	__u64 sent_bytes;
	__u64 pauses[FP_PRIORITIES];
	__u64 pause_quanta[FP_PRIORITIES]; /* of 512 bit times */
	__u64 sflow_samples[FP_SFLOW_KINDS];
	__u64 sflow_roce_samples;
	__u64 switch_drops;  /* that sFlow has told of */
	__u64 speed_unknown; /* samples of ports that could not be judged for that */
	__u64 copied;	     /* packets whose headers were not in the linear area */
	__u64 flows_evicted;
	__u64 flows_refused; /* samples of a flow too light to displace another */
	__u64 ports_refused; /* likewise, in the table of ports */
};
_Static_assert(FP_REASON_COUNT <= FP_MAX_REASONS, "fp_counters.reasons is full");

/* Bytes of whichever source-destination pairs hash here, not yet told to the incast detector. */
struct fp_meter {
	__u32 bytes;
	__u32 limit;
};

#define FP_METER_BITS 10
#define FP_MAX_PARSE 512

struct fp_cpu {
	__u32 sample_skip; /* packets up to and including the next sample */
	__u32 sample_rate; /* that sample_skip was drawn for */
	struct fp_counters counters;
	struct fp_meter meters[1 << FP_METER_BITS];
	__u64 scratch[FP_MAX_PARSE / 8]; /* for copies of headers and of payload */
	struct fp_sample sample;
	struct fp_inner inner;
	struct fp_byte_batch credit;
	struct fp_sflow_sample sflow;
};
FP_ASSERT_SIZE(struct fp_cpu, 14176);
