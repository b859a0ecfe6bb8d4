/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Follow-up probing: a path that has lost a probe gets more for a few seconds, which confirms
 * faint loss and tells a burst from a bad link. These probes are counted apart, so the scheduled
 * ones still sample time evenly, and whether one is sent never depends on its own fate. They
 * have the same mix of sizes, or a path that got only small ones would clear a link of bit errors.
 *
 * The loss may have been on the host's own link, so a quiet leaf path is followed up too, at the
 * probe a tick that it would otherwise have had. After a second loss any leaf path gets as many as
 * the path that is losing, which tells the host's link from the rest of that path.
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
	if (losses > FOLLOWUP_MAX_EXTENSIONS || followup->restoring)
		losses = FOLLOWUP_MAX_EXTENSIONS;
	return now_ns >= followup->until_ns + losses * FOLLOWUP_EXTENSION_NS;
}

FP_INLINE void followup_wish_for_leaf(const struct fp_path *path, enum fp_followup_wish wish)
{
	struct fp_path_state *leaf = fp_lookup(states, FP_PATH_SLOT(path->leaf_id));

	if (path->leaf_id && leaf && !leaf->followup_wish)
		leaf->followup_wish = wish;
}

FP_INLINE void followup_start(struct fp_pacer *pacer, struct fp_followup *followup,
			      const struct fp_path *path, struct fp_path_state *state,
			      enum fp_followup_wish wish)
{
	*followup = (struct fp_followup){
		.until_ns = pacer->tick_ns + FOLLOWUP_NS,
		.enough_lost = state->followup_lost + FOLLOWUP_ENOUGH_LOSSES,
		.path_id = path->id,
		.restoring = wish == FP_FOLLOWUP_RESTORE,
	};
	pacer->followup_count++;
	pacer->restoring_count += followup->restoring;
	state->followup_rest_ns = pacer->tick_ns + FOLLOWUP_LONGEST_NS + FOLLOWUP_REST_NS;
}

FP_INLINE void followup_end(struct fp_pacer *pacer, struct fp_followup *followup)
{
	pacer->followup_count--;
	pacer->restoring_count -= followup->restoring;
	followup->path_id = followup->restoring = 0;
}

/* Ends the path's follow-up if that only restores it. Returns whether it did. */
FP_GLOBAL int followup_stop_restoring(__u32 path_id)
{
	struct fp_pacer *pacer = fp_lookup(pacer, 0);

	for (__u32 i = 0; pacer && i < FP_FOLLOWUPS; i++)
		if (pacer->followups[i].path_id == path_id && pacer->followups[i].restoring) {
			followup_end(pacer, &pacer->followups[i]);
			return true;
		}
	return false;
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
	followup_wish_for_leaf(
		path, pacer->tick_ns < state->followup_rest_ns ? wish : FP_FOLLOWUP_RESTORE);
	/* The paths of lane 0 have their probe in every tick already. */
	if (wish == FP_FOLLOWUP_RESTORE &&
	    (!path->lane || pacer->followup_count >= FP_FOLLOWUPS / 2))
		return 0;
	/* A loss of its own is worth a full follow-up. */
	if (wish != FP_FOLLOWUP_RESTORE && followup_stop_restoring(path->id))
		state->followup_rest_ns = 0;
	if (!path->followups || !config->followup_bytes_per_tick ||
	    pacer->tick_ns < state->followup_rest_ns || state->silent >= state->outage_run)
		return 0;
	for (__u32 i = 0; i < FP_FOLLOWUPS; i++) {
		if (pacer->followups[i].path_id)
			continue;
		followup_start(pacer, &pacer->followups[i], path, state, wish);
		break;
	}
	return 0;
}

/* Sends one follow-up probe, if the path's flights allow. Returns its length, or else 0. */
FP_GLOBAL __u32 followup_send_one(fp_sender *sender, __u32 slot, __u32 size, __u32 period)
{
	const struct fp_config *config = fp_lookup(config, 0);
	struct fp_path_state *state = fp_lookup(states, slot);
	struct fp_pacer *pacer = fp_lookup(pacer, 0);
	struct probe_job job = { .slot = slot, .ip_len = size };
	__u32 flights;

	if (!config || !state || !pacer || !period)
		return 0;
	path_review(slot);
	flights = state->next_seq - state->settle_seq + config->timeout_ticks / period;
	if (state->silent >= state->outage_run || flights + FOLLOWUP_SPARE_FLIGHTS >= FP_FLIGHTS)
		return 0;
	if (probe_launch(sender, &job, size_is_large(config, size) ? FP_FLIGHT_LARGE : 0,
			 FP_DEPARTURE_FOLLOWUP) != FP_SEND_OK)
		return 0;
	pacer->followup_probes++;
	return job.ip_len + sizeof(struct fp_eth);
}

/* Sends one if any bandwidth is left. A large one may leave a debt, which later ticks repay. */
FP_INLINE bool followup_spend(fp_sender *sender, struct fp_followup *followup, __u32 period)
{
	const struct fp_config *config = fp_lookup(config, 0);
	struct fp_pacer *pacer = fp_lookup(pacer, 0);
	__u32 len;

	if (!config || !pacer || pacer->followup_bytes <= 0)
		return false;
	len = followup_send_one(sender, FP_PATH_SLOT(followup->path_id),
				nth_size(config, followup->sent), period);
	pacer->followup_bytes -= len;
	followup->sent += len != 0;
	return len != 0;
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
	followup_end(pacer, followup);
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
	/* These are the probes that the plan saved, so they are free. */
	if (followup->restoring)
		return room && followup_send_one(sender, slot, nth_size(config, pacer->tick + slot),
						 period);
	/* A reflector has a rate limit, which all its callers together must stay within. */
	if (path->turn && period && pacer->tick % period)
		return 0;
	while (sent < FOLLOWUP_MAX_PATH_BURST && sent < path->followups && sent < room &&
	       followup_spend(sender, followup, period))
		sent++;
	return sent;
}

/* Sends this tick's follow-up probes in what the `due` scheduled ones leave of the budget. */
FP_GLOBAL __u32 followups_send(fp_sender *sender, __u32 due)
{
	const struct fp_config *config = fp_lookup(config, 0);
	struct fp_pacer *pacer = fp_lookup(pacer, 0);
	__u32 room, sharers, share, sent = 0;

	if (!config || !pacer || !pacer->followup_count)
		return 0;
	if (pacer->followup_bytes < FP_PROBE_MAX_IP_LEN)
		pacer->followup_bytes += config->followup_bytes_per_tick;
	room = config->budget > due ? config->budget - due : 0;
	room = room < FOLLOWUP_MAX_BURST ? room : FOLLOWUP_MAX_BURST;
	sharers = pacer->followup_count - pacer->restoring_count;
	share = sharers ? (room + sharers - 1) / sharers : 1;
	for (__u32 i = 0; i < FP_FOLLOWUPS; i++)
		sent += followup_run(sender, (pacer->tick + i) % FP_FOLLOWUPS,
				     room - sent < share ? room - sent : share);
	return sent;
}
