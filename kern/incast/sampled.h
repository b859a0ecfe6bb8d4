/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* How a port is judged from random samples: its window, its threshold, and which samples count. */
#pragma once
#include "kern/incast/egress.h"

/* How long a port's largest sample sets its window, after the switch has begun to sample faster. */
#define SAMPLE_MEMORY_NS (30 * FP_NS_PER_S)
/* The mean size of a port's samples follows about this many. */
#define MEAN_SAMPLES 32
/* A switch has stopped sampling on egress once ingress samples add up to this many egress ones. */
#define EGRESS_SAMPLES_MISSED 48

/*
 * Whether the sample counts toward the port's load. A switch that samples in both directions would
 * have each packet counted twice, so ingress samples are left out while egress samples come.
 */
FP_INLINE bool egress_takes(struct fp_egress *egress, const struct fp_point *point, __u64 bytes)
{
	if (point->leaving) {
		egress->samples_own = true;
		egress->ingress_bytes = 0;
		return true;
	}
	if (!egress->samples_own)
		return true;
	egress->ingress_bytes += bytes;
	if (egress->ingress_bytes > EGRESS_SAMPLES_MISSED * egress->sample_bytes)
		egress->samples_own = false;
	return false;
}

/*
 * A port with no speed of its own is given the batch's. It may be a LAG, though, if its switch
 * neither polls nor samples it but polls others; so that is only in case its first poll is to come.
 */
FP_INLINE void egress_choose_speed(const struct fp_egress *egress, struct fp_byte_batch *batch)
{
	if (fp_egress_speed_bps(egress)) {
		batch->speed_bps = fp_egress_speed_bps(egress);
		batch->speed_assumed = false;
	} else if (batch->agent_polls && !egress->declared && !egress->source.last_ns) {
		batch->provisional = true;
	}
}

FP_INLINE void egress_note_sample_size(struct fp_egress *egress, const struct fp_byte_batch *batch,
				       __u64 now_ns)
{
	__u64 mean = egress->mean_sample_bytes;
	__u64 weight = 1024 * batch->bytes / (batch->bytes + MEAN_SAMPLES * mean + 1);

	if (batch->quantum_bytes > egress->sample_bytes ||
	    now_ns > egress->sample_bytes_ns + SAMPLE_MEMORY_NS + egress_window_ns(egress))
		egress->sample_bytes = batch->quantum_bytes;
	if (2 * batch->quantum_bytes > egress->sample_bytes)
		egress->sample_bytes_ns = now_ns;
	egress->mean_sample_bytes = (mean * (1024 - weight) + batch->bytes * weight) / 1024;
}

/* Gives a random sample's batch its port's speed and window. Returns false if there is no speed. */
FP_GLOBAL int egress_prepare_sample(struct fp_egress *egress, struct fp_byte_batch *batch,
				    __u64 now_ns)
{
	if (!egress || !batch)
		return false;
	batch->sampled = true;
	egress_note_sample_size(egress, batch, now_ns);
	batch->quantum_bytes = egress->sample_bytes;
	egress_choose_speed(egress, batch);
	if (!batch->speed_bps)
		return false;
	batch->window_ns = fp_sampled_window_ns(egress->sample_bytes, batch->speed_bps);
	return batch->window_ns <= FP_MAX_WINDOW_NS;
}

/*
 * The threshold for a sampled load. It gives half a standard error of benefit of the doubt. Where
 * samples are larger than the window was sized for, as those of jumbo TCP frames are, the load is
 * noisier, and the threshold rises to stay as many standard errors above a merely busy port.
 */
FP_INLINE __u64 sampled_threshold_permille(const struct fp_egress *egress, __u64 permille)
{
	__u64 excess = 0;

	if (egress->mean_sample_bytes > egress->sample_bytes)
		excess = egress->mean_sample_bytes - egress->sample_bytes;
	return permille - permille / 40 + permille / 8 * excess / (egress->sample_bytes + 1);
}
