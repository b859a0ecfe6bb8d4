/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Judges from a path's settled and unanswered probes whether it is up, lossy or down. */
#pragma once

#include "kern/env/event.h"
#include "kern/probe/settle.h"

/* More than one, so that a path catches up after waiting for a lost probe. */
#define SETTLE_PER_VISIT 4
#define MAX_SILENCE (1 << 30)

/* The one receive queue that the path's probes use; NULL if they use several, or none yet. */
FP_INLINE const struct fp_rx_queue *path_queue(const struct fp_path *path,
					       const struct fp_path_state *state)
{
	const struct fp_receiver *receiver = fp_lookup(receivers, path->port);

	if (!receiver || !state->queue || fp_path_is_spread(state, state->heard_seq))
		return NULL;
	return &receiver->queues[fp_bound(state->queue - 1, FP_RX_QUEUES)];
}

/*
 * Silence alone may be a receive queue waiting for its CPU. It means "down" at once if that queue
 * has delivered a probe that left no earlier than ours, and otherwise when ours have timed out.
 */
FP_GLOBAL int path_went_down(__u32 slot)
{
	const struct fp_config *config = fp_lookup(config, 0);
	const struct fp_pacer *pacer = fp_lookup(pacer, 0);
	const struct fp_path *path = fp_lookup(paths, slot);
	const struct fp_path_state *state = fp_lookup(states, slot);
	const struct fp_port_state *port;
	const struct fp_rx_queue *queue;
	__u32 heard_tick;

	if (!config || !pacer || !path || !state)
		return false;
	port = &pacer->ports[fp_bound(path->port, FP_MAX_PORTS)];
	if (state->dark_run >= MIN_OUTAGE_RUN && port->failed_ns > port->sent_ns)
		return true;
	if (state->silent < state->outage_run)
		return false;
	/* Several flows in a row may all hash to one stalled queue, but not two rounds of them. */
	if (fp_path_is_spread(state, state->heard_seq) && state->silent < 2 * FP_VARIANTS)
		return false;
	queue = path_queue(path, state);
	heard_tick = queue ? READ_ONCE(queue->sent_tick) : READ_ONCE(port->heard_tick);
	if (state->answered &&
	    ticks_between(state->sent_tick, heard_tick) < FP_FLIGHT_VALUE_MASK / 2)
		return true;
	return state->lost_run >= state->outage_run &&
	       !(queue &&
		 fp_queue_may_be_stalled(queue, port, config->timeout_ticks, pacer->tick_ns));
}

/*
 * Takes back the path's present run of losses, and any before `first_seq` that are yet to settle.
 */
FP_INLINE void path_excuse(struct fp_path_state *state, __u32 first_seq)
{
	__sync_fetch_and_add(&state->to_file.excused, state->lost_run);
	state->lost_run = 0;
	state->first_seq = (__s32)(first_seq - state->settle_seq) > 0 ? first_seq : 0;
}

/* Hosts attach one by one, so probes lost before a peer first answered are excused. */
FP_INLINE void path_meet_reflector(struct fp_path_state *state, __u32 heard_seq)
{
	if (!state->answered && heard_seq != state->seen_seq)
		path_excuse(state, heard_seq);
}

FP_INLINE void path_take_excuse(struct fp_path_state *state, const struct fp_port_state *port)
{
	__u32 excuses = READ_ONCE(port->excuses);

	if (excuses == state->excuses_seen)
		return;
	state->excuses_seen = excuses;
	state->silent = 0;
	path_excuse(state, state->next_seq);
}

FP_INLINE enum fp_health path_judge(struct fp_path_state *state, __u32 slot, __u32 heard_seq)
{
	if (heard_seq != state->seen_seq) {
		state->seen_seq = heard_seq;
		state->silent = 0;
		state->answered = true;
	} else if (state->health == FP_HEALTH_DOWN || path_went_down(slot)) {
		return FP_HEALTH_DOWN;
	}
	if (!state->answered)
		return FP_HEALTH_NEW;
	return episode_is_lossy(&state->spell) ? FP_HEALTH_LOSSY : FP_HEALTH_UP;
}

/* Sequence numbers compare within 2^31, so weeks of silence must not leave the last one behind. */
FP_INLINE __u32 path_latest_heard(struct fp_path_state *state)
{
	__u32 heard = READ_ONCE(state->heard_seq), nearer = heard + MAX_SILENCE / 2;

	if (heard == state->seen_seq && (__s32)(state->next_seq - heard) > MAX_SILENCE &&
	    fp_claim(&state->heard_seq, heard, nearer))
		heard = state->seen_seq = nearer;
	return heard;
}

FP_INLINE void path_announce(const struct fp_path *path, const struct fp_path_state *state)
{
	struct fp_event event = {
		.record = { FP_RECORD_PATH_RECOVERED, path->port, state->changed_ns },
		.subject = path->id,
	};

	if (state->health == FP_HEALTH_DOWN) {
		event.record.kind = FP_RECORD_PATH_DOWN;
		event.lost = event.probes = state->silent;
	} else if (state->health == FP_HEALTH_LOSSY) {
		event.record.kind = FP_RECORD_PATH_LOSSY;
		event.lost = state->spell.losses;
		event.probes = state->spell.probes;
	}
	event_raise(&event);
}

/* Brings the path up to date, just before its next probe. */
FP_GLOBAL int path_review(__u32 slot)
{
	const struct fp_config *config = fp_lookup(config, 0);
	const struct fp_pacer *pacer = fp_lookup(pacer, 0);
	const struct fp_path *path = fp_lookup(paths, slot);
	struct fp_path_state *state = fp_lookup(states, slot);
	enum fp_health before, health;
	__u32 heard_seq;

	if (!config || !pacer || !path || !state)
		return 0;
	/* A fresh slot. seen_seq starts one short, so that the first return differs. */
	if (!state->outage_run) {
		state->outage_run = MIN_OUTAGE_RUN;
		if (path->turn)
			state->next_seq = state->settle_seq = FP_FIRST_REFLECTED_SEQ;
		state->heard_seq = state->seen_seq = state->next_seq - 1;
	}
	heard_seq = path_latest_heard(state);
	if (path->turn)
		path_meet_reflector(state, heard_seq);
	path_take_excuse(state, &pacer->ports[fp_bound(path->port, FP_MAX_PORTS)]);
	for (int i = 0; i < SETTLE_PER_VISIT && state->settle_seq != state->next_seq; i++)
		if (!path_settle_one(slot, pacer->tick, config->timeout_ticks,
				     pacer->tick_ns / FP_NS_PER_MS))
			break;

	before = state->health;
	health = path_judge(state, slot, heard_seq);
	if (health == before)
		return 0;
	state->health = health;
	state->changed_ns = pacer->tick_ns;
	if (before != FP_HEALTH_NEW || health != FP_HEALTH_UP)
		path_announce(path, state);
	return 0;
}
