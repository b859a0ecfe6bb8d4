/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* One tick of the pacer. The including file first defines a sender, as job.h describes. */
#pragma once

#include "kern/probe/far_leaf.h"
#include "kern/probe/followup.h"
#include "kern/probe/rate.h"
#include "kern/probe/schedule.h"

/* Waking the CPU costs as much as a dozen probes, so a probe is held back only this often. */
#define TIMED_EVERY_NS (4 * FP_NS_PER_MS)

FP_GLOBAL int path_visit(fp_sender *sender, __u32 slot, __u32 timed)
{
	const struct fp_path_state *state = fp_lookup(states, slot);

	probe_send(sender, slot, timed);
	if (state && state->followup_wish)
		followup_begin(slot);
	return 0;
}

/*
 * A long probe makes the packet that it is written into grow for good, and each later copy
 * allocates as much. So the long ones wait for the end of the burst.
 */
FP_GLOBAL int burst_send_nth(fp_sender *sender, __u32 nth)
{
	const struct fp_config *config = fp_lookup(config, 0);
	struct fp_pacer *pacer = fp_lookup(pacer, 0);
	__u32 slot = pacer ? pacer->due.slots[fp_bound(nth, FP_MAX_BURST)] : 0;
	const struct fp_path_state *state = fp_lookup(states, slot);

	if (!config || !pacer || !state ||
	    (pacer->timed_id && slot == FP_PATH_SLOT(pacer->timed_id)))
		return 0;
	if (probe_next_size(config, state, slot) > FP_TOKEN_LEN)
		burst_add(&pacer->long_probes, slot);
	else
		path_visit(sender, slot, false);
	return 0;
}

/* It starts at a random path, so that no path always has the same place. */
FP_GLOBAL int burst_send(fp_sender *sender)
{
	struct fp_pacer *pacer = fp_lookup(pacer, 0);
	__u32 first = fp_random() % FP_MAX_PATHS, due;

	if (!pacer)
		return 0;
	due = pacer->due.count;
	pacer->long_probes.count = 0;
	for (__u32 i = 0; i < due && i < FP_MAX_BURST; i++)
		burst_send_nth(sender, (first + i) % due);
	return 0;
}

FP_GLOBAL int burst_send_long_probes(fp_sender *sender)
{
	const struct fp_pacer *pacer = fp_lookup(pacer, 0);

	for (__u32 i = 0; pacer && i < pacer->long_probes.count && i < FP_MAX_BURST; i++)
		path_visit(sender, pacer->long_probes.slots[fp_bound(i, FP_MAX_BURST)], false);
	return 0;
}

FP_INLINE bool probe_goes_alone(const struct fp_pacer *pacer)
{
	return pacer->due.count == 1 && !pacer->followup_count && !pacer->far_leaves_due;
}

/*
 * A probe in a burst waits for the others, to be sent and again to be received, so its RTT says
 * little. Only one that goes alone is timed: now and then a random one is held back until the
 * burst has drained.
 */
FP_INLINE void burst_hold_one_back(struct fp_pacer *pacer, __u64 interval_ns)
{
	const struct fp_path *path;
	__u32 due = pacer->due.count;

	if (!due || probe_goes_alone(pacer) || fp_random() % TIMED_EVERY_NS >= interval_ns)
		return;
	path = fp_lookup(paths, pacer->due.slots[fp_bound(fp_random() % due, FP_MAX_BURST)]);
	pacer->timed_id = path ? path->id : 0;
}

/*
 * Takes the pacer, and chooses the tick's probes. If that succeeds, pacer_finish_tick() must
 * follow; and if it sets pacer->timed_id, pacer_send_timed() comes after that.
 */
FP_GLOBAL int pacer_begin_tick(void)
{
	const struct fp_config *config = fp_lookup(config, 0);
	struct fp_pacer *pacer = fp_lookup(pacer, 0);

	if (!config || !pacer || !fp_claim(&pacer->owner, FP_PACER_FREE, FP_PACER_TICKING))
		return false;
	pacer->tick++;
	pacer->tick_ns = fp_now_ns();
	schedule_list_due(config, pacer->tick, &pacer->due);
	far_leaves_list_due();
	burst_hold_one_back(pacer, config->interval_ns);
	return true;
}

FP_INLINE void pacer_finish_tick(fp_sender *sender)
{
	const struct fp_config *config = fp_lookup(config, 0);
	struct fp_pacer *pacer = fp_lookup(pacer, 0);

	if (!config || !pacer)
		return;
	if (probe_goes_alone(pacer)) {
		path_visit(sender, pacer->due.slots[0], true);
	} else {
		far_leaves_send(sender,
				pacer->due.count + followups_send(sender, pacer->due.count));
		burst_send(sender);
		burst_send_long_probes(sender);
	}
	rate_mark_if_due(config->interval_ns);
	fp_publish(&pacer->owner, FP_PACER_FREE);
}

/* Sends the probe that the last tick held back. */
FP_INLINE void pacer_send_timed(fp_sender *sender)
{
	struct fp_pacer *pacer = fp_lookup(pacer, 0);
	const struct fp_path *path;
	__u32 id;

	if (!pacer)
		return;
	id = pacer->timed_id;
	pacer->timed_id = 0;
	path = fp_lookup(paths, FP_PATH_SLOT(id));
	if (!id || !path || !fp_claim(&pacer->owner, FP_PACER_FREE, FP_PACER_TICKING))
		return;
	if (path->id == id)
		path_visit(sender, FP_PATH_SLOT(id), true);
	fp_publish(&pacer->owner, FP_PACER_FREE);
}
