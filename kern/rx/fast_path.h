/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * The fast path. Nearly every frame has at most one tag, no option or extension header, is not for
 * us, and ends neither of RoCE's countdowns. Here such a frame is read at constant offsets and
 * counted, with nothing on the stack. Each function returns false, having changed nothing, for a
 * frame that needs more; receive() then parses it in full. The native build has no fast path.
 */
#pragma once

#include "kern/env/generation.h"
#include "kern/roce/roce.h"
#include "kern/rx/parse_frame.h"

/* The low bits of every transport's acknowledgement. */
#define OPERATION_ACK 0x11
#define FAST_PATH_LEAST_LEN \
	(sizeof(struct fp_eth) + sizeof(struct fp_vlan) + sizeof(struct fp_ipv6))

struct fast_path {
	fp_ctx *ctx;
	struct fp_cpu *cpu;
	const void *start, *end; /* of the frame, or of a copy of its headers */
};

FP_INLINE bool fast_path_other(const struct fast_path *self)
{
	self->cpu->counters.reasons[FP_REASON_OTHER]++;
	return true;
}

/* Rules out most of an overlay's traffic at a glance, since opening VXLAN takes a copy. */
FP_INLINE bool vxlan_holds_tcp(const struct fp_vxlan *vxlan, const void *end)
{
	const struct fp_eth *eth = (const void *)(vxlan + 1);
	const struct fp_ipv4 *ipv4 = (const void *)(eth + 1);
	const struct fp_ipv6 *ipv6 = (const void *)(eth + 1);

	if ((const void *)(ipv4 + 1) > end)
		return false;
	return (eth->type == be16(FP_ETH_IPV4) && ipv4->protocol == FP_PROTO_TCP) ||
	       (eth->type == be16(FP_ETH_IPV6) && ipv6->next == FP_PROTO_TCP);
}

FP_INLINE bool fast_path_udp(const struct fast_path *self, const struct fp_udp *udp)
{
	const struct fp_config *config = fp_lookup(config, 0);

	if (unlikely(udp->dst == be16(FP_UDP_VXLAN)))
		return vxlan_holds_tcp((const void *)(udp + 1), self->end) && fast_path_other(self);
	return config && udp->dst != config->probe_port && udp->dst != config->sflow_port &&
	       udp->dst != config->stamp_port && udp->src != config->stamp_port &&
	       fast_path_other(self);
}

/* Whether the packet is neither a NAK nor a retransmission. */
FP_INLINE bool bth_is_ordinary(const struct fp_bth *bth)
{
	const struct fp_aeth *aeth = (const void *)(bth + 1);

	if (unlikely(bth->opcode >> 5 == FP_TRANSPORT_MRC) &&
	    (bth->opcode == FP_OP_MRC_NACK || bth->psn & be32(1U << FP_BTH_RESENT_SHIFT)))
		return false;
	return likely((bth->opcode & 0x1f) != OPERATION_ACK) || !(aeth->syndrome & FP_AETH_RNR_NAK);
}

/*
 * Whether the RoCE packet at `udp_offset` is whole, ordinary and not to be sampled. `len` is the
 * frame's, by its outer IP header. It is checked early, as that may call a helper and spill
 * registers.
 */
FP_INLINE bool fast_path_takes_roce(const struct fast_path *self, const __u32 udp_offset, __u32 len)
{
	const struct fp_udp *udp = self->start + udp_offset;
	const struct fp_bth *bth = (const void *)(udp + 1);
	const __u32 headers = udp_offset + sizeof(*udp) + sizeof(*bth) + sizeof(struct fp_aeth);

	return likely(self->start + headers <= self->end && frame_wire_len(self->ctx, len) == len &&
		      len >= headers && udp_offset + be16(udp->length) == len &&
		      bth_is_ordinary(bth) && self->cpu->sample_skip != 1);
}

/* A change of the sampling rate is noticed when a meter next fills. */
FP_INLINE bool fast_path_meter(struct fp_cpu *cpu, __u32 pair_hash, __u32 len)
{
	struct fp_meter *meter = meter_of(cpu, pair_hash);

	if (unlikely(meter->bytes + len >= meter->limit))
		return false;
	meter->bytes += len;
	cpu->sample_skip--;
	cpu->counters.reasons[FP_REASON_ROCE]++;
	return true;
}

/* Whether a packet that is not UDP can be neither a mirrored frame nor an answer to the tracer. */
FP_INLINE bool ipv4_is_foreign(const struct fp_ipv4 *ip)
{
	const struct fp_icmp *icmp = (const void *)(ip + 1);

	if (likely(ip->protocol == FP_PROTO_TCP))
		return true;
	return ip->protocol == FP_PROTO_ICMP ? icmp->type != FP_ICMP_TIME_EXCEEDED :
					       ip->protocol != FP_PROTO_GRE;
}

