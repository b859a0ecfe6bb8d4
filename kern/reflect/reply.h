/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Turns a request into its reply, in place. The frame keeps its length, because a program under
 * libxdp's dispatcher may not resize one. Where the reply needs fewer headers than the request had,
 * the payload moves up and what is left over trails the IP packet, as Ethernet padding does.
 *
 *	request	Ethernet | IPv6 | SRH | IP | UDP | STAMP | TLVs |
 *	reply	Ethernet | IP | UDP | STAMP | TLVs | trailer    |
 */
#pragma once

#include "kern/probe/stamp.h"

#define MAX_RETURN_SEGMENTS 4
#define REPLY_HOP_LIMIT 255
#define MOVE_CHUNK 256
#define MAX_REFLECTED_BYTES (64 * MOVE_CHUNK)

struct reply {
	union fp_addr pair[2];			     /* the request's source and destination */
	union fp_addr segments[MAX_RETURN_SEGMENTS]; /* the return path, first hop first */

	/* These two are as on the wire. They start as the request's and become the reply's. */
	struct fp_udp udp;
	struct fp_stamp stamp;
	__u32 flow_label;
	__u16 outer_offset;
	__u16 payload_offset; /* in the request */
	__u16 payload_len;
	__u8 ipv6;
	__u8 encapsulated;  /* the request had an outer header */
	__u8 traffic_class; /* as received */
	__u8 dscp;	    /* to send */
	__u8 segment_count;
	__u8 unwanted;
	__u8 hop_limit; /* 0: the usual. A peer that traces the way back asks for a low one */
	__u8 any_port;	/* the reply is to avoid the flow's own way back */
	__u64 ticket;	/* of that peer's query */
};

FP_INLINE __u8 reply_hop_limit(const struct reply *reply)
{
	return reply->hop_limit ? reply->hop_limit : REPLY_HOP_LIMIT;
}

/* A port of the dynamic range, so that a retry is likely to take another route. */
FP_INLINE __be16 reply_random_port(void)
{
	return be16(0xc000 | fp_random());
}

/* With no outer header, the SRH also needs an entry for the sender itself. */
FP_INLINE __u32 reply_srh_entries(const struct reply *reply, __u32 segments)
{
	return segments ? segments - reply->encapsulated : 0;
}

/* The length from the outer IP header through UDP, with a return path of so many segments. */
FP_INLINE __u32 reply_header_len(const struct reply *reply, __u32 segments)
{
	__u32 entries = reply_srh_entries(reply, segments);

	return (segments && reply->encapsulated ? sizeof(struct fp_ipv6) : 0) +
	       (entries ? sizeof(struct fp_srh) + entries * sizeof(union fp_addr) : 0) +
	       (reply->ipv6 ? sizeof(struct fp_ipv6) : sizeof(struct fp_ipv4)) +
	       sizeof(struct fp_udp);
}

/* Moves one chunk of payload. Returns its partial checksum, or a negative number. */
FP_GLOBAL long reply_move_chunk(fp_ctx *ctx, __u32 from, __u32 to, __u64 left)
{
	struct fp_cpu *cpu = fp_this_cpu();
	__u64 len = fp_chunk(left, MOVE_CHUNK);

	if (!cpu)
		return -1;
	cpu->scratch[fp_bound((len - 1) / 8, MOVE_CHUNK / 8)] = 0;
	if (!frame_copy(ctx, from, cpu->scratch, len) ||
	    (from != to && !frame_store(ctx, to, cpu->scratch, len)))
		return -1;
	return fp_sum(cpu->scratch, (len + 3) & ~3ULL);
}

/* Likewise for the whole payload. The sum is new, so a bad checksum in the request is harmless. */
FP_GLOBAL long reply_move(fp_ctx *ctx, __u32 from, __u32 to, __u32 len)
{
	long sum = 0, part;

	for (__u32 done = 0; done < MAX_REFLECTED_BYTES && done < len; done += MOVE_CHUNK) {
		part = reply_move_chunk(ctx, from + done, to + done, len - done);
		if (part < 0)
			return part;
		sum += part;
	}
	return sum;
}

FP_INLINE bool reply_put_ipv6(fp_ctx *ctx, const struct reply *reply, __u32 offset, __u32 end,
			      __u8 next, const union fp_addr *to)
{
	struct fp_ipv6 ip = {
		.version_class_label = be32(6U << 28 | reply->dscp << 22 | reply->flow_label),
		.payload_length = be16(end - offset - sizeof(ip)),
		.next = next,
		.hop_limit = reply_hop_limit(reply),
		.src = { reply->pair[1].words[0], reply->pair[1].words[1] },
		.dst = { to->words[0], to->words[1] },
	};

	return frame_store(ctx, offset, &ip, sizeof(ip));
}

FP_INLINE bool reply_put_ipv4(fp_ctx *ctx, const struct reply *reply, __u32 offset, __u32 end)
{
	_Alignas(__u32) struct fp_ipv4 ip = {
		.version_ihl = 0x45,
		.tos = reply->dscp << 2,
		.length = be16(end - offset),
		.id = reply->hop_limit ? fp_random() : 0,
		.fragment = be16(FP_IPV4_DONT_FRAGMENT),
		.ttl = reply_hop_limit(reply),
		.protocol = FP_PROTO_UDP,
		.src = be32(be64(reply->pair[1].words[1])),
		.dst = be32(be64(reply->pair[0].words[1])),
	};

	ip.checksum = checksum_finish(words_sum(&ip, sizeof(ip)));
	return frame_store(ctx, offset, &ip, sizeof(ip));
}

