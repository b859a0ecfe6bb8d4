// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/lib/input/json.h"

#include <string.h>
#include <yajl/yajl_parse.h>

#define MAX_VALUES 8000000

struct json_parser {
	yajl_handle yajl;
	struct arena arena;
	struct doc template; /* has the file, the line and the pending key */
	struct doc *root;
	struct {
		struct doc *doc;
		struct doc **tail;
	} open[DOC_MAX_DEPTH];
	size_t depth;
	size_t values;
	const char *refusal;
};

static struct doc *add(struct json_parser *parser, enum doc_kind kind)
{
	struct doc *doc = arena_alloc(&parser->arena, sizeof(*doc));

	*doc = parser->template;
	doc->kind = kind;
	if (++parser->values > MAX_VALUES)
		parser->refusal = "it has over 8 million values";
	if (!parser->depth)
		return parser->root = doc;
	if (parser->open[parser->depth - 1].doc->kind == DOC_LIST)
		doc->key = parser->open[parser->depth - 1].doc->key;
	*parser->open[parser->depth - 1].tail = doc;
	parser->open[parser->depth - 1].tail = &doc->next;
	return doc;
}

static int on_null(void *context)
{
	struct json_parser *parser = context;

	add(parser, DOC_NULL);
	return !parser->refusal;
}

static int on_number(void *context, const char *text, size_t len)
{
	struct json_parser *parser = context;

	add(parser, DOC_SCALAR)->text = arena_text(&parser->arena, text, len);
	return !parser->refusal;
}

static int on_boolean(void *context, int value)
{
	return value ? on_number(context, "true", strlen("true")) :
		       on_number(context, "false", strlen("false"));
}

static int on_string(void *context, const unsigned char *text, size_t len)
{
	struct json_parser *parser = context;

	if (memchr(text, '\0', len))
		parser->refusal = "a string has a NUL in it";
	return on_number(context, (const char *)text, len);
}

static int on_key(void *context, const unsigned char *text, size_t len)
{
	struct json_parser *parser = context;

	parser->template.key = arena_text(&parser->arena, (const char *)text, len);
	return true;
}

static int open_collection(struct json_parser *parser, enum doc_kind kind)
{
	struct doc *doc = add(parser, kind);

	if (parser->depth == DOC_MAX_DEPTH) {
		parser->refusal = "it is nested over 32 deep";
		return false;
	}
	parser->open[parser->depth].doc = doc;
	parser->open[parser->depth++].tail = &doc->first;
	return !parser->refusal;
}

static int on_map(void *context)
{
	return open_collection(context, DOC_MAP);
}

static int on_list(void *context)
{
	return open_collection(context, DOC_LIST);
}

static int on_end(void *context)
{
	((struct json_parser *)context)->depth--;
	return true;
}

static const yajl_callbacks callbacks = {
	.yajl_null = on_null,
	.yajl_boolean = on_boolean,
	.yajl_number = on_number,
	.yajl_string = on_string,
	.yajl_start_map = on_map,
	.yajl_map_key = on_key,
	.yajl_end_map = on_end,
	.yajl_start_array = on_list,
	.yajl_end_array = on_end,
};

struct json_parser *json_parser_new(void)
{
	return xcalloc(1, sizeof(struct json_parser));
}

void json_parser_free(struct json_parser **pointer)
{
	struct json_parser *parser = TAKE(*pointer, NULL);

	if (!parser)
		return;
	if (parser->yajl)
		yajl_free(parser->yajl);
	arena_free(&parser->arena);
	free(parser);
}

void json_parser_begin(struct json_parser *parser, const char *file, uint32_t line)
{
	if (parser->yajl)
		yajl_free(parser->yajl);
	arena_reset(&parser->arena);
	*parser = (struct json_parser){
		.yajl = yajl_alloc(&callbacks, NULL, parser),
		.arena = parser->arena,
		.template = { .file = file, .line = line },
	};
	/* Names are made printable on the way out, and this lets yajl scan strings in bulk. */
	yajl_config(parser->yajl, yajl_dont_validate_strings, 1);
}

int json_parser_feed(struct json_parser *parser, const char *text, size_t len,
		     const struct doc **doc)
{
	unsigned char *words;
	int err;

	if (yajl_parse(parser->yajl, (const unsigned char *)text, len) == yajl_status_ok) {
		*doc = parser->root;
		return parser->root && !parser->depth;
	}
	if (parser->refusal)
		return doc_fail(&parser->template, "the JSON is refused: %s", parser->refusal);
	words = yajl_get_error(parser->yajl, false, NULL, 0);
	err = doc_fail(&parser->template, "broken JSON (%.*s)", (int)strcspn((char *)words, "\n"),
		       words);
	yajl_free_error(parser->yajl, words);
	return err;
}

/* Line by line, so that each value knows where it is. */
static int feed_lines(struct json_parser *parser, const char *text)
{
	const struct doc *doc;
	int complete = 0;

	for (size_t len; *text && complete >= 0; text += len) {
		len = strcspn(text, "\n");
		len += text[len] == '\n';
		parser->template.line++;
		complete = json_parser_feed(parser, text, len, &doc);
	}
	if (!complete)
		return doc_fail(&parser->template, "the JSON is cut short");
	return MIN(complete, 0);
}

int json_read_tree(const char *file, const char *text, struct arena *arena, const struct doc **top)
{
	CLEANUP(json_parser_free) struct json_parser *parser = json_parser_new();
	int err;

	json_parser_begin(parser, file, 0);
	err = feed_lines(parser, text);
	arena_absorb(arena, &parser->arena);
	*top = parser->root;
	return err;
}
