/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Finds the RoCE or STAMP header in a frame:
 *
 *	Ethernet [VLAN [VLAN]] { IPv4 | IPv6 [extensions] [IPv4 | IPv6 [extensions]] } UDP
 *
 * Each step returns PARSE_ON or the reason to stop.
 */
#pragma once

#include "kern/env/env.h"

#define PARSE_ON FP_REASON_COUNT
/* From parse() only: RoCE may lie inside VXLAN, which vxlan_open() looks for. */
#define PARSE_VXLAN (FP_REASON_COUNT + 1)
/* Likewise: it is ICMP, which may answer the tracer. */
#define PARSE_ICMP (FP_REASON_COUNT + 2)
#define MAX_VLAN_TAGS 2
#define MAX_EXTENSIONS 3

struct cursor {
	const void *start;
	const void *end;
	__u64 offset;
	__u8 next; /* the IP protocol at offset */
};

/* What the parser learnt. Addresses stay in the frame: few packets need them. */
struct packet {
	__u32 claimed_len; /* of the frame, by its outer IP header */
	__u32 pair_hash;   /* of the innermost source and destination */
	__u32 qp;
	__u32 vni; /* 0 outside VXLAN */
	__u16 outer_offset;
	__u16 ip_offset; /* of the innermost IP header */
	__u16 payload_offset;
	__u8 ipv6;
	__u8 marked;	 /* either IP header says congestion experienced */
	__u8 in_transit; /* an SRH has segments left */
	__u8 reflected;	 /* the source port is a reflector's */
	__u8 opcode;
	__u8 syndrome; /* of a NAK, or an MRC NACK's reason; else 0 */
	__u8 trimmed;  /* the packet is shorter than its UDP header says */
	__u8 resent;   /* MRC's retransmission bit is set */
	__u8 dscp;     /* of the outer header, which selects the queue */
	__u8 vantage;  /* enum fp_vantage; set by the caller */
};

/* The `size` bytes at the cursor, or NULL. */
FP_INLINE const void *cursor_peek(struct cursor *cur, const __u32 size)
{
	__u64 offset = cur->offset;
	const void *header;

	fp_opaque(offset);
	if (offset > FP_MAX_PARSE - size)
		return NULL;
	header = cur->start + offset;
	fp_opaque(header);
	return header + size <= cur->end ? header : NULL;
}

/* Why cursor_peek() failed: the frame ended, or its headers exceed FP_MAX_PARSE. */
FP_INLINE enum fp_reason cursor_failure(const struct cursor *cur, const __u32 size,
					enum fp_reason truncated)
{
	return cur->offset > FP_MAX_PARSE - size ? FP_REASON_TOO_DEEP : truncated;
}

FP_INLINE bool reason_is_truncation(enum fp_reason reason)
{
	return reason >= FP_REASON_SHORT_ETH && reason <= FP_REASON_SHORT_AETH;
}

/*
 * These two run for every RoCE packet, so they use one multiplication an address and not fp_mix().
 * Addresses differ mostly in their last bytes, which the byte swap puts where they spread best.
 */
FP_INLINE __u32 ipv4_pair_hash(const struct fp_ipv4 *ip)
{
	return be32(ip->src) * 0x9e3779b9U + be32(ip->dst) * 0x6659fd93U;
}

FP_INLINE __u32 ipv6_pair_hash(const struct fp_ipv6 *ip)
{
	return (be64(ip->src[0] + 2 * ip->src[1]) * 0x9e3779b97f4a7c15ULL +
		be64(ip->dst[0] + 2 * ip->dst[1]) * 0xd6e8feb86659fd93ULL) >>
	       32;
}

/* Whether the UDP port is RoCE's, even if the frame ends within the transport header. */
FP_INLINE bool reason_shows_roce(enum fp_reason reason)
{
	return reason == FP_REASON_ROCE || reason == FP_REASON_SHORT_BTH ||
	       reason == FP_REASON_SHORT_AETH;
}

FP_INLINE bool udp_is_roce(const struct fp_udp *udp)
{
	return udp->dst == be16(FP_UDP_ROCE) || udp->dst == be16(FP_UDP_MRC);
}

FP_INLINE bool is_vlan(__be16 type)
{
	return type == be16(FP_ETH_VLAN) || type == be16(FP_ETH_QINQ) ||
	       type == be16(FP_ETH_QINQ_OLD);
}

