/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * sFlow version 5. A datagram is a list of samples, and a sample a list of records, each with a
 * format and a length. The datagram is passed on, so another collector on this host still gets it.
 */
#pragma once
#include "kern/collector/inner.h"
#include "kern/collector/sflow_counters.h"

#define SFLOW_MAX_SAMPLES 256
#define SFLOW_MAX_RECORDS 32
#define SFLOW_MAX_RATE (1U << 24)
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

/* The CPU's scratch has the record, which starts at `offset` and has `len` bytes after its first
 * two words. */
FP_INLINE void flow_record(struct fp_cpu *cpu, __u32 offset, __u32 len)
{
	struct fp_point *point = &cpu->sample.point;
	__u32 format = word(cpu, 0), first = word(cpu, 2);

	if (format == RECORD_HEADER && len >= 16 && word(cpu, 5) <= len - 16 &&
	    (first == HEADER_ETHERNET || first == HEADER_IPV4 || first == HEADER_IPV6)) {
		__u32 fcs = word(cpu, 4) >= SFLOW_FCS_LEN && word(cpu, 3) > SFLOW_FCS_LEN ?
				    SFLOW_FCS_LEN :
				    0;

		cpu->inner = (struct fp_inner){ offset + 24, word(cpu, 5),
						(word(cpu, 3) - fcs) & SFLOW_MAX_FRAME,
						first != HEADER_ETHERNET };
	} else if (format == RECORD_QUEUE && len) {
		point->queue = first + 1;
	} else if (format == RECORD_TRANSIT_DELAY && len) {
		point->delay_ns = first;
	} else if (format == RECORD_QUEUE_DEPTH && len) {
		point->queue_bytes = first;
	}
}

/* Returns where the next one starts, or 0 if this one does not fit. */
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

FP_INLINE void point_route(struct fp_point *point, __u32 source, __u32 input, __u32 output_format,
			   __u32 output)
{
	point->input = input == INTERFACE_VALUE_MASK ? 0 : input;
	point->output = output_format || output == INTERFACE_VALUE_MASK ? 0 : output;
	point->dropped = output_format == INTERFACE_DROPPED ? output + 1 : 0;
	point->leaving = point->output && source == point->output && source != input;
}

/* The CPU's scratch has the sample. Returns how many of its words come before its count of records,
 * or 0. */
FP_GLOBAL __u32 sflow_sample_head(struct fp_agent *agent)
{
	struct fp_cpu *cpu = fp_this_cpu();
	struct fp_point *point;
	__u32 format, dropped;

	if (!cpu || !agent)
		return 0;
	point = &cpu->sample.point;
	format = word(cpu, 0);
	*point = (struct fp_point){ point->address, point->agent };
	cpu->inner = (struct fp_inner){};
	cpu->sample.rate = 1;
	if (format == SFLOW_COUNTERS || format == SFLOW_COUNTERS_EXPANDED) {
		point->output = format == SFLOW_COUNTERS ? (word(cpu, 3) >> 24 ? 0 : word(cpu, 3)) :
				word(cpu, 3)		 ? 0 :
							   word(cpu, 4);
		return format == SFLOW_COUNTERS ? 4 : 5;
	}
	if (format == SFLOW_DISCARD) {
		point_route(point, 0, word(cpu, 6), 0, word(cpu, 7));
		point->dropped = word(cpu, 8) + 1;
		return 9;
	}
	if (format == SFLOW_FLOW) {
		point_route(point, word(cpu, 3) & SOURCE_INDEX_MASK,
			    word(cpu, 7) & INTERFACE_VALUE_MASK, word(cpu, 8) >> 30,
			    word(cpu, 8) & INTERFACE_VALUE_MASK);
		cpu->sample.rate = word(cpu, 4);
		dropped = word(cpu, 6);
	} else if (format == SFLOW_FLOW_EXPANDED) {
		point_route(point, word(cpu, 4), word(cpu, 9), word(cpu, 10), word(cpu, 11));
		cpu->sample.rate = word(cpu, 5);
		dropped = word(cpu, 7);
	} else {
		return 0;
	}
	agent->rate = cpu->sample.rate;
	agent->dropped = dropped > agent->dropped ? dropped : agent->dropped;
	agent->samples++;
	return format == SFLOW_FLOW ? 9 : 12;
}

FP_INLINE int sflow_credit(struct fp_cpu *cpu, struct fp_agent *agent)
{
	const struct fp_collector *collector = fp_lookup(collector, 0);
	__u64 window_ns;

	if (!collector || !agent || !cpu->sample.point.output)
		return 0;
	cpu->credit = (struct fp_credit){ .bytes = (__u64)cpu->sample.rate * cpu->sample.frame_len,
					  .speed_bps = collector->usual.speed_bps };
	sample_aim(false);
	if (!incast_account())
		cpu->counters.ports_refused++;
	cpu->counters.speed_unknown += !cpu->credit.speed_bps;
	window_ns = cpu->credit.window_ns;
	/* A decaying maximum, so that it follows a change of rate. */
	agent->window_ns =
		window_ns > agent->window_ns ?
			window_ns :
			agent->window_ns - (window_ns ? (agent->window_ns - window_ns) / 256 : 0);
	return 0;
}

/*
 * The sample's flow, trail and port each lie on a page that is seldom in the TLB. BPF has no
 * prefetch, but loads that nothing waits for do as well: the three misses then overlap.
 */
