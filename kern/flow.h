/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * The flow table: set-associative, without locks. A full set gives up its lightest flow with a
 * chance of newcomer / (newcomer + victim) by bytes, so a flood of small flows cannot push the
 * heavy ones out. Two CPUs may enter one flow twice; readers add the entries up.
 */
#pragma once

#include "kern/env.h"
#include "kern/siphash.h"

#define FLOW_HALF_LIFE_NS (4 * FP_NS_PER_S)

FP_INLINE __u64 flow_tag(const struct fp_config *config, const struct fp_sample *sample)
{
	__u64 src = siphash(config->key[1], sample->qp, sample->src.words[0], sample->src.words[1]);

	return siphash(config->key[1], src, sample->dst.words[0], sample->dst.words[1]) | 1;
}

/* Its bytes, fading while it is idle. */
FP_INLINE __u64 flow_weight(const struct fp_flow *flow, __u64 now_ns)
{
	__u64 last_ns = flow->last_ns;
	__u64 halvings = now_ns > last_ns ? (now_ns - last_ns) / FLOW_HALF_LIFE_NS : 0;

	if (!flow->tag)
		return 0;
	return 1 + (halvings < 64 ? flow->bytes >> halvings : 0);
}

/* Returns the way that holds `tag`, or else the lightest. */
FP_GLOBAL __u32 flow_find(const struct fp_flow_set *set, __u64 tag, __u64 now_ns)
{
	__u64 least = ~0ULL;
	__u32 lightest = 0;

	for (__u32 way = 0; set && way < FP_FLOW_WAYS; way++) {
		__u64 weight = flow_weight(&set->ways[way], now_ns);

		if (set->ways[way].tag == tag)
			return way;
		if (weight < least) {
			least = weight;
			lightest = way;
		}
	}
	return lightest;
}

/* Whether a newcomer of `bytes` displaces a resident of `weight`. */
FP_INLINE bool newcomer_wins(__u64 bytes, __u64 weight)
{
	return ((__u64)fp_random() << 32 | fp_random()) % (bytes + weight + !bytes) < bytes;
}

FP_INLINE bool flow_enter(struct fp_flow *flow, __u64 tag, const struct fp_sample *sample,
			  struct fp_counters *counters)
{
	__u64 now_ns = sample->record.time_ns;
	__u64 old = READ_ONCE(flow->tag);

	if (old == tag)
		return true;
	if (old &&
	    !newcomer_wins((__u64)sample->frame_len * sample->rate, flow_weight(flow, now_ns)))
		return false;
	if (!fp_claim(&flow->tag, old, tag))
		return READ_ONCE(flow->tag) == tag;

	flow->key =
		(struct fp_flow_key){ .src = sample->src, .dst = sample->dst, .qp = sample->qp };
	flow->first_ns = now_ns;
	/* An unused way is zero already, and another CPU may be adding to it by now. */
	if (old) {
		flow->samples = flow->packets = flow->bytes = 0;
		flow->ecn_marks = flow->cnps = flow->naks = 0;
		counters->flows_evicted++;
	}
	return true;
}

FP_GLOBAL int flow_account(const struct fp_sample *sample, __u32 nak)
{
	const struct fp_config *config = fp_lookup(config, 0);
	struct fp_cpu *cpu = fp_this_cpu();
	struct fp_flow_set *set;
	struct fp_flow *flow;
	__u64 tag, rate;

	if (!sample || !config || !cpu)
		return 0;
	tag = flow_tag(config, sample);
	set = fp_lookup(flows, (tag >> 32) % FP_FLOW_SETS);
	if (!set)
		return 0;
	flow = &set->ways[fp_bound(flow_find(set, tag, sample->record.time_ns), FP_FLOW_WAYS)];
	if (!flow_enter(flow, tag, sample, &cpu->counters)) {
		cpu->counters.flows_refused++;
		return 0;
	}

	rate = sample->rate;
	flow->last_ns = sample->record.time_ns;
	__sync_fetch_and_add(&flow->samples, 1);
	__sync_fetch_and_add(&flow->packets, rate);
	__sync_fetch_and_add(&flow->bytes, rate * sample->frame_len);
	if (sample->marked)
		__sync_fetch_and_add(&flow->ecn_marks, rate);
	if (sample->opcode == FP_OP_CNP)
		__sync_fetch_and_add(&flow->cnps, rate);
	if (nak)
		__sync_fetch_and_add(&flow->naks, rate);
	return 0;
}
