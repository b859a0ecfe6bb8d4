// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* From an instance's time buckets to a snapshot. */
#include "user/collect/snapshot.h"
#include "user/collect/coverage.h"
#include "user/collect/far_leaf.h"
#include "user/collect/host_loss.h"
#include "user/collect/incast.h"
#include "user/collect/link/lab.h"
#include "user/collect/link/own.h"
#include "user/collect/link/sflow.h"
#include "user/collect/nic.h"
#include "user/collect/trace.h"

static void collect_link_ends(const struct instance *instance, uint64_t window_ns,
			      struct snapshot *snapshot)
{
	own_links_collect(instance, window_ns, MODULE_BUDGET_NS, &snapshot->arena,
			  &snapshot->link_ends);
	sflow_links_collect(instance, window_ns, &snapshot->arena, &snapshot->link_ends);
	lab_links_collect(instance, snapshot);
}

int snapshot_collect(const struct instance *instance, const struct period *period,
		     struct snapshot *snapshot)
{
	bool bounded = period->window_ns || period->since_ms || period->until_ms;
	struct span span;
	int err = span_choose(instance, period, &span);

	if (err)
		return err;
	snapshot->node = arena_strdup(&snapshot->arena, instance->maps.config->node);
	snapshot->time_ms = span_wall_ms(&span, span.to_ns);
	snapshot->window_ms = DIV_ROUND_UP(span.to_ns - span.from_ns, FP_NS_PER_MS);
	snapshot->attached_ms = span_wall_ms(&span, instance->maps.config->attached_ns);
	if (instance->maps.config->plan_id)
		snapshot->plan =
			arena_printf(&snapshot->arena, "%016llx", instance->maps.config->plan_id);
	paths_collect(instance, &span, snapshot);
	if (span.current)
		dead_far_leaves_collect(instance, &span, snapshot);
	incasts_collect(instance, bounded ? span.from_ns : 0, span.to_ns, &snapshot->arena,
			&snapshot->incasts);
	sampling_coverage_collect(instance, &snapshot->sampling);
	if (span.current)
		snapshot_diagnose(instance, snapshot);
	else
		snapshot_diagnose_past(instance, span.to_ns, snapshot);
	host_loss_collect(instance, &span, snapshot);
	if (span.current && !instance->native)
		nics_collect(instance, span.to_ns - span.from_ns, &snapshot->arena,
			     &snapshot->nics);
	if (span.current)
		collect_link_ends(instance, span.to_ns - span.from_ns, snapshot);
	return 0;
}
