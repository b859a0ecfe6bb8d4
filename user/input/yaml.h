/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Reads a YAML or JSON mapping whose big sections are too large to hold as a tree. */
#pragma once

#include "user/input/doc.h"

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

int yaml_read(const char *path, const struct yaml_schema *schema, void *context);
