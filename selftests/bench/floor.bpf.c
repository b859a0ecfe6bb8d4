// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The least that a sender with no process can do, and the least that a fabric can. */
#include <linux/bpf.h>
#include <linux/pkt_cls.h>

#include <bpf/bpf_helpers.h>

#define PROBES_PER_TICK 64

/* The token is a probe whose MAC addresses say where it goes. */
struct floor_token {
	__u32 port_ifindex, pacer_ifindex;
};

SEC("tc")
int bare_sender(struct __sk_buff *skb)
{
	struct floor_token token;

	if (bpf_skb_load_bytes(skb, 0, &token, sizeof(token)))
		return TC_ACT_SHOT;
	for (__u32 seq = 0; seq < PROBES_PER_TICK; seq++) {
		bpf_skb_store_bytes(skb, sizeof(token), &(__u32){ seq }, sizeof(seq), 0);
		bpf_clone_redirect(skb, token.port_ifindex, 0);
	}
	/* The seed holds a socket, and its copy does not. */
	bpf_clone_redirect(skb, token.pacer_ifindex, 0);
	return TC_ACT_STOLEN;
}

SEC("xdp.frags")
int turn_round(struct xdp_md *ctx)
{
	return XDP_TX;
}

char LICENSE[] SEC("license") = "Dual BSD/GPL";
