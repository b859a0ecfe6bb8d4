// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/collect/host_loss.h"

#include <string.h>

#include "user/collect/port_readings.h"

/* Fewer losses than this on a path blame no link, and so need no excuse. */
#define MIN_LOSSES 3
/* A link that stays without carrier for longer is not merely being reset. */
#define LONGEST_RESET_NS (10 * FP_NS_PER_S)

#define RECEIVE_CURE \
	"find what keeps the CPUs of its receive queues busy, or enlarge its rings with `ethtool -G`"

struct port_view {
	const struct fp_maps *maps;
	const struct span *span;
	struct snapshot *snapshot;
	size_t index;
	const char *name;
	VEC(const struct snapshot_path *) paths;
};

static void add_stall(const struct port_view *port, bool lossy, const char *what, const char *cure)
{
	vec_push(&port->snapshot->stalls,
		 { .port = port->name,
		   .message = arena_printf(&port->snapshot->arena, "%s: %s", port->name, what),
		   .cure = cure,
		   .lossy = lossy });
}

/* The path's receive queue plus one; 0 if its probes use several, or none has come back. */
static uint32_t queue_of(const struct port_view *port, const struct snapshot_path *path)
{
	const struct fp_path_state *state = &port->maps->states[path->slot];

	return fp_path_is_spread(state, state->heard_seq) ? 0 : state->queue;
}

/* The port's peers take those drops for loss. Layout 1 kept only the time of the last. */
static bool find_rate_limit(const struct port_view *port)
{
	const struct fp_reflector *reflector = port->maps->reflector;
	const struct span *span = port->span;

	if (!trouble_within_ns(&reflector->limited, span->from_ns, span->to_ns) &&
	    !(reflector->limited_ns >= MAX(span->from_ns, 1) &&
	      reflector->limited_ns <= span->to_ns))
		return false;
	add_stall(port, false, "the reflector has dropped requests for its rate limit",
		  "raise --reflect-rate, or find who sends so many");
	return true;
}

static bool find_reset(const struct port_view *port, const struct port_changes *changes)
{
	const struct fp_port_state *sending = &port->maps->pacer->ports[port->index];
	uint64_t outages = 0;

	vec_for_each(path, &port->paths)
		outages += (*path)->counts.outages;
	if (!changes->was_reset || !outages ||
	    sending->failed_ns > sending->sent_ns + LONGEST_RESET_NS)
		return false;
	add_stall(port, false,
		  "the driver reset the port, as it does when the MTU, rings or channels change",
		  "nothing, if the change was meant; else read the kernel's log");
	return true;
}

/* The overruns must explain most of some path's losses, so that they hide no bad link. */
static bool find_overrun(const struct port_view *port)
{
	uint64_t dropped = 0;
	bool explains = false;

	vec_for_each(each, &port->paths) {
		const struct probe_counts *counts = &(*each)->counts;

		dropped += counts->host_lost;
		explains |= counts->host_lost >= MAX(counts->lost, MIN_LOSSES);
	}
	if (explains)
		add_stall(
			port, true,
			arena_printf(
				&port->snapshot->arena,
				"a receive ring overran while it was not served, and dropped %s probes",
				format_count(dropped).text),
			RECEIVE_CURE);
	return explains;
}

static double loss_of(const struct snapshot_path *path)
{
	return (double)path->counts.lost / (double)MAX(path->counts.sent, 1);
}

/* A full ring drops all its paths alike. One that is far cleaner than the worst rules that out. */
static bool queue_loses_alike(const struct port_view *port, const struct snapshot_path *worst)
{
	vec_for_each(path, &port->paths) {
		double expected = loss_of(worst) * (double)(*path)->counts.sent;

		if (queue_of(port, *path) == queue_of(port, worst) && expected >= 12 &&
		    (double)(*path)->counts.lost < expected / 4)
			return false;
	}
	return true;
}

