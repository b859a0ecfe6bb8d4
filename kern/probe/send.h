/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Sends one probe of a path, through the sender that job.h describes. */
#pragma once

#include "kern/probe/job.h"
#include "kern/probe/path_health.h"

/* Returns an enum fp_send_result. */
FP_GLOBAL int probe_try(fp_sender *sender, __u32 slot, __u32 timed, __u32 tick)
{
	const struct fp_config *config = fp_lookup(config, 0);
	const struct fp_path *path = fp_lookup(paths, slot);
	struct fp_path_state *state = fp_lookup(states, slot);
	struct probe_job job = { .slot = slot };
	enum fp_send_result result;
	const struct fp_port *port;
	__u64 flags, flight;

	if (!config || !path || !state || !config->size_count)
		return FP_SEND_NO_DEVICE;
	port = &config->ports[fp_bound(path->port, FP_MAX_PORTS)];
	if (!port->has_gateway)
		return FP_SEND_NO_GATEWAY;

	/* The slot staggers the large probes over the ticks. They are slower, so are not timed. */
	job.seq = state->next_seq;
	job.ip_len = config->sizes[fp_bound((job.seq + slot) % config->size_count, FP_MAX_SIZES)];
	flags = timed ? FP_FLIGHT_TIMED : 0;
	if (config->large_size && job.ip_len == config->large_size)
		flags = FP_FLIGHT_LARGE;
	result = probe_build(sender, path, port, &job);
	if (result != FP_SEND_OK)
		return result;

	job.sent_ns = fp_now_ns();
	flight = path_launch(state, tick, flags);
	result = probe_transmit(sender, path, port, &job);
	path_launched(state, flight, result);
	return result;
}

FP_GLOBAL int probe_send(fp_sender *sender, __u32 slot, __u32 timed)
{
	struct fp_pacer *pacer = fp_lookup(pacer, 0);
	const struct fp_path *path = fp_lookup(paths, slot);
	enum fp_send_result result;
	struct fp_port_state *port;

	if (!pacer || !path)
		return 0;
	path_review(slot);
	result = probe_try(sender, slot, timed, pacer->tick);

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
