/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * What a flow sample says of its data source, and so of the samples that never came: the source's
 * `drops`, and its pool of packets that could have been sampled.
 */
#pragma once
#include "kern/collector/agent.h"
#include "kern/incast/egress.h"

#define POOL_RATIO_ONE 65536
/* A switch's pool ratio follows about this many samples, which leaves it a standard error of 4%. */
#define POOL_RATIO_SAMPLES 256
#define POOL_RATIO_TO_SCALE (POOL_RATIO_ONE * 6 / 5)
#define POOL_RATIO_TO_STOP (POOL_RATIO_ONE * 11 / 10)
#define POOL_MAX_RATIO 4096
/* A larger step than this many usual ones is a gap in what we heard, not traffic of just now. */
#define POOL_MAX_STEPS 8
#define POOL_MAX_PACKETS (1U << 26)
#define SAMPLE_CHECK_HALF_LIFE_NS (300 * FP_NS_PER_S)

/*
 * Returns the way of a port of the CPU's agent, entered if need be, or FP_EGRESS_WAYS. Its set is
 * that of the CPU's batch, which is keyed to it. The caller gets no lock, since only one agent's
 * datagrams write the fields in question.
 */
FP_INLINE __u32 switch_port_enter(struct fp_egress_set *set, __u64 tag)
{
	const struct fp_cpu *cpu = fp_this_cpu();
	__u32 way = egress_find(set, tag);

	if (!set || !cpu || way < FP_EGRESS_WAYS || !fp_claim(&set->locked, 0, 1))
		return way;
	way = egress_enter(set, &cpu->credit.key, tag, cpu->sample.record.time_ns);
	fp_publish(&set->locked, 0);
	return way;
}

FP_INLINE __u64 switch_port_tag(const struct fp_config *config, struct fp_cpu *cpu, __u32 ifindex)
{
	cpu->credit.key = (struct fp_egress_key){ .addr = cpu->sample.point.address,
						  .index = ifindex,
						  .kind = FP_EGRESS_SFLOW };
	return fp_egress_tag(config->key[1], &cpu->credit.key);
}

/* The entry of one of the ports of the CPU's agent, or NULL if there is no room for it. */
FP_INLINE struct fp_egress *switch_port(const struct fp_config *config, struct fp_cpu *cpu,
					__u32 ifindex)
{
	__u64 tag = switch_port_tag(config, cpu, ifindex);
	struct fp_egress_set *set = egress_set(config, tag);
	__u64 way = switch_port_enter(set, tag);

	return set && way < FP_EGRESS_WAYS ? &set->ways[fp_bound(way, FP_EGRESS_WAYS)] : NULL;
}

FP_GLOBAL int sample_check_age(struct fp_sample_check *check, __u64 now_ns)
{
	if (!check || (check->halved_ns && now_ns < check->halved_ns + SAMPLE_CHECK_HALF_LIFE_NS))
		return 0;
	check->halved_ns = now_ns;
	check->counted_bytes /= 2;
	check->sampled_bytes /= 2;
	check->pool_samples /= 2;
	check->pool_packets /= 2;
	check->nominal_packets /= 2;
	check->scaled_packets /= 2;
	return 0;
}

/*
 * Takes the growth of a source's pool since its previous sample, and returns how many packets this
 * sample stands for. That is its nominal rate, until the switch's pools show a loss. From then on
 * it is the source's own recent growth, which adds up to the packets that really passed, and so
 * cannot overstate a load for long when the policer lets go.
 */
FP_GLOBAL __u32 pool_weigh(struct fp_data_source *source, struct fp_switch *state, __u32 step)
{
	__u64 rate, usual, packets, ratio;

	if (!source || !state || !source->rate)
		return 1;
	rate = source->rate;
	if (!state->pool_ratio)
		state->pool_ratio = POOL_RATIO_ONE;
	/* A policer passes a source's samples in bursts, so its own last steps may all be short. */
	usual = rate + rate * state->pool_ratio / POOL_RATIO_ONE;
	if (source->packets_per_sample > usual)
		usual = source->packets_per_sample;
	packets = step < POOL_MAX_STEPS * usual ? step : POOL_MAX_STEPS * usual;
	if (packets > POOL_MAX_PACKETS + rate)
		packets = POOL_MAX_PACKETS + rate;
	source->packets_per_sample = (3ULL * source->packets_per_sample + packets) / 4;

	ratio = packets < POOL_MAX_RATIO * rate ? packets * POOL_RATIO_ONE / rate :
						  POOL_MAX_RATIO * POOL_RATIO_ONE;
	state->pool_ratio =
		((POOL_RATIO_SAMPLES - 1ULL) * state->pool_ratio + ratio) / POOL_RATIO_SAMPLES;
	state->scaled =
		state->pool_ratio > (state->scaled ? POOL_RATIO_TO_STOP : POOL_RATIO_TO_SCALE);
	state->real_pool |= step % rate != 0;

	usual = state->scaled ? source->packets_per_sample + !source->packets_per_sample : rate;
	state->check.pool_samples++;
	state->check.pool_packets += packets;
	state->check.nominal_packets += rate;
	state->check.scaled_packets += usual;
	return usual;
}

