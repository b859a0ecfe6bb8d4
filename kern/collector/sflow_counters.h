/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * sFlow's counter samples: a switch's name, and each port's speed, name, LAG, octets and discards.
 */
#pragma once
#include "kern/collector/sflow_link.h"
#include "kern/incast/incast.h"

#define COUNTERS_INTERFACE 1
#define COUNTERS_ETHERNET 2
#define COUNTERS_LAG 7
#define COUNTERS_OPTICS 10
#define COUNTERS_PFC 11
#define COUNTERS_PORT_NAME 1005
#define COUNTERS_HOST 2000

#define IFTYPE_LAG 161
#define STATUS_OPER_UP 2
#define MAX_PORT_NAME 32

struct sflow_interface {
	__be32 ifindex, type;
	__be64 speed_bps;
	__be32 direction, status;
	__be64 in_octets;
	__be32 in_packets[4];
	__be32 in_errors, in_unknown_protocols;
	__be64 out_octets;
	__be32 out_packets[3];
	__be32 out_discards;
};

struct sflow_lag {
	__u8 actor[8], partner[8];
	__be32 aggregator;
};

/* The length of the string that a record begins with, or 0 if it does not fit. */
FP_INLINE __u64 string_len(fp_ctx *ctx, __u32 offset, __u32 record_len)
{
	__be32 len;

	if (record_len <= sizeof(len) || !frame_copy(ctx, offset, &len, sizeof(len)))
		return 0;
	return be32(len) <= record_len - sizeof(len) ? be32(len) : 0;
}

/* The topology's name for a switch goes before its own. */
FP_GLOBAL int counters_take_host_name(fp_ctx *ctx, __u32 offset, __u32 record_len)
{
	const struct fp_cpu *cpu = fp_this_cpu();
	__u64 len = string_len(ctx, offset, record_len);
	struct fp_agent *agent = cpu ? agent_at(cpu->sflow.switch_index) : NULL;

	if (!agent || agent->declared || !len)
		return 0;
	__builtin_memset(agent->node, 0, sizeof(agent->node));
	frame_copy(ctx, offset + sizeof(__be32), agent->node, fp_chunk(len, sizeof(agent->node)));
	return 0;
}

/* Reads one record of a counter sample, whose body is at `offset`, into the CPU's sFlow sample. */
FP_GLOBAL int counters_record(fp_ctx *ctx, __u32 format, __u32 offset, __u32 len)
{
	struct fp_cpu *cpu = fp_this_cpu();
	const struct sflow_interface *interface;
	const struct sflow_lag *lag;

	if (!cpu)
		return 0;
	interface = (const void *)cpu->scratch;
	lag = (const void *)cpu->scratch;
	if (format == COUNTERS_INTERFACE && len >= sizeof(*interface) &&
	    frame_copy(ctx, offset, cpu->scratch, sizeof(*interface))) {
		cpu->sflow.has_counters = true;
		cpu->sflow.is_lag = interface->type == be32(IFTYPE_LAG);
		cpu->sflow.is_up = !!(interface->status & be32(STATUS_OPER_UP));
		cpu->sflow.speed_bps = be64(interface->speed_bps);
		cpu->sflow.in_octets = be64(interface->in_octets);
		cpu->sflow.out_octets = be64(interface->out_octets);
		cpu->sflow.out_discards = be32(interface->out_discards);
		link_note(cpu, FP_POLLED_IN_ERRORS, interface->in_errors);
		link_note(cpu, FP_POLLED_OUT_DISCARDS, interface->out_discards);
	} else if (format == COUNTERS_ETHERNET && len >= sizeof(struct sflow_ethernet) &&
		   frame_copy(ctx, offset, cpu->scratch, sizeof(struct sflow_ethernet))) {
		link_note_ethernet(cpu, (const void *)cpu->scratch);
	} else if (format == COUNTERS_PFC && len >= sizeof(struct sflow_pfc) &&
		   frame_copy(ctx, offset, cpu->scratch, sizeof(struct sflow_pfc))) {
		link_note_pfc(cpu, (const void *)cpu->scratch);
	} else if (format == COUNTERS_OPTICS && len >= sizeof(struct sflow_optics)) {
		cpu->sflow.optics_offset = offset;
		cpu->sflow.optics_len = len;
	} else if (format == COUNTERS_LAG && len >= sizeof(*lag) &&
		   frame_copy(ctx, offset, cpu->scratch, sizeof(*lag))) {
		cpu->sflow.lag_ifindex = be32(lag->aggregator);
	} else if (format == COUNTERS_PORT_NAME) {
		cpu->sflow.name_offset = offset + sizeof(__be32);
		cpu->sflow.name_len = string_len(ctx, offset, len);
	} else if (format == COUNTERS_HOST) {
		counters_take_host_name(ctx, offset, len);
	}
	return 0;
}

