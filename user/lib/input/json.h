/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Builds a document from JSON that arrives in pieces. */
#pragma once

#include "user/lib/input/doc.h"

struct json_parser;

struct json_parser *json_parser_new(void);
void json_parser_free(struct json_parser **parser);

/* Forgets the last document and starts another, whose values will be said to be at `line`. */
void json_parser_begin(struct json_parser *parser, const char *file, uint32_t line);
/* Returns 1 and the document once it is complete, 0 if more is needed, or an error. */
int json_parser_feed(struct json_parser *parser, const char *text, size_t len,
		     const struct doc **doc);

/* Builds the whole tree in `arena`. On failure `top` is what came before the error, or NULL. */
int json_read_tree(const char *file, const char *text, struct arena *arena, const struct doc **top);
