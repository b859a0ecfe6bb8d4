/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* An sFlow counter sample tells a switch port's speed, name and discards. */
#pragma once
#include "kern/collector/agent.h"
#include "kern/incast/incast.h"

#define COUNTERS_INTERFACE 1
#define COUNTERS_PORT_NAME 1005

struct sflow_interface {
	__be32 ifindex, type;
	__be32 speed_bps[2];
	__be32 skipped[15];
	__be32 out_discards;
};

/* Polls are half a minute apart, so what was discarded between two is put down to an incast between
 * them. */
FP_INLINE void counters_note_discards(const struct fp_config *config, struct fp_egress *egress,
				      __u32 discards, __u64 now_ns)
{
	struct fp_incast *incast = egress->incast_id ? incast_at(config, egress->incast_id) : NULL;
	__s32 more = (__s32)(discards - egress->discards);

	if (incast && incast->id == egress->incast_id && egress->polled_ns &&
	    incast->end_ns > egress->polled_ns && more > 0)
		incast->discards += more;
	egress->discards = discards;
	egress->polled_ns = now_ns;
}

FP_GLOBAL int counters_take(fp_ctx *ctx, struct fp_egress *egress, __u32 format, __u32 offset,
			    __u32 len)
{
	const struct fp_config *config = fp_lookup(config, 0);
	struct fp_cpu *cpu = fp_this_cpu();
	const struct sflow_interface *interface;
	__u64 name_len;

	if (!config || !cpu || !egress)
		return 0;
	interface = (void *)cpu->scratch;
	if (format == COUNTERS_INTERFACE && len >= sizeof(*interface) &&
	    frame_copy(ctx, offset, cpu->scratch, sizeof(*interface))) {
		__u64 speed_bps =
			(__u64)be32(interface->speed_bps[0]) << 32 | be32(interface->speed_bps[1]);

		if (!egress->declared || !egress->speed_bps)
			egress->speed_bps = speed_bps;
		counters_note_discards(config, egress, be32(interface->out_discards),
				       cpu->sample.record.time_ns);
	} else if (format == COUNTERS_PORT_NAME && !egress->declared && len > sizeof(__be32)) {
		/* The string is padded with zeros, so its length is not needed. */
		name_len = fp_chunk(len - sizeof(__be32), 32);
		__builtin_memset(egress->name, 0, sizeof(egress->name));
		frame_copy(ctx, offset + sizeof(__be32), egress->name, name_len);
	}
	return 0;
}

/* One record, of the port that the CPU's sample has as its output. */
FP_GLOBAL int counters_record(fp_ctx *ctx, __u32 format, __u32 offset, __u32 len)
{
	const struct fp_config *config = fp_lookup(config, 0);
	struct fp_cpu *cpu = fp_this_cpu();
	struct fp_egress_set *set;
	__u64 tag, way;

	if (!config || !cpu || (format != COUNTERS_INTERFACE && format != COUNTERS_PORT_NAME))
		return 0;
	cpu->credit.key = (struct fp_egress_key){ cpu->sample.point.address,
						  cpu->sample.point.output, FP_EGRESS_SFLOW };
	tag = fp_egress_tag(config->key[1], &cpu->credit.key);
	set = egress_set(config, tag);
	if (!set || !fp_claim(&set->locked, 0, 1))
		return 0;
	way = egress_enter(set, &cpu->credit.key, tag, cpu->sample.record.time_ns);
	if (way < FP_EGRESS_WAYS)
		counters_take(ctx, &set->ways[fp_bound(way, FP_EGRESS_WAYS)], format, offset, len);
	fp_publish(&set->locked, 0);
	return 0;
}