FP_INLINE void incast_add_discards(struct fp_incast *incast, __u64 since_ns, __s32 more)
{
	if (incast && incast->end_ns > since_ns && more > 0)
		incast->discards += more;
}

/* Polls are far apart, so what a port discarded between two is put down to an incast in between. */
FP_GLOBAL int counters_take_discards(struct fp_egress *port)
{
	const struct fp_config *config = fp_lookup(config, 0);
	const struct fp_cpu *cpu = fp_this_cpu();
	__s32 more;

	if (!port || !config || !cpu)
		return 0;
	more = port->polled_ns ? (__s32)(cpu->sflow.out_discards - port->discards) : 0;
	incast_add_discards(incast_by_id(config, port->incast_id), port->polled_ns, more);
	incast_add_discards(incast_by_id(config, port->interval.incast_id), 0, more);
	port->discards = cpu->sflow.out_discards;
	port->polled_ns = cpu->sample.record.time_ns;
	return 0;
}

/* Sets what the port's samples showed beside what it counted, in the direction that is sampled. */
FP_GLOBAL int counters_check_samples(const struct fp_egress *port, struct fp_switch *state)
{
	const struct fp_cpu *cpu = fp_this_cpu();
	__u64 length_ns, octets, sampled;

	if (!port || !state || !cpu)
		return 0;
	length_ns = cpu->sample.record.time_ns - port->interval.start_ns;
	octets = cpu->sflow.in_octets - port->interval.in_octets;
	sampled = port->source.entering_bytes;
	if (state->leaving_ns > state->entering_ns + length_ns / 2) {
		octets = cpu->sflow.out_octets - port->interval.out_octets;
		sampled = port->source.leaving_bytes;
	}
	/* The counters were reset, or wrapped. */
	if (octets >= MAX_COUNTED_BYTES ||
	    fp_line_time_ns(octets, cpu->sflow.speed_bps) > 2 * (length_ns + FP_COUNTER_AGE_NS))
		return 0;
	sample_check_age(&state->check, cpu->sample.record.time_ns);
	state->check.sampled_bytes += sampled;
	/* A LAG's octets are its members' over again. */
	if (!cpu->sflow.is_lag)
		state->check.counted_bytes += octets;
	/* It rises at once, and falls slowly. */
	if (length_ns > state->poll_interval_ns)
		state->poll_interval_ns = length_ns;
	else
		state->poll_interval_ns -= (state->poll_interval_ns - length_ns) / 8;
	return 0;
}

/* Ends the port's poll interval and begins the next, unless the poll has come too soon. */
FP_GLOBAL int counters_take_octets(struct fp_egress *port, struct fp_switch *state, __u64 tag)
{
	const struct fp_cpu *cpu = fp_this_cpu();
	struct fp_poll_interval *interval;

	if (!port || !cpu)
		return 0;
	interval = &port->interval;
	if (interval->start_ns) {
		if (cpu->sample.record.time_ns < interval->start_ns + FP_MIN_POLL_NS)
			return 0;
		counters_check_samples(port, state);
		interval_judge(port, tag, cpu->sflow.out_octets - interval->out_octets);
	}
	interval->start_ns = cpu->sample.record.time_ns;
	interval->in_octets = cpu->sflow.in_octets;
	interval->out_octets = cpu->sflow.out_octets;
	interval->sampled_bytes = interval->other_bytes = interval->other_samples = 0;
	port->source.entering_bytes = port->source.leaving_bytes = 0;
	return 0;
}

