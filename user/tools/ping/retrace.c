// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/tools/ping/retrace.h"

#include "loader/base/clock.h"
#include "user/lib/stop.h"

#define POLL_NS (20 * FP_NS_PER_MS)
/* It gives up when no query has left for this long, as on a port without carrier. */
#define IDLE_LIMIT_NS (5 * FP_NS_PER_S)

static bool is_traced(const struct fp_maps *maps, uint32_t slot)
{
	return maps->paths[slot].id && maps->paths[slot].traced;
}

static size_t count_waiting(const struct fp_maps *maps, uint64_t since_ns)
{
	size_t waiting = 0;

	for (uint32_t slot = 0; slot < maps->path_capacity; slot++)
		waiting += is_traced(maps, slot) && __atomic_load_n(&maps->traces[slot].traced_ns,
								    __ATOMIC_ACQUIRE) < since_ns;
	return waiting;
}

static uint64_t count_moves(const struct fp_maps *maps)
{
	uint64_t moves = 0;

	for (uint32_t slot = 0; slot < maps->path_capacity; slot++)
		moves += is_traced(maps, slot) ? maps->traces[slot].moves : 0;
	return moves;
}

static void hurry(const struct fp_maps *maps, uint64_t since_ns)
{
	uint64_t idle_limit_ns =
		IDLE_LIMIT_NS + 16ULL * FP_PROBES_PER_QUERY * maps->config->interval_ns;
	uint64_t progress_ns = since_ns;
	size_t waiting = SIZE_MAX;

	__atomic_store_n(&maps->tracer->hurry_ns, since_ns, __ATOMIC_RELEASE);
	while (waiting && !stop_requested() && monotonic_ns() < progress_ns + idle_limit_ns &&
	       __atomic_load_n(&maps->tracer->hurry_ns, __ATOMIC_ACQUIRE)) {
		size_t left;

		sleep_ns(POLL_NS);
		left = count_waiting(maps, since_ns);
		if (TAKE(waiting, left) != left)
			progress_ns = monotonic_ns();
	}
	__atomic_store_n(&maps->tracer->hurry_ns, 0, __ATOMIC_RELEASE);
}

static void note_route(const struct fp_trace *trace, const struct topology *topology,
		       struct learnt_routes *learnt)
{
	const struct fp_route *route = &trace->routes[(trace->route_count - 1) % FP_KEPT_ROUTES];
	const struct fp_leg *out = &route->legs[FP_OUT];
	bool identified = true;

	for (size_t hop = 0; hop < MIN(out->count, FP_TRACED_HOPS); hop++) {
		identified &= !addr_is_zero(&out->hops[hop]);
		if (topology && !addr_is_zero(&out->hops[hop]) &&
		    node_with_address(topology, &out->hops[hop]) == NONE)
			learnt->unknown_responder = out->hops[hop];
	}
	learnt->complete += identified && out->end == FP_LEG_ARRIVES && !trace->stuck_ns;
}

int routes_retrace(struct instance *instance, const struct topology *topology,
		   struct learnt_routes *learnt)
{
	const struct fp_maps *maps = &instance->maps;
	uint64_t since_ns = monotonic_ns(), moves = count_moves(maps), moves_after;
	int err = instance_make_writable(instance, MAP_tracer);

	*learnt = (struct learnt_routes){ .paths = maps->tracer->path_count };
	instance_unlock(instance);
	if (err || !learnt->paths)
		return err;
	hurry(maps, since_ns);
	for (uint32_t slot = 0; slot < maps->path_capacity; slot++)
		if (is_traced(maps, slot) && maps->traces[slot].traced_ns >= since_ns)
			note_route(&maps->traces[slot], topology, learnt);
	moves_after = count_moves(maps);
	learnt->changed = moves_after - MIN(moves, moves_after);
	return 0;
}
