/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * A RoCE packet arrives. Every one is counted and moves two per-CPU countdowns: one of packets,
 * for the sample, and one of bytes, for the incast detector. Only when one of them runs out do
 * we read the clock or touch memory that other CPUs share.
 */
#pragma once

#include "kern/env.h"
#include "kern/event.h"
#include "kern/flow.h"
#include "kern/incast.h"
#include "kern/packet.h"
#include "kern/port.h"

#define IDLE_QUANTUM_BYTES (1U << 20)

FP_INLINE bool roce_is_nak(const struct packet *pkt)
{
	return pkt->syndrome == FP_AETH_NAK || pkt->opcode == FP_OP_MRC_NACK;
}

/* Copies the headers for the listeners. */
FP_INLINE void sample_mirror(fp_ctx *ctx, const struct packet *pkt, struct fp_feed *feed,
			     struct fp_sample *sample)
{
	__u64 len = frame_len(ctx);
	struct fp_bth bth;

	if (sample->frame_len < len)
		sample->frame_len = len;
	if (len > FP_SAMPLE_BYTES)
		len = FP_SAMPLE_BYTES;
	fp_opaque(len);
	if (len < sizeof(struct fp_eth) || len > FP_SAMPLE_BYTES ||
	    !frame_copy(ctx, 0, sample->data, len) ||
	    !frame_copy(ctx, pkt->payload_offset, &bth, sizeof(bth)))
		return;
	sample->record.kind = FP_RECORD_SAMPLE;
	sample->record.port = port_of(frame_ifindex(ctx));
	sample->psn = be32(bth.psn) & FP_BTH_24_BITS;
	sample->captured = len;
	feed_write(feed, &sample->record, sizeof(*sample));
}

/* Uniform on 1 .. 2 * rate - 1. A fixed stride would lock on to periodic traffic. */
FP_INLINE __u32 sample_draw_skip(__u32 rate)
{
	return 1 + (((__u64)fp_random() * (2 * rate - 1)) >> 32);
}

FP_GLOBAL int sample_take(fp_ctx *ctx, const struct packet *pkt, __u32 bytes)
{
	struct fp_feed *feed = fp_lookup(feed, 0);
	struct fp_cpu *cpu = fp_this_cpu();
	struct fp_sample *sample;
	union fp_addr pair[2];

	if (!pkt || !feed || !cpu)
		return 0;
	cpu->sample_skip = sample_draw_skip(cpu->sample_rate);
	if (!packet_addresses(ctx, pkt, pair))
		return 0;

	sample = &cpu->sample;
	sample->record.time_ns = fp_now_ns();
	sample->src = pair[0];
	sample->dst = pair[1];
	sample->qp = pkt->qp;
	sample->rate = cpu->sample_rate;
	sample->frame_len = bytes;
	sample->opcode = pkt->opcode;
	sample->marked = pkt->marked;
	cpu->counters.samples++;
	flow_account(sample, roce_is_nak(pkt) || pkt->syndrome == FP_AETH_RNR_NAK);
	if (feed_wants(feed, FP_RECORD_SAMPLE, sample->record.time_ns))
		sample_mirror(ctx, pkt, feed, sample);
	return 0;
}

/*
 * A meter has filled, and the packet that filled it is credited with all it holds. For a pair
 * with a meter to itself that is exact. Pairs that share one are each credited, on average,
 * with their own share, because the limit is random; so meters need no keys.
 */
FP_GLOBAL int meter_empty(fp_ctx *ctx, const struct packet *pkt, struct fp_meter *meter)
{
	const struct fp_config *config = fp_lookup(config, 0);
	__u32 index = port_of(frame_ifindex(ctx));
	__u32 quantum = IDLE_QUANTUM_BYTES;
	const struct fp_port *port;
	union fp_addr pair[2];

	if (!pkt || !meter || !config)
		return 0;
	port = &config->ports[fp_bound(index, FP_MAX_PORTS)];
	if (index < FP_MAX_PORTS && port->window_ns && packet_addresses(ctx, pkt, pair)) {
		struct incast_credit credit = {
			.src = pair[0],
			.dst = pair[1],
			.now_ns = fp_now_ns(),
			.bytes = meter->bytes,
			.port = index,
		};

		/* Another CPU has the destination. Rather than wait, come back with the next
		 * packet. */
		if (!incast_account(&credit))
			return 0;
		quantum = port->quantum_bytes;
	}
	meter->bytes = 0;
	meter->limit = quantum / 2 + (((__u64)fp_random() * quantum) >> 32);
	return 0;
}

FP_INLINE void roce_receive(fp_ctx *ctx, const struct fp_config *config, struct fp_cpu *cpu,
			    const struct packet *pkt)
{
	struct fp_meter *meter = &cpu->meters[pkt->pair_hash >> (32 - FP_METER_BITS)];
	__u32 bytes = frame_wire_len(ctx, pkt->claimed_len);
	__u32 rate = config->sample_rate;

	cpu->counters.opcodes[pkt->opcode]++;
	cpu->counters.roce_bytes += bytes;
	cpu->counters.ecn_marks += pkt->marked;
	if (unlikely(roce_is_nak(pkt)))
		cpu->counters.naks++;
	else if (unlikely(pkt->syndrome == FP_AETH_RNR_NAK))
		cpu->counters.rnr_naks++;

	meter->bytes += bytes;
	if (unlikely(meter->bytes >= meter->limit))
		meter_empty(ctx, pkt, meter);

	if (unlikely(cpu->sample_rate != rate)) {
		cpu->sample_rate = rate;
		cpu->sample_skip = sample_draw_skip(rate);
	}
	if (rate && unlikely(!--cpu->sample_skip))
		sample_take(ctx, pkt, bytes);
}
