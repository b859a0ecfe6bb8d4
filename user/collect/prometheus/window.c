// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The window is summed in steps, each from one reading to the next. */
#include "user/collect/prometheus/window.h"

#include "user/collect/prometheus/routes.h"

/* Fewer lost probes than this are background, and are not set beside incasts. */
#define LOSSES_TO_PLACE 3
/* Further steps with loss get no episode, so that an incast does not explain them. */
#define MAX_EPISODES 63

/* What became of a record's counters in one step. */
enum step {
	STEP_ROSE,
	STEP_FROM_ZERO, /* the record is new, and its totals lie within the step */
	STEP_BROKEN,	/* it fell back or has no earlier totals, so the step adds nothing */
	STEP_UNKNOWN,	/* a total is absent or not a number */
};

struct record_sum {
	bool counted;
	bool unknown;
};

struct summer {
	struct reading *end;
	struct record_sum *sums; /* by the numbers in the end's index */
	struct window_summary summary;
};

static const struct schema *schema_of(const struct reading *reading, uint32_t id)
{
	return reading->index.places.items[id].list->schema;
}

static bool has_unknown_total(const struct schema *schema, const void *record)
{
	schema_for_each(field, schema)
		if (field->type == SCHEMA_COUNTER && *schema_total(field, record) == TOTAL_UNKNOWN)
			return true;
	return false;
}

static bool has_fallen(const struct schema *schema, const void *earlier, const void *record,
		       bool only_required)
{
	schema_for_each(field, schema)
		if (field->type == SCHEMA_COUNTER && (field->required || !only_required) &&
		    *schema_total(field, record) < *schema_total(field, earlier))
			return true;
	return false;
}

/* If so, a path that `before` lacks is new, and not an old one under other labels. */
static bool only_gained_paths(const struct reading *before, const struct reading *after)
{
	if (reading_missing_paths(before) || before->complaint)
		return false;
	for (uint32_t id = 0; id < before->index.places.count; id++)
		if (schema_of(before, id)->counts_from_attach &&
		    reading_find(after, before, id) == NONE)
			return false;
	return true;
}

/* Judges a record whose counters start at the attach. `before` is NULL after an attach. */
static enum step judge_step(const struct reading *before, const struct reading *after, uint32_t id,
			    bool only_gained)
{
	const struct schema *schema = schema_of(after, id);
	const void *record = reading_record(after, id), *earlier;
	uint32_t twin = before ? reading_find(before, after, id) : NONE;

	if (has_unknown_total(schema, record))
		return STEP_UNKNOWN;
	if (twin == NONE)
		return !before || only_gained ? STEP_FROM_ZERO : STEP_BROKEN;
	earlier = reading_record(before, twin);
	if (has_unknown_total(schema, earlier))
		return STEP_UNKNOWN;
	return has_fallen(schema, earlier, record, true) ? STEP_BROKEN : STEP_ROSE;
}

/* `before` is NULL if the path's counters rose from zero. */
static struct path_step path_step_of(const struct reading *before, const struct reading *after,
				     uint32_t id)
{
	uint32_t twin = before ? reading_find(before, after, id) : NONE;

	return (struct path_step){
		.before = twin == NONE ? NULL : reading_record(before, twin),
		.after = reading_record(after, id),
		.from_ms = before ? before->snapshot.time_ms : after->attached_ms,
		.to_ms = after->snapshot.time_ms,
	};
}

static bool hides_a_route(const struct reading *before, const struct reading *after, uint32_t id)
{
	struct path_step step;

	if (schema_of(after, id) != &path_schema)
		return false;
	step = path_step_of(before, after, id);
	return step_hides_route(&step);
}

bool needs_reading_between(const struct reading *before, const struct reading *after)
{
	bool only_gained;

	if (!before || !after)
		return before || after;
	if (restarted_between(before, after))
		return true;
	only_gained = only_gained_paths(before, after);
	for (uint32_t id = 0; id < after->index.places.count; id++)
		if (schema_of(after, id)->counts_from_attach &&
		    (judge_step(before, after, id, only_gained) == STEP_BROKEN ||
		     hides_a_route(before, after, id)))
			return true;
	return false;
}

bool has_losses_between(const struct reading *before, const struct reading *after)
{
	for (uint32_t id = 0; before && after && id < after->index.places.count; id++) {
		uint32_t twin = schema_of(after, id) == &path_schema ?
					reading_find(before, after, id) :
					NONE;
		const struct snapshot_path *earlier, *path = reading_record(after, id);

		if (twin == NONE || has_unknown_total(&path_schema, path))
			continue;
		earlier = reading_record(before, twin);
		if (path->totals.counts.lost -
			    MIN(path->totals.counts.lost, earlier->totals.counts.lost) >=
		    LOSSES_TO_PLACE)
			return true;
	}
	return false;
}

static void add_episode(struct summer *summer, const struct reading *before,
			const struct reading *after, struct snapshot_path *path, uint64_t lost)
{
	if (!lost || path->episode_count == MAX_EPISODES ||
	    after->snapshot.time_ms <= before->snapshot.time_ms)
		return;
	if (!path->episodes)
		path->episodes = arena_alloc(&summer->end->snapshot.arena,
					     MAX_EPISODES * sizeof(*path->episodes));
	path->episodes[path->episode_count++] = (struct episode){
		.time_ms = before->snapshot.time_ms,
		.len_ms = after->snapshot.time_ms - before->snapshot.time_ms,
		.lost = lost,
	};
}

