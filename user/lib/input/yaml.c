// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/lib/input/yaml.h"

#include <string.h>
#include <yaml.h>

#include "user/lib/input/simple_yaml.h"
#include "user/lib/names.h"

#define MAX_FILE_BYTES (2ULL << 30)
#define MAX_VALUE_BYTES 4096
/* Other tools' files may hold a device's whole configuration in one value. */
#define MAX_TREE_VALUE_BYTES (16U << 20)
/* These two count what aliases stand for, so that aliases cannot multiply the work. */
#define MAX_ENTRY_VALUES 1000000
#define MAX_TOTAL_VALUES 200000000
#define MAX_MERGED_KEYS 4096

struct anchor {
	const struct doc *doc;
	uint64_t values;
};

struct reader {
	struct yaml_source source;
	struct simple_yaml *simple; /* if set, it gives the events instead of `parser` */
	yaml_parser_t parser;
	yaml_event_t event;
	uint64_t bytes, bytes_at_event;
	struct arena entry; /* the entry that is being built */
	struct arena kept;  /* the top level, and entries with anchors in them */
	bool anchored;
	struct names anchor_names;
	VEC(struct anchor) anchors;
	uint64_t values, values_at_entry;
	size_t max_value_bytes;
	struct doc *top;
};

#define fail_here(reader, format, ...)                                                            \
	fail_input("%s:%zu: " format, (reader)->source.name, (reader)->event.start_mark.line + 1, \
		   ##__VA_ARGS__)

static int on_read(void *context, unsigned char *buffer, size_t size, size_t *done)
{
	struct reader *reader = context;
	ssize_t len = (ssize_t)MIN(size, reader->source.len);

	if (len) {
		memcpy(buffer, reader->source.text, len);
		reader->source.text += len;
		reader->source.len -= len;
	} else if (reader->source.rest) {
		len = input_read(reader->source.rest, buffer, size);
	}

	*done = MAX(len, 0);
	reader->bytes += *done;
	/* libyaml would gather an endless value in memory before showing it to us. */
	if (reader->bytes - reader->bytes_at_event > 16U << 20)
		len = fail_here(reader,
				"16 MiB follow without a single value; is this the right file?");
	return len >= 0;
}

static int fail_syntax(const struct reader *reader)
{
	const yaml_parser_t *parser = &reader->parser;
	const char *name = reader->source.name;

	if (parser->error == YAML_READER_ERROR)
		return fail_input("%s: %s at byte %zu; save it as UTF-8 text", name,
				  parser->problem, parser->problem_offset);
	if (parser->problem && strstr(parser->problem, "cannot start any token"))
		return fail_input(
			"%s:%zu: %s in column %zu; indent with spaces, not tabs, remove any ``` lines, and quote values that start with a symbol",
			name, parser->problem_mark.line + 1, parser->problem,
			parser->problem_mark.column + 1);
	if (parser->context)
		return fail_input(
			"%s:%zu: %s %s from line %zu; check the indentation, brackets and quotes",
			name, parser->problem_mark.line + 1, parser->problem, parser->context,
			parser->context_mark.line + 1);
	return fail_input("%s:%zu: %s; check the indentation, brackets and quotes", name,
			  parser->problem_mark.line + 1,
			  parser->problem ? parser->problem : "out of memory");
}

static int advance(struct reader *reader)
{
	yaml_event_t next;

	if (reader->simple)
		return simple_yaml_next(reader->simple, &reader->event) ? 0 : -ENOTSUP;
	reader->bytes_at_event = reader->bytes;
	if (!yaml_parser_parse(&reader->parser, &next))
		return fail_syntax(reader);
	yaml_event_delete(&reader->event);
	reader->event = next;
	return 0;
}

static bool at_end_of_collection(const struct reader *reader)
{
	return reader->event.type == YAML_SEQUENCE_END_EVENT ||
	       reader->event.type == YAML_MAPPING_END_EVENT;
}

static int count_values(struct reader *reader, uint64_t values)
{
	reader->values += values;
	if (reader->values - reader->values_at_entry > MAX_ENTRY_VALUES)
		return fail_here(reader, "this entry has over %s values, with its aliases expanded",
				 format_count(MAX_ENTRY_VALUES).text);
	if (reader->values > MAX_TOTAL_VALUES)
		return fail_here(reader, "the file has over %s values, with its aliases expanded",
				 format_count(MAX_TOTAL_VALUES).text);
	return 0;
}

static struct doc *new_doc(struct reader *reader, enum doc_kind kind)
{
	struct doc *doc = arena_alloc(&reader->entry, sizeof(*doc));

	doc->kind = kind;
	doc->file = reader->source.name;
	doc->line = reader->event.start_mark.line + 1;
	return doc;
}

static int read_scalar(struct reader *reader, struct doc *doc)
{
	const char *text = (const char *)reader->event.data.scalar.value;
	size_t len = reader->event.data.scalar.length;

	if (len > reader->max_value_bytes || strlen(text) != len)
		return fail_here(reader, "a value is over %zu bytes long, or has a NUL in it",
				 reader->max_value_bytes);
	doc->text = arena_text(&reader->entry, text, len);
	doc->kind = DOC_SCALAR;
	if (reader->event.data.scalar.style == YAML_PLAIN_SCALAR_STYLE &&
	    (!len || !strcmp(text, "~") || !strcasecmp(text, "null")))
		doc->kind = DOC_NULL;
	return 0;
}

static int read_alias(struct reader *reader, struct doc *doc)
{
	const char *name = (const char *)reader->event.data.alias.anchor;
	uint32_t id = names_find(&reader->anchor_names, name, strlen(name));
	const struct doc *target;

	if (id == NONE)
		return fail_here(reader, "*%.100s has no anchor; define &%.100s above it", name,
				 name);
	target = reader->anchors.items[id].doc;
	doc->kind = target->kind;
	doc->text = target->text;
	doc->first = target->first;
	return count_values(reader, reader->anchors.items[id].values);
}

static const char *anchor_of(const yaml_event_t *event)
{
	if (event->type == YAML_SCALAR_EVENT)
		return (const char *)event->data.scalar.anchor;
	if (event->type == YAML_SEQUENCE_START_EVENT)
		return (const char *)event->data.sequence_start.anchor;
	return event->type == YAML_MAPPING_START_EVENT ?
		       (const char *)event->data.mapping_start.anchor :
		       NULL;
}

static void add_anchor(struct reader *reader, const char *name, struct anchor anchor)
{
	uint32_t id = names_add(&reader->anchor_names, name, strlen(name));

	if (id == reader->anchors.count)
		vec_push(&reader->anchors, anchor);
	reader->anchors.items[id] = anchor;
	reader->anchored = true;
}

/* Adds the entries of `from` whose keys `map` lacks: YAML's "<<". */
static int merge(struct reader *reader, struct doc *map, const struct doc *from)
{
	if (from->kind != DOC_MAP)
		return doc_fail(from, "\"<<\" takes an alias of a mapping, or a list of them");
	doc_for_each(entry, from) {
		struct doc **tail = &map->first;
		size_t keys = 0;
		int err;

		for (; *tail && strcmp((*tail)->key, entry->key) != 0; tail = &(*tail)->next)
			keys++;
		if (keys > MAX_MERGED_KEYS)
			return doc_fail(from, "\"<<\" makes a mapping of over %d keys",
					MAX_MERGED_KEYS);
		err = count_values(reader, keys / 64);
		if (err)
			return err;
		if (!*tail) {
			*tail = new_doc(reader, entry->kind);
			**tail = *entry;
			(*tail)->next = NULL;
		}
	}
	return 0;
}

static int read_value(struct reader *reader, const char *key, int depth, struct doc **value);

static int read_key(struct reader *reader, struct doc **key)
{
	int err = read_value(reader, NULL, DOC_MAX_DEPTH, key);

	if (!err && !(*key)->text)
		return doc_fail(*key, "a key must be a plain name");
	return err ? err : advance(reader);
}

/* Reads an element of a list, or a key and its value. */
static int read_child(struct reader *reader, const struct doc *parent, int depth,
		      struct doc **child)
{
	struct doc *key;
	int err;

	if (parent->kind == DOC_LIST)
		return read_value(reader, parent->key, depth, child);
	err = read_key(reader, &key);
	if (!err)
		err = read_value(reader, key->text, depth, child);
	if (!err)
		(*child)->line = key->line;
	return err;
}

static int read_children(struct reader *reader, struct doc *parent, int depth)
{
	struct doc **tail = &parent->first, *merges = NULL, **merges_tail = &merges, *child;
	int err;

	if (depth >= DOC_MAX_DEPTH)
		return fail_here(reader, "a key is not a plain name, or nesting is over %d deep",
				 DOC_MAX_DEPTH);
	while (!(err = advance(reader)) && !at_end_of_collection(reader)) {
		struct doc ***end = &tail;

		child = NULL;
		err = read_child(reader, parent, depth + 1, &child);
		if (!err && parent->kind == DOC_MAP && !strcmp(child->key, "<<"))
			end = &merges_tail;
		/* Also if it is broken: yaml_read_tree() returns what came before an error. */
		**end = child;
		if (err)
			return err;
		*end = &child->next;
	}
	for (; merges && !err; merges = merges->next) {
		if (merges->kind != DOC_LIST)
			err = merge(reader, parent, merges);
		for (child = merges->first; merges->kind == DOC_LIST && child && !err;
		     child = child->next)
			err = merge(reader, parent, child);
	}
	return err;
}

/* Builds the value that starts at the current event, and stops on its last event. */
static int read_value(struct reader *reader, const char *key, int depth, struct doc **value)
{
	const char *anchor = arena_strdup(&reader->entry, anchor_of(&reader->event));
	yaml_event_type_t type = reader->event.type;
	struct doc *doc = new_doc(reader, type == YAML_MAPPING_START_EVENT ? DOC_MAP : DOC_LIST);
	uint64_t before = reader->values;
	int err = count_values(reader, 1);

	*value = doc;
	doc->key = key;
	if (err)
		return err;
	if (type == YAML_SCALAR_EVENT)
		err = read_scalar(reader, doc);
	else if (type == YAML_ALIAS_EVENT)
		err = read_alias(reader, doc);
	else
		err = read_children(reader, doc, depth);
	if (!err && anchor)
		add_anchor(reader, anchor, (struct anchor){ doc, reader->values - before });
	return err;
}

static void end_entry(struct reader *reader, bool keep)
{
	if (TAKE(reader->anchored, false) || keep)
		arena_absorb(&reader->kept, &reader->entry);
	arena_reset(&reader->entry);
	reader->values_at_entry = reader->values;
}

static int stream_section(struct reader *reader, const struct yaml_section *section,
			  const struct doc *parent, void *context)
{
	struct doc *entry;
	int err;

	end_entry(reader, true);
	while (!(err = advance(reader)) && !at_end_of_collection(reader)) {
		err = read_child(reader, parent, 1, &entry);
		if (!err)
			err = section->each(context, entry);
		if (err)
			return err;
		end_entry(reader, false);
	}
	return err;
}

static int read_top_entry(struct reader *reader, const struct yaml_schema *schema, void *context,
			  struct doc **entry)
{
	const struct yaml_section *section = NULL;
	struct doc *key;
	int err = read_key(reader, &key);

	if (err)
		return err;
	for (size_t i = 0; i < schema->section_count; i++)
		if (!strcasecmp(key->text, schema->sections[i].key))
			section = &schema->sections[i];
	if (section && !anchor_of(&reader->event) &&
	    reader->event.type == (section->kind == DOC_MAP ? YAML_MAPPING_START_EVENT :
							      YAML_SEQUENCE_START_EVENT)) {
		*entry = new_doc(reader, section->kind);
		(*entry)->key = key->text;
		err = stream_section(reader, section, *entry, context);
	} else {
		err = read_value(reader, key->text, 1, entry);
		if (section && (*entry)->kind == section->kind)
			for (const struct doc *child = (*entry)->first; child && !err;
			     child = child->next)
				err = section->each(context, child);
	}
	(*entry)->line = key->line;
	return err;
}

/* Skips to the first event that has content. */
static int skip_framing(struct reader *reader)
{
	int err;

	do
		err = advance(reader);
	while (!err &&
	       (reader->event.type == YAML_STREAM_START_EVENT ||
		reader->event.type == YAML_DOCUMENT_START_EVENT ||
		reader->event.type == YAML_DOCUMENT_END_EVENT ||
		(reader->event.type == YAML_SCALAR_EVENT && !reader->event.data.scalar.length)));
	return err;
}

static int read_document(struct reader *reader, const struct yaml_schema *schema, void *context)
{
	int err = skip_framing(reader);
	struct doc *top, **tail;

	if (err)
		return err;
	if (reader->event.type == YAML_STREAM_END_EVENT)
		return fail_input("%s is empty", reader->source.name);
	if (reader->event.type != YAML_MAPPING_START_EVENT)
		return fail_here(
			reader,
			"this is not a YAML or JSON mapping; it should start with a key such as \"version: 1\", with an ordinary blank after the colon");

	top = reader->top = new_doc(reader, DOC_MAP);
	for (tail = &top->first; !(err = advance(reader)) && !at_end_of_collection(reader);
	     tail = &(*tail)->next) {
		err = read_top_entry(reader, schema, context, tail);
		if (err)
			return err;
	}
	if (!err)
		err = skip_framing(reader);
	if (!err && reader->event.type != YAML_STREAM_END_EVENT)
		return fail_here(reader, "a second document starts here; keep one to a file");
	return err || !schema->finish ? err : schema->finish(context, top);
}

/* Leaves the tree, as far as it was built, in `reader->kept`. */
static int run_reader(struct reader *reader, const struct yaml_schema *schema, void *context)
{
	int err;

	if (reader->source.simple) {
		reader->simple = simple_yaml_new(reader->source.rest);
		err = read_document(reader, schema, context);
		reader->event = (yaml_event_t){};
		simple_yaml_free(&reader->simple);
	} else if (yaml_parser_initialize(&reader->parser)) {
		yaml_parser_set_input(&reader->parser, on_read, reader);
		err = read_document(reader, schema, context);
	} else {
		err = fail_system(-ENOMEM, "out of memory");
	}
	yaml_event_delete(&reader->event);
	yaml_parser_delete(&reader->parser);
	arena_absorb(&reader->kept, &reader->entry);
	names_free(&reader->anchor_names);
	vec_free(&reader->anchors);
	return err;
}

int yaml_read_from(const struct yaml_source *source, const struct yaml_schema *schema,
		   void *context)
{
	struct reader reader = { .source = *source, .max_value_bytes = MAX_VALUE_BYTES };
	int err = run_reader(&reader, schema, context);

	arena_free(&reader.kept);
	return err;
}

int yaml_read_tree(const struct yaml_source *source, struct arena *arena, const struct doc **top)
{
	struct reader reader = { .source = *source, .max_value_bytes = MAX_TREE_VALUE_BYTES };
	int err = run_reader(&reader, &(struct yaml_schema){}, NULL);

	arena_absorb(arena, &reader.kept);
	*top = reader.top;
	return err;
}

int yaml_read(const char *path, const struct yaml_schema *schema, void *context)
{
	AUTO_INPUT struct input *input = NULL;
	int err = input_open_text(path, MAX_FILE_BYTES, &input);

	return err ? err :
		     yaml_read_from(&(struct yaml_source){ input_name(input), .rest = input },
				    schema, context);
}
