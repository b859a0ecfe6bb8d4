/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Takes a packet that a switch has sampled to the flow table and to the port that it leaves by. */
#pragma once
#include "kern/collector/inner.h"
#include "kern/collector/sflow_source.h"

#define SFLOW_MAX_RATE (1U << 24)

FP_INLINE const struct fp_destination *destination_find(const struct fp_config *config,
							const union fp_addr *addr)
{
	__u64 tag = fp_address_tag(config->key[1], addr);
	const struct fp_destination_set *set =
		fp_lookup(destinations,
			  (tag >> 32) & (fp_entries_destinations(0, config->flow_capacity) - 1));

	for (__u32 way = 0; set && way < FP_DESTINATION_WAYS; way++)
		if (set->ways[way].tag == tag)
			return &set->ways[way];
	return NULL;
}

/*
 * Keys the CPU's batch for a RoCE sample that names no output port. At the destination's own leaf
 * the topology knows the port. Otherwise all that the switch sends to the destination is judged as
 * one port: of the destination's speed, or else of the switch's fastest, which raises no false
 * alarm.
 */
FP_GLOBAL int batch_choose_by_destination(struct fp_switch *state)
{
	const struct fp_config *config = fp_lookup(config, 0);
	const struct fp_destination *destination;
	struct fp_cpu *cpu = fp_this_cpu();
	struct fp_byte_batch *batch;

	if (!config || !cpu || !state)
		return 0;
	batch = &cpu->credit;
	batch->agent_polls = false;
	destination = destination_find(config, &cpu->sample.dst);
	if (destination && destination->speed_bps) {
		batch->speed_bps = destination->speed_bps;
		batch->speed_assumed = false;
	} else if (state->fastest_bps) {
		batch->speed_bps = state->fastest_bps;
	}
	if (destination &&
	    destination->agent_tag == fp_address_tag(config->key[1], &cpu->sample.point.address)) {
		batch->key.index = destination->ifindex;
		return 0;
	}
	batch->key = (struct fp_egress_key){ .addr = cpu->sample.dst,
					     .index = cpu->sflow.switch_index,
					     .kind = FP_EGRESS_PORTLESS };
	/* A destination on another leaf is that leaf's to judge; this switch only adds to it. */
	if (destination && destination->agent_tag)
		return 0;
	state->portless_ns = cpu->sample.record.time_ns;
	if (batch->speed_assumed)
		state->guessed_ns = state->portless_ns;
	return 0;
}

/* Keeps the longest window that full-sized frames would need at any of the switch's ports. */
FP_GLOBAL int switch_note_window(struct fp_agent *agent, struct fp_switch *state)
{
	struct fp_cpu *cpu = fp_this_cpu();
	__u64 now_ns, window_ns, full_bytes, speed_bps;

	if (!agent || !state || !cpu)
		return 0;
	now_ns = cpu->sample.record.time_ns;
	if ((!cpu->credit.speed_bps || cpu->credit.provisional) && !cpu->credit.not_roce) {
		cpu->counters.speed_unknown++;
		state->unjudged_ns = now_ns;
		state->unjudged_ifindex = cpu->sample.point.output;
	}
	/* The port has no speed, or the sample was left out or found no room. */
	if (!cpu->credit.window_ns)
		return 0;
	speed_bps = cpu->credit.speed_bps;
	full_bytes = cpu->sflow.nominal_rate * pool_scale(state) * FP_FULL_ROCE_FRAME;
	window_ns = fp_sampled_window_ns(full_bytes, speed_bps);
	if (window_ns < cpu->credit.window_ns)
		window_ns = cpu->credit.window_ns;
	if (window_ns >= state->window_ns ||
	    now_ns > state->window_seen_ns + 2 * SAMPLE_MEMORY_NS + state->window_ns) {
		state->window_ns = window_ns;
		state->window_seen_ns = now_ns;
		state->window_speed_bps = speed_bps;
		state->window_rate = cpu->sflow.nominal_rate;
	}
	agent->window_ns = state->window_ns;
	return 0;
}

/* How many times too few the switch's samples are by its counters, after the pool's scaling. */
FP_INLINE __u16 switch_loss_factor(const struct fp_switch *state)
{
	__u64 factor = (state->check.counted_bytes + state->check.sampled_bytes / 2) /
		       (state->check.sampled_bytes + 1);

	return state->scaled || factor > 1000 ? 0 : factor;
}

