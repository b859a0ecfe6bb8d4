// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * The pacer. BPF timers cannot transmit, so a packet is the clock:
 *
 *	+--> TBF qdisc --> veth ==> veth --> this program --+--> a copy per probe --> NIC
 *	|                                                   |
 *	+------------------------- token -------------------+
 *
 * The qdisc's rate is one token per interval, and its hrtimer releases the token on time.
 */
#include "kern/env.h"
#include "kern/probe_tx.h"
#include "kern/schedule.h"
#include "kern/token.h"

FP_GLOBAL int burst_send_nth(struct __sk_buff *skb, __u32 nth, __u32 timed)
{
	const struct fp_config *config = fp_lookup(config, 0);
	struct fp_pacer *pacer = fp_lookup(pacer, 0);
	const struct fp_schedule_entry *entry;

	if (!config || !pacer)
		return 0;
	entry = schedule_nth(config, pacer->tick, nth);
	if (entry)
		probe_send(skb, pacer, entry->slot, timed);
	return 0;
}

/*
 * A probe that returns to this CPU waits for the burst to end, so only the last is timed. The
 * burst starts at a random path, which gives each its turn without locking on to any period.
 */
FP_GLOBAL int burst_send(struct __sk_buff *skb, __u32 due)
{
	__u32 first = fp_random() % FP_MAX_PATHS;

	for (__u32 i = 0; i + 1 < due && i + 1 < FP_MAX_BURST; i++)
		burst_send_nth(skb, (first + i) % due, false);
	if (due)
		burst_send_nth(skb, (first + due - 1) % due, true);
	return 0;
}

FP_INLINE void tick(struct __sk_buff *skb, const struct fp_config *config, struct fp_pacer *pacer,
		    __u64 now_ns)
{
	if (!fp_claim(&pacer->owner, FP_PACER_FREE, FP_PACER_TICKING))
		return;
	pacer->tick++;
	pacer->tick_ns = now_ns;
	pacer->cpu = bpf_get_smp_processor_id();
	burst_send(skb, schedule_due(config, pacer->tick));
	token_rest(pacer, config->interval_ns, now_ns, fp_now_ns());
	fp_publish(&pacer->owner, FP_PACER_FREE);
}

SEC("tc")
int fabprobe_pacer(struct __sk_buff *skb)
{
	const struct fp_config *config = fp_lookup(config, 0);
	struct fp_pacer *pacer = fp_lookup(pacer, 0);
	__u64 now_ns = fp_now_ns();
	enum token_verdict verdict;
	struct fp_token token;

	/* The probes inherit the token's protocol, and drivers find the DSCP by it. */
	if (!config || !pacer || !config->pacer_ifindex || skb->protocol != be16(FP_ETH_IPV6))
		return TC_ACT_SHOT;
	/* On failure the helper zeroes the token, which makes it a seed. */
	bpf_skb_load_bytes(skb, FP_TOKEN_OFFSET, &token, sizeof(token));

	verdict = token_judge(pacer, &token, config->interval_ns, now_ns);
	if (verdict == TOKEN_DROP)
		return TC_ACT_STOLEN;
	if (verdict == TOKEN_TICK)
		tick(skb, config, pacer, now_ns);

	if (bpf_skb_change_tail(skb, FP_TOKEN_LEN, 0) ||
	    bpf_skb_store_bytes(skb, FP_TOKEN_OFFSET, &token, sizeof(token), 0))
		return TC_ACT_SHOT;
	if (!skb->sk)
		return bpf_redirect(config->pacer_ifindex, 0);

	/* A seed holds its socket, and that its namespace, for ever if it lives on. A copy does
	 * not. */
	bpf_clone_redirect(skb, config->pacer_ifindex, 0);
	return TC_ACT_STOLEN;
}
