/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Traces the routes that the switches choose. A query has its path's addresses, ports, class and
 * flow label, so it is hashed like the path's probes:
 *
 *	out	query, hop limit N --> router N --> ICMP error --> us
 *	back	query --> reflector --> reply, hop limit N --> router N --> ICMP error
 *		--> reflector --> relay --> us
 *
 * The tracer goes round the paths in laps, at an even pace, and a path has one turn in each. So
 * however many paths are losing, no switch is asked for more errors than the plan has allowed for.
 *
 * The including file defines the type fp_sender, and trace_transmit(sender, slot, hop_limit,
 * request), which returns whether the query left.
 */
#pragma once

#include "kern/probe/siphash.h"
#include "kern/trace/route.h"

#define QUERY_TIMEOUT_NS (300 * FP_NS_PER_MS)
/* These span the second in which Linux sends one address a single error. */
#define QUERY_ATTEMPTS 4
#define QUERY_ATTEMPTS_AT_SILENT_HOP 2
#define MAX_SILENT_HOPS_ON_DEAD_PATH 2
#define MAX_CREDIT (4 * FP_PROBES_PER_QUERY)

FP_INLINE struct fp_leg *job_leg(struct fp_trace_job *job)
{
	return &job->legs[fp_bound(job->direction, FP_DIRECTIONS)];
}

FP_INLINE void job_end(struct fp_tracer *tracer, struct fp_trace_job *job)
{
	fp_publish(&job->ticket, 0);
	job->path_id = 0;
	tracer->job_count--;
}

/* Drops the silent hops that a stopped leg ends with. */
FP_GLOBAL int leg_stop(struct fp_leg *leg)
{
	if (!leg)
		return 0;
	for (__u32 i = 0; i < FP_TRACED_HOPS && leg->count; i++)
		if (addr_is_zero(&leg->hops[fp_bound(leg->count - 1, FP_TRACED_HOPS)]))
			leg->count--;
	leg->end = FP_LEG_STOPS;
	return 0;
}

/* A query that was lost on the last link looks like a silent hop. The hop limit tells. */
FP_INLINE void leg_arrive(struct fp_leg *leg, __u32 hop_limit_left)
{
	__u32 spare = hop_limit_left ? hop_limit_left - 1 : 0;

	leg->count -= spare < leg->count ? spare : leg->count;
	leg->end = FP_LEG_ARRIVES;
}

/* Takes the answer to the job's query, or the want of one. Returns whether the trace is over. */
FP_GLOBAL int job_advance(struct fp_trace_job *job, __u32 answer, __u32 path_is_dead)
{
	struct fp_leg *leg;

	if (!job)
		return true;
	leg = job_leg(job);
	job->attempts = 0;
	job->silent_hops = answer == FP_ANSWER_NONE ? job->silent_hops + 1 : 0;
	if (answer == FP_ANSWER_UNSUPPORTED)
		return true;
	if (answer == FP_ANSWER_ARRIVED) {
		leg_arrive(leg, job->hop_limit_left);
		return ++job->direction == FP_DIRECTIONS;
	}
	if (leg->count >= FP_TRACED_HOPS ||
	    (path_is_dead && job->silent_hops >= MAX_SILENT_HOPS_ON_DEAD_PATH)) {
		leg_stop(leg);
		return true;
	}
	if (answer == FP_ANSWER_EXPIRED)
		leg->hops[fp_bound(leg->count, FP_TRACED_HOPS)] = job->responder;
	leg->count++;
	return false;
}

FP_INLINE __u32 job_attempts_allowed(struct fp_trace_job *job, struct fp_trace *trace)
{
	const struct fp_leg *known =
		&trace_newest(trace)->legs[fp_bound(job->direction, FP_DIRECTIONS)];
	__u32 hop = job_leg(job)->count;

	if (job->silent_hops ||
	    (hop < known->count && addr_is_zero(&known->hops[fp_bound(hop, FP_TRACED_HOPS)])))
		return QUERY_ATTEMPTS_AT_SILENT_HOP;
	return QUERY_ATTEMPTS;
}

