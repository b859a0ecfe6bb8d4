// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * The pacer. BPF timers cannot transmit, so a packet is the clock:
 *
 *	+--> TBF qdisc --> veth ==> veth --> this program --+--> a copy per probe --> NIC
 *	|                                                   |
 *	+------------------------- token -------------------+
 *
 * The qdisc's rate is one token per interval, and its hrtimer releases the token on time.
 * A copy of the token goes back first, so the packet that long probes have made grow is dropped.
 */
#include "kern/probe/gateway.h"
#include "kern/probe/token.h"
#include "kern/probe/transmit.h"
#include "kern/trace/transmit.h"

/* These need the senders that are defined above. */
#include "kern/probe/tick.h"
#include "kern/trace/tracer.h"

/*
 * A seed hands its checksum state to the token, and so to every probe. UDP and TCP leave the sum to
 * the NIC, which would then overwrite two bytes of each probe. ICMPv6 and `attach`'s seeds do not.
 */
FP_INLINE bool may_become_token(struct __sk_buff *skb)
{
	__u8 next = 0;

	bpf_skb_load_bytes(skb, sizeof(struct fp_eth) + offsetof(struct fp_ipv6, next), &next,
			   sizeof(next));
	return next == FP_PROTO_ICMPV6 || next == FP_PROTO_NONE;
}

FP_INLINE void pacer_trace(struct __sk_buff *skb, struct fp_pacer *pacer)
{
	const struct fp_tracer *tracer = fp_lookup(tracer, 0);

	if (!tracer || !tracer->lap_ns || !fp_claim(&pacer->owner, FP_PACER_FREE, FP_PACER_TICKING))
		return;
	tracer_tick(skb, pacer->due.count, pacer->tick_ns);
	fp_publish(&pacer->owner, FP_PACER_FREE);
}

/* A copy also lets go of a seed's socket, which would hold its namespace for ever. */
FP_INLINE void token_requeue(struct __sk_buff *skb, const struct fp_config *config,
			     const struct fp_token *token, __u32 len)
{
	if (!bpf_skb_change_tail(skb, len, 0) &&
	    !bpf_skb_store_bytes(skb, FP_TOKEN_OFFSET, token, sizeof(*token), 0))
		bpf_clone_redirect(skb, config->pacer_ifindex, 0);
}

/* The length of token that brings the next call on time. */
FP_INLINE __u32 token_len_after(const struct fp_pacer *pacer, enum token_verdict verdict)
{
	if (verdict == TOKEN_TIMED_PROBE)
		return FP_TOKEN_LEN - FP_TOKEN_SHORT_LEN;
	return pacer->timed_id ? FP_TOKEN_SHORT_LEN : FP_TOKEN_LEN;
}

SEC("tc")
int fabprobe_pacer(struct __sk_buff *skb)
{
	const struct fp_config *config = fp_lookup(config, 0);
	struct fp_pacer *pacer = fp_lookup(pacer, 0);
	__u64 now_ns = fp_now_ns();
	enum token_verdict verdict;
	struct fp_token token;
	bool ticks;

	if (!config || !pacer || !config->pacer_ifindex || skb->protocol != be16(FP_ETH_IPV6) ||
	    (config->stop_ns && now_ns > config->stop_ns))
		return TC_ACT_SHOT;
	/* On failure the helper zeroes the token, which makes it a seed. */
	bpf_skb_load_bytes(skb, FP_TOKEN_OFFSET, &token, sizeof(token));
	if (token.magic != FP_TOKEN_MAGIC && !may_become_token(skb))
		return TC_ACT_STOLEN;

	verdict = token_judge(pacer, &token, config->interval_ns, now_ns);
	if (verdict == TOKEN_DROP)
		return TC_ACT_STOLEN;
	ticks = verdict == TOKEN_TICK && pacer_begin_tick();
	token_requeue(skb, config, &token, token_len_after(pacer, verdict));

	if (verdict == TOKEN_TIMED_PROBE)
		pacer_send_timed(skb);
	if (ticks) {
		pacer->cpu = bpf_get_smp_processor_id();
		gateways_review(skb, now_ns);
		pacer_finish_tick(skb);
		pacer_trace(skb, pacer);
		token_rest(pacer, config->interval_ns, now_ns, fp_now_ns());
	}
	return TC_ACT_STOLEN;
}
