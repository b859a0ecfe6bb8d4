/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * The flow table: set-associative, without locks. A full set gives up its lightest flow with a
 * chance of newcomer / (newcomer + victim) by bytes, so a flood of small flows cannot push the
 * heavy ones out. Two CPUs may enter one flow twice; readers add the entries up.
 */
#pragma once

#include "kern/env/env.h"
#include "kern/roce/flow_hops.h"
#include "kern/roce/sequence.h"

#define FLOW_HALF_LIFE_NS (4 * FP_NS_PER_S)

FP_INLINE struct fp_flow_key flow_key(const struct fp_sample *sample)
{
	return (struct fp_flow_key){ .src = sample->src,
				     .dst = sample->dst,
				     .qp = sample->qp,
				     .vni = sample->vni,
				     .vantage = sample->vantage };
}

/* Eviction weight: the flow's bytes, halved for each half-life that it has been idle. */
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

enum flow_entry {
	FLOW_REFUSED, /* it is too light to displace the resident */
	FLOW_FOUND,
	FLOW_ENTERED,
};

/* Makes `flow` the entry of the sample's flow. Returns an enum flow_entry. */
FP_GLOBAL int flow_enter(struct fp_flow *flow, __u64 tag, const struct fp_sample *sample)
{
	struct fp_cpu *cpu = fp_this_cpu();
	__u64 old;

	if (!flow || !sample || !cpu)
		return FLOW_REFUSED;
	old = READ_ONCE(flow->tag);
	if (old == tag)
		return FLOW_FOUND;
	if (old && !newcomer_wins((__u64)sample->frame_len * sample->rate,
				  flow_weight(flow, sample->record.time_ns)))
		return FLOW_REFUSED;
	if (!fp_claim(&flow->tag, old, tag))
		return READ_ONCE(flow->tag) == tag ? FLOW_FOUND : FLOW_REFUSED;

	/* An unused way is zero already, and another CPU may be adding to it by now. */
	if (old) {
		__builtin_memset(&flow->samples, 0,
				 sizeof(*flow) - offsetof(struct fp_flow, samples));
		cpu->counters.flows_evicted++;
	}
	flow->key = flow_key(sample);
	flow->first_ns = sample->record.time_ns;
	return FLOW_ENTERED;
}

FP_GLOBAL int flow_add(struct fp_flow *flow, const struct fp_sample *sample)
{
	__u64 rate, bit;

	if (!flow || !sample)
		return 0;
	rate = sample->rate;
	bit = fp_mix(0, sample->entropy) % FP_ENTROPY_BITS;
	flow->last_ns = sample->record.time_ns;
	flow->entropy = sample->entropy;
	flow->port = sample->port;
	flow->dscp = sample->dscp;
	flow->entropies[fp_bound(bit / 64, FP_ENTROPY_BITS / 64)] |= 1ULL << bit % 64;
	__sync_fetch_and_add(&flow->samples, 1);
	__sync_fetch_and_add(&flow->packets, rate);
	__sync_fetch_and_add(&flow->bytes, rate * sample->frame_len);
	if (sample->marked)
		__sync_fetch_and_add(&flow->ecn_marks, rate);
	if (sample->opcode == FP_OP_CNP)
		__sync_fetch_and_add(&flow->cnps, rate);
	if (sample->syndrome)
		__sync_fetch_and_add(&flow->naks, rate);
	else if (sample->trimmed)
		__sync_fetch_and_add(&flow->trimmed, rate);
	if (sample->resent)
		__sync_fetch_and_add(&flow->retransmitted, rate);
	return 0;
}

FP_INLINE __u32 flow_set_of(const struct fp_config *config, __u64 tag)
{
	return (tag >> 32) & (fp_entries_flows(0, config->flow_capacity) - 1);
}

FP_GLOBAL int flow_account(const struct fp_sample *sample)
{
	const struct fp_config *config = fp_lookup(config, 0);
	struct fp_cpu *cpu = fp_this_cpu();
	__u32 index, way, entered, hop = 0;
	struct fp_flow_key key;
	struct fp_flow_set *set;
	struct fp_flow *flow;
	__u64 tag;

	if (!sample || !config || !cpu)
		return 0;
	key = flow_key(sample);
	tag = fp_flow_tag(config->key[1], &key);
	index = flow_set_of(config, tag);
	set = fp_lookup(flows, index);
	if (!set)
		return 0;
	way = flow_find(set, tag, sample->record.time_ns);
	flow = &set->ways[fp_bound(way, FP_FLOW_WAYS)];
	entered = flow_enter(flow, tag, sample);
	if (entered == FLOW_REFUSED) {
		cpu->counters.flows_refused++;
		return 0;
	}
	flow_add(flow, sample);
	if (sample->vantage >= FP_SEEN_MIRRORED) {
		if (entered == FLOW_ENTERED)
			flow_hops_clear(index, way);
		hop = flow_hops_add(index, way, sample);
	}
	/* At a second switch the same sequence numbers would come again. */
	if (sample->rate == 1 && !hop && sample->vantage != FP_SEEN_BY_SFLOW && !sample->trimmed)
		sequence_follow(flow, sample->opcode, sample->psn);
	return 0;
}
