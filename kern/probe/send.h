/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Sends one probe of a path, through the sender that job.h describes. */
#pragma once

#include "kern/probe/job.h"
#include "kern/probe/path_health.h"

/* The number of the next probe's flow. Each follow-up probe has a flow to itself. */
FP_INLINE __u64 probe_flow(const struct fp_path_state *state, bool followup)
{
	if (followup)
		return 1ULL << 32 | state->next_seq;
	return state->scheduled / ROUND_PROBES * FP_VARIANTS +
	       variant_at(state->scheduled % ROUND_PROBES);
}

/*
 * Sends the job's probe, which has its slot and size. `flags` and `departure` begin its two words.
 * Returns an enum fp_send_result.
 */
FP_GLOBAL int probe_launch(fp_sender *sender, struct probe_job *job, __u64 flags, __u32 departure)
{
	const struct fp_config *config = fp_lookup(config, 0);
	const struct fp_pacer *pacer = fp_lookup(pacer, 0);
	struct fp_path_state *state = job ? fp_lookup(states, job->slot) : NULL;
	const struct fp_path *path = job ? fp_lookup(paths, job->slot) : NULL;
	bool followup = departure & FP_DEPARTURE_FOLLOWUP;
	enum fp_send_result result;
	const struct fp_port *port;
	__u64 flight;

	if (!config || !pacer || !job || !path || !state)
		return FP_SEND_NO_DEVICE;
	port = &config->ports[fp_bound(path->port, FP_MAX_PORTS)];
	if (!port->has_gateway)
		return FP_SEND_NO_GATEWAY;
	job->seq = state->next_seq;
	if (path->varies)
		variant_choose(config, path, probe_flow(state, followup), job);
	result = probe_build(sender, path, port, job);
	if (result != FP_SEND_OK)
		return result;

	/* The flight is entered before the probe leaves, since it may be back before we are. */
	flight = flight_with(flags | job->seq, FP_FATE_PENDING, pacer->tick);
	*departure_of(state, job->seq) = departure | FP_DEPARTURE_KNOWN |
					 (pacer->tick_ns / FP_NS_PER_MS & FP_DEPARTURE_MS_MASK);
	WRITE_ONCE(*flight_of(state, job->seq), flight);
	state->next_seq++;
	state->scheduled += !followup;
	job->sent_ns = fp_now_ns();
	result = probe_transmit(sender, path, port, job);
	if (result != FP_SEND_OK) {
		/* A probe that never left is never lost. */
		(void)fp_claim(flight_of(state, flight), flight,
			       flight_with(flight, FP_FATE_UNSENT,
					   !followup && result == FP_SEND_NO_CARRIER));
	} else if (!followup) {
		state->sent_tick = flight_value(flight);
		state->silent += state->silent != ~0U;
	}
	return result;
}

FP_INLINE __u32 nth_size(const struct fp_config *config, __u32 nth)
{
	return config
		->sizes[fp_bound(config->size_count ? nth % config->size_count : 0, FP_MAX_SIZES)];
}

FP_INLINE bool size_is_large(const struct fp_config *config, __u32 size)
{
	return config->large_size && size == config->large_size;
}

/* The size of the path's next scheduled probe. The slot staggers the large ones over the ticks. */
FP_INLINE __u32 probe_next_size(const struct fp_config *config, const struct fp_path_state *state,
				__u32 slot)
{
	return nth_size(config, state->scheduled + slot);
}

/* Returns an enum fp_send_result. */
FP_INLINE int probe_launch_scheduled(fp_sender *sender, __u32 slot, bool timed)
{
	const struct fp_config *config = fp_lookup(config, 0);
	const struct fp_path_state *state = fp_lookup(states, slot);
	struct probe_job job = { .slot = slot };
	__u64 flags = timed ? FP_FLIGHT_TIMED : 0;

	if (!config || !state || !config->size_count)
		return FP_SEND_NO_DEVICE;
	job.ip_len = probe_next_size(config, state, slot);
	/* Large probes are slower, so they are not timed. */
	if (size_is_large(config, job.ip_len))
		flags = FP_FLIGHT_LARGE;
	return probe_launch(sender, &job, flags,
			    state->scheduled % ROUND_PROBES << FP_DEPARTURE_PLACE_SHIFT);
}

/* Brings the path up to date, and sends its scheduled probe. */
FP_INLINE int probe_send(fp_sender *sender, __u32 slot, __u32 timed)
{
	struct fp_pacer *pacer = fp_lookup(pacer, 0);
	const struct fp_path *path = fp_lookup(paths, slot);
	enum fp_send_result result;
	struct fp_port_state *port;

	if (!pacer || !path)
		return 0;
	path_review(slot);
	result = probe_launch_scheduled(sender, slot, timed);

	port = &pacer->ports[fp_bound(path->port, FP_MAX_PORTS)];
	port->results[fp_bound(result, FP_SEND_RESULTS)]++;
	if (result == FP_SEND_OK) {
		port->sent_ns = pacer->tick_ns;
	} else {
		port->failed_ns = pacer->tick_ns;
		port->last_failure = result;
	}
	return 0;
}
