/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * sFlow version 5. A datagram is a list of samples, and a sample a list of records, each with a
 * format and a length. This file reads them; sflow_packet.h and sflow_counters.h act on them.
 */
#pragma once
#include "kern/collector/sflow_counters.h"
#include "kern/collector/sflow_packet.h"

#define SFLOW_VERSION 5
#define ADDRESS_IPV4 1
#define ADDRESS_IPV6 2

#define SFLOW_MAX_SAMPLES 256
#define SFLOW_MAX_RECORDS 32
#define SFLOW_MAX_FRAME 0xffff
#define SFLOW_FCS_LEN 4

enum sflow_sample_format {
	SFLOW_FLOW = 1,
	SFLOW_COUNTERS,
	SFLOW_FLOW_EXPANDED,
	SFLOW_COUNTERS_EXPANDED,
	SFLOW_DISCARD
};

#define RECORD_HEADER 1
#define RECORD_QUEUE 1036
#define RECORD_TRANSIT_DELAY 1039
#define RECORD_QUEUE_DEPTH 1040

#define HEADER_ETHERNET 1
#define HEADER_IPV4 11
#define HEADER_IPV6 12

#define INTERFACE_DROPPED 1
#define INTERFACE_VALUE_MASK 0x3fffffff
#define SOURCE_INDEX_MASK 0xffffff

/* Words are read into the CPU's scratch, this many at a time. */
#define SFLOW_WORDS 16
#define word(cpu, n) be32(((const __be32 *)(cpu)->scratch)[n])

FP_INLINE bool sflow_read(fp_ctx *ctx, struct fp_cpu *cpu, __u32 offset, __u32 end)
{
	return offset < end &&
	       frame_copy(ctx, offset, cpu->scratch, fp_chunk(end - offset, 4 * SFLOW_WORDS));
}

/* A raw header record's length on the wire, without the FCS that the agent says it stripped. */
FP_INLINE __u32 header_wire_len(__u32 frame_length, __u32 stripped)
{
	if (stripped >= SFLOW_FCS_LEN && frame_length > SFLOW_FCS_LEN)
		frame_length -= SFLOW_FCS_LEN;
	return frame_length & SFLOW_MAX_FRAME;
}

/* Reads the flow record in the CPU's scratch, which lies at `offset` and has a body of `len`. */
FP_INLINE void flow_record(struct fp_cpu *cpu, __u32 offset, __u32 len)
{
	struct fp_point *point = &cpu->sample.point;
	__u32 format = word(cpu, 0), first = word(cpu, 2);

	if (format == RECORD_HEADER && len >= 16 && word(cpu, 5) <= len - 16 &&
	    (first == HEADER_ETHERNET || first == HEADER_IPV4 || first == HEADER_IPV6)) {
		cpu->inner = (struct fp_inner){
			.offset = offset + 24,
			.len = word(cpu, 5),
			.wire_len = header_wire_len(word(cpu, 3), word(cpu, 4)),
			.bare_ip = first != HEADER_ETHERNET,
		};
	} else if (format == RECORD_QUEUE && len) {
		point->queue = first + 1;
	} else if (format == RECORD_TRANSIT_DELAY && len) {
		point->delay_ns = first;
	} else if (format == RECORD_QUEUE_DEPTH && len) {
		point->queue_bytes = first;
	}
}

/* Reads one record. Returns where the next one starts, or 0 if this one does not fit. */
FP_GLOBAL __u32 sflow_record(fp_ctx *ctx, __u32 offset, __u32 end, __u32 of_counters)
{
	struct fp_cpu *cpu = fp_this_cpu();
	__u32 len;

	if (!cpu || offset + 8 > end || !sflow_read(ctx, cpu, offset, end))
		return 0;
	len = word(cpu, 1);
	if (len > end - offset - 8)
		return 0;
	if (of_counters)
		counters_record(ctx, word(cpu, 0), offset + 8, len);
	else
		flow_record(cpu, offset, len);
	return offset + 8 + len;
}

/* Sets the sample's ports. Its data source must be set, since that tells egress from ingress. */
FP_INLINE void sample_set_ports(struct fp_cpu *cpu, __u32 input, __u32 output_format, __u32 output)
{
	struct fp_point *point = &cpu->sample.point;
	__u32 source = cpu->sflow.source;

	point->input = input == INTERFACE_VALUE_MASK ? 0 : input;
	point->output = output_format || output == INTERFACE_VALUE_MASK ? 0 : output;
	point->dropped = output_format == INTERFACE_DROPPED ? output + 1 : 0;
	point->leaving = point->output && source == point->output && source != input;
	cpu->sflow.portless = !output_format && !output;
}

