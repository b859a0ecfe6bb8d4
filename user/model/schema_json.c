// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Writes and reads a structure's JSON through its table. */
#include "user/model/schema.h"

static void write_object(const struct schema *schema, const char *key, const void *record,
			 struct json *json)
{
	json_object(json, key);
	schema_write(schema, record, json);
	json_object_end(json);
}

static void write_list(const struct schema_field *list, const void *root, struct json *json)
{
	json_list(json, list->key);
	for (size_t i = 0; i < schema_list_count(list, root); i++)
		write_object(list->schema, NULL, schema_list_item(list, root, i), json);
	json_list_end(json);
}

static void write_field(const struct schema_field *field, const void *record, struct json *json)
{
	const void *member = schema_member(field, record);

	if (!field->required && !field->always && schema_is_empty(field, record))
		return;
	if (field->codec && field->codec->write) {
		field->codec->write(field, record, json);
		return;
	}
	switch (field->type) {
	case SCHEMA_FLAG:
		json_bool(json, field->key, schema_get(field, record));
		break;
	case SCHEMA_CHOICE:
		json_text_if(json, field->key, field->names[schema_get(field, record)]);
		break;
	case SCHEMA_NUMBER:
		json_number(json, field->key, *(const double *)member);
		break;
	case SCHEMA_TEXT:
		json_text(json, field->key, *(const char *const *)member);
		break;
	case SCHEMA_OBJECT:
		write_object(field->schema, field->key, member, json);
		break;
	case SCHEMA_LIST:
		write_list(field, record, json);
		break;
	default:
		json_count(json, field->key, schema_get(field, record));
	}
}

void schema_write(const struct schema *schema, const void *record, struct json *json)
{
	schema_for_each(field, schema)
		if (field->key)
			write_field(field, record, json);
}

/* Writers keep to the table's order, so the search starts after the row of the previous key. */
static const struct schema_field *find_key(const struct schema *schema, const char *key,
					   const struct schema_field *start)
{
	const struct schema_field *field = start;

	for (size_t left = schema->count; left--; field++) {
		if (field == schema->fields + schema->count)
			field = schema->fields;
		if (field->key && field->key[0] == key[0] && !strcmp(field->key, key))
			return field;
	}
	return NULL;
}

void schema_write_key(const struct schema *schema, const char *key, const void *record,
		      struct json *json)
{
	write_field(find_key(schema, key, schema->fields), record, json);
}

static int read_as(const struct doc *doc, enum field_type type, void *value, uint64_t max)
{
	return doc_read_value(doc, &(struct field){ .type = type, .value = value, .max = max });
}

static int read_list(const struct schema_field *list, const struct doc *doc, void *root,
		     struct arena *arena)
{
	int err = read_as(doc, FIELD_LIST, &doc, 0);

	if (!err && list->max && doc_count(doc) > list->max)
		return doc_fail(doc, "a snapshot is over the limit of %s %s",
				format_count(list->max).text, list->entries);
	for (const struct doc *entry = doc->first; entry && !err; entry = entry->next)
		err = schema_read(list->schema, entry, schema_list_push(list, root), arena);
	return err;
}

static int read_integer(const struct schema_field *field, const struct doc *doc, uint64_t *value)
{
	const char *name = NULL;
	bool flag = false;
	int err;

	switch (field->type) {
	case SCHEMA_FLAG:
		err = read_as(doc, FIELD_BOOL, &flag, 0);
		*value = flag;
		return err;
	case SCHEMA_CHOICE:
		err = read_as(doc, FIELD_TEXT, &name, 0);
		*value = choice_named(field->names, field->max + 1, name);
		return err;
	default:
		return read_as(doc, FIELD_COUNT, value, field->max);
	}
}

static int read_field(const struct schema_field *field, const struct doc *doc, void *record,
		      struct arena *arena)
{
	void *member = schema_member(field, record);
	uint64_t value = 0;
	int err;

	if (field->derive)
		return 0;
	if (field->codec && field->codec->read)
		return field->codec->read(field, doc, record, arena);
	switch (field->type) {
	case SCHEMA_NUMBER:
		return read_as(doc, FIELD_NUMBER, member, 0);
	case SCHEMA_TEXT:
		return read_as(doc, FIELD_TEXT, member, 0);
	case SCHEMA_OBJECT:
		return schema_read(field->schema, doc, member, arena);
	case SCHEMA_LIST:
		return read_list(field, doc, record, arena);
	default:
		err = read_integer(field, doc, &value);
		schema_set(field, record, value);
		return err;
	}
}

static uint64_t bit_of(const struct schema *schema, const struct schema_field *field)
{
	return 1ULL << (field - schema->fields);
}

static int check_record(const struct schema *schema, const struct doc *doc, uint64_t seen,
			void *record, struct arena *arena)
{
	const char *objection;

	schema_for_each(field, schema)
		if (field->required && !(seen & bit_of(schema, field)))
			return doc_fail(doc, "\"%s\" is missing from %s; add it", field->key,
					doc->key ? doc->key : "the document");
	objection = schema->check ? schema->check(record, arena) : NULL;
	return objection ? doc_fail(doc, "%s", objection) : 0;
}

int schema_read(const struct schema *schema, const struct doc *doc, void *record,
		struct arena *arena)
{
	int err = doc->kind == DOC_NULL ? 0 : read_as(doc, FIELD_MAP, &doc, 0);
	const struct schema_field *next = schema->fields;
	uint64_t seen = 0;

	for (const struct doc *entry = doc->first; entry && !err; entry = entry->next) {
		const struct schema_field *field = find_key(schema, entry->key, next);

		if (!field || entry->kind == DOC_NULL)
			continue;
		if (seen & bit_of(schema, field))
			return doc_fail(entry, "%s is given twice; remove one", entry->key);
		seen |= bit_of(schema, field);
		next = field + 1;
		err = read_field(field, entry, record, arena);
	}
	return err ? err : check_record(schema, doc, seen, record, arena);
}