/* `earlier` is NULL for totals that count from zero. A counter that fell adds nothing. */
static void add_rises(const struct schema *schema, const void *earlier, const void *record,
		      void *sum)
{
	schema_for_each(field, schema) {
		uint64_t before, now, rise, so_far;

		if (field->type != SCHEMA_COUNTER)
			continue;
		before = earlier ? *schema_total(field, earlier) : 0;
		now = *schema_total(field, record);
		if (before == TOTAL_UNKNOWN || now == TOTAL_UNKNOWN)
			continue;
		rise = schema->rise ? schema->rise(before, now) : now - MIN(before, now);
		so_far = schema_get(field, sum);
		schema_set(field, sum, (so_far == TOTAL_UNKNOWN ? 0 : so_far) + rise);
	}
}

static void add_path_rises(struct summer *summer, const struct reading *before,
			   const struct reading *after, uint32_t id, struct snapshot_path *last)
{
	struct path_step step = path_step_of(before, after, id);
	struct snapshot_path *entry = step_entry(&step, &summer->end->snapshot, last);

	if (step.before)
		add_episode(summer, before, after, entry,
			    step.after->totals.counts.lost - step.before->totals.counts.lost);
	add_rises(&path_schema, step.before, step.after, entry);
	step_share_out(&step, entry, last);
}

static void add_record(struct summer *summer, const struct reading *before,
		       const struct reading *after, uint32_t id, enum step step)
{
	uint32_t last = reading_find(summer->end, after, id);
	uint32_t twin = before && step != STEP_FROM_ZERO ? reading_find(before, after, id) : NONE;
	const void *earlier = twin == NONE ? NULL : reading_record(before, twin);
	const struct schema *schema = schema_of(after, id);

	if (last == NONE)
		return;
	if (step == STEP_UNKNOWN ||
	    (step == STEP_BROKEN && !earlier && reading_missing_paths(before)))
		summer->sums[last].unknown = true;
	if (earlier && schema->counts_from_attach && step != STEP_UNKNOWN)
		summer->summary.fell |=
			has_fallen(schema, earlier, reading_record(after, id), false);
	if (step != STEP_FROM_ZERO && (step != STEP_ROSE || !earlier))
		return;
	if (schema == &path_schema)
		add_path_rises(summer, earlier ? before : NULL, after, id,
			       reading_record(summer->end, last));
	else
		add_rises(schema, earlier, reading_record(after, id),
			  reading_record(summer->end, last));
	summer->sums[last].counted = true;
}

/* `before` is NULL for the step from the attach to the first reading. */
static void add_step(struct summer *summer, const struct reading *before,
		     const struct reading *after)
{
	const struct reading *same_attach =
		before && !restarted_between(before, after) ? before : NULL;
	bool only_gained = same_attach && only_gained_paths(before, after);

	summer->summary.restarted |= before && !same_attach;
	if (before)
		add_rises(&snapshot_schema, &before->snapshot, &after->snapshot,
			  &summer->end->snapshot);
	for (uint32_t id = 0; id < after->index.places.count; id++) {
		enum step step = STEP_ROSE;

		if (schema_of(after, id)->counts_from_attach)
			step = judge_step(same_attach, after, id, only_gained);
		add_record(summer, before, after, id, step);
	}
}

static void finish_records(struct summer *summer)
{
	struct reading *end = summer->end;

	for (uint32_t id = 0; id < end->index.places.count; id++) {
		const struct schema *schema = schema_of(end, id);
		const struct record_sum *sum = &summer->sums[id];

		if (schema->counts_from_attach && (sum->unknown || !sum->counted))
			summer->summary.unknown_paths++;
		if (schema->finish && sum->counted)
			schema->finish(reading_record(end, id), end->snapshot.window_ms);
	}
	vec_for_each(path, &end->snapshot.earlier_paths)
		path_schema.finish(path, end->snapshot.window_ms);
}

struct window_summary window_sum(struct reading *const *readings, size_t count, uint64_t from_ms)
{
	struct reading *first = readings[0], *end = readings[count - 1];
	AUTO_FREE struct record_sum *sums = xcalloc(end->index.places.count, sizeof(*sums));
	struct summer summer = { .end = end, .sums = sums };
	uint64_t start_ms = first->snapshot.time_ms;

	if (first->attached_ms >= from_ms && first->attached_ms) {
		start_ms = MIN(start_ms, first->attached_ms);
		add_step(&summer, NULL, first);
	}
	for (size_t i = 1, previous = 0; i < count; i++) {
		if (readings[i]->snapshot.time_ms <= readings[previous]->snapshot.time_ms)
			continue;
		add_step(&summer, readings[previous], readings[i]);
		previous = i;
	}
	end->snapshot.window_ms = end->snapshot.time_ms - MIN(start_ms, end->snapshot.time_ms);
	end->snapshot.attached_ms = end->attached_ms;
	finish_records(&summer);
	return summer.summary;
}