FP_INLINE enum fp_reason parse_eth(struct cursor *cur)
{
	const struct fp_eth *eth = cursor_peek(cur, sizeof(*eth));
	__be16 type;

	if (unlikely(!eth))
		return FP_REASON_SHORT_ETH;
	type = eth->type;
	cur->offset += sizeof(*eth);

	for (int tags = 0; tags < MAX_VLAN_TAGS; tags++) {
		const struct fp_vlan *vlan;

		if (type == be16(FP_ETH_IPV4) || type == be16(FP_ETH_IPV6) || !is_vlan(type))
			break;
		vlan = cursor_peek(cur, sizeof(*vlan));
		if (!vlan)
			return FP_REASON_SHORT_ETH;
		type = vlan->type;
		cur->offset += sizeof(*vlan);
	}

	if (type == be16(FP_ETH_IPV4))
		cur->next = FP_PROTO_IPV4;
	else if (type == be16(FP_ETH_IPV6))
		cur->next = FP_PROTO_IPV6;
	else if (type == be16(FP_ETH_LLDP) || type == be16(FP_ETH_PAUSE))
		return type == be16(FP_ETH_LLDP) ? FP_REASON_LLDP : FP_REASON_PAUSE;
	else
		return is_vlan(type) ? FP_REASON_TOO_DEEP : FP_REASON_OTHER;
	return PARSE_ON;
}

FP_INLINE enum fp_reason parse_ipv4(struct cursor *cur, struct packet *pkt, const bool outer)
{
	const struct fp_ipv4 *ip = cursor_peek(cur, sizeof(*ip));

	if (unlikely(!ip))
		return cursor_failure(cur, sizeof(*ip), FP_REASON_SHORT_IP);
	if (unlikely(ip->version_ihl < 0x45 || ip->version_ihl > 0x4f))
		return FP_REASON_BAD_IP;
	if (ip->protocol != FP_PROTO_UDP && (!outer || ip->protocol != FP_PROTO_GRE))
		return outer && ip->protocol == FP_PROTO_ICMP ? PARSE_ICMP : FP_REASON_OTHER;
	/* A mirrored jumbo frame is often fragmented, and has its headers in the first piece. */
	if (unlikely(ip->fragment & be16(FP_IPV4_FRAGMENT_MASK)) &&
	    (ip->protocol == FP_PROTO_UDP || ip->fragment & be16(FP_IPV4_OFFSET_MASK)))
		return FP_REASON_FRAGMENT;

	if (outer) {
		pkt->claimed_len = cur->offset + be16(ip->length);
		pkt->dscp = ip->tos >> 2;
	}
	pkt->ip_offset = cur->offset;
	pkt->ipv6 = false;
	pkt->marked |= ip->tos & ip->tos >> 1 & 1;
	pkt->pair_hash = ipv4_pair_hash(ip);
	cur->offset += (ip->version_ihl & 0xf) * 4ULL;
	cur->next = ip->protocol;
	return PARSE_ON;
}

FP_INLINE bool is_extension(__u8 next)
{
	return next == FP_PROTO_ROUTING || next == FP_PROTO_HOP_BY_HOP ||
	       next == FP_PROTO_DEST_OPTS;
}

FP_INLINE enum fp_reason parse_extensions(struct cursor *cur, struct packet *pkt)
{
	for (int count = 0; count < MAX_EXTENSIONS && is_extension(cur->next); count++) {
		const struct fp_srh *ext = cursor_peek(cur, sizeof(*ext));

		if (!ext)
			return cursor_failure(cur, sizeof(*ext), FP_REASON_SHORT_EXT);
		pkt->in_transit |= cur->next == FP_PROTO_ROUTING ? ext->segments_left : 0;
		cur->next = ext->next;
		cur->offset += (ext->length + 1) * 8ULL;
	}
	if (is_extension(cur->next))
		return FP_REASON_TOO_DEEP;
	return cur->next == FP_PROTO_FRAGMENT ? FP_REASON_FRAGMENT : PARSE_ON;
}

FP_INLINE enum fp_reason parse_ipv6(struct cursor *cur, struct packet *pkt, const bool outer)
{
	const struct fp_ipv6 *ip = cursor_peek(cur, sizeof(*ip));
	__u32 first;

	if (unlikely(!ip))
		return cursor_failure(cur, sizeof(*ip), FP_REASON_SHORT_IP);
	first = be32(ip->version_class_label);
	if (unlikely(first >> 28 != 6))
		return FP_REASON_BAD_IP;

	if (outer) {
		pkt->claimed_len = cur->offset + sizeof(*ip) + be16(ip->payload_length);
		pkt->dscp = first >> 22 & 63;
	}
	pkt->ip_offset = cur->offset;
	pkt->ipv6 = true;
	pkt->marked |= first >> 20 & first >> 21 & 1;
	pkt->pair_hash = ipv6_pair_hash(ip);
	cur->offset += sizeof(*ip);
	cur->next = ip->next;
	return likely(cur->next == FP_PROTO_UDP) ? PARSE_ON : parse_extensions(cur, pkt);
}

