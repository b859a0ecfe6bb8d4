/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * A table that describes a structure, one row per field. The row drives writing and reading both
 * the field's JSON and its Prometheus series. snapshot_schema is the root of all such tables.
 */
#pragma once

#include "user/lib/input/doc.h"
#include "user/lib/names.h"
#include "user/lib/output/exposition.h"

/* A counter's total where the source has none. It is left out of JSON and of metrics. */
#define TOTAL_UNKNOWN UINT64_MAX

enum schema_type {
	SCHEMA_COUNT,	/* an unsigned integer of any width */
	SCHEMA_MS,	/* the same in milliseconds, and in seconds as a metric */
	SCHEMA_NS,	/* the same in nanoseconds, and in seconds as a metric */
	SCHEMA_COUNTER, /* a count over the window in JSON, and a lifetime total as a metric */
	SCHEMA_FLAG,	/* bool */
	SCHEMA_CHOICE,	/* an enum: by name in JSON and in labels, by number as a metric */
	SCHEMA_NUMBER,	/* a double that is not negative */
	SCHEMA_TEXT,	/* const char *; it can be a label, but not a metric */
	SCHEMA_INFO,	/* a metric that is always 1 and only carries labels */
	SCHEMA_OBJECT,	/* a structure; JSON leaves it out while its first field is empty */
	SCHEMA_LIST,	/* a VEC of structures; only the root has these */
	SCHEMA_CUSTOM,	/* nothing but what its codec does */
};

struct schema_field;

/* One sample from Prometheus. */
struct series {
	const char *name;
	double value; /* NAN unless it is a finite number that is not negative */
	const struct doc *labels;
	const struct doc *target; /* the labels that scraping put on all the node's series */
};

/* Replaces the type's handling of a field, in whichever of these it has. */
struct schema_codec {
	void (*write)(const struct schema_field *field, const void *record, struct json *json);
	int (*read)(const struct schema_field *field, const struct doc *doc, void *record,
		    struct arena *arena);
	/* NULL leaves the label out. */
	const char *(*to_label)(const struct schema_field *field, const void *record,
				struct arena *arena);
	/* Returns false if the label makes no sense. */
	bool (*from_label)(const struct schema_field *field, const char *label, void *record,
			   struct arena *arena);
	/* Prints the record's samples, with all their labels. */
	void (*expose)(const void *record, struct exposition *out);
	/* Runs last, when the type has stored the series' value and labels. */
	void (*take)(const struct series *series, void *record, struct arena *arena);
};

struct schema_field {
	/* In JSON. */
	const char *key;     /* NULL if only metrics carry the field */
	bool required;	     /* a reader refuses a record without it; implies `always` */
	bool always;	     /* written even when zero or empty, in metrics too */
	uint64_t max;	     /* of a number, or of a list's length; 0 for no limit */
	const char *entries; /* what a list holds, for the message that names its limit */

	/* In the structure. The macros below fill these in. */
	enum schema_type type;
	uint32_t offset, size;
	uint32_t total_offset;	  /* of a counter's uint64_t total */
	bool inverted;		  /* the structure holds the flag's opposite */
	const char *const *names; /* of a choice, up to `max`; a NULL name is left out */
	const struct schema *schema;
	const struct schema_codec *codec;
	uint64_t (*derive)(const void *record); /* computes a field that is written, never read */

	/* In metrics: either a family of its own, or a label. */
	const char *metric, *help;
	double per_sample; /* how many of an integer's units make one of its metric's; 0 for 1 */
	bool (*is_exposed)(const void *record); /* replaces the test for zero */
	const char *label;
	const char *label_of; /* a metric of this table; NULL if the label identifies the record */
};

struct schema {
	const struct schema_field *fields; /* at most 64 */
	size_t count;
	size_t size; /* of the structure */
	/* Its counters start from zero at an attach. Others are a device's, and run on. */
	bool counts_from_attach;

	/* Each of these may be NULL. */
	void (*init)(void *record);
	/* Runs on a record that has been read. Returns NULL, or what is wrong with it. */
	const char *(*check)(void *record, struct arena *arena);
	/* Says which series are of one record, where its identifying labels may change. */
	const char *(*identify)(const struct series *series, struct arena *arena);
	/* Runs when Prometheus's totals have given the counters their counts over `window_ms`. */
	void (*finish)(void *record, uint64_t window_ms);
	/* How far a counter rose between two totals, where it may wrap. */
	uint64_t (*rise)(uint64_t before, uint64_t now);
};

