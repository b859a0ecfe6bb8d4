/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Notes which routers answer the pacer's queries on a silent port; see kern/probe/gateway.h. */
#pragma once

#include "kern/rx/port.h"

#define ICMPV6_ECHO_REPLY 129
#define ICMPV6_ROUTER_ADVERTISEMENT 134

struct icmpv6_start {
	struct fp_ipv6 ip;
	__u8 type, code;
	__be16 checksum, id;
} __attribute__((packed));

struct gateway_answer {
	__u8 mac[FP_MAC_LEN];
	__u16 reserved;
	__be32 arp_sender; /* 0 for ICMPv6 */
	__u32 ifindex;
};

FP_INLINE bool same_mac(const __u8 *a, const __u8 *b)
{
	__u8 difference = 0;

	for (__u32 i = 0; i < FP_MAC_LEN; i++)
		difference |= a[i] ^ b[i];
	return !difference;
}

FP_GLOBAL int gateway_note_on_port(const struct gateway_answer *answer, __u32 index)
{
	struct fp_gateways *gateways = fp_lookup(gateways, 0);
	const struct fp_config *config = fp_lookup(config, 0);
	struct fp_gateway *gateway;

	if (!answer || !gateways || !config || index >= FP_MAX_PORTS)
		return 0;
	gateway = &gateways->ports[index];
	if (!gateway->silent_ns || !port_receives(&config->ports[index], answer->ifindex) ||
	    (answer->arp_sender && answer->arp_sender != gateway->next_hop_ipv4))
		return 0;
	if (same_mac(answer->mac, gateway->known_mac) ||
	    same_mac(answer->mac, gateway->known_router_mac)) {
		gateway->known_answered_ns = fp_now_ns();
	} else if (!gateway->other_answered_ns) {
		__builtin_memcpy(gateway->other_mac, answer->mac, FP_MAC_LEN);
		fp_publish(&gateway->other_answered_ns, fp_now_ns());
	} else if (!same_mac(answer->mac, gateway->other_mac)) {
		/* Each of several routers gets its turn, in the long run. */
		if (fp_random() & 1)
			__builtin_memcpy(gateway->other_mac, answer->mac, FP_MAC_LEN);
		gateway->several_others = true;
	}
	return 0;
}

FP_INLINE bool is_routers_answer(fp_ctx *ctx)
{
	struct icmpv6_start icmp;

	return frame_copy(ctx, sizeof(struct fp_eth), &icmp, sizeof(icmp)) &&
	       icmp.ip.next == FP_PROTO_ICMPV6 &&
	       (icmp.type == ICMPV6_ROUTER_ADVERTISEMENT ||
		(icmp.type == ICMPV6_ECHO_REPLY && icmp.id == be16(FP_GATEWAY_ECHO_ID)));
}

/* Looks at a frame that is nothing else of ours. The frame goes on to the stack all the same. */
FP_GLOBAL int gateway_note(fp_ctx *ctx)
{
	struct gateway_answer answer = { .ifindex = frame_ifindex(ctx) };
	struct fp_eth eth;
	struct fp_arp arp;

	if (!frame_copy(ctx, 0, &eth, sizeof(eth)) || eth.src[0] & 1)
		return 0;
	if (eth.type == be16(FP_ETH_ARP) && frame_copy(ctx, sizeof(eth), &arp, sizeof(arp)))
		answer.arp_sender = arp.sender;
	if (!answer.arp_sender && (eth.type != be16(FP_ETH_IPV6) || !is_routers_answer(ctx)))
		return 0;
	__builtin_memcpy(answer.mac, eth.src, FP_MAC_LEN);
	for (__u32 index = 0; index < FP_MAX_PORTS; index++)
		gateway_note_on_port(&answer, index);
	return 0;
}

FP_INLINE void gateway_listen(fp_ctx *ctx)
{
	const struct fp_gateways *gateways = fp_lookup(gateways, 0);

	if (gateways && unlikely(gateways->silent_ports))
		gateway_note(ctx);
}
