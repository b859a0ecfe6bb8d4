/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Decides, in sequence order, what became of a path's probes, and from that whether the path is
 * up, lossy or down. Only the pacer calls this, so none of it needs to be atomic but the claim.
 *
 * Age is counted in ticks that ran, not in time: a node that stalls ages no probe.
 */
#pragma once

#include "kern/env/env.h"
#include "kern/env/event.h"
#include "kern/probe/flight.h"
#include "kern/probe/path_history.h"

/* More than one, so that a path catches up after waiting for a lost probe. */
#define SETTLE_PER_VISIT 4

#define MIN_OUTAGE_RUN 3
#define MAX_OUTAGE_RUN 64
/* How many later probes a lost one waits for, to learn from their replies which way it was lost. */
#define DIRECTION_PATIENCE 8
#define MAX_SILENCE (1 << 30)
#define LOSSY_RUNS 3
#define EPISODE_MIN_CLEAN 1024
#define EPISODE_MAX_CLEAN 16384
#define EPISODE_UNPROVEN_CLEAN 4096
#define EPISODE_MEMORY 64

FP_INLINE bool episode_is_lossy(const struct fp_loss_episode *episode)
{
	return episode->runs >= LOSSY_RUNS;
}

/* The run of losses that the present loss rate produces less than once in 2^30 probes. */
FP_INLINE __u32 episode_outage_run(const struct fp_loss_episode *episode)
{
	__u32 bits, run;

	if (!episode->losses)
		return MIN_OUTAGE_RUN;
	bits = fp_log2(episode->probes / episode->losses);
	if (!bits)
		return MAX_OUTAGE_RUN;
	run = (30 + bits - 1) / bits;
	return run < MIN_OUTAGE_RUN ? MIN_OUTAGE_RUN : run;
}

/* Clean probes that end a loss episode: 16 mean gaps, which steady loss gives once in nine million.
 */
FP_INLINE __u32 episode_clean_needed(const struct fp_loss_episode *episode)
{
	__u32 clean;

	if (!episode_is_lossy(episode) || !episode->losses)
		return EPISODE_UNPROVEN_CLEAN;
	clean = 16 * ((episode->probes - episode->clean) / episode->losses);
	if (clean < EPISODE_MIN_CLEAN)
		return EPISODE_MIN_CLEAN;
	return clean < EPISODE_MAX_CLEAN ? clean : EPISODE_MAX_CLEAN;
}

/* A run of losses has ended. An outage counts as no longer than it took to recognise. */
FP_INLINE void episode_add_run(struct fp_path_state *state, __u64 now_ns)
{
	struct fp_loss_episode *episode = &state->spell;
	bool outage = state->lost_run >= state->outage_run;
	__u32 losses = outage ? state->outage_run : state->lost_run;

	if (!episode->losses)
		episode->start_ns = now_ns;
	if (!outage && !episode_is_lossy(episode))
		episode->runs++;
	episode->losses += losses;
	episode->probes += losses;
	episode->clean = 0;
	if (episode->losses > EPISODE_MEMORY) {
		episode->losses /= 2;
		episode->probes /= 2;
	}
}

FP_GLOBAL int path_note_return(struct fp_path_state *state, __u64 now_ns)
{
	if (!state)
		return 0;
	if (state->lost_run)
		episode_add_run(state, now_ns);
	state->lost_run = state->dark_run = 0;
	if (state->spell.losses) {
		state->spell.probes++;
		if (++state->spell.clean >= episode_clean_needed(&state->spell))
			state->spell = (struct fp_loss_episode){};
		state->outage_run = episode_outage_run(&state->spell);
	}
	return 0;
}

FP_INLINE void path_note_loss(struct fp_path_state *state, struct outcome *outcome)
{
	if (READ_ONCE(state->reply_gaps) > 0) {
		__sync_fetch_and_add(&state->reply_gaps, -1);
		outcome->lost_back = 1;
	}
	if (state->lost_run != ~0U)
		state->lost_run++;
	if (state->lost_run == state->outage_run) {
		outcome->outage_lost = state->lost_run;
		outcome->outage_began = state->dark_run < MIN_OUTAGE_RUN;
	} else if (state->lost_run > state->outage_run) {
		outcome->outage_lost = 1;
	}
}

/* Without carrier nothing is sent, so nothing is lost; it is an outage all the same. */
FP_INLINE void path_note_no_carrier(struct fp_path_state *state, struct outcome *outcome)
{
	outcome->no_carrier = 1;
	if (state->dark_run != ~0U)
		state->dark_run++;
	outcome->outage_began =
		state->dark_run == MIN_OUTAGE_RUN && state->lost_run < state->outage_run;
}

FP_INLINE bool path_awaits_direction(const struct fp_path_state *state)
{
	return state->directed && (__s32)(READ_ONCE(state->heard_seq) - state->settle_seq) < 0 &&
	       state->next_seq - state->settle_seq <= DIRECTION_PATIENCE;
}

FP_INLINE __u32 take_count(__u32 *count)
{
	return READ_ONCE(*count) ? __atomic_exchange_n(count, 0, __ATOMIC_SEQ_CST) : 0;
}

