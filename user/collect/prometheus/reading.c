// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/collect/prometheus/reading.h"

#include <math.h>
#include <string.h>

double result_value(const struct doc *series)
{
	const struct doc *pair = doc_find(series, "value");
	const struct doc *text = pair && pair->first ? pair->first->next : NULL;
	double value = text && text->text ? strtod(text->text, NULL) : 0;

	return value > 0 ? MIN(value, 1e15) : 0;
}

const char *result_label(const struct doc *series, const char *name)
{
	return doc_text(doc_find(series, "metric"), name);
}

static bool is_named(const struct doc *series, const char *name)
{
	return result_label(series, "__name__") && !strcmp(result_label(series, "__name__"), name);
}

static const char *source_of(const struct doc *series, struct arena *arena)
{
	static const char *const ours[] = {
		"__name__",	  "route",	 "slot",    "dscp",    "via",	   "turn",
		"clock",	  "port",	 "nic",	    "message", "cure",	   "neighbour",
		"neighbour_port", "description", "chassis", "device",  "interface"
	};
	const char *source = "";

	doc_for_each(label, doc_find(series, "metric")) {
		size_t i = 0;

		while (label->key && i < ARRAY_SIZE(ours) && strcmp(label->key, ours[i]) != 0)
			i++;
		if (i == ARRAY_SIZE(ours) && label->text &&
		    strncmp(label->key, IB_LABEL_PREFIX, strlen(IB_LABEL_PREFIX)) != 0)
			source = arena_printf(arena, "%s%s\n", source, label->text);
	}
	return source;
}

static uint64_t milliseconds(const struct doc *series)
{
	return MIN((uint64_t)llround(result_value(series) * 1e3), MAX_TIME_MS);
}

void reading_offer(struct reading *reading, const struct doc *series)
{
	if (!is_named(series, METRIC_TIME) || milliseconds(series) <= reading->snapshot.time_ms)
		return;
	reading->snapshot.time_ms = milliseconds(series);
	reading->snapshot.node =
		arena_strdup(&reading->snapshot.arena, result_label(series, LABEL_PROBER));
	reading->source = source_of(series, &reading->snapshot.arena);
}

void reading_take(struct reading *reading, const struct doc *result)
{
	CLEANUP(arena_free) struct arena scratch = {};
	struct snapshot *snapshot = &reading->snapshot;
	struct series series = { result_label(result, "__name__"), result_value(result),
				 doc_find(result, "metric") };
	const char *objection;

	if (!series.name || !reading->source ||
	    strcmp(source_of(result, &scratch), reading->source) != 0)
		return;
	if (!strcmp(series.name, METRIC_ATTACHED))
		reading->attached_ms = milliseconds(result);
	objection =
		schema_take(&snapshot_schema, &series, snapshot, &reading->index, &snapshot->arena);
	if (objection)
		reading->complaint = arena_printf(&snapshot->arena, "a series %s of %s: %s",
						  series.name, snapshot->node, objection);
}

void reading_free(struct reading *reading)
{
	snapshot_free(&reading->snapshot);
	record_index_free(&reading->index);
}

/* A counter that went back belongs to a path that was removed and added again. */
static bool went_back(const struct schema *schema, const void *record, const void *earlier)
{
	schema_for_each(field, schema)
		if (field->type == SCHEMA_COUNTER &&
		    *schema_total(field, record) < *schema_total(field, earlier))
			return true;
	return false;
}

static void subtract(const struct schema *schema, void *record, const void *earlier,
		     uint64_t window_ms)
{
	if (earlier && !schema->rise && went_back(schema, record, earlier))
		earlier = NULL;
	if (schema->rise && !earlier)
		return;
	schema_for_each(field, schema) {
		uint64_t before, now;

		if (field->type != SCHEMA_COUNTER)
			continue;
		before = earlier ? *schema_total(field, earlier) : 0;
		now = *schema_total(field, record);
		schema_set(field, record, schema->rise ? schema->rise(before, now) : now - before);
	}
	if (schema->finish)
		schema->finish(record, window_ms);
}

static void *record_of(const struct reading *reading, uint32_t id)
{
	const struct record_place *place = &reading->index.places.items[id];

	return schema_list_item(place->list, &reading->snapshot, place->position);
}

bool reading_subtract(struct reading *now, const struct reading *before)
{
	/* The attach is dated by the wall clock, which is slewed and stepped. */
	bool continuous = before->snapshot.time_ms > now->attached_ms;
	uint64_t start_ms = continuous ? before->snapshot.time_ms : now->attached_ms;
	uint64_t end_ms = now->snapshot.time_ms;

	now->snapshot.window_ms = end_ms - MIN(start_ms, end_ms);
	subtract(&snapshot_schema, &now->snapshot, continuous ? &before->snapshot : NULL,
		 now->snapshot.window_ms);
	for (uint32_t id = 0; id < now->index.places.count; id++) {
		const struct schema *schema = now->index.places.items[id].list->schema;
		const char *key = names_text(&now->index.keys, id);
		uint32_t earlier = continuous || schema->rise ?
					   names_find(&before->index.keys, key, strlen(key)) :
					   NONE;

		subtract(schema, record_of(now, id),
			 earlier == NONE ? NULL : record_of(before, earlier),
			 end_ms - MIN(before->snapshot.time_ms, end_ms));
	}
	return continuous;
}
