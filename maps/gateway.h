/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* How each port finds its leaf again with no process; see kern/probe/gateway.h. */
#pragma once

#include "maps/types.h"

#define FP_GATEWAY_QUERIES 3
#define FP_GATEWAY_QUERY_LEN 76
/* The identifier of our echo requests. */
#define FP_GATEWAY_ECHO_ID 0xfab0
/* An answer from the known leaf holds for more than two rounds of queries. */
#define FP_GATEWAY_ANSWER_HOLDS_NS (12 * FP_NS_PER_S)

/* A frame that asks the routers on the link to answer. */
struct fp_gateway_query {
	__u32 len; /* 0: entry unused */
	__u8 frame[FP_GATEWAY_QUERY_LEN];
};

struct fp_gateway {
	/* Written by `attach`. The pacer replaces the known addresses when it adopts a new leaf. */
	struct fp_gateway_query queries[FP_GATEWAY_QUERIES];
	__u32 fixed;		    /* the topology gives gateway_mac, so it is never replaced */
	__be32 next_hop_ipv4;	    /* whose ARP replies count as answers; or 0 */
	__u8 known_mac[FP_MAC_LEN]; /* where probes go, outside a trial; or zeros */
	__u8 known_router_mac[FP_MAC_LEN]; /* from which that leaf answers queries; or zeros */

	/* Written on receive, while the port is silent. */
	__u8 other_mac[FP_MAC_LEN];
	__u8 several_others;
	__u8 reserved[5];
	__u64 known_answered_ns;
	__u64 other_answered_ns;

	/* Written by the pacer. */
	__u64 attempts_when_heard; /* the port's count of probes when one last came back */
	__u64 silent_ns;	   /* when the silence was noticed; 0 while probes come back */
	__u64 query_due_ns;
	__u64 trial_end_ns; /* 0 unless probes are going to other_mac on trial */
	__u64 attempts_before_trial;
	__u32 trial_tick;
	__u32 heard_tick;
	__u32 failed_trials; /* in this silence */
	__u32 adoptions;
};

struct fp_gateways {
	__u64 review_due_ns;
	/* A bit each; the receive path looks for answers only while any is set. */
	__u64 silent_ports;
	struct fp_gateway ports[FP_MAX_PORTS];
};
FP_ASSERT_SIZE(struct fp_gateways, 22032);

/* Whether another router answers on a silent port, and the known leaf does not. */
static inline int fp_gateway_has_changed(const struct fp_gateway *gateway, __u64 now_ns)
{
	return gateway->silent_ns && gateway->other_answered_ns &&
	       (!gateway->known_answered_ns ||
		now_ns > gateway->known_answered_ns + FP_GATEWAY_ANSWER_HOLDS_NS);
}