FP_GLOBAL int path_take_receive_counts(struct fp_path_state *state,
				       struct fp_receive_counts *received)
{
	if (!state || !received)
		return 0;
	*received = (struct fp_receive_counts){ take_count(&state->to_file.excused),
						take_count(&state->to_file.duplicated),
						take_count(&state->to_file.reordered) };
	/* With nothing in flight, a gap that is left over can match no loss. */
	if (state->settle_seq == state->next_seq && READ_ONCE(state->reply_gaps))
		WRITE_ONCE(state->reply_gaps, 0);
	return 0;
}

/* Accounts for the oldest probe. Returns false if there is none, or it may yet come back. */
FP_GLOBAL int path_settle_one(__u32 slot, __u32 tick, __u32 timeout_ticks, __u64 now_ns)
{
	struct fp_path_state *state = fp_lookup(states, slot);
	struct fp_history *history = fp_lookup(history, slot);
	struct outcome outcome = {};
	__u64 *word, flight;

	if (!state || !history || state->settle_seq == state->next_seq)
		return false;
	word = flight_of(state, state->settle_seq);
	flight = READ_ONCE(*word);
	if (flight_fate(flight) == FP_FATE_PENDING) {
		if (ticks_between(flight_value(flight), tick) < timeout_ticks ||
		    path_awaits_direction(state))
			return false;
		/* If this fails, the probe came back this instant. */
		(void)fp_claim(word, flight, flight_with(flight, FP_FATE_LOST, 0));
		flight = READ_ONCE(*word);
	}
	if (state->first_seq && state->first_seq == state->settle_seq)
		state->first_seq = 0;
	if (state->first_seq && flight_fate(flight) == FP_FATE_LOST)
		flight = flight_with(flight, FP_FATE_UNSENT, 0);
	state->settle_seq++;
	outcome.flight = flight;
	if (flight_fate(flight) == FP_FATE_RETURNED)
		path_note_return(state, now_ns);
	else if (flight_fate(flight) == FP_FATE_LOST)
		path_note_loss(state, &outcome);
	else if (flight_value(flight))
		path_note_no_carrier(state, &outcome);
	path_take_receive_counts(state, &outcome.received);
	history_add(history, state, &outcome, now_ns);
	return true;
}

/*
 * Silence alone may be a receive queue waiting for its CPU. It means "down" once the probes have
 * timed out, or at once if the port has meanwhile heard a probe that left no earlier than ours.
 */
FP_INLINE bool path_went_down(const struct fp_path_state *state, const struct fp_port_state *port)
{
	if (state->dark_run >= MIN_OUTAGE_RUN && port->failed_ns > port->sent_ns)
		return true;
	if (state->silent < state->outage_run)
		return false;
	return state->lost_run >= state->outage_run ||
	       (state->answered && ticks_between(state->sent_tick, READ_ONCE(port->heard_tick)) <
					   FP_FLIGHT_VALUE_MASK / 2);
}

/* Hosts attach one by one, so probes lost before a peer first answered are excused. */
FP_INLINE void path_meet_reflector(struct fp_path_state *state, __u32 heard_seq)
{
	if (state->answered || heard_seq == state->seen_seq)
		return;
	__sync_fetch_and_add(&state->to_file.excused, state->lost_run);
	state->lost_run = 0;
	state->first_seq = (__s32)(heard_seq - state->settle_seq) > 0 ? heard_seq : 0;
}

FP_INLINE enum fp_health path_judge(struct fp_path_state *state, const struct fp_port_state *port,
				    __u32 heard_seq)
{
	if (heard_seq != state->seen_seq) {
		state->seen_seq = heard_seq;
		state->silent = 0;
		state->answered = true;
	} else if (state->health == FP_HEALTH_DOWN || path_went_down(state, port)) {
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
	for (int i = 0; i < SETTLE_PER_VISIT; i++)
		if (!path_settle_one(slot, pacer->tick, config->timeout_ticks, pacer->tick_ns))
			break;

	before = state->health;
	health = path_judge(state, &pacer->ports[fp_bound(path->port, FP_MAX_PORTS)], heard_seq);
	if (health == before)
		return 0;
	state->health = health;
	state->changed_ns = pacer->tick_ns;
	if (before != FP_HEALTH_NEW || health != FP_HEALTH_UP)
		path_announce(path, state);
	return 0;
}

/* Enters the next probe as in flight, before it leaves: it may be back before we are. */
FP_INLINE __u64 path_launch(struct fp_path_state *state, __u32 tick, __u64 flags)
{
	__u64 flight = flight_with(flags | state->next_seq, FP_FATE_PENDING, tick);

	WRITE_ONCE(*flight_of(state, state->next_seq), flight);
	state->next_seq++;
	return flight;
}

/* Records the result of sending. A probe that never left is never lost. */
FP_INLINE void path_launched(struct fp_path_state *state, __u64 flight, enum fp_send_result result)
{
	if (result != FP_SEND_OK) {
		(void)fp_claim(flight_of(state, flight), flight,
			       flight_with(flight, FP_FATE_UNSENT, result == FP_SEND_NO_CARRIER));
		return;
	}
	state->sent_tick = flight_value(flight);
	if (state->silent != ~0U)
		state->silent++;
}