FP_GLOBAL int counters_take_speed(struct fp_egress *port, struct fp_switch *state)
{
	struct fp_cpu *cpu = fp_this_cpu();
	__u64 speed_bps;

	if (!port || !state || !cpu || !cpu->sflow.has_counters)
		return 0;
	speed_bps = cpu->sflow.speed_bps;
	if (!port->declared || !port->speed_bps)
		port->speed_bps = speed_bps;
	/* hsflowd calls a bond Ethernet, and makes it its own aggregator. */
	if (port->members_bps || cpu->sflow.lag_ifindex == cpu->sflow.source)
		cpu->sflow.is_lag = true;
	state->polled_ns = cpu->sample.record.time_ns;
	if (cpu->sflow.is_lag || !speed_bps)
		return 0;
	if (speed_bps > state->fastest_bps)
		state->fastest_bps = speed_bps;
	if (port->source.last_ns && (!state->slowest_bps || speed_bps < state->slowest_bps))
		state->slowest_bps = speed_bps;
	return 0;
}

/*
 * Adds a member's speed to its LAG, or takes it away. Members are polled in turn, so the sum is
 * whole only once one of them comes round again, with no change. Returns false if the LAG has no
 * entry.
 */
FP_GLOBAL int lag_add_speed(__u32 ifindex, __s64 bps)
{
	const struct fp_config *config = fp_lookup(config, 0);
	struct fp_cpu *cpu = fp_this_cpu();
	struct fp_egress *lag;

	if (!config || !cpu || !ifindex)
		return false;
	lag = switch_port(config, cpu, ifindex);
	if (!lag || (__s64)lag->members_bps + bps < 0)
		return false;
	lag->members_bps += bps;
	lag->members_known |= !bps;
	return true;
}

/* A LAG with no counters of its own is as fast as those of its members that are up. */
FP_GLOBAL int counters_take_lag(struct fp_egress *port)
{
	const struct fp_cpu *cpu = fp_this_cpu();
	__u64 share_bps;

	if (!port || !cpu || cpu->sflow.is_lag)
		return 0;
	share_bps = cpu->sflow.is_up && cpu->sflow.lag_ifindex ? port->speed_bps : 0;
	if (port->lag_ifindex == cpu->sflow.lag_ifindex && port->lag_share_bps == share_bps)
		return share_bps ? lag_add_speed(port->lag_ifindex, 0) : 0;
	if (port->lag_share_bps)
		lag_add_speed(port->lag_ifindex, -(__s64)port->lag_share_bps);
	port->lag_ifindex = cpu->sflow.lag_ifindex;
	port->lag_share_bps = 0;
	if (share_bps && lag_add_speed(port->lag_ifindex, (__s64)share_bps))
		port->lag_share_bps = share_bps;
	return 0;
}

/* Applies the counter sample whose records have been read. */
FP_GLOBAL int counters_apply(fp_ctx *ctx)
{
	const struct fp_config *config = fp_lookup(config, 0);
	struct fp_cpu *cpu = fp_this_cpu();
	struct fp_egress *port;
	struct fp_agent *agent;
	__u64 tag;

	if (!config || !cpu || !cpu->sflow.source ||
	    !(cpu->sflow.has_counters | cpu->sflow.name_len | cpu->sflow.optics_len))
		return 0;
	agent = agent_at(cpu->sflow.switch_index);
	port = switch_port(config, cpu, cpu->sflow.source);
	if (!agent || !port)
		return 0;
	if (cpu->sflow.name_len && !port->declared) {
		__builtin_memset(port->name, 0, sizeof(port->name));
		frame_copy(ctx, cpu->sflow.name_offset, port->name,
			   fp_chunk(cpu->sflow.name_len, MAX_PORT_NAME));
	}
	tag = fp_egress_tag(config->key[1], &port->key);
	counters_take_speed(port, &agent->sflow);
	/* A LAG's errors are its members' over again. */
	if (!cpu->sflow.is_lag)
		link_take_sample(ctx, tag);
	if (!cpu->sflow.has_counters)
		return 0;
	counters_take_octets(port, &agent->sflow, tag);
	counters_take_discards(port);
	return counters_take_lag(port);
}