/* Makes the CPU's batch from its sample. Returns false if that belongs to no one port. */
FP_GLOBAL int batch_from_sample(struct fp_switch *state, __u32 is_roce)
{
	const struct fp_collector *collector = fp_lookup(collector, 0);
	struct fp_cpu *cpu = fp_this_cpu();
	__u64 len, usual_len;

	if (!collector || !cpu || !state || !cpu->inner.wire_len)
		return false;
	len = usual_len = cpu->inner.wire_len;
	/* A few jumbo frames of other traffic must not make the port's window longer. */
	if (!is_roce && len > FP_FULL_ROCE_FRAME)
		usual_len = FP_FULL_ROCE_FRAME;
	cpu->credit = (struct fp_byte_batch){
		.bytes = cpu->sample.rate * len,
		.speed_bps = collector->usual.speed_bps,
		.quantum_bytes = cpu->sflow.nominal_rate * pool_scale(state) * usual_len,
		.loss_factor = switch_loss_factor(state),
		.not_roce = !is_roce,
		.speed_assumed = true,
		.agent_polls = state->polled_ns != 0,
	};
	if (!cpu->credit.speed_bps)
		cpu->credit.speed_bps = state->fastest_bps;
	batch_choose_port(false);
	if (cpu->sample.point.output)
		return true;
	if (!is_roce || !cpu->sflow.portless)
		return false;
	batch_choose_by_destination(state);
	return true;
}

/*
 * The sample's flow, hops and port each lie on a page that is seldom in the TLB. BPF has no
 * prefetch, but loads that nothing waits for do as well: the three misses then overlap.
 */
FP_INLINE void sflow_prefetch(const struct fp_config *config, const struct fp_sample *sample)
{
	struct fp_egress_key port = { .addr = sample->point.address,
				      .index = sample->point.output,
				      .kind = FP_EGRESS_SFLOW };
	struct fp_flow_key key = flow_key(sample);
	__u32 index = flow_set_of(config, fp_flow_tag(config->key[1], &key));
	const struct fp_egress_set *egresses =
		egress_set(config, fp_egress_tag(config->key[1], &port));
	const struct fp_hop_set *hops = fp_lookup(trails, index);
	const struct fp_flow_set *flows = fp_lookup(flows, index);

	if (!egresses || !hops || !flows)
		return;
	READ_ONCE(flows->ways[0].tag);
	READ_ONCE(hops->ways[0][0].packets);
	READ_ONCE(egresses->locked);
	READ_ONCE(flows->ways[0].samples);
	READ_ONCE(flows->ways[0].entropies[0]);
	READ_ONCE(egresses->ways[0].last_ns);
	READ_ONCE(egresses->ways[0].sample_bytes);
}

FP_INLINE void switch_count_header(struct fp_switch *state, const struct fp_inner *inner,
				   enum fp_reason reason)
{
	state->roce_samples += reason_shows_roce(reason);
	if (!reason_is_truncation(reason) || reason == FP_REASON_SHORT_AETH ||
	    inner->len >= inner->wire_len)
		return;
	state->header_bytes = inner->len;
	if (reason == FP_REASON_SHORT_BTH)
		state->cut_in_bth++;
	else
		state->cut_before_udp++;
}

/* Gives the CPU's sample to the flow table and the listeners. Returns whether it is RoCE. */
FP_GLOBAL int sflow_take_sample(fp_ctx *ctx, struct fp_agent *agent, struct fp_switch *state)
{
	struct packet pkt = {};
	const struct fp_config *config = fp_lookup(config, 0);
	struct fp_cpu *cpu = fp_this_cpu();
	enum fp_reason reason;

	pkt.vantage = FP_SEEN_BY_SFLOW;
	if (!config || !cpu || !agent || !state)
		return false;
	reason = inner_parse(ctx, &pkt);
	switch_count_header(state, &cpu->inner, reason);
	source_account(agent, state);
	/* 128 bytes end within the transport header behind an SRH. The addresses are still good. */
	if (!reason_shows_roce(reason) || !sample_describe(ctx, &pkt, cpu->inner.wire_len)) {
		inner_publish_other(ctx, cpu, FP_SEEN_BY_SFLOW);
		return false;
	}
	sflow_prefetch(config, &cpu->sample);
	cpu->counters.sflow_roce_samples++;
	agent->roce_samples++;
	sample_account(ctx, pkt.payload_offset);
	return true;
}

/* Accounts for a sampled or a discarded packet, whose records have been read. */
FP_GLOBAL int sflow_packet(fp_ctx *ctx, struct fp_agent *agent, __u32 discarded)
{
	struct fp_cpu *cpu = fp_this_cpu();
	struct fp_agent *first = cpu ? agent_at(cpu->sflow.switch_index) : NULL;
	bool is_roce;

	if (!cpu || !first || cpu->sample.rate - 1 >= SFLOW_MAX_RATE)
		return 0;
	cpu->sample.vantage = FP_SEEN_BY_SFLOW;
	if (cpu->sample.point.dropped) {
		cpu->counters.switch_drops += cpu->sample.rate;
		batch_choose_port(false);
		incast_note(0, cpu->sample.rate);
	}
	if (discarded) {
		inner_publish_other(ctx, cpu, FP_SEEN_BY_SFLOW);
		return 0;
	}
	is_roce = sflow_take_sample(ctx, agent, &first->sflow);
	if (!batch_from_sample(&first->sflow, is_roce))
		return 0;
	if (!incast_account())
		cpu->counters.ports_refused++;
	return switch_note_window(agent, &first->sflow);
}
