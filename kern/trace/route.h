/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Decides what a finished trace means: the path's route is confirmed, has changed, or is stuck. */
#pragma once

#include "kern/env/env.h"
#include "maps/address.h"

/* How a traced leg differs from a known one. */
#define LEG_SILENT_HOP 1 /* a hop that used to answer did not */
#define LEG_SHORT 2	 /* it stops on the way, or was not traced */
#define LEG_OTHER 4

/* For so long after a path got stuck, a rehash that is noticed may have been the cause. */
#define REHASH_LAPS (2 * FP_LAPS_PER_SWEEP)

/* The path's newest route. Its `first_ns` is 0 if there is none. */
FP_INLINE struct fp_route *trace_newest(struct fp_trace *trace)
{
	return &trace->routes[fp_bound(trace->route_count - 1, FP_KEPT_ROUTES)];
}

FP_GLOBAL int hop_compare(const union fp_addr *traced, const union fp_addr *known)
{
	if (!traced || !known || addr_equal(traced, known))
		return 0;
	return addr_is_zero(traced) ? LEG_SILENT_HOP : LEG_OTHER;
}

FP_GLOBAL int leg_compare(const struct fp_leg *traced, const struct fp_leg *known)
{
	int difference = 0;

	if (!traced || !known)
		return LEG_OTHER;
	for (__u32 hop = 0; hop < FP_TRACED_HOPS && hop < traced->count; hop++)
		difference |= hop_compare(&traced->hops[hop], &known->hops[hop]);
	if (traced->end == known->end && traced->count == known->count)
		return difference;
	if (traced->end == FP_LEG_ARRIVES || traced->count > known->count)
		return LEG_OTHER;
	return difference | LEG_SHORT;
}

FP_INLINE void route_mark_counts(struct fp_trace *trace, __u64 sent, __u64 harmed)
{
	trace->sent = sent;
	trace->harmed = harmed;
	trace->stuck_ns = 0;
	trace->doubted = false;
}

/* A trace vouches only for the probes before it began, since the path may have moved meanwhile. */
FP_INLINE void route_confirm(struct fp_trace *trace, const struct fp_trace_job *job)
{
	struct fp_route *route = trace_newest(trace);

	trace->usual_sent =
		trace->usual_sent / 2 + (job->sent - trace->sent) * FP_ROUTE_AVERAGE_SCALE;
	trace->usual_harmed = trace->usual_harmed / 2 +
			      fp_harm_between(trace->harmed, job->harmed) * FP_ROUTE_AVERAGE_SCALE;
	route_mark_counts(trace, job->sent, job->harmed);
	route->confirmed_ns = trace->traced_ns;
	route->confirmations++;
	trace->unsteadiness -= trace->unsteadiness != 0;
	trace->moved = false;
}

FP_GLOBAL int route_add_newest(struct fp_trace *trace, const struct fp_path_state *state,
			       const struct fp_trace_job *job, __u64 now_ns)
{
	struct fp_route *route;

	if (!trace || !state || !job)
		return 0;
	route = &trace->routes[fp_bound(trace->route_count, FP_KEPT_ROUTES)];
	/* A reader must not take the old route's times for the new one's. */
	fp_publish(&route->first_ns, 0);
	route->legs[FP_OUT] = job->legs[FP_OUT];
	route->legs[FP_BACK] = job->legs[FP_BACK];
	route->confirmed_ns = trace->traced_ns;
	route->confirmations = 0;
	fp_publish(&route->first_ns, now_ns);
	trace->usual_sent = trace->usual_harmed = 0;
	route_mark_counts(trace, state->sent, fp_path_harmed(state));
	fp_publish(&trace->route_count, trace->route_count + 1);
	return 0;
}

FP_INLINE void route_note_move(struct fp_trace *trace, __u64 *port_moved_ns, __u64 now_ns)
{
	*port_moved_ns = now_ns;
	trace->moved = true;
	trace->moves++;
	trace->unsteadiness += trace->unsteadiness < FP_MAX_UNSTEADINESS;
}

/*
 * A path that falls silent along its route needs that route most, and keeps it. But if other paths
 * of the port moved at about that time, this one may have moved too, to a link that is dead.
 */
FP_INLINE bool route_survives_silence(struct fp_trace *trace, const struct fp_tracer *tracer,
				      __u64 port_moved_ns, __u64 now_ns)
{
	__u64 lap_ns = tracer->last_lap_ns > tracer->lap_ns ? tracer->last_lap_ns : tracer->lap_ns;

	if (!trace->stuck_ns)
		trace->stuck_ns = now_ns;
	return port_moved_ns <= trace_newest(trace)->confirmed_ns ||
	       port_moved_ns > trace->stuck_ns + REHASH_LAPS * lap_ns;
}

/* Files the trace that the job has finished. */
FP_GLOBAL int route_file(const struct fp_trace_job *job, __u64 now_ns)
{
	__u32 slot = job ? FP_PATH_SLOT(job->path_id) : 0;
	const struct fp_path_state *state = fp_lookup(states, slot);
	const struct fp_path *path = fp_lookup(paths, slot);
	struct fp_trace *trace = fp_lookup(traces, slot);
	struct fp_tracer *tracer = fp_lookup(tracer, 0);
	const struct fp_route *route;
	__u64 *port_moved_ns;
	int difference;
	bool complete;

	if (!job || !state || !path || !trace || !tracer)
		return 0;
	route = trace_newest(trace);
	port_moved_ns = &tracer->moved_ns[fp_bound(path->port, FP_MAX_PORTS)];
	complete = fp_legs_are_complete(job->legs);
	difference = leg_compare(&job->legs[FP_OUT], &route->legs[FP_OUT]) |
		     leg_compare(&job->legs[FP_BACK], &route->legs[FP_BACK]);
	trace->traced_ns = job->started_ns;
	trace->stuck_hops = job->legs[FP_OUT].count;

	if (route->first_ns && !difference) {
		route_confirm(trace, job);
		return 0;
	}
	if (route->first_ns && !(difference & LEG_OTHER)) {
		if (!complete && route_survives_silence(trace, tracer, *port_moved_ns, now_ns))
			return 0;
		/* A switch may have been over its limit for ICMP, so this takes a second trace. */
		if (complete && !trace->doubted) {
			trace->doubted = true;
			return 0;
		}
	} else if (complete && fp_legs_are_complete(route->legs)) {
		route_note_move(trace, port_moved_ns, now_ns);
	}
	return route_add_newest(trace, state, job, now_ns);
}
