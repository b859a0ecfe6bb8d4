// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Prints a structure as metrics, and fills one from Prometheus's series, through its table. */
#include <math.h>

#include "user/model/schema.h"

#define MAX_LABELS 24
#define EXPORTED "exported_"
/* Doubles hold whole numbers exactly up to here. */
#define MAX_SAMPLE 1e15

/* Names and values in turn, up to a NULL name. */
struct labels {
	const char *texts[2 * MAX_LABELS + 1];
	size_t count;
};

/* One record of a list, or the root. */
struct labelled_record {
	const void *record;
	struct labels identity;
};

static double units_per_sample(const struct schema_field *field)
{
	switch (field->type) {
	case SCHEMA_MS:
		return 1e3;
	case SCHEMA_NS:
		return 1e9;
	default:
		return field->per_sample ? field->per_sample : 1;
	}
}

/* For a NULL metric, whether the field is a label that identifies its record. */
static bool is_label_of(const struct schema_field *field, const char *metric)
{
	if (!field->label || !field->label_of != !metric)
		return false;
	return !metric || !strcmp(field->label_of, metric);
}

static const char *label_text(const struct schema_field *field, const void *record,
			      struct arena *arena)
{
	if (!field->required && !field->always && schema_is_empty(field, record))
		return NULL;
	if (field->codec && field->codec->to_label)
		return field->codec->to_label(field, record, arena);
	switch (field->type) {
	case SCHEMA_TEXT:
		return *(const char *const *)schema_member(field, record);
	case SCHEMA_CHOICE:
		return field->names[schema_get(field, record)];
	case SCHEMA_FLAG:
		return schema_get(field, record) ? "true" : "false";
	default:
		return arena_printf(arena, "%llu", (unsigned long long)schema_get(field, record));
	}
}

static void add_labels(const struct schema *schema, const char *metric, const void *record,
		       struct arena *arena, struct labels *labels)
{
	schema_for_each(field, schema) {
		if (!is_label_of(field, metric) || labels->count == 2 * (size_t)MAX_LABELS)
			continue;
		labels->texts[labels->count++] = field->label;
		labels->texts[labels->count++] = label_text(field, record, arena);
	}
}

/* NAN if the record has no such sample. */
static double sample_of(const struct schema_field *field, const void *record)
{
	double value;

	if (field->type == SCHEMA_COUNTER && *schema_total(field, record) == TOTAL_UNKNOWN)
		return NAN;
	if (field->type == SCHEMA_COUNTER)
		value = (double)*schema_total(field, record) / units_per_sample(field);
	else if (field->type == SCHEMA_NUMBER)
		value = *(const double *)schema_member(field, record);
	else if (field->type == SCHEMA_INFO)
		value = 1;
	else
		value = (double)schema_get(field, record) / units_per_sample(field);
	if (field->is_exposed)
		return field->is_exposed(record) ? value : NAN;
	return value != 0 || field->required || field->always ? value : NAN;
}

static void expose_field(const struct schema *schema, const struct schema_field *field,
			 const void *record, struct labels labels, struct exposition *out)
{
	CLEANUP(arena_free) struct arena arena = {};
	double value;

	if (field->codec && field->codec->expose) {
		field->codec->expose(record, out);
		return;
	}
	value = sample_of(field, record);
	if (isnan(value))
		return;
	add_labels(schema, field->metric, record, &arena, &labels);
	metric_sample_with(out, value, labels.texts);
}

static void expose_list(const struct schema_field *list, const void *root, struct exposition *out);

/* A family's samples must come together. `schema` describes what lies at `offset` in each. */
static void expose_families(const struct schema *schema, size_t offset,
			    const struct labelled_record *records, size_t count,
			    struct exposition *out)
{
	schema_for_each(field, schema) {
		if (field->type == SCHEMA_OBJECT)
			expose_families(field->schema, offset + field->offset, records, count, out);
		else if (field->type == SCHEMA_LIST)
			expose_list(field, records->record, out);
		if (!field->metric && !(field->codec && field->codec->expose))
			continue;
		metric_family(out, field->metric, field->help);
		for (size_t i = 0; i < count; i++)
			expose_field(schema, field, (const char *)records[i].record + offset,
				     records[i].identity, out);
	}
}

