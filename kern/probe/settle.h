/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Decides, in sequence order, what became of a path's probes. Only the pacer calls this, so only
 * what it shares with the receive path needs atomic operations.
 *
 * Age is counted in ticks that ran, not in time: a node that stalls ages no probe.
 */
#pragma once

#include "kern/probe/loss_episode.h"
#include "kern/probe/loss_event.h"
#include "kern/probe/variant.h"

/* How many later probes a lost one waits for, to learn from their replies where it was lost. */
#define DIRECTION_PATIENCE 8

/* A hop limit has no checksum, so one probe alone does not change what is usual. */
FP_INLINE void path_note_hops(struct fp_path_state *state, __u8 hops, struct outcome *outcome)
{
	if (hops && hops == state->last_hops) {
		state->hops = hops;
		if (!state->least_hops || hops < state->least_hops)
			state->least_hops = hops;
		outcome->detoured = hops > state->least_hops;
		if (outcome->detoured)
			state->detour_hops = hops;
	}
	state->last_hops = hops;
}

FP_INLINE void path_note_return(struct fp_path_state *state, struct outcome *outcome)
{
	path_note_hops(state, state->flight_hops[fp_bound((__u32)outcome->flight, FP_FLIGHTS)],
		       outcome);
	loss_event_note_return(state, outcome);
	if (state->lost_run || state->spell.losses)
		episode_note_return(state, outcome->sent_ms * FP_NS_PER_MS);
	state->lost_run = state->dark_run = 0;
}

FP_INLINE void path_note_loss(struct fp_path_state *state, struct outcome *outcome)
{
	loss_event_note_loss(state, outcome);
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

FP_GLOBAL int path_take_receive_counts(struct fp_path_state *state, struct outcome *outcome)
{
	if (!state || !outcome)
		return 0;
	outcome->received.excused = take_count(&state->to_file.excused);
	outcome->received.duplicated = take_count(&state->to_file.duplicated);
	outcome->received.reordered = take_count(&state->to_file.reordered);
	if (outcome->received.excused)
		episode_excuse(state, outcome->received.excused);
	if (flight_fate(outcome->flight) == FP_FATE_LOST && READ_ONCE(state->reply_gaps) > 0) {
		__sync_fetch_and_add(&state->reply_gaps, -1);
		outcome->lost_back = true;
	}
	/* With nothing in flight, a gap that is left over can match no loss. */
	if (state->settle_seq == state->next_seq && READ_ONCE(state->reply_gaps))
		WRITE_ONCE(state->reply_gaps, 0);
	return 0;
}

FP_GLOBAL int path_note_scheduled(struct fp_path_state *state, struct outcome *outcome)
{
	if (!state || !outcome)
		return 0;
	if (flight_fate(outcome->flight) == FP_FATE_RETURNED)
		path_note_return(state, outcome);
	else if (flight_fate(outcome->flight) == FP_FATE_LOST)
		path_note_loss(state, outcome);
	else if (flight_value(outcome->flight))
		path_note_no_carrier(state, outcome);
	return 0;
}

/* Ends the oldest flight if it is over. Returns its word, which is still pending if it is not. */
FP_GLOBAL __u64 path_end_flight(struct fp_path_state *state, __u32 tick, __u32 timeout_ticks)
{
	__u64 *word, flight;
	bool counts;
	__u32 seq;

	if (!state)
		return 0;
	seq = state->settle_seq;
	word = flight_of(state, seq);
	flight = READ_ONCE(*word);
	if (state->first_seq == seq)
		state->first_seq = 0;
	if (flight_fate(flight) != FP_FATE_PENDING) {
		lost_bit_take(state, seq);
		return flight;
	}
	if (ticks_between(flight_value(flight), tick) < timeout_ticks ||
	    path_awaits_direction(state))
		return flight;

	/* The bit is right before the claim, since a late probe may look for it just after. */
	counts = !state->first_seq && !(*departure_of(state, seq) & FP_DEPARTURE_FOLLOWUP);
	if (counts)
		lost_bit_set(state, seq);
	else
		lost_bit_take(state, seq);
	/* The claim fails if the probe came back this instant. */
	if (!fp_claim(word, flight, flight_with(flight, FP_FATE_LOST, flight_value(flight))))
		lost_bit_take(state, seq);
	flight = READ_ONCE(*word);
	if (state->first_seq && flight_fate(flight) == FP_FATE_LOST)
		return flight_with(flight, FP_FATE_UNSENT, 0);
	return flight;
}

/* Accounts for the oldest probe. Returns false if there is none, or it may yet come back. */
FP_GLOBAL int path_settle_one(__u32 slot, __u32 tick, __u32 timeout_ticks, __u64 now_ms)
{
	const struct fp_path *path = fp_lookup(paths, slot);
	struct fp_path_state *state = fp_lookup(states, slot);
	struct fp_history *history = fp_lookup(history, slot);
	struct outcome outcome = {};
	enum fp_fate fate;
	__u32 departure;

	if (!path || !state || !history || state->settle_seq == state->next_seq)
		return false;
	outcome.flight = READ_ONCE(*flight_of(state, state->settle_seq));
	if (flight_fate(outcome.flight) != FP_FATE_RETURNED || state->first_seq)
		outcome.flight = path_end_flight(state, tick, timeout_ticks);
	else
		lost_bit_take(state, state->settle_seq);
	fate = flight_fate(outcome.flight);
	if (fate == FP_FATE_PENDING)
		return false;
	departure = *departure_of(state, state->settle_seq++);
	outcome.sent_ms = departure_ms(departure, now_ms);
	outcome.followup = !!(departure & FP_DEPARTURE_FOLLOWUP);
	if (!outcome.followup)
		path_note_scheduled(state, &outcome);
	else if (fate == FP_FATE_LOST)
		loss_event_note_followup_loss(state, &outcome);
	if (outcome.event_began)
		state->followup_wish = FP_FOLLOWUP_FULL;
	if (path->varies && !outcome.followup && fate != FP_FATE_UNSENT)
		outcome.dead_variants = round_note(
			&state->round, (departure >> FP_DEPARTURE_PLACE_SHIFT) % ROUND_PROBES,
			fate == FP_FATE_LOST);
	if (unlikely(READ_ONCE(state->to_file.excused) | READ_ONCE(state->to_file.duplicated) |
		     READ_ONCE(state->to_file.reordered) | READ_ONCE(state->reply_gaps)))
		path_take_receive_counts(state, &outcome);
	history_add(history, state, &outcome);
	return true;
}