/* A data source's ifIndex, or 0 if it is of another type, such as a VLAN or the whole host. */
FP_INLINE __u32 source_ifindex(__u32 type, __u32 index)
{
	return type ? 0 : index;
}

/* Reads a flow sample's rate, pool and drops, which start at word `at` of the CPU's scratch. */
FP_INLINE void flow_sample_counts(struct fp_cpu *cpu, struct fp_agent *agent, const __u32 at)
{
	agent->rate = cpu->sample.rate = cpu->sflow.nominal_rate = word(cpu, at);
	cpu->sflow.pool = word(cpu, at + 1);
	cpu->sflow.drops = word(cpu, at + 2);
	agent->samples++;
}

/*
 * Reads the head of the sample in the CPU's scratch. Returns how many words come before its count
 * of records, or 0 for an unknown format.
 */
FP_GLOBAL __u32 sflow_sample_head(struct fp_agent *agent)
{
	struct fp_cpu *cpu = fp_this_cpu();
	struct fp_point *point;
	__u32 format;

	if (!cpu || !agent)
		return 0;
	point = &cpu->sample.point;
	format = word(cpu, 0);
	*point = (struct fp_point){ .address = point->address, .agent = point->agent };
	cpu->sflow = (struct fp_sflow_sample){ .switch_index = cpu->sflow.switch_index };
	cpu->inner = (struct fp_inner){};
	cpu->sample.rate = 1;
	if (format == SFLOW_FLOW || format == SFLOW_COUNTERS)
		cpu->sflow.source =
			source_ifindex(word(cpu, 3) >> 24, word(cpu, 3) & SOURCE_INDEX_MASK);
	else if (format != SFLOW_DISCARD)
		cpu->sflow.source = source_ifindex(word(cpu, 3), word(cpu, 4));

	switch (format) {
	case SFLOW_FLOW:
		flow_sample_counts(cpu, agent, 4);
		sample_set_ports(cpu, word(cpu, 7) & INTERFACE_VALUE_MASK, word(cpu, 8) >> 30,
				 word(cpu, 8) & INTERFACE_VALUE_MASK);
		return 9;
	case SFLOW_FLOW_EXPANDED:
		flow_sample_counts(cpu, agent, 5);
		sample_set_ports(cpu, word(cpu, 9), word(cpu, 10), word(cpu, 11));
		return 12;
	case SFLOW_COUNTERS:
		return 4;
	case SFLOW_COUNTERS_EXPANDED:
		return 5;
	case SFLOW_DISCARD:
		sample_set_ports(cpu, word(cpu, 6), 0, word(cpu, 7));
		point->dropped = word(cpu, 8) + 1;
		return 9;
	default:
		return 0;
	}
}

FP_INLINE enum fp_sflow_kind sflow_kind_of(__u32 format)
{
	if (format == SFLOW_COUNTERS || format == SFLOW_COUNTERS_EXPANDED)
		return FP_SFLOW_COUNTERS;
	return format == SFLOW_DISCARD ? FP_SFLOW_DISCARDS : FP_SFLOW_PACKETS;
}

/* Reads one sample and acts on it. Returns where the next starts, or 0 if this one is malformed. */
FP_GLOBAL __u32 sflow_sample(fp_ctx *ctx, struct fp_agent *agent, __u32 offset, __u32 limit)
{
	struct fp_cpu *cpu = fp_this_cpu();
	__u32 end, head, records;
	enum fp_sflow_kind kind;

	if (!cpu || offset + 8 > limit || !sflow_read(ctx, cpu, offset, limit) ||
	    word(cpu, 1) > limit - offset - 8)
		return 0;
	kind = sflow_kind_of(word(cpu, 0));
	end = offset + 8 + word(cpu, 1);
	head = sflow_sample_head(agent);
	if (!head)
		return end;
	records = word(cpu, fp_bound(head, SFLOW_WORDS));
	offset += 4 * (head + 1);
	if (offset > end)
		return 0;
	for (__u32 i = 0; i < SFLOW_MAX_RECORDS && i < records; i++) {
		offset = sflow_record(ctx, offset, end, kind == FP_SFLOW_COUNTERS);
		if (!offset)
			return 0;
	}
	cpu->counters.sflow_samples[fp_bound(kind, FP_SFLOW_KINDS)]++;
	if (kind == FP_SFLOW_COUNTERS)
		counters_apply(ctx);
	else
		sflow_packet(ctx, agent, kind == FP_SFLOW_DISCARDS);
	return end;
}

