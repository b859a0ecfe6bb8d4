/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Keeps what counter samples say of a port's link: its errors, its pauses and its optics. */
#pragma once
#include "kern/collector/sflow_source.h"

/* A poll that follows its predecessor sooner than this is replaced by the next one. */
#define POLL_SPACING_NS (5 * FP_NS_PER_S)
/* No module sends or survives a watt. */
#define MAX_POWER_UW 1000000

struct sflow_ethernet {
	__be32 alignment_errors, fcs_errors;
	__be32 others[10];
	__be32 symbol_errors;
};

struct sflow_pfc {
	__be32 requests, indications, pause_us, storms_detected, storms_restored;
};

struct sflow_optics {
	__be32 module, module_lanes, supply_mv, temperature_mc, lane_count;
};

struct sflow_lane {
	__be32 index, bias_ua;
	__be32 tx_uw, tx_least_uw, tx_most_uw, tx_nm;
	__be32 rx_uw, rx_least_uw, rx_most_uw, rx_nm;
};

/* The sample's counters are inverted, so that those of a missing record are FP_NOT_POLLED. */
FP_INLINE void link_note(struct fp_cpu *cpu, const enum fp_polled counter, __be32 value)
{
	cpu->sflow.inverted[counter] = ~be32(value);
}

FP_INLINE void link_note_ethernet(struct fp_cpu *cpu, const struct sflow_ethernet *ethernet)
{
	link_note(cpu, FP_POLLED_FCS_ERRORS, ethernet->fcs_errors);
	link_note(cpu, FP_POLLED_SYMBOL_ERRORS, ethernet->symbol_errors);
}

FP_INLINE void link_note_pfc(struct fp_cpu *cpu, const struct sflow_pfc *pfc)
{
	link_note(cpu, FP_POLLED_PFC_REQUESTS, pfc->requests);
	link_note(cpu, FP_POLLED_PFC_INDICATIONS, pfc->indications);
	link_note(cpu, FP_POLLED_PAUSE_US, pfc->pause_us);
	link_note(cpu, FP_POLLED_STORMS, pfc->storms_detected);
}

FP_GLOBAL int link_take_poll(struct fp_switch_link *link)
{
	const struct fp_cpu *cpu = fp_this_cpu();
	struct fp_switch_poll *poll;
	__u64 count, gap_ns;

	if (!link || !cpu)
		return 0;
	count = link->poll_count;
	poll = &link->polls[fp_bound(count - 1, FP_SWITCH_POLLS)];
	gap_ns = poll->time_ns - link->polls[fp_bound(count - 2, FP_SWITCH_POLLS)].time_ns;
	if (count < 2 || gap_ns >= POLL_SPACING_NS) {
		poll = &link->polls[fp_bound(count++, FP_SWITCH_POLLS)];
		poll->was_down = false;
	}
	fp_publish(&poll->time_ns, 0);
	poll->was_down |= !cpu->sflow.is_up;
	poll->in_octets = cpu->sflow.in_octets;
	poll->out_octets = cpu->sflow.out_octets;
	for (__u32 i = 0; i < FP_POLLED_COUNTERS; i++)
		poll->counters[i] = ~cpu->sflow.inverted[i];
	fp_publish(&poll->time_ns, cpu->sample.record.time_ns);
	link->poll_count = count;
	return 0;
}

FP_INLINE __u32 nanowatts(__be32 microwatts)
{
	return be32(microwatts) < MAX_POWER_UW ? 1000 * be32(microwatts) : 0;
}

FP_INLINE void lane_set(struct fp_light *light, const enum fp_gauge gauge, __u64 lane, __u32 value)
{
	light->now[gauge][lane] = value;
	if (!light->first[gauge][lane])
		light->first[gauge][lane] = value;
}

FP_GLOBAL int link_take_lane(fp_ctx *ctx, struct fp_light *light, __u32 number, __u32 offset)
{
	struct fp_cpu *cpu = fp_this_cpu();
	__u64 at = fp_bound(number, FP_LANES);
	const struct sflow_lane *lane;

	if (!light || !cpu || !frame_copy(ctx, offset, cpu->scratch, sizeof(*lane)))
		return 0;
	lane = (const void *)cpu->scratch;
	lane_set(light, FP_GAUGE_RX, at, nanowatts(lane->rx_uw));
	lane_set(light, FP_GAUGE_TX, at, nanowatts(lane->tx_uw));
	lane_set(light, FP_GAUGE_BIAS, at,
		 lane->bias_ua == FP_NOT_POLLED ? 0 : be32(lane->bias_ua));
	/* A module has one set of thresholds, which the record repeats for each lane. */
	if (number)
		return 0;
	light->low[FP_GAUGE_RX] = nanowatts(lane->rx_least_uw);
	light->high[FP_GAUGE_RX] = nanowatts(lane->rx_most_uw);
	light->low[FP_GAUGE_TX] = nanowatts(lane->tx_least_uw);
	light->high[FP_GAUGE_TX] = nanowatts(lane->tx_most_uw);
	return 0;
}

FP_GLOBAL int link_take_optics(fp_ctx *ctx, struct fp_switch_link *link)
{
	struct fp_cpu *cpu = fp_this_cpu();
	const struct sflow_optics *optics;
	__u32 offset, lanes;

	if (!link || !cpu ||
	    !frame_copy(ctx, cpu->sflow.optics_offset, cpu->scratch, sizeof(*optics)))
		return 0;
	optics = (const void *)cpu->scratch;
	lanes = be32(optics->lane_count);
	if (lanes > (cpu->sflow.optics_len - sizeof(*optics)) / sizeof(struct sflow_lane))
		return 0;
	link->light_ns = cpu->sample.record.time_ns;
	link->light.temperature_mc =
		(__s32)be32(optics->temperature_mc) > 0 ? be32(optics->temperature_mc) : 0;
	__builtin_memset(link->light.now, 0, sizeof(link->light.now));
	offset = cpu->sflow.optics_offset + sizeof(*optics);
	for (__u32 i = 0; i < FP_LANES && i < lanes; i++)
		link_take_lane(ctx, &link->light, i, offset + i * sizeof(struct sflow_lane));
	return 0;
}

/* Files the CPU's counter sample under the port that has this tag in `egresses`. */
FP_GLOBAL int link_take_sample(fp_ctx *ctx, __u64 tag)
{
	const struct fp_config *config = fp_lookup(config, 0);
	const struct fp_cpu *cpu = fp_this_cpu();
	struct fp_switch_link_set *set;
	struct fp_switch_link *link;
	__u32 way;

	if (!config || !cpu || !config->flow_capacity)
		return 0;
	way = egress_find(egress_set(config, tag), tag);
	set = fp_lookup(switch_links,
			(tag >> 32) & (fp_entries_switch_links(0, config->flow_capacity) - 1));
	if (!set || way >= FP_EGRESS_WAYS)
		return 0;
	link = &set->ways[fp_bound(way, FP_EGRESS_WAYS)];
	if (link->tag != tag) {
		__builtin_memset(link, 0, sizeof(*link));
		link->tag = tag;
	}
	if (cpu->sflow.optics_len)
		link_take_optics(ctx, link);
	if (!cpu->sflow.has_counters)
		return 0;
	/* The port may come up again with other modules or another fibre. */
	if (!cpu->sflow.is_up)
		__builtin_memset(link->light.first, 0, sizeof(link->light.first));
	return link_take_poll(link);
}
