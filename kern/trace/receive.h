/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Recognises what comes back to the tracer: ICMP errors, a reflector's replies, and the errors that
 * a reflector relays. Anything that answers no packet of ours is passed on untouched.
 */
#pragma once

#include "kern/probe/receive.h"
#include "kern/reflect/reply.h"
#include "kern/trace/answer.h"
#include "kern/trace/expiry.h"

/* Reads an IP header's source and destination. Returns its length, or 0 if it has no `protocol`. */
FP_INLINE __u32 ip_read_pair(fp_ctx *ctx, __u32 offset, __u8 ipv4_protocol, __u8 ipv6_protocol,
			     union fp_addr pair[2])
{
	struct fp_ipv4 ip;

	if (!frame_copy(ctx, offset, &ip, sizeof(ip)))
		return 0;
	if (ip.version_ihl == 0x45 && ip.protocol == ipv4_protocol &&
	    !(ip.fragment & be16(FP_IPV4_FRAGMENT_MASK))) {
		pair[0].words[0] = pair[1].words[0] = 0;
		pair[0].words[1] = be64(0xffffULL << 32 | be32(ip.src));
		pair[1].words[1] = be64(0xffffULL << 32 | be32(ip.dst));
		return sizeof(ip);
	}
	if (ip.version_ihl >> 4 != 6 ||
	    ((const __u8 *)&ip)[offsetof(struct fp_ipv6, next)] != ipv6_protocol ||
	    !frame_copy(ctx, offset + offsetof(struct fp_ipv6, src), pair, 2 * sizeof(*pair)))
		return 0;
	return sizeof(struct fp_ipv6);
}

/* Turns the ICMP error into a datagram for the host that the expired reply was addressed to. */
FP_GLOBAL int trace_relay(fp_ctx *ctx, __u32 outer_offset, __u32 quote_offset,
			  const struct fp_trace_relay *relay)
{
	const struct fp_config *config = fp_lookup(config, 0);
	struct reply reply = { .outer_offset = outer_offset };
	__u32 ip_len, udp_offset;
	union fp_addr own;

	ip_len = ip_read_pair(ctx, quote_offset, FP_PROTO_UDP, FP_PROTO_UDP, reply.pair);
	if (!config || !relay || !ip_len)
		return false;
	own = reply.pair[0];
	reply.pair[0] = reply.pair[1];
	reply.pair[1] = own;
	reply.ipv6 = ip_len == sizeof(struct fp_ipv6);
	reply.udp.src = config->stamp_port;
	reply.udp.dst = reply_random_port();
	reply.udp.length = be16(sizeof(reply.udp) + sizeof(*relay));
	reply.udp.checksum = checksum_finish(
		words_sum(reply.pair, sizeof(reply.pair)) + be16(FP_PROTO_UDP) + reply.udp.length +
		words_sum(&reply.udp, sizeof(reply.udp)) + words_sum(relay, sizeof(*relay)));
	udp_offset = outer_offset + ip_len;
	return reply_put_eth(ctx, &reply) &&
	       reply_put_ip(ctx, &reply, udp_offset,
			    udp_offset + sizeof(reply.udp) + sizeof(*relay)) &&
	       frame_store(ctx, udp_offset, &reply.udp, sizeof(reply.udp)) &&
	       frame_store(ctx, udp_offset + sizeof(reply.udp), relay, sizeof(*relay));
}

/* Returns the offset of the packet that a "time exceeded" error quotes, or 0 for other frames. */
FP_GLOBAL __u32 icmp_find_quote(fp_ctx *ctx, __u32 outer_offset, union fp_addr *responder)
{
	union fp_addr pair[2];
	__u32 ip_len = ip_read_pair(ctx, outer_offset, FP_PROTO_ICMP, FP_PROTO_ICMPV6, pair);
	struct fp_icmp icmp;

	if (!ip_len || !responder || !frame_copy(ctx, outer_offset + ip_len, &icmp, sizeof(icmp)))
		return 0;
	*responder = pair[0];
	if (icmp.code || icmp.type != (ip_len == sizeof(struct fp_ipv4) ? FP_ICMP_TIME_EXCEEDED :
									  FP_ICMPV6_TIME_EXCEEDED))
		return 0;
	return outer_offset + ip_len + sizeof(icmp);
}

/* Returns an enum fp_reason. */
FP_GLOBAL int trace_receive_icmp(fp_ctx *ctx, __u32 outer_offset)
{
	struct fp_trace_relay relay = {};
	struct fp_expiry expiry = {};
	__u32 quote_offset = icmp_find_quote(ctx, outer_offset, &relay.responder);

	if (!quote_offset || !expiry_take(ctx, quote_offset, &expiry))
		return FP_REASON_OTHER;
	relay.ticket = expiry.ticket;
	if (!expiry.relayed)
		trace_answer(relay.ticket, FP_ANSWER_EXPIRED, &relay.responder, 0);
	else if (trace_relay(ctx, outer_offset, quote_offset, &relay))
		return FP_REASON_TRACE_RELAYED;
	return FP_REASON_TRACE;
}

/* Takes a datagram from a reflector's port, if it answers a query. `offset` is its payload's. */
FP_GLOBAL int trace_receive_datagram(fp_ctx *ctx, __u32 outer_offset, __u32 offset)
{
	__u8 ip[offsetof(struct fp_ipv4, ttl) + 1];
	struct fp_trace_relay relay = {};
	struct fp_trace_query reply;
	struct fp_udp udp;

	if (!frame_copy(ctx, offset - sizeof(udp), &udp, sizeof(udp)))
		return false;
	if (udp.length == be16(sizeof(udp) + sizeof(relay)))
		return frame_copy(ctx, offset, &relay, sizeof(relay)) &&
		       trace_answer(relay.ticket, FP_ANSWER_EXPIRED, &relay.responder, 0);
	if (udp.length != be16(sizeof(udp) + sizeof(reply)) ||
	    !frame_copy(ctx, offset, &reply, sizeof(reply)) ||
	    reply.tlv.type != FP_STAMP_TLV_TRACE || !frame_copy(ctx, outer_offset, ip, sizeof(ip)))
		return false;
	if (!reply.request.reply_hop_limit)
		return trace_answer(reply.request.ticket, FP_ANSWER_ARRIVED, &relay.responder,
				    reply.stamp.sender_ttl);
	return trace_answer(reply.request.ticket,
			    reply.tlv.flags ? FP_ANSWER_UNSUPPORTED : FP_ANSWER_ARRIVED,
			    &relay.responder, ip_hop_limit(ip));
}
