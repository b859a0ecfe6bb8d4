/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Hands the answer to a query over to the tracer. This may run on any CPU. */
#pragma once

#include "kern/env/env.h"

/* Returns whether a query with this ticket was in flight. `answer` is an enum fp_hop_answer. */
FP_GLOBAL int trace_answer(__u64 ticket, __u32 answer, const union fp_addr *responder,
			   __u32 hop_limit_left)
{
	struct fp_tracer *tracer = fp_lookup(tracer, 0);
	struct fp_trace_job *job;

	if (!tracer || !ticket || !responder)
		return false;
	job = &tracer->jobs[fp_bound(ticket, FP_TRACE_JOBS)];
	if (!fp_claim(&job->ticket, ticket, 0))
		return false;
	job->responder = *responder;
	job->hop_limit_left = hop_limit_left;
	fp_publish(&job->answer, answer);
	return true;
}
