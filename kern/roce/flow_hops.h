/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The switches that have seen a flow. The flow's TTL at each puts them in order. */
#pragma once
#include "kern/env/env.h"

FP_GLOBAL int flow_hops_clear(__u32 set, __u32 way)
{
	struct fp_hop_set *table = fp_lookup(trails, set);

	for (__u32 i = 0; table && i < FP_FLOW_HOPS; i++)
		table->ways[fp_bound(way, FP_FLOW_WAYS)][i].packets = 0;
	return 0;
}

/*
 * Counts the sample at its hop, and returns that hop's index. A sprayed flow has more hops than
 * fit, so the lightest is replaced: the hops that all of its packets cross stay.
 */
FP_GLOBAL __u32 flow_hops_add(__u32 set, __u32 way, const struct fp_sample *sample)
{
	struct fp_hop_set *table = fp_lookup(trails, set);
	__u64 least = ~0ULL, chosen = 0;
	struct fp_hop *hops, *hop;
	bool known = false;

	if (!table || !sample)
		return 0;
	hops = table->ways[fp_bound(way, FP_FLOW_WAYS)];
	for (__u32 i = 0; i < FP_FLOW_HOPS; i++) {
		if (hops[i].packets &&
		    !((hops[i].agent ^ sample->point.agent) | (hops[i].ttl ^ sample->ttl) |
		      (hops[i].leaving ^ sample->point.leaving))) {
			known = true;
			chosen = i;
			break;
		}
		if (hops[i].packets < least) {
			least = hops[i].packets;
			chosen = i;
		}
	}
	hop = &hops[fp_bound(chosen, FP_FLOW_HOPS)];
	if (!known)
		*hop = (struct fp_hop){ .agent = sample->point.agent,
					.ttl = sample->ttl,
					.leaving = sample->point.leaving };
	hop->input = sample->point.input;
	hop->output = sample->point.output;
	__sync_fetch_and_add(&hop->packets, sample->rate);
	__sync_fetch_and_add(&hop->bytes, (__u64)sample->rate * sample->frame_len);
	return chosen;
}
