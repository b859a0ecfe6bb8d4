// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/collect/prometheus/reading.h"

#include <limits.h>
#include <math.h>

/* The attach is dated by the wall clock, which is slewed and stepped. */
#define ATTACH_JITTER_MS 2000

struct series series_of(const struct doc *result)
{
	const struct doc *pair = doc_first(doc_find(result, "value"));
	const struct doc *labels = doc_find(result, "metric");
	const char *text = pair && pair->next ? pair->next->text : NULL;
	char *end = NULL;
	double value = text ? strtod(text, &end) : NAN;

	if (end == text || *end || !isfinite(value) || value < 0)
		value = NAN;
	return (struct series){ .name = doc_text(labels, "__name__"),
				.value = value,
				.labels = labels };
}

const char *prober_label(const struct series *series)
{
	return doc_text(series->labels, LABEL_EXPORTED_PROBER) ? LABEL_EXPORTED_PROBER :
								 LABEL_PROBER;
}

static bool is_named(const struct series *series, const char *name)
{
	return series->name && !strcmp(series->name, name);
}

static bool is_target_label(const struct doc *label, const struct series *series)
{
	return label->text && strcmp(label->key, "__name__") != 0 &&
	       strcmp(label->key, prober_label(series)) != 0;
}

static uint64_t milliseconds(const struct series *series)
{
	return isnan(series->value) ? 0 : (uint64_t)MIN(round(series->value * 1e3), MAX_TIME_MS);
}

/* The node's timestamp has no label of ours but its name, so the rest are its target's. */
void readings_offer(readings_t *readings, const struct series *series)
{
	const char *node = doc_text(series->labels, prober_label(series));
	struct reading *reading;
	struct arena *arena;

	if (!is_named(series, METRIC_TIME) || !node || !milliseconds(series))
		return;
	reading =
		vec_push(readings, { .listed_paths = NAN, .source = "", .target = series->labels });
	arena = &reading->snapshot.arena;
	schema_await_totals(&snapshot_schema, &reading->snapshot);
	reading->snapshot.node = arena_strdup(arena, node);
	reading->snapshot.time_ms = milliseconds(series);
	doc_for_each(label, series->labels)
		if (is_target_label(label, series))
			reading->source = arena_printf(arena, "%s%s%s=\"%.100s\"", reading->source,
						       reading->source[0] ? "," : "", label->key,
						       label->text);
}

/* Relabelling may add labels to some series and drop them from others, so the nearest wins. */
static long likeness(const struct reading *reading, const struct series *series)
{
	long score = 0;

	doc_for_each(label, reading->target) {
		const char *value = doc_text(series->labels, label->key);

		if (is_target_label(label, series))
			score += value && !strcmp(value, label->text) ? 1 : -1;
	}
	return score;
}

static void take(struct reading *reading, struct series series)
{
	struct snapshot *snapshot = &reading->snapshot;
	const char *objection;

	if (is_named(&series, METRIC_ATTACHED))
		reading->attached_ms = milliseconds(&series);
	if (is_named(&series, METRIC_PATHS))
		reading->listed_paths = series.value;
	series.target = reading->target;
	objection =
		schema_take(&snapshot_schema, &series, snapshot, &reading->index, &snapshot->arena);
	if (objection && !reading->complaint)
		reading->complaint = arena_printf(&snapshot->arena, "a series %s of %s: %s",
						  series.name, snapshot->node, objection);
}

void readings_take(readings_t *readings, const struct series *series)
{
	long best = LONG_MIN;

	if (!series->name || is_named(series, METRIC_TIME))
		return;
	if (readings->count == 1) {
		take(readings->items, *series);
		return;
	}
	vec_for_each(reading, readings)
		best = MAX(best, likeness(reading, series));
	vec_for_each(reading, readings)
		if (likeness(reading, series) == best)
			take(reading, *series);
}

void readings_free(readings_t *readings)
{
	vec_for_each(reading, readings) {
		snapshot_free(&reading->snapshot);
		record_index_free(&reading->index);
	}
	vec_free(readings);
}

size_t reading_missing_paths(const struct reading *reading)
{
	double missing = reading->listed_paths - (double)reading->snapshot.paths.count;

	return missing > 0 ? (size_t)MIN(missing, UINT32_MAX) : 0;
}

void *reading_record(const struct reading *reading, uint32_t id)
{
	const struct record_place *place = &reading->index.places.items[id];

	return schema_list_item(place->list, &reading->snapshot, place->position);
}

uint32_t reading_find(const struct reading *other, const struct reading *reading, uint32_t id)
{
	const char *key = names_text(&reading->index.keys, id);

	return names_find(&other->index.keys, key, strlen(key));
}

bool restarted_between(const struct reading *before, const struct reading *after)
{
	return after->attached_ms > before->snapshot.time_ms;
}

/* One machine's totals are equal at one time, and never lower at a later one. */
static bool totals_disagree(const struct schema *schema, const void *older, const void *newer,
			    bool same_time)
{
	schema_for_each(field, schema) {
		uint64_t before, after;

		if (field->type != SCHEMA_COUNTER || (!field->required && !same_time))
			continue;
		before = *schema_total(field, older);
		after = *schema_total(field, newer);
		if (before != TOTAL_UNKNOWN && after != TOTAL_UNKNOWN &&
		    (same_time ? after != before : after < before))
			return true;
	}
	return false;
}

bool are_of_two_machines(const struct reading *one, const struct reading *other)
{
	const struct reading *older = one->snapshot.time_ms < other->snapshot.time_ms ? one : other;
	const struct reading *newer = older == one ? other : one;
	bool same_time = older->snapshot.time_ms == newer->snapshot.time_ms;

	if (restarted_between(older, newer))
		return !are_redundant_scrapes(one, other);
	if (one->attached_ms && other->attached_ms &&
	    MAX(one->attached_ms, other->attached_ms) >
		    MIN(one->attached_ms, other->attached_ms) + ATTACH_JITTER_MS)
		return true;
	for (uint32_t id = 0; id < older->index.places.count; id++) {
		const struct schema *schema = older->index.places.items[id].list->schema;
		uint32_t twin = reading_find(newer, older, id);

		if (twin != NONE && schema->counts_from_attach &&
		    totals_disagree(schema, reading_record(older, id), reading_record(newer, twin),
				    same_time))
			return true;
	}
	return false;
}

static bool has_other_labels(const struct reading *one, const struct reading *other)
{
	for (const char *label = one->source; *label;) {
		const char *end = strstr(label, "\",");
		size_t len = end ? (size_t)(end + 1 - label) : strlen(label);
		size_t name_len = strcspn(label, "=");

		if (strncmp(label, "job=", strlen("job=")) != 0 &&
		    !memmem(label, name_len, "replica", strlen("replica")) &&
		    !memmem(other->source, strlen(other->source), label, len))
			return true;
		label += len + !!end;
	}
	return false;
}

bool are_redundant_scrapes(const struct reading *one, const struct reading *other)
{
	return !has_other_labels(one, other) && !has_other_labels(other, one);
}
