/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The kinds of file that are imported, and how each is told from the others. */
#pragma once

#include "user/fabric/import/readers.h"

/* A format is recognised by one of `keys`, `lines`, `marker` and `columns`, whichever it has. */
struct import_format {
	const char *name;

	/* YAML or JSON with any of these paths of keys. "*" is any key, or a list's element. */
	const char *const *keys;
	/* Text with a line that starts like one of these: "*" a word, "#" a number, "$" the end. */
	const char *const *lines;
	/* Text that has this anywhere. */
	const char *marker;
	/* A table whose header has the required ones of these. */
	const struct csv_column *columns;

	/* Optional: returns a rewritten copy of a document's text, to be parsed in its place. */
	char *(*preprocess)(const char *text);
	/* NULL for fabprobe's own format, which is read as a stream and not into a survey. */
	int (*read)(struct survey *survey, const struct source *source);
};

/* The format of a text, or NULL. The text may be broken or cut short after its telling keys. */
const struct import_format *format_recognise(const char *text);
/* For a broken document that format_recognise() rejects: the format that it starts like. */
const struct import_format *format_of_broken(const char *text);
/* Parses the source's text if the format is a document, and runs the format's reader. */
int format_read(const struct import_format *format, struct survey *survey, struct source source);
