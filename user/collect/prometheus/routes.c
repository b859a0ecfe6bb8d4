// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/collect/prometheus/routes.h"

#include <string.h>

static bool is_on_one_route(const struct path_step *step)
{
	return step->before && trace_has_route(&step->after->trace) &&
	       step->after->trace.since_ms <= step->from_ms;
}

static bool is_clean(const struct path_step *step)
{
	const struct probe_counts *now = &step->after->totals.counts, none = {};
	const struct probe_counts *then = step->before ? &step->before->totals.counts : &none;

	return now->lost == then->lost && now->corrupt == then->corrupt;
}

bool step_hides_route(const struct path_step *step)
{
	enum trace_state state = step->after->trace.state;

	return state != TRACE_NONE && state != TRACE_SPRAYED && !is_on_one_route(step) &&
	       !is_clean(step);
}

static bool same_text(const char *one, const char *other)
{
	return one && other ? !strcmp(one, other) : one == other;
}

/* Two that have no route are alike too. */
static bool same_route(const struct path_trace *one, const struct path_trace *other)
{
	if (!trace_has_route(one) || !trace_has_route(other))
		return trace_has_route(one) == trace_has_route(other);
	return same_text(one->out, other->out) && same_text(one->back, other->back);
}

struct snapshot_path *step_entry(const struct path_step *step, struct snapshot *end,
				 struct snapshot_path *last)
{
	struct path_trace trace = { .state = TRACE_PENDING };

	if (is_on_one_route(step))
		trace = step->after->trace;
	if (same_route(&trace, &last->trace))
		return last;
	vec_for_each(earlier, &end->earlier_paths)
		if (earlier->slot == last->slot && same_route(&trace, &earlier->trace))
			return earlier;
	trace.out = arena_strdup(&end->arena, trace.out);
	trace.back = arena_strdup(&end->arena, trace.back);
	return vec_push(&end->earlier_paths, { .route = last->route,
					       .route_len = last->route_len,
					       .turn = last->turn,
					       .directed = last->directed,
					       .has_dscp = last->has_dscp,
					       .dscp = last->dscp,
					       .state = PATH_UP,
					       .trace = trace,
					       .slot = last->slot });
}

void step_share_out(const struct path_step *step, struct snapshot_path *entry,
		    struct snapshot_path *last)
{
	const struct path_trace *trace = &step->after->trace;
	uint64_t sent = step->after->totals.counts.sent, moved;

	if (is_on_one_route(step) || !trace_has_route(trace) || !same_route(trace, &last->trace) ||
	    !is_clean(step) || trace->since_ms >= step->to_ms || trace->since_ms < step->from_ms)
		return;
	sent -= step->before ? step->before->totals.counts.sent : 0;
	moved = (uint64_t)((double)sent * (double)(step->to_ms - trace->since_ms) /
			   (double)(step->to_ms - step->from_ms));
	moved = MIN(moved, entry->counts.sent);
	entry->counts.sent -= moved;
	last->counts.sent += moved;
}
