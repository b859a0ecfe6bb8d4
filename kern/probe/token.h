/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Keeps exactly one token going, at no more than one tick per interval, whatever the qdisc does.
 */
#pragma once

#include "kern/env/env.h"

/* A token may be this late before a seed replaces it. */
#define TOKEN_GRACE_NS (20 * FP_NS_PER_MS)
/* After a delay the qdisc may fairly release two tokens back to back, but never this many. */
#define MAX_SPINNING_TOKENS 8
#define MAX_REST_INTERVALS 4

enum token_verdict {
	TOKEN_DROP,
	TOKEN_WAIT, /* back to the qdisc without a tick */
	TOKEN_TICK,
	TOKEN_TIMED_PROBE, /* between two ticks: send the probe that was held back */
};

/*
 * The serial changes on every round, so of a token and its copies only the first gets through.
 * Any other packet is a seed, and becomes the token if that has gone missing.
 */
FP_INLINE bool token_accept(struct fp_pacer *pacer, struct fp_token *token, __u64 interval_ns,
			    __u64 now_ns)
{
	__u64 serial = READ_ONCE(pacer->token_serial);
	bool seed = token->magic != FP_TOKEN_MAGIC || token->serial != serial;

	if (seed && now_ns < READ_ONCE(pacer->token_ns) + 2 * interval_ns + TOKEN_GRACE_NS)
		return false;
	if (!fp_claim(&pacer->token_serial, serial, serial + 1))
		return false;
	pacer->seeds += seed;
	*token = (struct fp_token){ .magic = FP_TOKEN_MAGIC, .serial = serial + 1 };
	return true;
}

FP_INLINE enum token_verdict token_judge(struct fp_pacer *pacer, struct fp_token *token,
					 __u64 interval_ns, __u64 now_ns)
{
	bool spinning = now_ns < pacer->token_ns + interval_ns / 4;

	if (!token_accept(pacer, token, interval_ns, now_ns))
		return TOKEN_DROP;
	WRITE_ONCE(pacer->token_ns, now_ns);

	if (pacer->timed_id)
		return TOKEN_TIMED_PROBE;
	if (now_ns + interval_ns / 2 >= pacer->due_ns) {
		pacer->due_ns = (pacer->due_ns > now_ns ? pacer->due_ns : now_ns) + interval_ns;
		pacer->hasty = 0;
		return TOKEN_TICK;
	}
	/* Without its qdisc the token would keep a CPU in softirq for ever. */
	pacer->hasty = spinning ? pacer->hasty + 1 : 0;
	if (pacer->hasty >= MAX_SPINNING_TOKENS) {
		pacer->runaway_tokens++;
		pacer->runaway_ns = now_ns;
		return TOKEN_DROP;
	}
	pacer->early_tokens++;
	return TOKEN_WAIT;
}

/* A burst that overran its interval is followed by a rest, or it would have the CPU to itself. */
FP_INLINE void token_rest(struct fp_pacer *pacer, __u64 interval_ns, __u64 start_ns, __u64 end_ns)
{
	__u64 rest_ns = end_ns - start_ns;

	if (rest_ns < interval_ns)
		return;
	if (rest_ns > MAX_REST_INTERVALS * interval_ns)
		rest_ns = MAX_REST_INTERVALS * interval_ns;
	pacer->due_ns = end_ns + rest_ns;
}
