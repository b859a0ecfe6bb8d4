/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Follow-up probing: a path that has lost a probe gets more for a few seconds, which confirms
 * faint loss and tells a burst from a bad link. These probes are counted apart, so the scheduled
 * ones still sample time evenly, and whether one is sent never depends on its own fate.
 */
#pragma once

#include "kern/probe/send.h"

#define FOLLOWUP_NS (4 * FP_NS_PER_S)
/* Each of its first losses prolongs it, so that faint loss is followed until it is proven. */
#define FOLLOWUP_EXTENSION_NS (2 * FP_NS_PER_S)
#define FOLLOWUP_MAX_EXTENSIONS 4
#define FOLLOWUP_LONGEST_NS (FOLLOWUP_NS + FOLLOWUP_MAX_EXTENSIONS * FOLLOWUP_EXTENSION_NS)
#define FOLLOWUP_REST_NS (2 * FP_NS_PER_S)
/* So many losses settle the question. */
#define FOLLOWUP_ENOUGH_LOSSES 32
/* A node sends at most this many a tick, which takes a twentieth of a CPU at the usual interval. */
#define FOLLOWUP_MAX_BURST 16
#define FOLLOWUP_MAX_PATH_BURST 8
/* Flights that stay free for the scheduled probes, beyond those that one timeout needs. */
#define FOLLOWUP_SPARE_FLIGHTS 4

FP_INLINE bool followup_is_over(const struct fp_followup *followup,
				const struct fp_path_state *state, __u64 now_ns)
{
	__u64 losses = state->followup_lost + FOLLOWUP_ENOUGH_LOSSES - followup->enough_lost;

	if (followup->draining || losses >= FOLLOWUP_ENOUGH_LOSSES)
		return true;
	if (losses > FOLLOWUP_MAX_EXTENSIONS)
		losses = FOLLOWUP_MAX_EXTENSIONS;
	return now_ns >= followup->until_ns + losses * FOLLOWUP_EXTENSION_NS;
}

/* Starts following the path up if it has asked for that, is not resting and there is room. */
FP_GLOBAL int followup_begin(__u32 slot)
{
	const struct fp_config *config = fp_lookup(config, 0);
	const struct fp_path *path = fp_lookup(paths, slot);
	struct fp_path_state *state = fp_lookup(states, slot);
	struct fp_pacer *pacer = fp_lookup(pacer, 0);
	enum fp_followup_wish wish;

	if (!config || !path || !state || !pacer)
		return 0;
	wish = state->followup_wish;
	state->followup_wish = FP_FOLLOWUP_NONE;
	if (!path->followups || !config->followup_bytes_per_tick ||
	    pacer->tick_ns < state->followup_rest_ns || state->silent >= state->outage_run)
		return 0;
	for (__u32 i = 0; i < FP_FOLLOWUPS; i++) {
		if (pacer->followups[i].path_id)
			continue;
		pacer->followups[i] = (struct fp_followup){
			.until_ns = pacer->tick_ns + FOLLOWUP_NS,
			.enough_lost = state->followup_lost + FOLLOWUP_ENOUGH_LOSSES,
			.path_id = path->id,
			.large = wish == FP_FOLLOWUP_LARGE,
		};
		pacer->followup_count++;
		state->followup_rest_ns = pacer->tick_ns + FOLLOWUP_LONGEST_NS + FOLLOWUP_REST_NS;
		break;
	}
	return 0;
}