static bool find_counted_drops(const struct port_view *port, const struct port_changes *changes)
{
	const struct snapshot_path *worst = NULL;
	uint64_t lost = 0;

	vec_for_each(path, &port->paths) {
		lost += (*path)->counts.lost;
		if ((*path)->counts.lost >= MIN_LOSSES &&
		    (!worst || loss_of(*path) > loss_of(worst)))
			worst = *path;
	}
	if (!worst || 2 * changes->dropped < lost || !queue_loses_alike(port, worst))
		return false;
	add_stall(
		port, true,
		arena_printf(
			&port->snapshot->arena,
			"the NIC or the kernel had no room for %s received packets in %s s, and %s probes were lost",
			format_count(changes->dropped).text,
			format_count(DIV_ROUND_UP(changes->span_ns, FP_NS_PER_S)).text,
			format_count(lost).text),
		RECEIVE_CURE);
	return true;
}

/*
 * Whether the paths that are losing are just those of this silent queue. Paths that are spread
 * over the queues all lose whole flows; the others are down if it is theirs, and only then.
 */
static bool losses_follow_queue(const struct port_view *port, uint32_t queue)
{
	bool carried_spread = port->maps->receivers[port->index].queues[queue].spread;
	size_t affected = 0;

	vec_for_each(each, &port->paths) {
		const struct snapshot_path *path = *each;
		const struct fp_path_state *state = &port->maps->states[path->slot];

		if (!state->queue)
			continue;
		if (carried_spread && path->counts.variants) {
			affected += path->counts.dead_variants > 0;
			if (!path->counts.lost && path->counts.sent >= 1000)
				return false;
		} else if ((path->state == PATH_DOWN) != (state->queue == queue + 1)) {
			return false;
		} else {
			affected += path->state == PATH_DOWN;
		}
	}
	/* One path alone on its queue looks the same when its link dies. */
	return affected >= (carried_spread ? 1 : 2);
}

static bool find_stalled_queue(const struct port_view *port)
{
	const struct fp_receiver *receiver = &port->maps->receivers[port->index];

	for (uint32_t queue = 0; port->span->current && queue < FP_RX_QUEUES; queue++) {
		if (!fp_queue_is_silent(&receiver->queues[queue],
					&port->maps->pacer->ports[port->index],
					port->maps->config->timeout_ticks) ||
		    !losses_follow_queue(port, queue))
			continue;
		add_stall(
			port, false,
			arena_printf(
				&port->snapshot->arena,
				"receive queue %u delivers no probes, while the port's other queues do",
				queue),
			"find what holds the CPU or the NAPI thread of that queue");
		return true;
	}
	return false;
}

static bool has_stall(const struct snapshot *snapshot, const char *port)
{
	vec_for_each(stall, &snapshot->stalls)
		if (stall->port && !strcmp(stall->port, port))
			return true;
	return false;
}

static void collect_port(struct port_view *port)
{
	struct port_changes changes =
		port_changes_during(&port->maps->receivers[port->index], port->span);

	vec_for_each(entry, &port->snapshot->ports)
		if (changes.dropped && !strcmp(entry->name, port->name)) {
			entry->rx_dropped = changes.dropped;
			entry->rx_dropped_ms = changes.span_ns / FP_NS_PER_MS;
		}
	if (has_stall(port->snapshot, port->name) || find_rate_limit(port) ||
	    find_reset(port, &changes) || find_overrun(port) || find_counted_drops(port, &changes))
		return;
	find_stalled_queue(port);
}

void host_loss_collect(const struct instance *instance, const struct span *span,
		       struct snapshot *snapshot)
{
	const struct fp_maps *maps = &instance->maps;

	port_readings_take(instance);
	for (size_t i = 0; i < FP_MAX_PORTS; i++) {
		struct port_view port = {
			.maps = maps, .span = span, .snapshot = snapshot, .index = i
		};

		if (!maps->config->ports[i].ifindex)
			continue;
		port.name = arena_printf(&snapshot->arena, "%s:%s", snapshot->node,
					 maps->config->ports[i].name);
		vec_for_each(path, &snapshot->paths)
			if (maps->paths[path->slot].port == i)
				vec_push(&port.paths, path);
		collect_port(&port);
		vec_free(&port.paths);
	}
}
