/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* One tick of the pacer. The including file first defines a sender, as job.h describes. */
#pragma once

#include "kern/probe/followup.h"
#include "kern/probe/rate.h"
#include "kern/probe/schedule.h"

/* Waking the CPU costs as much as a dozen probes, so a probe is held back only this often. */
#define TIMED_EVERY_NS (4 * FP_NS_PER_MS)

enum turn {
	TURN_UNTIMED,
	TURN_TIMED,
	TURN_HELD_BACK,
};

FP_INLINE void path_visit(fp_sender *sender, __u32 slot, bool timed)
{
	const struct fp_path_state *state = fp_lookup(states, slot);

	probe_send(sender, slot, timed);
	if (state && state->followup_wish)
		followup_begin(slot);
}

FP_GLOBAL int burst_send_nth(fp_sender *sender, __u32 nth, __u32 turn)
{
	const struct fp_config *config = fp_lookup(config, 0);
	struct fp_pacer *pacer = fp_lookup(pacer, 0);
	const struct fp_schedule_entry *entry =
		config && pacer ? schedule_nth(config, pacer->tick, nth) : NULL;
	const struct fp_path *path = entry ? fp_lookup(paths, entry->slot) : NULL;

	if (path && turn == TURN_HELD_BACK)
		pacer->timed_id = path->id;
	else if (path)
		path_visit(sender, entry->slot, turn == TURN_TIMED);
	return 0;
}

/*
 * A probe in a burst waits for the others, to be sent and again to be received, so its RTT says
 * little. Only one that goes alone is timed: now and then a random one is held back until the
 * burst has drained.
 */
FP_GLOBAL int burst_send(fp_sender *sender, __u32 due, __u32 followups, __u64 interval_ns)
{
	__u32 first = fp_random() % FP_MAX_PATHS;
	enum turn last = fp_random() % TIMED_EVERY_NS < interval_ns ? TURN_HELD_BACK : TURN_UNTIMED;

	if (due == 1 && !followups)
		last = TURN_TIMED;
	for (__u32 i = 0; i + 1 < due && i + 1 < FP_MAX_BURST; i++)
		burst_send_nth(sender, (first + i) % due, TURN_UNTIMED);
	if (due)
		burst_send_nth(sender, (first + due - 1) % due, last);
	return 0;
}

/* Sends the probes that are due. If it leaves pacer->timed_id set, pacer_send_timed() is next. */
FP_INLINE void pacer_tick(fp_sender *sender)
{
	const struct fp_config *config = fp_lookup(config, 0);
	struct fp_pacer *pacer = fp_lookup(pacer, 0);
	__u32 due;

	if (!config || !pacer || !fp_claim(&pacer->owner, FP_PACER_FREE, FP_PACER_TICKING))
		return;
	pacer->tick++;
	pacer->tick_ns = fp_now_ns();
	due = schedule_due(config, pacer->tick);
	burst_send(sender, due, followups_send(sender, due), config->interval_ns);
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
