/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* What each CPU keeps to itself: everything that a packet outside the sample touches. */
#pragma once

#include "maps/feed.h"

/* Every received packet is counted under exactly one of these. PROBE to STAMP_UNANSWERED are
 * consumed. */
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
	X(FRAGMENT, "fragment", "an IP fragment")                                                  \
	X(TOO_DEEP, "too_deep", "more tags or extension headers than are followed")                \
	X(BAD_IP, "bad_ip", "wrong IP version or header length")                                   \
	X(BAD_LENGTH, "bad_length", "IP length too short for the headers inside")                  \
	X(SHORT_ETH, "truncated_eth", "cut short in the Ethernet header or a VLAN tag")            \
	X(SHORT_IP, "truncated_ip", "cut short in an IP header")                                   \
	X(SHORT_EXT, "truncated_ext", "cut short in an IPv6 extension header")                     \
	X(SHORT_UDP, "truncated_udp", "cut short before the end of the UDP header")                \
	X(SHORT_BTH, "truncated_bth", "cut short in the RoCE transport header")                    \
	X(SHORT_AETH, "truncated_aeth", "a RoCE acknowledgement cut short before its syndrome")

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

/* Nothing but __u64, so that readers can sum the CPUs word by word. */
struct fp_counters {
	__u64 reasons[32];
	__u64 roce_bytes;
	__u64 ecn_marks;
	__u64 naks;
	__u64 rnr_naks;
	__u64 samples;
	__u64 copied; /* packets whose headers were not in the linear area */
	__u64 flows_evicted;
	__u64 flows_refused; /* samples of a flow too light to displace another */
	__u64 opcodes[256];
};
_Static_assert(FP_REASON_COUNT <= 32, "fp_counters.reasons is full");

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
};
FP_ASSERT_SIZE(struct fp_cpu, 11408);
