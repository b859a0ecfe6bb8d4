// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/collect/far_leaf.h"

#include <string.h>

#define MIN_DEAD_RUN 16
/* A run that lies mostly before the window cannot be compared with the paths' counts. */
#define MIN_LOST_IN_WINDOW 8
/* A few name a spine, and a fault that kills them all must not flood the metrics. */
#define MOST_FOR_A_PATH 8
#define MOST_FOR_A_NODE 128
/* Where an uplink's path has the spine's port in its route. */
#define SPINE_HOP 3

/* The probes of a run are evenly spaced. */
static uint64_t lost_since(const struct fp_far_leaf *far, uint64_t from_ns)
{
	if (far->since_ns >= from_ns)
		return far->lost_run;
	if (far->sent_ns <= from_ns)
		return 0;
	return (uint64_t)((double)far->lost_run * (double)(far->sent_ns - from_ns) /
			  (double)(far->sent_ns - far->since_ns));
}

static void add_dead(const struct instance *instance, const struct span *span,
		     const struct fp_far_leaf *far, struct snapshot *snapshot)
{
	const struct fp_path *path = &instance->maps.paths[FP_PATH_SLOT(far->path_id)];
	const char *ingress = instance_name(instance, path->route[SPINE_HOP]);
	struct arena *arena = &snapshot->arena;

	vec_push(&snapshot->dead_far_leaves,
		 { .port = arena_strdup(arena, instance_name(instance, path->route[0])),
		   .ingress = arena_strdup(arena, ingress),
		   .egress = arena_printf(arena, "%.*s:%s", (int)strcspn(ingress, ":"), ingress,
					  far->route.port),
		   .lost = lost_since(far, span->from_ns),
		   .since_ms = span_wall_ms(span, far->since_ns),
		   .never_answered = !far->answered });
}

/* A path's far leaves follow one another. */
static uint32_t most_for_each_path(const struct fp_maps *maps)
{
	uint32_t paths = 1;

	for (uint32_t index = 1; index < maps->config->far_leaf_count; index++)
		paths += maps->far_leaves[index].path_id != maps->far_leaves[index - 1].path_id;
	return MIN(DIV_ROUND_UP(MOST_FOR_A_NODE, paths), MOST_FOR_A_PATH);
}

void dead_far_leaves_collect(const struct instance *instance, const struct span *span,
			     struct snapshot *snapshot)
{
	uint32_t most = most_for_each_path(&instance->maps), path_id = 0, listed = 0;

	for (uint32_t index = 0; index < instance->maps.config->far_leaf_count; index++) {
		struct fp_far_leaf far = instance->maps.far_leaves[index];

		if (TAKE(path_id, far.path_id) != far.path_id)
			listed = 0;
		if (far.lost_run >= MIN_DEAD_RUN &&
		    lost_since(&far, span->from_ns) >= MIN_LOST_IN_WINDOW && listed++ < most)
			add_dead(instance, span, &far, snapshot);
	}
}