FP_INLINE void sflow_prefetch(const struct fp_config *config, const struct fp_sample *sample)
{
	struct fp_egress_key port = { sample->point.address, sample->point.output,
				      FP_EGRESS_SFLOW };
	struct fp_flow_key key = flow_key(sample);
	__u32 index = flow_set_of(config, fp_flow_tag(config->key[1], &key));
	const struct fp_egress_set *egresses =
		egress_set(config, fp_egress_tag(config->key[1], &port));
	const struct fp_trail_set *trails = fp_lookup(trails, index);
	const struct fp_flow_set *flows = fp_lookup(flows, index);

	if (!egresses || !trails || !flows)
		return;
	READ_ONCE(flows->ways[0].tag);
	READ_ONCE(trails->ways[0][0].packets);
	READ_ONCE(egresses->locked);
	READ_ONCE(flows->ways[0].samples);
	READ_ONCE(flows->ways[0].entropies[0]);
	READ_ONCE(egresses->ways[0].last_ns);
	READ_ONCE(egresses->ways[0].sample_bytes);
}

/* A sampled or a discarded packet, whose records have been read. */
FP_GLOBAL int sflow_packet(fp_ctx *ctx, struct fp_agent *agent, __u32 discarded)
{
	struct packet pkt = { .vantage = FP_SEEN_BY_SFLOW };
	const struct fp_config *config = fp_lookup(config, 0);
	struct fp_cpu *cpu = fp_this_cpu();

	if (!config || !cpu || cpu->sample.rate - 1 >= SFLOW_MAX_RATE)
		return 0;
	cpu->sample.vantage = FP_SEEN_BY_SFLOW;
	if (cpu->sample.point.dropped) {
		cpu->counters.switch_drops += cpu->sample.rate;
		sample_aim(false);
		incast_note(0, cpu->sample.rate);
	}
	if (discarded || !inner_parse(ctx, &pkt) ||
	    !sample_describe(ctx, &pkt, cpu->inner.wire_len)) {
		inner_publish_other(ctx, cpu, FP_SEEN_BY_SFLOW);
		return 0;
	}
	sflow_prefetch(config, &cpu->sample);
	cpu->counters.sflow_roce_samples++;
	sample_account(ctx, pkt.payload_offset);
	return sflow_credit(cpu, agent);
}

/* Returns where the next one starts, or 0 if this one is malformed. */
FP_GLOBAL __u32 sflow_sample(fp_ctx *ctx, struct fp_agent *agent, __u32 offset, __u32 limit)
{
	struct fp_cpu *cpu = fp_this_cpu();
	__u32 end, format, head, records;

	if (!cpu || offset + 8 > limit || !sflow_read(ctx, cpu, offset, limit) ||
	    word(cpu, 1) > limit - offset - 8)
		return 0;
	format = word(cpu, 0);
	end = offset + 8 + word(cpu, 1);
	head = sflow_sample_head(agent);
	if (!head)
		return end;
	records = word(cpu, fp_bound(head, SFLOW_WORDS));
	offset += 4 * (head + 1);
	if (offset > end)
		return 0;
	for (__u32 i = 0; i < SFLOW_MAX_RECORDS && i < records; i++) {
		offset = sflow_record(ctx, offset, end, !(format & 1));
		if (!offset)
			return 0;
	}
	cpu->counters.sflow_samples[fp_bound(
		format == SFLOW_DISCARD ? FP_SFLOW_DISCARDS : !(format & 1), FP_SFLOW_KINDS)]++;
	if (format & 1)
		sflow_packet(ctx, agent, format == SFLOW_DISCARD);
	return end;
}

/* The CPU's scratch has the datagram. Returns how many words its agent's address takes, or 0. */
FP_INLINE __u32 sflow_agent_key(const struct fp_cpu *cpu, struct fp_agent_key *key)
{
	if (word(cpu, 0) != 5 || word(cpu, 1) - 1 > 1)
		return 0;
	*key = (struct fp_agent_key){ .addr.words = { cpu->scratch[1], cpu->scratch[2] },
				      word(cpu, 6),
				      FP_AGENT_SFLOW };
	if (word(cpu, 1) == 2)
		return 4;
	*key = (struct fp_agent_key){ .addr.words = { 0, be64(0xffffULL << 32 | word(cpu, 2)) },
				      word(cpu, 3),
				      FP_AGENT_SFLOW };
	return 1;
}

/* Returns an enum fp_reason. */
FP_GLOBAL int sflow_receive(fp_ctx *ctx, const struct packet *pkt)
{
	const struct fp_collector *collector = fp_lookup(collector, 0);
	struct fp_cpu *cpu = fp_this_cpu();
	__u32 offset, end, words, samples;
	struct fp_agent_key key;
	struct fp_agent *agent;

	if (!pkt || !collector || !cpu || !collector->sflow.count)
		return FP_REASON_OTHER;
	if (!packet_addresses(ctx, pkt, cpu->sample.pair) ||
	    !sender_is_allowed(&collector->sflow, &cpu->sample.src))
		return FP_REASON_SFLOW_REFUSED;
	end = frame_len(ctx) < pkt->claimed_len ? frame_len(ctx) : pkt->claimed_len;
	words = sflow_read(ctx, cpu, pkt->payload_offset, end) ? sflow_agent_key(cpu, &key) : 0;
	offset = pkt->payload_offset + 4 * (words + 6);
	if (!words || offset > end)
		return FP_REASON_SFLOW_BAD;

	cpu->sample.record.time_ns = fp_now_ns();
	cpu->sample.record.port = port_of(frame_ifindex(ctx));
	cpu->sample.point =
		(struct fp_point){ key.addr, agent_enter(&key, cpu->sample.record.time_ns) };
	agent = agent_at(cpu->sample.point.agent);
	if (!agent)
		return FP_REASON_AGENTS_FULL;
	agent->last_ns = cpu->sample.record.time_ns;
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
