/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* A piece of a YAML or JSON document, and checked access to it. */
#pragma once

#include "user/lib/arena.h"
#include "user/lib/units.h"

#define DOC_MAX_DEPTH 32

enum doc_kind {
	DOC_NULL,
	DOC_SCALAR,
	DOC_LIST,
	DOC_MAP,
};

struct doc {
	enum doc_kind kind;
	uint32_t line;
	const char *file;
	const char *key; /* the value's key in a map; for an element of a list, the list's key */
	const char *text;
	struct doc *first;
	struct doc *next;
};

static inline const struct doc *doc_first(const struct doc *parent)
{
	return parent ? parent->first : NULL;
}

#define doc_for_each(child, parent) \
	for (const struct doc *child = doc_first(parent); child; child = child->next)

/* Fails with "FILE:LINE: " before the message. */
#define doc_fail(doc, format, ...) \
	fail_input("%s:%u: " format, (doc)->file, (doc)->line, ##__VA_ARGS__)

enum field_type {
	FIELD_TEXT,	/* const char *, which lives as long as the document */
	FIELD_COUNT,	/* uint64_t, at most `max` unless that is 0 */
	FIELD_NUMBER,	/* double, not negative */
	FIELD_BOOL,	/* bool */
	FIELD_SPEED,	/* uint64_t */
	FIELD_DURATION, /* uint64_t */
	FIELD_ADDRESS,	/* union fp_addr */
	FIELD_SCALAR,	/* const struct doc *, as are the next three */
	FIELD_LIST,
	FIELD_MAP,
	FIELD_ANY,
};

struct field {
	const char *key;
	enum field_type type;
	void *value;
	bool required;
	uint64_t max;
};

enum doc_strictness {
	DOC_STRICT,  /* written by people: an unknown key is a mistake, and case does not matter */
	DOC_LENIENT, /* written by programs: an unknown key is from a newer release */
};

/* Stores a map's values through a table of at most 32 fields. A null value is an absent one. */
int doc_read_fields(const struct doc *map, const struct field *fields, size_t count,
		    enum doc_strictness strictness);
#define doc_read(map, fields, strictness) \
	doc_read_fields(map, fields, ARRAY_SIZE(fields), strictness)

/* Checks one value against a field, and stores it. */
int doc_read_value(const struct doc *doc, const struct field *field);
/* Fails, quoting the scalar, unless `expected` (a parser's result) is NULL. */
int doc_expect(const struct doc *doc, const char *expected);
/* The number of a list's elements, or of a map's keys. */
size_t doc_count(const struct doc *parent);
/* The value at a key, and its text. Both give NULL for what is absent, and take NULL for a map. */
const struct doc *doc_find(const struct doc *map, const char *key);
const char *doc_text(const struct doc *map, const char *key);