FP_INLINE enum fp_reason parse_ip(struct cursor *cur, struct packet *pkt, const bool outer)
{
	if (cur->next == FP_PROTO_IPV4)
		return parse_ipv4(cur, pkt, outer);
	if (cur->next == FP_PROTO_IPV6)
		return parse_ipv6(cur, pkt, outer);
	pkt->payload_offset = cur->offset;
	if (cur->next == FP_PROTO_ICMPV6)
		return PARSE_ICMP;
	return cur->next == FP_PROTO_GRE ? FP_REASON_MIRROR : FP_REASON_OTHER;
}

/* The UDP length bounds nothing here: a packet trimmed by a switch keeps its original one. */
FP_INLINE enum fp_reason parse_roce(struct cursor *cur, struct packet *pkt)
{
	const struct fp_bth *bth = cursor_peek(cur, sizeof(*bth));
	const struct fp_aeth *aeth;

	if (unlikely(!bth))
		return cursor_failure(cur, sizeof(*bth), FP_REASON_SHORT_BTH);
	cur->offset += sizeof(*bth);
	/* Otherwise what we have read is Ethernet padding. */
	if (unlikely(cur->offset > pkt->claimed_len))
		return FP_REASON_BAD_LENGTH;
	pkt->opcode = bth->opcode;
	pkt->qp = be32(bth->qp) & FP_BTH_24_BITS;

	pkt->resent =
		(pkt->opcode >> 5 == FP_TRANSPORT_MRC) & be32(bth->psn) >> FP_BTH_RESENT_SHIFT;

	if (likely(pkt->opcode != FP_OP_RC_ACK && pkt->opcode != FP_OP_XRC_ACK &&
		   pkt->opcode != FP_OP_MRC_ACK && pkt->opcode != FP_OP_MRC_NACK))
		return FP_REASON_ROCE;
	aeth = cursor_peek(cur, sizeof(*aeth));
	if (!aeth)
		return cursor_failure(cur, sizeof(*aeth), FP_REASON_SHORT_AETH);
	if (pkt->opcode == FP_OP_MRC_NACK)
		pkt->syndrome = aeth->nack_reason ? aeth->nack_reason : 0xff;
	else if (aeth->syndrome & FP_AETH_RNR_NAK)
		pkt->syndrome = aeth->syndrome;
	return FP_REASON_ROCE;
}

FP_INLINE enum fp_reason parse_udp(struct cursor *cur, struct packet *pkt,
				   const struct fp_config *config)
{
	const struct fp_udp *udp = cursor_peek(cur, sizeof(*udp));

	if (unlikely(!udp))
		return cursor_failure(cur, sizeof(*udp), FP_REASON_SHORT_UDP);
	cur->offset += sizeof(*udp);
	pkt->payload_offset = cur->offset;
	if (udp_is_roce(udp)) {
		pkt->trimmed = cur->offset - sizeof(*udp) + be16(udp->length) > pkt->claimed_len;
		return parse_roce(cur, pkt);
	}
	if (unlikely(udp->dst == be16(FP_UDP_VXLAN)))
		return PARSE_VXLAN;
	if (unlikely(udp->dst == config->sflow_port))
		return FP_REASON_SFLOW;
	if (unlikely(udp->dst == config->stamp_port))
		return FP_REASON_REFLECTED;
	pkt->reflected = udp->src == config->stamp_port;
	return udp->dst == config->probe_port || pkt->reflected ? FP_REASON_PROBE : FP_REASON_OTHER;
}

/* FP_REASON_PROBE, _REFLECTED, _SFLOW and _MIRROR mean only that the port or protocol matches. */
FP_INLINE enum fp_reason parse(const void *start, const void *end, struct packet *pkt,
			       const struct fp_config *config)
{
	struct cursor cur = { .start = start, .end = end };
	enum fp_reason reason = parse_eth(&cur);

	pkt->outer_offset = cur.offset;
	if (reason == PARSE_ON)
		reason = parse_ip(&cur, pkt, true);
	if (reason == PARSE_ON && cur.next != FP_PROTO_UDP)
		reason = parse_ip(&cur, pkt, false);
	if (reason != PARSE_ON)
		return reason;
	return cur.next == FP_PROTO_UDP ? parse_udp(&cur, pkt, config) : FP_REASON_OTHER;
}

/*
 * Parses the first `len` bytes of the CPU's scratch. Every copy of a frame comes through here: an
 * inlined parser costs the 6.1 verifier so much that a program has room for few of them.
 */
FP_GLOBAL int parse_scratch(struct packet *pkt, __u64 len)
{
	const struct fp_config *config = fp_lookup(config, 0);
	const struct fp_cpu *cpu = fp_this_cpu();

	fp_opaque(len);
	if (!config || !cpu || !pkt || len > FP_MAX_PARSE)
		return FP_REASON_SHORT_ETH;
	return parse(cpu->scratch, (const void *)cpu->scratch + len, pkt, config);
}