/* A reduced SRH, whose list runs from the last segment to the second. */
FP_GLOBAL int reply_put_srh(fp_ctx *ctx, const struct reply *reply, __u32 offset, __u32 entries)
{
	struct fp_srh srh = {
		.next = FP_PROTO_UDP,
		.length = 2 * entries,
		.type = FP_ROUTING_SRH,
		.segments_left = entries,
		.last_entry = entries - 1,
	};

	if (!reply)
		return false;
	if (reply->encapsulated)
		srh.next = FP_PROTO_IPV6;
	else if (!frame_store(ctx, offset + sizeof(srh), &reply->pair[0], sizeof(union fp_addr)))
		return false;
	for (__u32 i = 1; i < MAX_RETURN_SEGMENTS && i < reply->segment_count; i++)
		if (!frame_store(ctx, offset + sizeof(srh) + (entries - i) * sizeof(union fp_addr),
				 &reply->segments[i], sizeof(union fp_addr)))
			return false;
	return frame_store(ctx, offset, &srh, sizeof(srh));
}

/* Writes the headers between Ethernet and UDP. */
FP_GLOBAL int reply_put_ip(fp_ctx *ctx, const struct reply *reply, __u32 udp_offset, __u32 end)
{
	__u32 entries;

	if (!reply)
		return false;
	if (!reply->ipv6)
		return reply_put_ipv4(ctx, reply, reply->outer_offset, end);
	entries = reply_srh_entries(reply, reply->segment_count);
	if (reply->segment_count &&
	    (!reply_put_ipv6(ctx, reply, reply->outer_offset, end,
			     entries ? FP_PROTO_ROUTING : FP_PROTO_IPV6, &reply->segments[0]) ||
	     (entries &&
	      !reply_put_srh(ctx, reply, reply->outer_offset + sizeof(struct fp_ipv6), entries))))
		return false;
	if (reply->segment_count && !reply->encapsulated)
		return true;
	return reply_put_ipv6(ctx, reply, udp_offset - sizeof(struct fp_ipv6), end, FP_PROTO_UDP,
			      &reply->pair[0]);
}

/* The VLAN tags stay, but the packet behind them may now be the inner one. */
FP_INLINE bool reply_put_eth(fp_ctx *ctx, const struct reply *reply)
{
	__be16 type = reply->ipv6 ? be16(FP_ETH_IPV6) : be16(FP_ETH_IPV4);
	struct fp_eth request, eth;

	if (!frame_copy(ctx, 0, &request, sizeof(request)))
		return false;
	__builtin_memcpy(eth.dst, request.src, FP_MAC_LEN);
	__builtin_memcpy(eth.src, request.dst, FP_MAC_LEN);
	eth.type = request.type;
	return frame_store(ctx, 0, &eth, sizeof(eth)) &&
	       (!reply->encapsulated ||
		frame_store(ctx, reply->outer_offset - sizeof(type), &type, sizeof(type)));
}

/* `received_ns` and `wall_ns` are one moment, on the monotonic clock and on the reply's. */
FP_GLOBAL int reply_write(fp_ctx *ctx, struct reply *reply, __u64 received_ns, __u64 wall_ns)
{
	__u64 offset, stamp_len;
	long sum;

	if (!reply)
		return false;
	offset = reply->outer_offset + reply_header_len(reply, reply->segment_count);
	stamp_len = reply->payload_len < sizeof(reply->stamp) ? reply->payload_len :
								sizeof(reply->stamp);
	sum = reply->payload_len == stamp_len ?
		      0 :
		      reply_move(ctx, reply->payload_offset + stamp_len, offset + stamp_len,
				 reply->payload_len - stamp_len);
	fp_opaque(stamp_len);
	if (sum < 0 || stamp_len < FP_TWAMP_REPLY_LEN || stamp_len > sizeof(reply->stamp) ||
	    !reply_put_eth(ctx, reply) ||
	    !reply_put_ip(ctx, reply, offset - sizeof(reply->udp), offset + reply->payload_len))
		return false;

	/* The transmit time is taken last, from the monotonic clock, which never steps. */
	reply->stamp.sent =
		stamp_time(wall_ns + fp_now_ns() - received_ns, stamp_is_ptp(&reply->stamp));
	reply->udp = (struct fp_udp){ reply->udp.dst, reply->udp.src, reply->udp.length };
	if (reply->any_port)
		reply->udp.dst = reply_random_port();
	/* The 0xffff in a mapped IPv4 address adds nothing, so one pseudo-header serves both. */
	reply->udp.checksum = checksum_finish(sum + words_sum(reply->pair, sizeof(reply->pair)) +
					      be16(FP_PROTO_UDP) + reply->udp.length +
					      words_sum((void *)reply + offsetof(struct reply, udp),
							sizeof(reply->udp) + sizeof(reply->stamp)));
	return frame_store(ctx, offset - sizeof(reply->udp),
			   (void *)reply + offsetof(struct reply, udp),
			   sizeof(reply->udp) + stamp_len);
}
