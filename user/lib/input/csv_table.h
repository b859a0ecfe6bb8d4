/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Tables as people save them: separated by commas, semicolons, tabs or bars, with titles above the
 * header, blank rows and comments, and several joined by `cat`.
 */
#pragma once

#include "loader/base/base.h"

#define CSV_MAX_KNOWN_COLUMNS 24

/* A list of these ends with one that has no headings. */
struct csv_column {
	/* The best first. Only letters and digits count, in either case. */
	const char *const *headings;
	bool required;
};

struct csv_row {
	const char *file;
	uint32_t line;
	const char *cells[CSV_MAX_KNOWN_COLUMNS]; /* in the order of the columns; "" if absent */
};

/* Whether one of the text's first rows is a header with all of the required columns. */
bool csv_has_header(const char *text, const struct csv_column *columns);
/* Calls `each` for the rows below that header. A row is valid only during the call. */
int csv_read(const char *file, const char *text, const struct csv_column *columns,
	     int (*each)(void *context, const struct csv_row *row), void *context);