static void expose_list(const struct schema_field *list, const void *root, struct exposition *out)
{
	CLEANUP(arena_free) struct arena arena = {};
	size_t count = schema_list_count(list, root);
	struct labelled_record *records = arena_alloc(&arena, count * sizeof(*records));

	for (size_t i = 0; i < count; i++) {
		records[i].record = schema_list_item(list, root, i);
		add_labels(list->schema, NULL, records[i].record, &arena, &records[i].identity);
	}
	expose_families(list->schema, 0, records, count, out);
}

void schema_expose(const struct schema *schema, const void *root, struct exposition *out)
{
	expose_families(schema, 0, &(struct labelled_record){ .record = root }, 1, out);
}

static const char *add_metric_names(const char *names, const struct schema *schema,
				    struct arena *arena)
{
	schema_for_each(field, schema) {
		if (field->schema)
			names = add_metric_names(names, field->schema, arena);
		if (field->metric && !field->derive)
			names = arena_printf(arena, "%s%s%s", names, names[0] ? "|" : "",
					     field->metric);
	}
	return names;
}

const char *schema_metric_names(const struct schema *schema, struct arena *arena)
{
	return add_metric_names("", schema, arena);
}

void record_index_free(struct record_index *index)
{
	names_free(&index->keys);
	vec_free(&index->places);
}

/*
 * How often the key has Prometheus's prefix for a clashing label before `name`; -1 if not `name`.
 */
static int times_exported(const char *key, const char *name)
{
	int times = 0;

	for (; key && !strncmp(key, EXPORTED, strlen(EXPORTED)); key += strlen(EXPORTED))
		times++;
	return key && !strcmp(key, name) ? times : -1;
}

static size_t count_labels(const struct doc *labels, const char *name, const char *value)
{
	size_t count = 0;

	doc_for_each(label, labels)
		count += label->text && times_exported(label->key, name) >= 0 &&
			 !strcmp(label->text, value);
	return count;
}

/*
 * Where the target has a label of the same name, ours is the one with a value beyond the target's.
 */
const char *series_label(const struct series *series, const char *name)
{
	const char *ours = NULL;
	int most = -1;

	doc_for_each(label, series->labels) {
		int times = label->text ? times_exported(label->key, name) : -1;

		if (times > most && count_labels(series->labels, name, label->text) >
					    count_labels(series->target, name, label->text)) {
			ours = label->text;
			most = times;
		}
	}
	return ours;
}

/* The row of a metric, and the way to it from the root. */
struct metric_place {
	const struct schema_field *list; /* NULL for a metric of the root */
	size_t offset;			 /* within the record, of the structure that holds it */
	const struct schema *schema;	 /* of that structure */
	const struct schema_field *field;
};

static bool find_metric(const struct schema *schema, const char *name, struct metric_place *place)
{
	schema_for_each(field, schema) {
		if (field->metric && !field->derive && !strcmp(field->metric, name)) {
			place->schema = schema;
			place->field = field;
			return true;
		}
		if (!field->schema || !find_metric(field->schema, name, place))
			continue;
		if (field->type == SCHEMA_LIST)
			place->list = field;
		else
			place->offset += field->offset;
		return true;
	}
	return false;
}

static bool take_label(const struct schema_field *field, const char *label, void *record,
		       struct arena *arena)
{
	uint64_t value = 0;

	if (field->codec && field->codec->from_label)
		return field->codec->from_label(field, label, record, arena);
	if (field->type == SCHEMA_TEXT) {
		*(const char **)schema_member(field, record) = arena_strdup(arena, label);
		return true;
	}
	if (field->type == SCHEMA_CHOICE)
		value = choice_named(field->names, field->max + 1, label);
	else if (field->type == SCHEMA_FLAG)
		value = !strcmp(label, "true");
	else if (parse_count(label, &value) || (field->max && value > field->max))
		return false;
	schema_set(field, record, value);
	return true;
}

/* Returns NULL, or what is wrong with the labels. */
static const char *take_labels(const struct schema *schema, const char *metric,
			       const struct series *series, void *record, struct arena *arena)
{
	schema_for_each(field, schema)
		if (field->required && is_label_of(field, metric) &&
		    !series_label(series, field->label))
			return arena_printf(arena, "it has no label %s", field->label);
	schema_for_each(field, schema) {
		const char *label;

		if (!is_label_of(field, metric) || field->derive)
			continue;
		label = series_label(series, field->label);
		if (label && !take_label(field, label, record, arena))
			return arena_printf(arena, "its %s is \"%.100s\"", field->label, label);
	}
	return NULL;
}

