/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Groups a path's losses into events, and notes whether the probes beside them were delayed.
 * A tail drop follows a full queue, so its neighbours waited; those of a bit error did not.
 */
#pragma once

#include "kern/probe/path_history.h"

#define LOSS_EVENT_MS (FP_LOSS_EVENT_NS / FP_NS_PER_MS)
#define DELAY_MARGIN_NS (10 * FP_NS_PER_US)
/* The median moves by an eighth for a path's first RTTs, and then by a 4096th. */
#define MEDIAN_FIRST_RTTS 128
#define MEDIAN_FIRST_SHIFT 3
#define MEDIAN_SHIFT 12

/* Whether the RTT is far above the path's running median, which then takes a step towards it. */
FP_INLINE bool rtt_is_delayed(struct fp_rtt_median *median, __u32 rtt_ns)
{
	bool settled = median->samples >= MEDIAN_FIRST_RTTS;
	__u32 ns = median->samples ? median->ns : rtt_ns;
	__u32 step = (ns >> (settled ? MEDIAN_SHIFT : MEDIAN_FIRST_SHIFT)) + 1;

	median->samples += !settled;
	median->ns = rtt_ns >= ns ? ns + step : ns - step;
	return settled && rtt_ns > 2ULL * ns + DELAY_MARGIN_NS;
}

FP_INLINE struct fp_loss_event *latest_loss_event(struct fp_path_state *state)
{
	return &state->recent_losses[fp_bound((state->recent_loss_count - 1U) % FP_RECENT_LOSSES,
					      FP_RECENT_LOSSES)];
}

FP_INLINE void loss_event_mark_delayed(struct fp_path_state *state, struct outcome *outcome)
{
	struct fp_loss_event *event = latest_loss_event(state);

	outcome->delayed_event = event->lost && !event->delayed;
	event->delayed = true;
}

/* This and the next run before the path's run of losses takes the probe into account. */
FP_INLINE void loss_event_note_return(struct fp_path_state *state, struct outcome *outcome)
{
	outcome->delayed = rtt_is_delayed(&state->median, flight_rtt_ns(outcome->flight));
	state->last_delayed = outcome->delayed;
	if (outcome->delayed && state->lost_run)
		loss_event_mark_delayed(state, outcome);
}

FP_INLINE void loss_event_note_loss(struct fp_path_state *state, struct outcome *outcome)
{
	struct fp_loss_event *event = latest_loss_event(state);

	if (!event->lost ||
	    (!state->lost_run && outcome->sent_ms >= event->sent_ms + LOSS_EVENT_MS)) {
		state->recent_loss_count++;
		event = latest_loss_event(state);
		*event = (struct fp_loss_event){ .sent_ms = outcome->sent_ms };
		outcome->event_began = true;
	}
	event->lost += event->lost != ~0U;
	if (state->last_delayed)
		loss_event_mark_delayed(state, outcome);
	state->last_delayed = false;
}

FP_INLINE void loss_event_note_followup_loss(struct fp_path_state *state, struct outcome *outcome)
{
	outcome->event_began = outcome->sent_ms >= state->followup_event_ms + LOSS_EVENT_MS;
	if (outcome->event_began)
		state->followup_event_ms = outcome->sent_ms;
}