/*
 * Enters the agent of the datagram in the CPU's scratch, whose address takes `words` words. Sets
 * the CPU's point to it, and returns false if there is no room.
 */
FP_GLOBAL int sflow_enter_agent(__u32 words)
{
	struct fp_agent_key key = { .kind = FP_AGENT_SFLOW };
	struct fp_cpu *cpu = fp_this_cpu();
	struct fp_agent *first;
	__u32 index;

	if (!cpu)
		return false;
	if (words == 1) {
		key.addr.words[1] = be64(0xffffULL << 32 | word(cpu, 2));
	} else {
		key.addr.words[0] = cpu->scratch[1];
		key.addr.words[1] = cpu->scratch[2];
	}
	key.number = word(cpu, fp_bound(words + 2, SFLOW_WORDS));
	index = agent_identify(&key, &cpu->sample.src, word(cpu, fp_bound(words + 3, SFLOW_WORDS)),
			       cpu->sample.record.time_ns);
	cpu->sample.point = (struct fp_point){ .address = key.addr, .agent = index };
	/* What the sub-agents of a switch have in common is kept with number 0. */
	if (key.number && index != AGENT_NONE) {
		key.number = 0;
		index = agent_enter(&key, cpu->sample.record.time_ns);
	}
	cpu->sflow.switch_index = index;
	first = agent_at(index);
	if (!first)
		return false;
	first->last_ns = cpu->sample.record.time_ns;
	return true;
}

/* How many words the agent's address takes in the datagram in the CPU's scratch; 0 if it is bad. */
FP_INLINE __u32 sflow_address_words(const struct fp_cpu *cpu)
{
	if (word(cpu, 0) != SFLOW_VERSION)
		return 0;
	if (word(cpu, 1) == ADDRESS_IPV4)
		return 1;
	return word(cpu, 1) == ADDRESS_IPV6 ? 4 : 0;
}

/* Reads a datagram. Returns an enum fp_reason. */
FP_GLOBAL int sflow_receive(fp_ctx *ctx, const struct packet *pkt)
{
	const struct fp_collector *collector = fp_lookup(collector, 0);
	struct fp_cpu *cpu = fp_this_cpu();
	__u32 offset, end, words, samples;
	struct fp_agent *agent;

	if (!pkt || !collector || !cpu || !collector->sflow.count)
		return FP_REASON_OTHER;
	if (!packet_addresses(ctx, pkt, cpu->sample.pair) ||
	    !sender_is_allowed(&collector->sflow, &cpu->sample.src))
		return FP_REASON_SFLOW_REFUSED;
	end = frame_len(ctx) < pkt->claimed_len ? frame_len(ctx) : pkt->claimed_len;
	words = sflow_read(ctx, cpu, pkt->payload_offset, end) ? sflow_address_words(cpu) : 0;
	offset = pkt->payload_offset + 4 * (words + 6);
	if (!words || offset > end)
		return FP_REASON_SFLOW_BAD;

	cpu->sample.record.time_ns = fp_now_ns();
	cpu->sample.record.port = port_of(frame_ifindex(ctx));
	agent = sflow_enter_agent(words) ? agent_at(cpu->sample.point.agent) : NULL;
	if (!agent)
		return FP_REASON_AGENTS_FULL;
	samples = word(cpu, fp_bound(words + 5, SFLOW_WORDS));
	if (!agent_follow(agent, word(cpu, fp_bound(words + 3, SFLOW_WORDS)),
			  word(cpu, fp_bound(words + 4, SFLOW_WORDS))))
		return FP_REASON_SFLOW;
	for (__u32 i = 0; i < SFLOW_MAX_SAMPLES && i < samples; i++) {
		offset = sflow_sample(ctx, agent, offset, end);
		if (!offset)
			return FP_REASON_SFLOW_BAD;
	}
	return FP_REASON_SFLOW;
}

/* A decoded datagram is passed on, for another collector on this host, unless told otherwise. */
FP_INLINE enum fp_verdict sflow_verdict(void)
{
	const struct fp_collector *collector = fp_lookup(collector, 0);

	return collector && collector->consume_sflow ? FP_CONSUME : FP_PASS;
}