/* Settles the query in flight if it is answered or overdue. Returns whether the trace is over. */
FP_GLOBAL int job_listen(struct fp_trace_job *job, __u64 now_ns)
{
	__u32 slot = job ? FP_PATH_SLOT(job->path_id) : 0;
	const struct fp_path_state *state = fp_lookup(states, slot);
	struct fp_trace *trace = fp_lookup(traces, slot);
	__u32 answer;
	__u64 ticket;

	if (!job || !state || !trace)
		return true;
	answer = READ_ONCE(job->answer);
	ticket = READ_ONCE(job->ticket);
	if (!answer && (now_ns < job->deadline_ns || !ticket || !fp_claim(&job->ticket, ticket, 0)))
		return false;
	job->deadline_ns = 0;
	if (!answer && job->attempts < job_attempts_allowed(job, trace))
		return false;
	return job_advance(job, answer, state->health == FP_HEALTH_DOWN || !state->answered);
}

/* Sends the job's next query. Returns whether it left. */
FP_GLOBAL int job_ask(fp_sender *sender, __u32 index, __u64 now_ns)
{
	const struct fp_config *config = fp_lookup(config, 0);
	struct fp_tracer *tracer = fp_lookup(tracer, 0);
	struct fp_trace_request request = {};
	struct fp_trace_job *job;
	__u32 hop_limit;

	if (!config || !tracer)
		return false;
	job = &tracer->jobs[fp_bound(index, FP_TRACE_JOBS)];
	hop_limit = FP_FIRST_TRACED_HOP + job_leg(job)->count;
	request.ticket = siphash(config->key[1], config->key[0], tracer->queries++, now_ns);
	request.ticket = (request.ticket | 1ULL << 63) / FP_TRACE_JOBS * FP_TRACE_JOBS + index;
	if (job->direction == FP_BACK) {
		request.reply_hop_limit = hop_limit;
		hop_limit = 0;
	}
	tracer->credit -= FP_PROBES_PER_QUERY;
	job->attempts++;
	job->deadline_ns = now_ns + QUERY_TIMEOUT_NS;
	job->answer = FP_ANSWER_NONE;
	fp_publish(&job->ticket, request.ticket);
	return trace_transmit(sender, FP_PATH_SLOT(job->path_id), hop_limit, &request);
}

FP_GLOBAL int job_run(fp_sender *sender, __u32 index, __u64 now_ns)
{
	struct fp_tracer *tracer = fp_lookup(tracer, 0);
	const struct fp_path *path;
	struct fp_trace_job *job;

	if (!tracer)
		return 0;
	job = &tracer->jobs[fp_bound(index, FP_TRACE_JOBS)];
	path = fp_lookup(paths, FP_PATH_SLOT(job->path_id));
	if (!job->path_id || !path)
		return 0;
	if (job->deadline_ns && job_listen(job, now_ns)) {
		route_file(job, now_ns);
		job_end(tracer, job);
	} else if (!job->deadline_ns && tracer->credit >= FP_PROBES_PER_QUERY &&
		   !job_ask(sender, index, now_ns)) {
		/* A query that never left says nothing about the route. */
		job_end(tracer, job);
	}
	return 0;
}

/* Starts a trace of the path, unless one is running. Returns false if there is no room. */
FP_GLOBAL int job_start(__u32 path_id, __u64 now_ns)
{
	const struct fp_path_state *state = fp_lookup(states, FP_PATH_SLOT(path_id));
	struct fp_tracer *tracer = fp_lookup(tracer, 0);

	if (!tracer || !state)
		return false;
	for (__u32 i = 0; i < FP_TRACE_JOBS; i++)
		if (tracer->jobs[i].path_id == path_id)
			return true;
	for (__u32 i = 0; i < FP_TRACE_JOBS; i++) {
		if (tracer->jobs[i].path_id)
			continue;
		__builtin_memset(&tracer->jobs[i], 0, sizeof(tracer->jobs[i]));
		tracer->jobs[i].path_id = path_id;
		tracer->jobs[i].started_ns = now_ns;
		tracer->jobs[i].sent = state->sent;
		tracer->jobs[i].harmed = fp_path_harmed(state);
		tracer->job_count++;
		return true;
	}
	return false;
}