#define SCHEMA_OF(structure, rows) \
	.fields = (rows), .count = ARRAY_SIZE(rows), .size = sizeof(structure)

/* These describe a member of RECORD, which each table defines as its structure. */
#define AS(kind, member)                                           \
	.type = SCHEMA_##kind, .offset = offsetof(RECORD, member), \
	.size = sizeof(typeof(((RECORD *)0)->member))
#define AS_COUNTER(member, total) AS(COUNTER, member), .total_offset = offsetof(RECORD, total)
#define AS_CHOICE(member, choices) \
	AS(CHOICE, member), .names = (choices), .max = ARRAY_SIZE(choices) - 1
#define AS_OBJECT(member, table) AS(OBJECT, member), .schema = &(table)
#define AS_LIST(member, table) AS(LIST, member), .schema = &(table)
#define AS_CUSTOM(functions) .type = SCHEMA_CUSTOM, .codec = &(functions)
#define AS_INFO .type = SCHEMA_INFO

#define schema_for_each(field, schema)                            \
	for (const struct schema_field *field = (schema)->fields; \
	     field < (schema)->fields + (schema)->count; field++)

static inline void *schema_member(const struct schema_field *field, const void *record)
{
	return (char *)record + field->offset;
}

static inline uint64_t *schema_total(const struct schema_field *counter, const void *record)
{
	return (uint64_t *)((char *)record + counter->total_offset);
}

/* The value of a field that is an integer, a flag or a choice. */
uint64_t schema_get(const struct schema_field *field, const void *record);
void schema_set(const struct schema_field *field, void *record, uint64_t value);
/* Whether the field is zero, false, NULL or an empty list, as JSON would show it. */
bool schema_is_empty(const struct schema_field *field, const void *record);
/* The number of a choice's name; 0 for NULL, or for a name that only a newer release has. */
uint64_t choice_named(const char *const *names, size_t count, const char *name);

/* For `is_exposed`, where the metric is shown at zero but JSON leaves the key out. */
bool schema_always(const void *record);

size_t schema_list_count(const struct schema_field *list, const void *root);
void *schema_list_item(const struct schema_field *list, const void *root, size_t index);
/* Appends an initialised record. The pointer is good until the next one is appended. */
void *schema_list_push(const struct schema_field *list, void *root);
/* Empties every field. Lists keep their memory, which schema_free() releases. */
void schema_reset(const struct schema *schema, void *root);
void schema_free(const struct schema *schema, void *root);

/* Writes the record's fields as keys of an object that is open. */
void schema_write(const struct schema *schema, const void *record, struct json *json);
/* Writes just one of them. */
void schema_write_key(const struct schema *schema, const char *key, const void *record,
		      struct json *json);
/* Fills an empty record, whose texts then point into the document. Unknown keys are ignored. */
int schema_read(const struct schema *schema, const struct doc *doc, void *record,
		struct arena *arena);

/* Prints every metric of the root and of its lists. */
void schema_expose(const struct schema *schema, const void *root, struct exposition *out);
/* The names of the metrics that schema_take() reads, with "|" between them. */
const char *schema_metric_names(const struct schema *schema, struct arena *arena);

/* Where each record that series have named lies in its list. All zeros is an empty index. */
struct record_index {
	struct names keys;
	VEC(struct record_place {
		const struct schema_field *list;
		size_t position;
	}) places;
};

void record_index_free(struct record_index *index);

/* The value of one of our own labels, also where scraping has renamed it; or NULL. */
const char *series_label(const struct series *series, const char *name);
/* Marks as unknown the totals that are printed even at zero, until their series are taken. */
void schema_await_totals(const struct schema *schema, void *record);
/*
 * Stores a series in the record that its labels identify, which is added if it is new. Returns
 * NULL, or why the series makes no sense. A metric that no row names is ignored.
 */
const char *schema_take(const struct schema *schema, const struct series *series, void *root,
			struct record_index *index, struct arena *arena);