FP_INLINE bool fast_path_ipv4(const struct fast_path *self, const __u32 offset)
{
	const struct fp_ipv4 *ip = self->start + offset;
	const struct fp_udp *udp = (const void *)(ip + 1);
	__u32 len;

	if (unlikely(ip->version_ihl != 0x45))
		return false;
	if (ip->protocol != FP_PROTO_UDP)
		return ipv4_is_foreign(ip) && fast_path_other(self);
	if (unlikely(ip->fragment & be16(FP_IPV4_FRAGMENT_MASK)))
		return false;
	if (!udp_is_roce(udp))
		return fast_path_udp(self, udp);
	len = offset + be16(ip->length);
	if (!fast_path_takes_roce(self, offset + sizeof(*ip), len) ||
	    !fast_path_meter(self->cpu, ipv4_pair_hash(ip), len))
		return false;
	roce_count(self->cpu, *(const __u8 *)(udp + 1), ip->tos >> 2, len,
		   (ip->tos & FP_ECN_MASK) == FP_ECN_CE);
	return true;
}

FP_INLINE bool ipv6_is_marked(const struct fp_ipv6 *ip)
{
	return (ip->version_class_label & be32(FP_ECN_MASK << 20)) == be32(FP_ECN_CE << 20);
}

/* `ip` is the outer header or the one right behind it, and lies at `offset`. */
FP_INLINE bool fast_path_ipv6(const struct fast_path *self, const __u32 outer_offset,
			      const __u32 offset)
{
	const struct fp_ipv6 *outer = self->start + outer_offset, *ip = self->start + offset;
	const struct fp_udp *udp = (const void *)(ip + 1);
	__u32 len;

	if (unlikely((const void *)(udp + 1) > self->end || *(const __u8 *)ip >> 4 != 6))
		return false;
	if (ip->next != FP_PROTO_UDP)
		return ip->next == FP_PROTO_TCP && fast_path_other(self);
	if (!udp_is_roce(udp))
		return fast_path_udp(self, udp);
	len = outer_offset + sizeof(*ip) + be16(outer->payload_length);
	if (!fast_path_takes_roce(self, offset + sizeof(*ip), len) ||
	    !fast_path_meter(self->cpu, ipv6_pair_hash(ip), len))
		return false;
	roce_count(self->cpu, *(const __u8 *)(udp + 1), be32(outer->version_class_label) >> 22, len,
		   ipv6_is_marked(outer) || ipv6_is_marked(ip));
	return true;
}

/* The IP header lies at `offset`, right behind its EtherType. */
FP_INLINE bool fast_path_ip(const struct fast_path *self, const __u32 offset)
{
	const struct fp_ipv6 *outer = self->start + offset;
	__be16 type = ((const __be16 *)outer)[-1];

	if (type == be16(FP_ETH_IPV4))
		return fast_path_ipv4(self, offset);
	if (type != be16(FP_ETH_IPV6))
		return false;
	if (outer->next != FP_PROTO_IPV6)
		return fast_path_ipv6(self, offset, offset);
	return *(const __u8 *)outer >> 4 == 6 &&
	       fast_path_ipv6(self, offset, offset + sizeof(*outer));
}

/* The first FAST_PATH_LEAST_LEN bytes must be there. */
FP_INLINE bool fast_path_eth(const struct fast_path *self)
{
	const struct fp_eth *eth = self->start;

	if (likely(eth->type != be16(FP_ETH_VLAN)))
		return fast_path_ip(self, sizeof(*eth));
	return fast_path_ip(self, sizeof(*eth) + sizeof(struct fp_vlan));
}

/* For a frame whose headers are not linear, as mlx5's are not at jumbo MTU. */
FP_INLINE bool fast_path_receive_copy(fp_ctx *ctx, struct fp_cpu *cpu)
{
	struct fast_path self = { ctx, cpu };
	__u64 len = USUAL_HEADERS;

	if (unlikely(!frame_copy(ctx, 0, cpu->scratch, len))) {
		len = fp_chunk(frame_len(ctx), USUAL_HEADERS);
		if (len < FAST_PATH_LEAST_LEN || !frame_copy(ctx, 0, cpu->scratch, len))
			return false;
	}
	self.start = cpu->scratch;
	self.end = self.start + len;
	if (!fast_path_eth(&self))
		return false;
	self.cpu->counters.copied++;
	return true;
}

FP_INLINE bool fast_path_receive(fp_ctx *ctx)
{
	struct fast_path self = { ctx, fp_this_cpu() };

	if (unlikely(!self.cpu || !generation_is_current()))
		return false;
	self.start = frame_start(ctx);
	self.end = frame_linear_end(ctx);
	if (unlikely(self.start + FAST_PATH_LEAST_LEN > self.end))
		return self.start + sizeof(struct fp_eth) >= self.end &&
		       fast_path_receive_copy(ctx, self.cpu);
	return fast_path_eth(&self);
}