/* A series may be there twice over while its labels change, and then the higher total is newer. */
static void take_total(const struct schema_field *field, double sample, void *record)
{
	uint64_t *total = schema_total(field, record);

	sample = round(sample * units_per_sample(field));
	if (isnan(sample))
		*total = TOTAL_UNKNOWN;
	else if (*total == TOTAL_UNKNOWN || sample > (double)*total)
		*total = (uint64_t)MIN(sample, field->max ? (double)field->max : MAX_SAMPLE);
}

static void take_value(const struct schema_field *field, double sample, void *record)
{
	uint64_t whole = (uint64_t)MIN(round(sample * units_per_sample(field)), MAX_SAMPLE);

	if (field->type == SCHEMA_NUMBER)
		*(double *)schema_member(field, record) = sample;
	else if (field->type == SCHEMA_FLAG)
		schema_set(field, record, whole != 0);
	else if (field->type == SCHEMA_CHOICE)
		schema_set(field, record, whole <= field->max ? whole : 0);
	else if (field->size && field->type != SCHEMA_CUSTOM)
		schema_set(field, record, field->max ? MIN(whole, field->max) : whole);
}

void schema_await_totals(const struct schema *schema, void *record)
{
	schema_for_each(field, schema)
		if (field->type == SCHEMA_COUNTER && (field->required || field->always))
			*schema_total(field, record) = TOTAL_UNKNOWN;
}

static const char *record_key(const struct schema_field *list, const struct series *series,
			      struct arena *arena)
{
	const char *key = arena_printf(arena, "%u", list->offset);

	if (list->schema->identify)
		return arena_printf(arena, "%s\n%s", key, list->schema->identify(series, arena));
	schema_for_each(field, list->schema) {
		const char *label =
			is_label_of(field, NULL) ? series_label(series, field->label) : NULL;

		if (label)
			key = arena_printf(arena, "%s\n%s=%s", key, field->label, label);
	}
	return key;
}

static const char *add_record(const struct schema_field *list, const struct series *series,
			      void *root, struct arena *arena)
{
	const struct schema *schema = list->schema;
	AUTO_FREE void *record = xcalloc(1, schema->size);
	const char *objection;

	if (list->max && schema_list_count(list, root) == list->max)
		return arena_printf(arena, "a snapshot is over the limit of %s %s",
				    format_count(list->max).text, list->entries);
	if (schema->init)
		schema->init(record);
	schema_await_totals(schema, record);
	objection = take_labels(schema, NULL, series, record, arena);
	if (!objection && schema->check)
		objection = schema->check(record, arena);
	if (!objection)
		memcpy(schema_list_push(list, root), record, schema->size);
	return objection;
}

static const char *find_record(const struct schema_field *list, const struct series *series,
			       void *root, struct record_index *index, struct arena *arena,
			       void **record)
{
	CLEANUP(arena_free) struct arena scratch = {};
	const char *key = record_key(list, series, &scratch);
	uint32_t id = names_find(&index->keys, key, strlen(key));

	if (id == NONE) {
		const char *objection = add_record(list, series, root, arena);

		if (objection)
			return objection;
		id = names_add(&index->keys, key, strlen(key));
		vec_push(&index->places, { list, schema_list_count(list, root) - 1 });
	}
	*record = schema_list_item(list, root, index->places.items[id].position);
	return NULL;
}

const char *schema_take(const struct schema *schema, const struct series *series, void *root,
			struct record_index *index, struct arena *arena)
{
	struct metric_place place = {};
	const char *objection = NULL;
	void *record = root;

	if (!find_metric(schema, series->name, &place))
		return NULL;
	if (place.list)
		objection = find_record(place.list, series, root, index, arena, &record);
	if (objection)
		return objection;
	record = (char *)record + place.offset;
	if (place.field->type == SCHEMA_COUNTER) {
		take_total(place.field, series->value, record);
		return NULL;
	}
	if (isnan(series->value))
		return "its value is not a number, or is negative";
	objection = take_labels(place.schema, place.field->metric, series, record, arena);
	if (objection)
		return objection;
	take_value(place.field, series->value, record);
	if (place.field->codec && place.field->codec->take)
		place.field->codec->take(series, record, arena);
	return NULL;
}
