// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * A time bucket belongs to a route if traces found the path on it both before and after. Buckets
 * between two routes belong to neither. Those since the last trace stay with the route only while
 * they show nothing new: trouble that began since then may be that of another route.
 */
#include "user/collect/trace.h"

#include "maps/address.h"
#include "user/collect/path.h"
#include "user/lib/units.h"

/* A route that has gone unconfirmed for so many sweeps vouches for no later probe. */
#define STALE_SWEEPS 3
/* Loss since the last trace is the same trouble as before if it is within these bounds of it. */
#define LIKE_LOSS_FACTOR 4
#define LIKE_LOSS_SPARE 3
/*
 * Where two switches spray over two uplinks each, a trace agrees with the one before one time in
 * four. Each confirmation then doubles the odds against spraying, and a route that ends without
 * one quarters them. A port must reach these odds, in bits.
 */
#define STEADY_BITS 10
#define UNCONFIRMED_ROUTE_BITS 2

/* How the traced paths of one port behave together. */
struct port_routes {
	uint32_t retraced, moved, sprayed; /* paths */
	int64_t steady_bits;
};

struct splitter {
	const struct instance *instance;
	const struct span *span;
	struct snapshot *snapshot;
	struct port_routes ports[FP_MAX_PORTS];
};

static const char *leg_text(const struct fp_leg *leg, struct arena *arena)
{
	const char *text = "";

	if (leg->end == FP_LEG_UNTRACED)
		return NULL;
	for (size_t hop = 0; hop < MIN(leg->count, FP_TRACED_HOPS); hop++)
		text = arena_printf(arena, "%s %s", text,
				    addr_is_zero(&leg->hops[hop]) ?
					    HOP_SILENT :
					    format_address(&leg->hops[hop]).text);
	if (leg->end == FP_LEG_STOPS)
		text = arena_printf(arena, "%s " HOPS_STOP, text);
	return text[0] ? text + 1 : HOPS_NONE;
}

static struct path_trace describe_route(const struct splitter *self, const struct fp_route *route)
{
	return (struct path_trace){
		.state = TRACE_KNOWN,
		.out = leg_text(&route->legs[FP_OUT], &self->snapshot->arena),
		.back = leg_text(&route->legs[FP_BACK], &self->snapshot->arena),
		.since_ms = span_wall_ms(self->span, route->first_ns),
		.confirmed_ms = span_wall_ms(self->span, route->confirmed_ns),
	};
}

/* Adds the path's entry for the time from `from_ns` to the span's end. */
static void add_last_part(struct splitter *self, uint32_t slot, uint64_t from_ns,
			  struct path_trace trace)
{
	struct span part = *self->span;

	part.from_ns = from_ns;
	path_collect(self->instance, slot, &part, self->snapshot);
	self->snapshot->paths.items[self->snapshot->paths.count - 1].trace = trace;
}

/* Adds an entry for the time from `from_ns` up to `end_ns`, unless nothing happened in it. */
static void add_earlier_part(struct splitter *self, uint32_t slot, uint64_t from_ns,
			     uint64_t end_ns, struct path_trace trace)
{
	struct span part = *self->span;
	struct snapshot_path path;

	if (end_ns <= from_ns)
		return;
	part.from_ns = from_ns;
	part.to_ns = end_ns - 1;
	part.current = false;
	path_collect(self->instance, slot, &part, self->snapshot);
	path = self->snapshot->paths.items[--self->snapshot->paths.count];
	path.trace = trace;
	/* Whatever it ends with is over, as far as this route is concerned. */
	path.state = PATH_UP;
	if (path.counts.sent || path.counts.no_carrier)
		vec_push(&self->snapshot->earlier_paths, path);
}

static bool shows_nothing_new(const struct fp_trace *trace, const struct fp_path_state *state)
{
	double harmed = (double)fp_harmed_since_confirmed(trace, state);
	double expected = (double)(state->sent - trace->sent) * (double)trace->usual_harmed /
			  (double)MAX(trace->usual_sent, 1);

	return !harmed ||
	       (trace->usual_harmed && harmed <= LIKE_LOSS_FACTOR * expected + LIKE_LOSS_SPARE);
}

/*
 * Two traces that agree prove a route only on a port that is known not to spray. While most of its
 * paths are moving, spraying may have begun, and it takes three.
 */
static bool is_proven(const struct fp_route *route, const struct port_routes *port)
{
	return port->steady_bits >= STEADY_BITS &&
	       route->confirmations > (2 * port->moved > port->retraced);
}

