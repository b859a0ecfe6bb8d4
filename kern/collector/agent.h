/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The switches that send to us: who may, and what their sequence numbers say. */
#pragma once
#include "kern/reflect/admit.h"

#define AGENT_NONE 0xffffffffU
/* One that is heard from is not evicted, since trails refer to it by its place. */
#define AGENT_SILENCE_NS (120 * FP_NS_PER_S)
/* A datagram may be overtaken by this many; further back, the agent has started again. */
#define AGENT_MAX_REORDERING 64
#define AGENT_MAX_GAP (1 << 24)

FP_INLINE struct fp_agent *agent_at(__u32 place)
{
	struct fp_agent_set *set = fp_lookup(agents, place / FP_AGENT_WAYS);

	return set ? &set->ways[fp_bound(place, FP_AGENT_WAYS)] : NULL;
}

FP_INLINE struct fp_credit credit_of(const struct fp_metering *metering, __u64 bytes)
{
	return (struct fp_credit){ .bytes = bytes,
				   .speed_bps = metering->speed_bps,
				   .window_ns = metering->window_ns,
				   .quantum_bytes = metering->quantum_bytes };
}

FP_GLOBAL int sender_is_allowed(const struct fp_senders *senders, const union fp_addr *addr)
{
	for (__u32 i = 0; senders && addr && i < FP_COLLECTOR_PREFIXES && i < senders->count; i++)
		if (prefix_holds(&senders->prefixes[i], addr))
			return true;
	return false;
}

/* Returns its place, or AGENT_NONE if there is no room. */
FP_GLOBAL __u32 agent_enter(const struct fp_agent_key *key, __u64 now_ns)
{
	const struct fp_config *config = fp_lookup(config, 0);
	struct fp_agent_set *set;
	__u32 index;
	__u64 tag;

	if (!config || !key)
		return AGENT_NONE;
	tag = fp_agent_tag(config->key[1], key);
	index = (tag >> 32) & (fp_entries_agents(0, config->flow_capacity) - 1);
	set = fp_lookup(agents, index);
	for (__u32 way = 0; set && way < FP_AGENT_WAYS; way++)
		if (set->tags[way] == tag)
			return index * FP_AGENT_WAYS + way;
	for (__u32 way = 0; set && way < FP_AGENT_WAYS; way++) {
		struct fp_agent *agent = &set->ways[way];
		__u64 old = set->tags[way];

		if ((old && (agent->declared || now_ns < agent->last_ns + AGENT_SILENCE_NS)) ||
		    !fp_claim(&set->tags[way], old, tag))
			continue;
		__builtin_memset(agent, 0, sizeof(*agent));
		agent->key = *key;
		agent->last_ns = now_ns;
		return index * FP_AGENT_WAYS + way;
	}
	return AGENT_NONE;
}

/* Returns false for a copy of the latest. A mirror has no uptime, and gives 0. */
FP_GLOBAL int agent_follow(struct fp_agent *agent, __u32 sequence, __u32 uptime_ms)
{
	__s32 step, older_ms;

	if (!agent)
		return false;
	step = (__s32)(sequence - agent->sequence);
	older_ms = (__s32)(agent->uptime_ms - uptime_ms);
	if (!agent->datagrams++) {
		step = 1;
	} else if (step < -AGENT_MAX_REORDERING || step > AGENT_MAX_GAP || older_ms > 5000) {
		agent->restarts++;
		agent->dropped = 0;
		step = 1;
	} else if (step <= 0) {
		agent->lost -= step && agent->lost;
		return step != 0;
	}
	agent->lost += step - 1;
	agent->sequence = sequence;
	agent->uptime_ms = uptime_ms;
	return true;
}
