// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/lib/input/doc.h"

#include <math.h>
#include <string.h>

#include "user/lib/names.h"

static const char *const kind_names[] = { "nothing", "a single value", "a list",
					  "a mapping of keys to values" };

static const char *key_of(const struct doc *doc)
{
	return doc->key ? doc->key : "the document";
}

size_t doc_count(const struct doc *parent)
{
	size_t count = 0;

	doc_for_each(child, parent)
		count++;
	return count;
}

const struct doc *doc_find(const struct doc *map, const char *key)
{
	doc_for_each(child, map && map->kind == DOC_MAP ? map : NULL)
		if (!strcmp(child->key, key))
			return child;
	return NULL;
}

const char *doc_text(const struct doc *map, const char *key)
{
	const struct doc *value = doc_find(map, key);

	return value && value->kind == DOC_SCALAR ? value->text : NULL;
}

int doc_expect(const struct doc *doc, const char *expected)
{
	if (!expected)
		return 0;
	return doc_fail(doc, "%s is \"%.100s\"; write %s", key_of(doc), doc->text, expected);
}

static int expect_kind(const struct doc *doc, enum doc_kind kind)
{
	if (doc->kind == kind)
		return 0;
	return doc_fail(doc, "%s has %s; write %s", key_of(doc), kind_names[doc->kind],
			kind_names[kind]);
}

static const char *parse_number(const char *text, double *value)
{
	char *end;

	*value = strtod(text, &end);
	return end > text && !*end && isfinite(*value) && *value >= 0 ? NULL :
									"a number, 0 or more";
}

static int read_count(const struct doc *doc, const struct field *field)
{
	int err = doc_expect(doc, parse_count(doc->text, field->value));

	if (!err && field->max && *(uint64_t *)field->value > field->max)
		return doc_fail(doc, "%s is %s; write at most %s", key_of(doc), doc->text,
				format_count(field->max).text);
	return err;
}

static int expect_type(const struct doc *doc, enum field_type type)
{
	switch (type) {
	case FIELD_ANY:
		return 0;
	case FIELD_LIST:
		return expect_kind(doc, DOC_LIST);
	case FIELD_MAP:
		return expect_kind(doc, DOC_MAP);
	default:
		return expect_kind(doc, DOC_SCALAR);
	}
}

int doc_read_value(const struct doc *doc, const struct field *field)
{
	int err = expect_type(doc, field->type);

	if (err)
		return err;
	switch (field->type) {
	case FIELD_TEXT:
		*(const char **)field->value = doc->text;
		return 0;
	case FIELD_COUNT:
		return read_count(doc, field);
	case FIELD_NUMBER:
		return doc_expect(doc, parse_number(doc->text, field->value));
	case FIELD_BOOL:
		return doc_expect(doc, parse_bool(doc->text, field->value));
	case FIELD_SPEED:
		return doc_expect(doc, parse_speed(doc->text, field->value));
	case FIELD_DURATION:
		return doc_expect(doc, parse_duration(doc->text, field->value));
	case FIELD_ADDRESS:
		return doc_expect(doc, parse_address(doc->text, field->value, NULL));
	default:
		*(const struct doc **)field->value = doc;
		return 0;
	}
}

static int fail_unknown(const struct doc *entry, const struct field *fields, size_t count)
{
	struct suggestion suggestion = { .typed = entry->key };
	CLEANUP(arena_free) struct arena arena = {};
	const char *known = fields[0].key;

	for (size_t i = 0; i < count; i++) {
		suggestion_offer(&suggestion, fields[i].key);
		if (i)
			known = arena_printf(&arena, "%s, %s", known, fields[i].key);
	}
	if (suggestion.best)
		return doc_fail(entry, "unknown key \"%.100s\"; did you mean \"%s\"?", entry->key,
				suggestion.best);
	return doc_fail(entry, "unknown key \"%.100s\"; use %s, or start your own keys with \"x-\"",
			entry->key, known);
}

static size_t find_field(const char *key, const struct field *fields, size_t count,
			 enum doc_strictness strictness)
{
	size_t i = 0;

	while (i < count && (strictness == DOC_STRICT ?
				     strcasecmp(key, fields[i].key) != 0 :
				     key[0] != fields[i].key[0] || strcmp(key, fields[i].key) != 0))
		i++;
	return i;
}

int doc_read_fields(const struct doc *map, const struct field *fields, size_t count,
		    enum doc_strictness strictness)
{
	int err = map->kind == DOC_NULL ? 0 : expect_kind(map, DOC_MAP);
	uint32_t seen = 0;

	for (const struct doc *entry = map->first; entry && !err; entry = entry->next) {
		size_t i = find_field(entry->key, fields, count, strictness);

		if (i == count && strictness == DOC_STRICT && strncmp(entry->key, "x-", 2) != 0)
			return fail_unknown(entry, fields, count);
		if (i == count || entry->kind == DOC_NULL)
			continue;
		if (seen >> i & 1)
			return doc_fail(entry, "%s is given twice; remove one", entry->key);
		seen |= 1U << i;
		err = doc_read_value(entry, &fields[i]);
	}
	for (size_t i = 0; i < count && !err; i++)
		if (fields[i].required && !(seen >> i & 1))
			err = doc_fail(map, "\"%s\" is missing from %s; add it", fields[i].key,
				       key_of(map));
	return err;
}