/* The power of two by which the pool makes a switch's samples larger, and its windows longer. */
FP_INLINE __u64 pool_scale(const struct fp_switch *state)
{
	return state->scaled ? 2ULL << fp_log2(state->pool_ratio / POOL_RATIO_ONE) : 1;
}

/* Follows the source of the CPU's sample. Returns how many packets the sample stands for. */
FP_GLOBAL __u32 source_follow(struct fp_data_source *source, struct fp_agent *agent,
			      struct fp_switch *state)
{
	const struct fp_cpu *cpu = fp_this_cpu();
	const struct fp_sflow_sample *sample;
	__s32 step, more_drops;
	bool continues;

	if (!source || !agent || !state || !cpu)
		return 1;
	sample = &cpu->sflow;
	step = (__s32)(sample->pool - source->pool);
	more_drops = (__s32)(sample->drops - source->drops);
	continues = source->last_ns && source->agent == cpu->sample.point.agent &&
		    source->restarts == (__u32)agent->restarts;
	/* The datagram was overtaken. */
	if (continues && step < 0 &&
	    -(__s64)step < (__s64)AGENT_MAX_REORDERING * sample->nominal_rate)
		return sample->nominal_rate;

	/* A source counts its drops from the agent's start, which may be long before ours. */
	if (!source->last_ns)
		agent->earlier_drops += sample->drops;
	else if (continues && more_drops > 0)
		agent->dropped += more_drops;
	source->last_ns = cpu->sample.record.time_ns;
	source->pool = sample->pool;
	source->drops = sample->drops;
	if (continues && step >= 0 && source->rate == sample->nominal_rate)
		return pool_weigh(source, state, step);
	source->agent = cpu->sample.point.agent;
	source->restarts = agent->restarts;
	source->rate = source->packets_per_sample = sample->nominal_rate;
	return sample->nominal_rate;
}

FP_INLINE void switch_count_sample(struct fp_switch *state, bool leaving, __u64 now_ns)
{
	if (leaving)
		state->leaving_ns = now_ns;
	else
		state->entering_ns = now_ns;
	if (now_ns >= state->second_ns + FP_NS_PER_S) {
		state->second_ns = now_ns;
		state->second_samples = 0;
		sample_check_age(&state->check, now_ns);
	}
	if (++state->second_samples > state->peak_samples)
		state->peak_samples = state->second_samples;
	state->samples++;
}

/* Counts the CPU's flow sample at its data source, and sets the rate that it stands for. */
FP_GLOBAL int source_account(struct fp_agent *agent, struct fp_switch *state)
{
	const struct fp_config *config = fp_lookup(config, 0);
	struct fp_cpu *cpu = fp_this_cpu();
	struct fp_egress *port;
	__u64 bytes;

	if (!agent || !state || !config || !cpu)
		return 0;
	switch_count_sample(state, cpu->sample.point.leaving, cpu->sample.record.time_ns);
	port = switch_port(config, cpu, cpu->sflow.source);
	if (!port)
		return 0;
	cpu->sample.rate = source_follow(&port->source, agent, state);
	bytes = (__u64)cpu->sflow.nominal_rate * cpu->inner.wire_len;
	/* A source with no counters, such as a LAG or the whole switch, samples ports that have. */
	if (!port->interval.start_ns && state->poll_interval_ns)
		state->check.sampled_bytes += bytes;
	else if (cpu->sample.point.leaving)
		port->source.leaving_bytes += bytes;
	else
		port->source.entering_bytes += bytes;
	return 0;
}
