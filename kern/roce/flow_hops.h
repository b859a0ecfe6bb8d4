/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The switches that have seen a flow. Its TTL there puts them in order. */
#pragma once
#include "kern/env/env.h"

FP_GLOBAL int trail_clear(__u32 set, __u32 way)
{
	struct fp_trail_set *trails = fp_lookup(trails, set);

	for (__u32 i = 0; trails && i < FP_TRAIL_HOPS; i++)
		trails->ways[fp_bound(way, FP_FLOW_WAYS)][i].packets = 0;
	return 0;
}

/* Returns the hop's place. A sprayed flow has more hops than fit; those that all its packets cross
 * stay. */
FP_GLOBAL __u32 trail_add(__u32 set, __u32 way, const struct fp_sample *sample)
{
	struct fp_trail_set *trails = fp_lookup(trails, set);
	__u64 least = ~0ULL, chosen = 0;
	struct fp_hop *hops, *hop;
	bool known = false;

	if (!trails || !sample)
		return 0;
	hops = trails->ways[fp_bound(way, FP_FLOW_WAYS)];
	for (__u32 i = 0; i < FP_TRAIL_HOPS; i++) {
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
	hop = &hops[fp_bound(chosen, FP_TRAIL_HOPS)];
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
