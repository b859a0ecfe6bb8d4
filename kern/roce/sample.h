/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* One packet in full: what the flow table, the incast detector and the listeners are told of it. */
#pragma once
#include "kern/env/event.h"
#include "kern/incast/incast.h"
#include "kern/roce/flow.h"
#include "kern/rx/packet.h"
#include "kern/rx/port.h"

/* Fills in the CPU's sample. The caller sets the rate, and the point of a switch's sample. */
FP_GLOBAL int sample_describe(fp_ctx *ctx, const struct packet *pkt, __u32 bytes)
{
	struct fp_cpu *cpu = fp_this_cpu();
	struct fp_sample *sample;
	struct fp_bth bth = {};
	struct fp_udp udp;
	__u8 outer[12];

	if (!pkt || !cpu || !packet_addresses(ctx, pkt, cpu->sample.pair) ||
	    !frame_copy(ctx, pkt->outer_offset, outer, sizeof(outer)) ||
	    !frame_copy(ctx, pkt->payload_offset - sizeof(udp), &udp, sizeof(udp)))
		return false;
	frame_copy(ctx, pkt->payload_offset, &bth, sizeof(bth));
	sample = &cpu->sample;
	if (pkt->vantage < FP_SEEN_MIRRORED)
		sample->point = (struct fp_point){};
	if (pkt->vantage != FP_SEEN_BY_SFLOW) {
		sample->record.time_ns = fp_now_ns();
		sample->record.port = port_of(frame_ifindex(ctx));
	}
	sample->record.kind = FP_RECORD_SAMPLE;
	sample->vantage = pkt->vantage;
	sample->qp = pkt->qp;
	sample->vni = pkt->vni;
	sample->psn = be32(bth.psn) & FP_BTH_24_BITS;
	sample->frame_len = bytes;
	sample->opcode = pkt->opcode;
	sample->syndrome = pkt->syndrome;
	sample->marked = pkt->marked;
	sample->trimmed = pkt->trimmed;
	sample->resent = pkt->resent;
	sample->dscp = pkt->dscp;
	sample->port = be16(udp.dst);
	sample->udp_len = be16(udp.length);
	sample->entropy =
		be16(udp.src) | (outer[0] >> 4 == 6 ? (__u32)outer[2] << 24 | outer[3] << 16 : 0);
	sample->ttl = outer[0] >> 4 == 6 ? outer[offsetof(struct fp_ipv6, hop_limit)] :
					   outer[offsetof(struct fp_ipv4, ttl)];
	return true;
}

FP_INLINE __be16 ip_ethertype(__u8 first)
{
	return first >> 4 == 6 ? be16(FP_ETH_IPV6) : be16(FP_ETH_IPV4);
}

/* Hands the CPU's sample and its frame to the listeners. `bth_offset` is 0 unless it is RoCE. */
FP_GLOBAL int sample_publish(fp_ctx *ctx, __u32 bth_offset)
{
	struct fp_feed *feed = fp_lookup(feed, 0);
	struct fp_cpu *cpu = fp_this_cpu();
	struct fp_inner frame = { .len = frame_len(ctx) };
	struct fp_sample *sample;
	__u64 len, lead;

	if (!feed || !cpu || !feed_wants(feed, cpu->sample.record.kind, cpu->sample.record.time_ns))
		return 0;
	sample = &cpu->sample;
	if (sample->vantage >= FP_SEEN_MIRRORED)
		frame = cpu->inner;
	else if (sample->frame_len < frame.len)
		sample->frame_len = frame.len;
	/* Listeners always get Ethernet, so the bytes before bare IP become such a header. */
	lead = frame.bare_ip ? sizeof(struct fp_eth) : 0;
	len = frame.len ? fp_chunk(frame.len + lead, FP_SAMPLE_BYTES) : 0;
	if (len &&
	    !frame_copy(ctx, frame.offset - lead, sample->data, fp_chunk(len, FP_SAMPLE_BYTES)))
		return 0;
	if (lead)
		*(struct fp_eth *)sample->data = (struct fp_eth){
			.type = ip_ethertype(sample->data[sizeof(struct fp_eth)])
		};
	sample->captured = len;
	sample->bth_offset = bth_offset ? bth_offset - frame.offset + lead : 0;
	feed_write(feed, &sample->record, sizeof(*sample));
	return 0;
}

/* Keys the CPU's batch to the port that its sample leaves by or, for `reverse`, that replies do. */
FP_GLOBAL int batch_choose_port(__u32 reverse)
{
	struct fp_cpu *cpu = fp_this_cpu();
	const struct fp_sample *sample;
	struct fp_egress_key *key;

	if (!cpu)
		return 0;
	sample = &cpu->sample;
	key = &cpu->credit.key;
	key->addr = reverse ? sample->src : sample->dst;
	if (sample->vantage == FP_SEEN_BY_SFLOW) {
		key->kind = FP_EGRESS_SFLOW;
		key->addr = sample->point.address;
		key->index = reverse ? sample->point.input : sample->point.output;
	} else if (sample->point.trunk) {
		*key = (struct fp_egress_key){ .index = sample->point.agent,
					       .kind = FP_EGRESS_TRUNK };
	} else if (sample->vantage == FP_SEEN_MIRRORED) {
		key->kind = FP_EGRESS_MIRRORED;
		key->index = sample->point.agent;
	} else {
		key->kind = FP_EGRESS_LOCAL;
		key->index = sample->record.port;
	}
	return 0;
}

/* Gives the CPU's sample, which has its rate, to the flow table and the listeners. */
FP_GLOBAL int sample_account(fp_ctx *ctx, __u32 bth_offset)
{
	struct fp_cpu *cpu = fp_this_cpu();

	if (!cpu)
		return 0;
	flow_account(&cpu->sample);
	if (cpu->sample.opcode == FP_OP_CNP) {
		batch_choose_port(true);
		incast_note(cpu->sample.rate, 0);
	}
	return sample_publish(ctx, bth_offset);
}

/*
 * An MRC fabric has no last-hop ECN. Its sign of incast is a receiver that NACKs packets which were
 * trimmed at the last hop, and such a NACK has the UDP length of the packet that it is about.
 */
FP_INLINE int sample_account_trimming(__u64 speed_bps)
{
	struct fp_cpu *cpu = fp_this_cpu();
	union fp_addr receiver;

	if (!cpu || !speed_bps)
		return 0;
	receiver = cpu->sample.src;
	cpu->sample.src = cpu->sample.dst;
	cpu->sample.dst = receiver;
	cpu->credit = (struct fp_byte_batch){
		.key = { .addr = receiver, .kind = FP_EGRESS_TRIMMING },
		.bytes = cpu->sample.udp_len,
		.speed_bps = speed_bps / FP_TRIMMING_SLOWDOWN,
		.quantum_bytes = cpu->sample.udp_len,
	};
	return incast_account();
}
