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
#include "kern/env/env.h"
#include "kern/probe/rate.h"
#include "kern/probe/schedule.h"
#include "kern/probe/send.h"
#include "kern/probe/token.h"

/* Waking the CPU costs as much as a dozen probes, so a lull is made only this often. */
#define LULL_EVERY_NS (4 * FP_NS_PER_MS)

enum turn {
	TURN_UNTIMED,
	TURN_TIMED,
	TURN_HELD_BACK,
};

FP_GLOBAL int burst_send_nth(struct __sk_buff *skb, __u32 nth, __u32 turn)
{
	const struct fp_config *config = fp_lookup(config, 0);
	struct fp_pacer *pacer = fp_lookup(pacer, 0);
	const struct fp_schedule_entry *entry =
		config && pacer ? schedule_nth(config, pacer->tick, nth) : NULL;
	const struct fp_path *path = entry ? fp_lookup(paths, entry->slot) : NULL;

	if (path && turn == TURN_HELD_BACK)
		pacer->timed_id = path->id;
	else if (path)
		probe_send(skb, entry->slot, turn == TURN_TIMED);
	return 0;
}

/*
 * A probe in a burst waits for the others, to be sent and again to be received, so its RTT says
 * little. Only one that goes alone is timed: now and then a random one is held back for the lull.
 */
FP_GLOBAL int burst_send(struct __sk_buff *skb, __u32 due, __u64 interval_ns)
{
	__u32 first = fp_random() % FP_MAX_PATHS;
	enum turn last = fp_random() % LULL_EVERY_NS < interval_ns ? TURN_HELD_BACK : TURN_UNTIMED;

	for (__u32 i = 0; i + 1 < due && i + 1 < FP_MAX_BURST; i++)
		burst_send_nth(skb, (first + i) % due, TURN_UNTIMED);
	if (due)
		burst_send_nth(skb, (first + due - 1) % due, due == 1 ? TURN_TIMED : last);
	return 0;
}

/* These two return the length of token that brings on the next call in time. */
FP_INLINE __u32 tick(struct __sk_buff *skb, const struct fp_config *config, struct fp_pacer *pacer,
		     __u64 now_ns)
{
	if (!fp_claim(&pacer->owner, FP_PACER_FREE, FP_PACER_TICKING))
		return FP_TOKEN_LEN;
	pacer->tick++;
	pacer->tick_ns = now_ns;
	pacer->cpu = bpf_get_smp_processor_id();
	burst_send(skb, schedule_due(config, pacer->tick), config->interval_ns);
	rate_mark_if_due(config->interval_ns);
	token_rest(pacer, config->interval_ns, now_ns, fp_now_ns());
	fp_publish(&pacer->owner, FP_PACER_FREE);
	return pacer->timed_id ? FP_TOKEN_LULL_LEN : FP_TOKEN_LEN;
}

FP_INLINE __u32 lull(struct __sk_buff *skb, struct fp_pacer *pacer)
{
	__u32 id = pacer->timed_id;
	const struct fp_path *path = fp_lookup(paths, FP_PATH_SLOT(id));

	pacer->timed_id = 0;
	if (path && fp_claim(&pacer->owner, FP_PACER_FREE, FP_PACER_TICKING)) {
		if (path->id == id)
			probe_send(skb, FP_PATH_SLOT(id), true);
		fp_publish(&pacer->owner, FP_PACER_FREE);
	}
	return FP_TOKEN_LEN - FP_TOKEN_LULL_LEN;
}

SEC("tc")
int fabprobe_pacer(struct __sk_buff *skb)
{
	const struct fp_config *config = fp_lookup(config, 0);
	struct fp_pacer *pacer = fp_lookup(pacer, 0);
	__u64 now_ns = fp_now_ns();
	__be16 ipv6 = be16(FP_ETH_IPV6);
	enum token_verdict verdict;
	__u32 len = FP_TOKEN_LEN;
	struct fp_token token;

	if (!config || !pacer || !config->pacer_ifindex || skb->protocol != ipv6 ||
	    (config->stop_ns && now_ns > config->stop_ns))
		return TC_ACT_SHOT;
	/* On failure the helper zeroes the token, which makes it a seed. */
	bpf_skb_load_bytes(skb, FP_TOKEN_OFFSET, &token, sizeof(token));

	verdict = token_judge(pacer, &token, config->interval_ns, now_ns);
	if (verdict == TOKEN_DROP)
		return TC_ACT_STOLEN;
	if (verdict == TOKEN_TICK)
		len = tick(skb, config, pacer, now_ns);
	else if (verdict == TOKEN_LULL)
		len = lull(skb, pacer);

	if (!token_become(skb, false) || bpf_skb_change_tail(skb, len, 0) ||
	    bpf_skb_store_bytes(skb, offsetof(struct fp_eth, type), &ipv6, sizeof(ipv6), 0) ||
	    bpf_skb_store_bytes(skb, FP_TOKEN_OFFSET, &token, sizeof(token), 0))
		return TC_ACT_SHOT;
	if (!skb->sk)
		return bpf_redirect(config->pacer_ifindex, 0);

	/* A seed holds its socket, and that its namespace, for ever if it lives on. A copy does
	 * not. */
	bpf_clone_redirect(skb, config->pacer_ifindex, 0);
	return TC_ACT_STOLEN;
}
