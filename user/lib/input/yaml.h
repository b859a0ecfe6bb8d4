/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Reads a YAML or JSON mapping whose big sections are too large to hold as a tree. */
#pragma once

#include "user/lib/input/doc.h"
#include "user/lib/input/input.h"

/* A top-level key whose entries are handed over one at a time, and are valid only in the call. */
struct yaml_section {
	const char *key;
	enum doc_kind kind;
	int (*each)(void *context, const struct doc *entry);
};

struct yaml_schema {
	const struct yaml_section *sections;
	size_t section_count;
	/* Called last, with the top-level mapping; the sections are in it, but empty. */
	int (*finish)(void *context, const struct doc *top);
};

/* Text that is already in memory, and the input that has the rest of it, if there is more. */
struct yaml_source {
	const char *name;
	const char *text;
	size_t len;
	struct input *rest;
	/* All of it is in `rest`, for simple_yaml.h. A failure then may have recorded no error. */
	bool simple;
};

/* These stream a document through a schema, from memory or from a file. */
int yaml_read_from(const struct yaml_source *source, const struct yaml_schema *schema,
		   void *context);
int yaml_read(const char *path, const struct yaml_schema *schema, void *context);
/* Builds the whole tree in `arena`. On failure `top` is what came before the error, or NULL. */
int yaml_read_tree(const struct yaml_source *source, struct arena *arena, const struct doc **top);
