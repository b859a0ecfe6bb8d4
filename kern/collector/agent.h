/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The switches that send to us: who may, and what their sequence numbers say. */
#pragma once
#include "kern/reflect/admit.h"

#define AGENT_NONE 0xffffffffU
/* A datagram may be overtaken by this many; further back, the agent has started again. */
#define AGENT_MAX_REORDERING 64
#define AGENT_MAX_GAP (1 << 24)

FP_INLINE struct fp_agent *agent_at(__u32 index)
{
	struct fp_agent_set *set = fp_lookup(agents, index / FP_AGENT_WAYS);

	return set ? &set->ways[fp_bound(index, FP_AGENT_WAYS)] : NULL;
}

FP_INLINE struct fp_byte_batch metered_batch(const struct fp_metering *metering, __u64 bytes)
{
	return (struct fp_byte_batch){ .bytes = bytes,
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

/*
 * Returns the agent's index, or AGENT_NONE if there is no room. Only a silent agent is evicted,
 * since flow hops refer to an agent by its index.
 */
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

		if ((old && (agent->declared || now_ns < agent->last_ns + FP_AGENT_SILENCE_NS)) ||
		    !fp_claim(&set->tags[way], old, tag))
			continue;
		__builtin_memset(agent, 0, sizeof(*agent));
		agent->key = *key;
		agent->last_ns = now_ns;
		return index * FP_AGENT_WAYS + way;
	}
	return AGENT_NONE;
}

/*
 * Counts gaps and restarts. Returns false for a copy of the latest datagram. A
 * mirror's uptime is 0.
 */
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

/* Notes the source address of a datagram that claims to be from `agent`. */
FP_GLOBAL int agent_note_sender(struct fp_agent *agent, const union fp_addr *sender, __u32 sequence,
				__u64 now_ns)
{
	bool changed_lately;

	if (!agent || !sender)
		return 0;
	changed_lately =
		agent->sender_changed_ns && now_ns < agent->sender_changed_ns + FP_AGENT_SILENCE_NS;
	/*
	 * One switch may change its source address, and then its sequence goes on, or starts again
	 * once. Only several switches keep breaking the sequence whenever the source changes.
	 */
	if (!addr_equal(sender, &agent->sender) && !addr_is_zero(&agent->sender) &&
	    sequence - agent->sequence - 1 >= AGENT_MAX_REORDERING) {
		agent->shared = changed_lately;
		agent->sender_changed_ns = now_ns;
	} else if (!changed_lately) {
		agent->shared = false;
		agent->shared_addr = (union fp_addr){};
	}
	agent->sender = *sender;
	return 0;
}

/*
 * Returns the index of the sFlow agent that a datagram is from, or AGENT_NONE. Where switches share
 * an agent address, as from the factory, `key` is changed to have the datagram's source instead.
 */
FP_GLOBAL __u32 agent_identify(struct fp_agent_key *key, const union fp_addr *sender,
			       __u32 sequence, __u64 now_ns)
{
	__u32 index = agent_enter(key, now_ns);
	struct fp_agent *claimed = agent_at(index), *agent;

	if (!claimed || !key || !sender)
		return AGENT_NONE;
	claimed->last_ns = now_ns;
	agent_note_sender(claimed, sender, sequence, now_ns);
	if (!claimed->shared)
		return index;
	key->addr = *sender;
	index = agent_enter(key, now_ns);
	agent = agent_at(index);
	if (!agent)
		return AGENT_NONE;
	agent->last_ns = now_ns;
	agent->shared_addr = claimed->key.addr;
	return index;
}