/* Sends one follow-up probe, if the path's flights and the bandwidth allow. Returns whether. */
FP_GLOBAL int followup_send_one(fp_sender *sender, __u32 slot, __u32 large, __u32 period)
{
	const struct fp_config *config = fp_lookup(config, 0);
	struct fp_path_state *state = fp_lookup(states, slot);
	struct fp_pacer *pacer = fp_lookup(pacer, 0);
	struct probe_job job = { .slot = slot };

	if (!config || !state || !pacer || !period)
		return false;
	path_review(slot);
	if (pacer->followup_bytes <= 0 || state->silent >= state->outage_run ||
	    state->next_seq - state->settle_seq + config->timeout_ticks / period +
			    FOLLOWUP_SPARE_FLIGHTS >=
		    FP_FLIGHTS)
		return false;
	/* Small probes come first: a large one goes only on bandwidth that has been saved up. */
	large = large && config->large_size && pacer->followup_bytes >= FP_PROBE_MAX_IP_LEN;
	job.ip_len = large ? config->large_size : config->small_size;
	if (probe_launch(sender, &job, large ? FP_FLIGHT_LARGE : 0, FP_DEPARTURE_FOLLOWUP) !=
	    FP_SEND_OK)
		return false;
	pacer->followup_bytes -= job.ip_len + sizeof(struct fp_eth);
	pacer->followup_probes++;
	return true;
}

/* A slow path is seldom visited, so its follow-up ends only once its last probe has settled. */
FP_INLINE void followup_drain(struct fp_pacer *pacer, struct fp_followup *followup,
			      const struct fp_path *path, struct fp_path_state *state)
{
	if (path->id == followup->path_id) {
		if (!followup->draining)
			followup->end_seq = state->next_seq;
		followup->draining = true;
		path_review(FP_PATH_SLOT(path->id));
		if ((__s32)(followup->end_seq - state->settle_seq) > 0)
			return;
		state->followup_rest_ns = pacer->tick_ns + FOLLOWUP_REST_NS;
	}
	followup->path_id = 0;
	pacer->followup_count--;
}

/* One tick of one follow-up. Returns how many probes it sent, which is at most `room`. */
FP_GLOBAL __u32 followup_run(fp_sender *sender, __u32 index, __u32 room)
{
	const struct fp_config *config = fp_lookup(config, 0);
	struct fp_pacer *pacer = fp_lookup(pacer, 0);
	struct fp_followup *followup;
	struct fp_path_state *state;
	const struct fp_path *path;
	__u32 slot, period, sent = 0;

	if (!config || !pacer)
		return 0;
	followup = &pacer->followups[fp_bound(index, FP_FOLLOWUPS)];
	slot = FP_PATH_SLOT(followup->path_id);
	path = fp_lookup(paths, slot);
	state = fp_lookup(states, slot);
	if (!followup->path_id || !path || !state)
		return 0;
	if (path->id != followup->path_id || followup_is_over(followup, state, pacer->tick_ns)) {
		followup_drain(pacer, followup, path, state);
		return 0;
	}
	period = config->lanes[fp_bound(path->lane, FP_MAX_LANES)].period;
	/* A reflector has a rate limit, which all its callers together must stay within. */
	if (path->turn && period && pacer->tick % period)
		return 0;
	while (sent < FOLLOWUP_MAX_PATH_BURST && sent < path->followups && sent < room &&
	       followup_send_one(sender, slot, followup->large && !sent, period))
		sent++;
	return sent;
}

/* Sends this tick's follow-up probes in what the `due` scheduled ones leave of the budget. */
FP_GLOBAL __u32 followups_send(fp_sender *sender, __u32 due)
{
	const struct fp_config *config = fp_lookup(config, 0);
	struct fp_pacer *pacer = fp_lookup(pacer, 0);
	__u32 room, share, sent = 0;

	if (!config || !pacer || !pacer->followup_count)
		return 0;
	if (pacer->followup_bytes < FP_PROBE_MAX_IP_LEN)
		pacer->followup_bytes += config->followup_bytes_per_tick;
	room = config->budget > due ? config->budget - due : 0;
	room = room < FOLLOWUP_MAX_BURST ? room : FOLLOWUP_MAX_BURST;
	share = (room + pacer->followup_count - 1) / pacer->followup_count;
	for (__u32 i = 0; i < FP_FOLLOWUPS; i++)
		sent += followup_run(sender, (pacer->tick + i) % FP_FOLLOWUPS,
				     room - sent < share ? room - sent : share);
	return sent;
}
