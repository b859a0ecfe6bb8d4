/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The reflector's access list, rate limit and session numbers. */
#pragma once

#include "kern/env/trouble.h"
#include "kern/probe/siphash.h"
#include "maps/address.h"

FP_INLINE bool prefix_holds(const struct fp_prefix *prefix, const union fp_addr *addr)
{
	return !(((addr->words[0] ^ prefix->addr.words[0]) & prefix->mask.words[0]) |
		 ((addr->words[1] ^ prefix->addr.words[1]) & prefix->mask.words[1]));
}

FP_GLOBAL int address_roles(const union fp_addr *addr)
{
	const struct fp_reflector *reflector = fp_lookup(reflector, 0);

	for (__u32 i = 0; reflector && addr && i < FP_KNOWN_REACH; i++) {
		const struct fp_known *known =
			&reflector->known[fp_bound(fp_known_slot(addr) + i, FP_KNOWN_SLOTS)];

		if (!known->roles || addr_equal(&known->addr, addr))
			return (int)known->roles;
	}
	return 0;
}

FP_GLOBAL int address_is_in_fabric(const union fp_addr *addr)
{
	const struct fp_reflector *reflector = fp_lookup(reflector, 0);

	for (__u32 i = 0; reflector && addr && i < FP_REFLECT_BLOCKS && i < reflector->block_count;
	     i++)
		if (prefix_holds(&reflector->blocks[i], addr))
			return true;
	return false;
}

/* However wide the prefixes, a reply never goes to a multicast, zero or local address. */
FP_GLOBAL int address_may_ask(const union fp_addr *addr)
{
	const struct fp_reflector *reflector = fp_lookup(reflector, 0);
	int roles = address_roles(addr);

	if (!reflector || !addr || roles)
		return roles == FP_KNOWN_SENDER;
	if (addr_is_ipv4(addr) ?
		    !addr->bytes[12] || addr->bytes[12] == 127 || addr->bytes[12] >= 224 :
		    !addr->words[0] || addr->bytes[0] == 0xff)
		return false;
	for (__u32 i = 0; i < FP_REFLECT_PREFIXES && i < reflector->prefix_count; i++)
		if (prefix_holds(&reflector->senders[i], addr))
			return true;
	return false;
}

/* From the first drop on, the rest of the window is lost. */
FP_GLOBAL int reflect_note_limit(__u64 now_ns)
{
	struct fp_reflector *reflector = fp_lookup(reflector, 0);
	__u64 end_ns = now_ns | ((1ULL << FP_REFLECT_WINDOW_SHIFT) - 1);
	__u64 last_ns;

	if (!reflector)
		return 0;
	last_ns = READ_ONCE(reflector->limited_ns);
	if (last_ns >> FP_REFLECT_WINDOW_SHIFT < now_ns >> FP_REFLECT_WINDOW_SHIFT &&
	    fp_claim(&reflector->limited_ns, last_ns, now_ns))
		trouble_note(&reflector->limited, now_ns, end_ns, end_ns - now_ns);
	return 0;
}

FP_INLINE bool reflect_is_within_rate(struct fp_reflector *reflector, __u64 now_ns)
{
	__u64 window = now_ns >> FP_REFLECT_WINDOW_SHIFT << 32;
	__u64 seen = READ_ONCE(reflector->window);

	if (seen < window)
		(void)fp_claim(&reflector->window, seen, window);
	if ((__u32)__sync_fetch_and_add(&reflector->window, 1) < reflector->window_limit)
		return true;
	reflect_note_limit(now_ns);
	return false;
}

/* The number of the session's next reply. A request numbered 0 restarts the session. */
FP_GLOBAL __u32 session_next(__u64 tag, __u32 sender_seq, __u32 now_s)
{
	struct fp_session_set *set = fp_lookup(sessions, tag % FP_SESSION_SETS);
	struct fp_session *session;

	if (!set)
		return sender_seq;
	session = set->ways;
	for (__u32 way = 1; way < FP_SESSION_WAYS && session->tag != tag; way++)
		if (set->ways[way].tag == tag || set->ways[way].last_s < session->last_s)
			session = &set->ways[way];
	if (session->tag != tag || !sender_seq)
		*session = (struct fp_session){ .tag = tag };
	session->last_s = now_s + 1;
	return __sync_fetch_and_add(&session->replies, 1);
}
