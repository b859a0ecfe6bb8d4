/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * A switch may drop only some flows. So a path whose route does not depend on its flow sends
 * rounds of fresh flows, interleaved, and counts those that lose everything while the rest do not.
 */
#pragma once

#include "kern/probe/job.h"

#define ROUND_PROBES (FP_VARIANTS * FP_VARIANT_PROBES)
/* Source ports rise from the planned one by at most this, which keeps them below the ephemeral. */
#define SOURCE_PORT_SPAN 16384

/* Each pass starts at another flow, so that every flow gets every size and no fixed period. */
FP_INLINE __u32 variant_at(__u32 position)
{
	__u32 pass = position / FP_VARIANTS;

	return (position + pass * (pass + 1) / 2) % FP_VARIANTS;
}

/* Gives the job the path's `nth` flow. */
FP_INLINE void variant_choose(const struct fp_config *config, const struct fp_path *path, __u64 nth,
			      struct probe_job *job)
{
	__u64 hash = fp_mix(config->attached_ns + path->checksum, (__u64)path->id << 33 ^ nth);
	__u32 port = path->source_port + (hash >> 32) % SOURCE_PORT_SPAN;

	if (path->varies & FP_VARY_FLOW_LABEL)
		job->flow_label = 1 + (__u32)hash % 0xfffff;
	/* From a reflector's port, the probe would be taken for a reply. */
	if (path->varies & FP_VARY_SOURCE_PORT && port != be16(config->stamp_port))
		job->source_port = port;
}

/* `losses` has four bits for each flow of a round. */
FP_GLOBAL __u32 round_dead_variants(__u32 losses)
{
	__u32 dead = 0, others = 0;

	for (__u32 i = 0; i < FP_VARIANTS; i++) {
		__u32 lost = losses >> 4 * i & 15;

		dead += lost / FP_VARIANT_PROBES;
		others += lost % FP_VARIANT_PROBES;
	}
	/* The live flows may lose one probe each. More is a lossy link, or an outage. */
	return dead < FP_VARIANTS && others <= FP_VARIANTS - dead ? dead : 0;
}

/* Notes the fate of the round's probe at `position`. Returns the dead flows if that ends it. */
FP_INLINE __u32 round_note(struct fp_round *round, __u32 position, bool lost)
{
	if (!position)
		*round = (struct fp_round){};
	/* After a probe that was not sent, the count falls behind and the round is void. */
	if (round->settled != position)
		return 0;
	round->settled++;
	round->losses += (__u32)lost << 4 * variant_at(position);
	return round->settled == ROUND_PROBES && round->losses ?
		       round_dead_variants(round->losses) :
		       0;
}