/* Whether the path takes its turn in this lap. One that is clean and steady leaves some out. */
FP_INLINE bool trace_is_due(const struct fp_tracer *tracer, const struct fp_path *path,
			    const struct fp_path_state *state, struct fp_trace *trace)
{
	const struct fp_route *route = trace_newest(trace);

	return tracer->lap - trace->lap >= FP_LAPS_PER_SWEEP || !route->confirmations ||
	       route->confirmed_ns < tracer->moved_ns[fp_bound(path->port, FP_MAX_PORTS)] ||
	       route->confirmed_ns < trace->traced_ns || trace->usual_harmed ||
	       fp_harmed_since_confirmed(trace, state);
}

FP_INLINE void tracer_step_cursor(struct fp_tracer *tracer, __u64 now_ns)
{
	if (++tracer->cursor < tracer->schedule_len)
		return;
	tracer->cursor = 0;
	tracer->lap++;
	tracer->last_lap_ns = tracer->lap_started_ns ? now_ns - tracer->lap_started_ns : 0;
	tracer->lap_started_ns = now_ns;
}

/* Gives the next path its turn, if the time for that has come. */
FP_GLOBAL int tracer_take_turn(__u64 now_ns)
{
	struct fp_tracer *tracer = fp_lookup(tracer, 0);
	const struct fp_schedule_entry *entry = tracer ? fp_lookup(schedule, tracer->cursor) : NULL;
	const struct fp_path_state *state = entry ? fp_lookup(states, entry->slot) : NULL;
	const struct fp_path *path = entry ? fp_lookup(paths, entry->slot) : NULL;
	struct fp_trace *trace = entry ? fp_lookup(traces, entry->slot) : NULL;
	bool hurried;

	if (!tracer || !state || !path || !trace || !tracer->path_count)
		return 0;
	if (!path->traced) {
		tracer_step_cursor(tracer, now_ns);
		return 0;
	}
	hurried = trace->traced_ns < READ_ONCE(tracer->hurry_ns);
	if (now_ns < tracer->next_start_ns && !tracer->hurry_ns)
		return 0;
	/* Traces that shared the credit would each take longer, and so prove less. */
	if (tracer->credit < FP_PROBES_PER_QUERY)
		return 0;
	if (hurried || (!tracer->hurry_ns && trace_is_due(tracer, path, state, trace))) {
		if (!job_start(path->id, now_ns))
			return 0;
		trace->lap = tracer->lap;
	}
	tracer->next_start_ns = now_ns + tracer->lap_ns / tracer->path_count;
	tracer_step_cursor(tracer, now_ns);
	return 0;
}

/* One tick of the tracer, in which the pacer has sent `probes`. The caller owns the pacer. */
FP_GLOBAL int tracer_tick(fp_sender *sender, __u32 probes, __u64 now_ns)
{
	struct fp_tracer *tracer = fp_lookup(tracer, 0);

	if (!tracer)
		return 0;
	if (tracer->credit < MAX_CREDIT)
		tracer->credit += probes;
	if (tracer->hurry_ns && now_ns > tracer->hurry_ns + FP_MAX_HURRY_NS)
		WRITE_ONCE(tracer->hurry_ns, 0);
	for (__u32 i = 0; i < FP_TRACE_JOBS && tracer->job_count; i++)
		job_run(sender, i, now_ns);
	return tracer_take_turn(now_ns);
}