/* Whether the probes since the newest route was last confirmed count as its own. */
static bool still_holds(const struct splitter *self, uint32_t slot, const struct fp_trace *trace,
			const struct fp_route *route)
{
	const struct fp_maps *maps = &self->instance->maps;
	const struct fp_path_state *state = &maps->states[slot];
	uint64_t sweep_ns =
		FP_LAPS_PER_SWEEP * MAX(maps->tracer->lap_ns, maps->tracer->last_lap_ns);

	if (self->span->to_ns > trace->traced_ns + STALE_SWEEPS * sweep_ns + FP_FINE_NS)
		return false;
	if (trace->stuck_ns)
		return true;
	if (!is_proven(route, &self->ports[maps->paths[slot].port]))
		return !trace->usual_harmed && !fp_harmed_since_confirmed(trace, state);
	return self->span->to_ns <= route->confirmed_ns || shows_nothing_new(trace, state);
}

static uint64_t bucket_start(const struct span *span, uint64_t time_ns)
{
	return time_ns - time_ns % span->width_ns;
}

static void split_path(struct splitter *self, uint32_t slot)
{
	const struct fp_maps *maps = &self->instance->maps;
	const struct fp_trace trace = maps->traces[slot];
	const struct port_routes *port = &self->ports[maps->paths[slot].port];
	const struct path_trace pending = { .state = TRACE_PENDING };
	const struct span *span = self->span;
	uint64_t done_ns = span->from_ns;

	for (uint32_t age = MIN(trace.route_count, FP_KEPT_ROUTES); age > 0; age--) {
		const struct fp_route *route =
			&trace.routes[(trace.route_count - age) % FP_KEPT_ROUTES];
		uint64_t from_ns =
			MAX(bucket_start(span, route->first_ns + span->width_ns - 1), done_ns);
		uint64_t end_ns = bucket_start(span, route->confirmed_ns);
		bool last = age == 1 && still_holds(self, slot, &trace, route);
		struct path_trace known;

		if (!route->first_ns || from_ns > span->to_ns ||
		    (!last && (end_ns <= from_ns || !is_proven(route, port))))
			continue;
		known = describe_route(self, route);
		add_earlier_part(self, slot, done_ns, from_ns, pending);
		if (last && trace.stuck_ns) {
			known.state = TRACE_STUCK;
			known.reach = trace.stuck_hops;
		}
		if (last || end_ns > span->to_ns) {
			add_last_part(self, slot, from_ns, known);
			return;
		}
		add_earlier_part(self, slot, from_ns, end_ns, known);
		done_ns = end_ns;
	}
	add_last_part(self, slot, done_ns, pending);
}

static int64_t steady_bits(const struct fp_trace *trace)
{
	int64_t bits = 0;

	for (uint32_t age = MIN(trace->route_count, FP_KEPT_ROUTES); age > 0; age--) {
		const struct fp_route *route =
			&trace->routes[(trace->route_count - age) % FP_KEPT_ROUTES];

		bits += (int64_t)MIN(route->confirmations, STEADY_BITS);
		if (age > 1 && !route->confirmations)
			bits -= UNCONFIRMED_ROUTE_BITS;
	}
	return bits;
}

static void survey_ports(struct splitter *self)
{
	const struct fp_maps *maps = &self->instance->maps;

	for (uint32_t slot = 0; slot < maps->path_capacity; slot++) {
		const struct fp_trace *trace = &maps->traces[slot];
		struct port_routes *port = &self->ports[maps->paths[slot].port % FP_MAX_PORTS];

		if (!maps->paths[slot].id || !maps->paths[slot].traced)
			continue;
		port->retraced += trace->route_count > 1 || trace->routes[0].confirmations;
		port->moved += trace->moved;
		port->steady_bits += steady_bits(trace);
		port->sprayed += trace->unsteadiness >= FP_UNSTEADINESS_OF_SPRAYING;
	}
}

/* A leaf sprays all its flows or none, so the port's other paths settle a doubtful case. */
static bool is_sprayed(const struct splitter *self, uint32_t slot)
{
	const struct fp_maps *maps = &self->instance->maps;
	const struct port_routes *port = &self->ports[maps->paths[slot].port];

	return maps->traces[slot].unsteadiness >= FP_UNSTEADINESS_OF_SPRAYING ||
	       2 * port->sprayed > port->retraced;
}

void paths_collect(const struct instance *instance, const struct span *span,
		   struct snapshot *snapshot)
{
	struct splitter self = { .instance = instance, .span = span, .snapshot = snapshot };
	const struct fp_maps *maps = &instance->maps;

	survey_ports(&self);
	for (uint32_t slot = 0; slot < maps->path_capacity; slot++) {
		if (!maps->paths[slot].id)
			continue;
		if (!maps->paths[slot].traced)
			path_collect(instance, slot, span, snapshot);
		else if (is_sprayed(&self, slot))
			add_last_part(&self, slot, span->from_ns,
				      (struct path_trace){ .state = TRACE_SPRAYED });
		else
			split_path(&self, slot);
	}
}
