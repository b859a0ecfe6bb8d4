/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * A RoCE packet arrives, whole or mirrored. Every one is counted and moves two per-CPU countdowns:
 * one of packets, for the sample, and one of bytes, for the incast detector. Only when one of them
 * runs out do we read the clock or touch memory that other CPUs share.
 */
#pragma once
#include "kern/collector/agent.h"
#include "kern/roce/sample.h"

#define IDLE_QUANTUM_BYTES (1U << 20)

/* Uniform on 1 .. 2 * rate - 1. A fixed stride would lock on to periodic traffic. */
FP_INLINE __u32 sample_draw_skip(__u32 rate)
{
	return 1 + (((__u64)fp_random() * (2 * rate - 1)) >> 32);
}

FP_GLOBAL int sample_take(fp_ctx *ctx, const struct packet *pkt, __u32 bytes)
{
	struct fp_cpu *cpu = fp_this_cpu();

	if (!pkt || !cpu)
		return 0;
	cpu->sample_skip = sample_draw_skip(cpu->sample_rate);
	if (!sample_describe(ctx, pkt, bytes))
		return 0;
	cpu->sample.rate = cpu->sample_rate;
	cpu->counters.samples++;
	return sample_account(ctx, pkt->payload_offset);
}

FP_INLINE void sample_count_down(fp_ctx *ctx, const struct fp_config *config, struct fp_cpu *cpu,
				 const struct packet *pkt, __u32 bytes)
{
	__u32 rate = config->sample_rate;

	if (unlikely(cpu->sample_rate != rate)) {
		cpu->sample_rate = rate;
		cpu->sample_skip = sample_draw_skip(rate);
	}
	if (unlikely(!--cpu->sample_skip) && rate)
		sample_take(ctx, pkt, bytes);
}

/*
 * Makes the CPU's batch, for the port that its sample goes to. Returns false if that has no speed.
 */
FP_GLOBAL int batch_from_meter(__u64 bytes)
{
	const struct fp_collector *collector = fp_lookup(collector, 0);
	const struct fp_config *config = fp_lookup(config, 0);
	struct fp_cpu *cpu = fp_this_cpu();
	const struct fp_agent *agent;

	if (!collector || !config || !cpu || cpu->sample.record.port >= FP_MAX_PORTS)
		return false;
	if (cpu->sample.vantage == FP_SEEN_MIRRORED) {
		agent = agent_at(cpu->sample.point.agent);
		cpu->credit = metered_batch(agent && agent->metering.speed_bps ? &agent->metering :
										 &collector->usual,
					    bytes);
	} else {
		cpu->credit = metered_batch(
			&config->ports[fp_bound(cpu->sample.record.port, FP_MAX_PORTS)].metering,
			bytes);
	}
	batch_choose_port(false);
	return cpu->credit.window_ns != 0;
}

/*
 * A meter has filled, and the packet that filled it stands for all that it holds. For a pair
 * with a meter to itself that is exact. Pairs that share one each get their own share on
 * average, because the limit is random; so meters need no keys.
 */
FP_GLOBAL int meter_empty(fp_ctx *ctx, const struct packet *pkt, struct fp_meter *meter)
{
	const struct fp_cpu *cpu = fp_this_cpu();
	__u64 quantum = IDLE_QUANTUM_BYTES;

	if (!meter || !cpu)
		return 0;
	if (sample_describe(ctx, pkt, 0) && batch_from_meter(meter->bytes)) {
		/* Another CPU has the port. Rather than wait, come back with the next packet. */
		if (!incast_account())
			return 0;
		quantum = cpu->credit.quantum_bytes;
	}
	meter->bytes = 0;
	meter->limit = quantum / 2 + ((fp_random() * quantum) >> 32);
	return 0;
}

/* Counts a NAK, a trimmed packet or a retransmission. */
FP_GLOBAL int roce_note_trouble(fp_ctx *ctx, const struct packet *pkt)
{
	struct fp_cpu *cpu = fp_this_cpu();
	struct fp_counters *counters;

	if (!pkt || !cpu)
		return 0;
	counters = &cpu->counters;
	counters->resent += pkt->resent;
	if (pkt->opcode == FP_OP_MRC_NACK) {
		counters->naks++;
		counters->nack_reasons[fp_bound(pkt->syndrome < 32 ? pkt->syndrome : 0, 32)]++;
		if (pkt->syndrome == FP_NACK_TRIMMED_LAST_HOP && sample_describe(ctx, pkt, 0) &&
		    batch_from_meter(0))
			sample_account_trimming(cpu->credit.speed_bps);
	} else if ((pkt->syndrome & FP_AETH_KIND_MASK) == FP_AETH_NAK) {
		counters->naks++;
		counters->nak_codes[fp_bound(pkt->syndrome, 32)]++;
	} else if (pkt->syndrome) {
		counters->rnr_naks++;
	} else {
		counters->trimmed += pkt->trimmed;
	}
	return 0;
}

FP_INLINE struct fp_meter *meter_of(struct fp_cpu *cpu, __u32 pair_hash)
{
	return &cpu->meters[pair_hash >> (32 - FP_METER_BITS)];
}

FP_INLINE void roce_count(struct fp_cpu *cpu, __u8 opcode, __u32 dscp, __u32 bytes, bool marked)
{
	struct fp_class_counters *class = &cpu->counters.classes[fp_bound(dscp, 64)];

	cpu->counters.opcodes[opcode]++;
	class->packets++;
	class->bytes += bytes;
	if (unlikely(marked))
		class->ecn_marks++;
}

FP_INLINE void roce_receive(fp_ctx *ctx, const struct fp_config *config, struct fp_cpu *cpu,
			    const struct packet *pkt, __u32 bytes)
{
	struct fp_meter *meter = meter_of(cpu, pkt->pair_hash);

	roce_count(cpu, pkt->opcode, pkt->dscp, bytes, pkt->marked);
	if (unlikely(pkt->syndrome | pkt->trimmed | pkt->resent))
		roce_note_trouble(ctx, pkt);

	meter->bytes += bytes;
	if (unlikely(meter->bytes >= meter->limit))
		meter_empty(ctx, pkt, meter);
	sample_count_down(ctx, config, cpu, pkt, bytes);
}
