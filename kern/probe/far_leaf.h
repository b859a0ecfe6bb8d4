/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * A spine may drop all that passes between two of its ports, and it has too many pairs for each to
 * get a path. So an uplink's path lends its headers to probes that visit the far leaves in turn.
 * Each keeps only its run of losses, and none of them is in the path's own counts.
 *
 * A tick visits one group of far leaves, and probes the one whose turn it is. It also probes those
 * that are not known to answer, which confirms a dead pair within seconds.
 */
#pragma once

#include "kern/probe/variant.h"

#define FAR_LEAF_GROUP 8
/* A probe that is not back by its group's next visit has timed out. */
#define FAR_LEAF_LEAST_GROUPS 128
_Static_assert(FAR_LEAF_LEAST_GROUPS > FP_MAX_TIMEOUT_TICKS, "a visit would come too soon");

/* Accounts for the far leaf's latest probe. Returns whether it is due another. */
FP_GLOBAL int far_leaf_review(__u32 index, __u32 has_turn)
{
	struct fp_far_leaf *far = fp_lookup(far_leaves, index);
	const struct fp_path_state *state;

	if (!far || !far->path_id)
		return false;
	if (far->pending && READ_ONCE(far->heard_seq) == far->seq) {
		far->answered = true;
		far->lost_run = 0;
	} else if (far->pending) {
		far->lost_run += far->lost_run != ~0U;
	}
	far->pending = false;
	if (!has_turn && far->answered && !far->lost_run)
		return false;
	/* While the way to the spine is down, nothing can be learnt of what lies beyond it. */
	state = fp_lookup(states, FP_PATH_SLOT(far->path_id));
	if (state && (state->health == FP_HEALTH_UP || state->health == FP_HEALTH_LOSSY))
		return true;
	far->lost_run = 0;
	return false;
}

/* Chooses this tick's probes. */
FP_GLOBAL int far_leaves_list_due(void)
{
	const struct fp_config *config = fp_lookup(config, 0);
	struct fp_pacer *pacer = fp_lookup(pacer, 0);
	__u32 groups, turn;

	if (!config || !pacer)
		return 0;
	pacer->far_leaves_due = 0;
	groups = (config->far_leaf_count + FAR_LEAF_GROUP - 1) / FAR_LEAF_GROUP;
	if (groups < FAR_LEAF_LEAST_GROUPS)
		groups = FAR_LEAF_LEAST_GROUPS;
	pacer->first_far_leaf = pacer->tick % groups * FAR_LEAF_GROUP;
	if (pacer->first_far_leaf >= config->far_leaf_count)
		return 0;
	turn = pacer->tick / groups % FAR_LEAF_GROUP;
	for (__u32 i = 0; i < FAR_LEAF_GROUP; i++)
		pacer->far_leaves_due |= far_leaf_review(pacer->first_far_leaf + i, i == turn) << i;
	return 0;
}

/* Each probe has a new flow, so a switch that drops only some flows makes no run of losses. */
FP_GLOBAL int far_leaf_send(fp_sender *sender, __u32 index)
{
	const struct fp_config *config = fp_lookup(config, 0);
	struct fp_far_leaf *far = fp_lookup(far_leaves, index);
	struct probe_job job = { .far_leaf_id = index + 1 };
	const struct fp_path *path;
	const struct fp_port *port;

	if (!config || !far)
		return 0;
	job.slot = FP_PATH_SLOT(far->path_id);
	path = fp_lookup(paths, job.slot);
	if (!path || path->id != far->path_id)
		return 0;
	port = &config->ports[fp_bound(path->port, FP_MAX_PORTS)];
	job.seq = far->seq + 1;
	job.ip_len = config->small_size;
	variant_choose(config, path, (__u64)job.far_leaf_id << 48 | job.seq, &job);
	if (!port->has_gateway || probe_build(sender, path, port, &job) != FP_SEND_OK)
		return 0;
	WRITE_ONCE(far->seq, job.seq);
	job.sent_ns = fp_now_ns();
	if (probe_transmit(sender, path, port, &job) != FP_SEND_OK)
		return 0;
	far->pending = true;
	far->sent_ns = job.sent_ns;
	if (!far->lost_run)
		far->since_ns = job.sent_ns;
	return 0;
}

/* Sends this tick's probes in what the `spent` others leave of the budget. */
FP_GLOBAL int far_leaves_send(fp_sender *sender, __u32 spent)
{
	const struct fp_config *config = fp_lookup(config, 0);
	const struct fp_pacer *pacer = fp_lookup(pacer, 0);

	if (!config || !pacer || !pacer->far_leaves_due)
		return 0;
	for (__u32 i = 0; i < FAR_LEAF_GROUP && spent < config->budget; i++) {
		if (!(pacer->far_leaves_due >> i & 1))
			continue;
		far_leaf_send(sender, pacer->first_far_leaf + i);
		spent++;
	}
	return 0;
}
