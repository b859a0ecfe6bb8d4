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

/* Gives the CPU's credit the limits of the port that its sample is for. Returns false if it has
 * none. */
FP_GLOBAL int credit_metered(__u64 bytes)
{
	const struct fp_collector *collector = fp_lookup(collector, 0);
	const struct fp_config *config = fp_lookup(config, 0);
	struct fp_cpu *cpu = fp_this_cpu();
	const struct fp_agent *agent;

	if (!collector || !config || !cpu || cpu->sample.record.port >= FP_MAX_PORTS)
		return false;
	if (cpu->sample.vantage == FP_SEEN_MIRRORED) {
		agent = agent_at(cpu->sample.point.agent);
		cpu->credit = credit_of(agent && agent->metering.speed_bps ? &agent->metering :
									     &collector->usual,
					bytes);
	} else {
		cpu->credit = credit_of(
			&config->ports[fp_bound(cpu->sample.record.port, FP_MAX_PORTS)].metering,
			bytes);
	}
	sample_aim(false);
	return cpu->credit.window_ns != 0;
}

/*
 * A meter has filled, and the packet that filled it is credited with all it holds. For a pair
 * with a meter to itself that is exact. Pairs that share one are each credited, on average,
 * with their own share, because the limit is random; so meters need no keys.
 */
FP_GLOBAL int meter_empty(fp_ctx *ctx, const struct packet *pkt, struct fp_meter *meter)
{
	const struct fp_cpu *cpu = fp_this_cpu();
	__u64 quantum = IDLE_QUANTUM_BYTES;

	if (!meter || !cpu)
		return 0;
	if (sample_describe(ctx, pkt, 0) && credit_metered(meter->bytes)) {
		/* Another CPU has the port. Rather than wait, come back with the next packet. */
		if (!incast_account())
			return 0;
		quantum = cpu->credit.quantum_bytes;
	}
	meter->bytes = 0;
	meter->limit = quantum / 2 + ((fp_random() * quantum) >> 32);
	return 0;
}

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
		    credit_metered(0))
			sample_blame_senders(cpu->credit.speed_bps);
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
