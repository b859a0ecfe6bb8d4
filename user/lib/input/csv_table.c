// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/lib/input/csv_table.h"

#include <csv.h>
#include <ctype.h>

#include "user/lib/arena.h"
#include "user/lib/vec.h"

#define MAX_CELLS 512
/* Lines of titles and blank rows above the header. */
#define MAX_PREAMBLE 30

struct reader {
	const struct csv_column *columns;
	int (*each)(void *context, const struct csv_row *row); /* NULL to stop at the header */
	void *context;
	struct csv_row row;
	uint32_t last_row_line;
	const char *cells[MAX_CELLS];
	size_t count;
	struct arena arena;			   /* of the cells */
	uint32_t positions[CSV_MAX_KNOWN_COLUMNS]; /* of each column among the cells, or NONE */
	bool has_header;
	int err;
};

static void on_cell(void *text, size_t len, void *context)
{
	struct reader *self = context;

	if (self->count < MAX_CELLS)
		self->cells[self->count++] = arena_text(&self->arena, text ? text : "", len);
}

static const char *skip_punctuation(const char *text)
{
	while (*text && !isalnum((uint8_t)*text))
		text++;
	return text;
}

static bool is_heading(const char *cell, const char *heading)
{
	for (;; cell++, heading++) {
		cell = skip_punctuation(cell);
		heading = skip_punctuation(heading);
		if (tolower((uint8_t)*cell) != tolower((uint8_t)*heading))
			return false;
		if (!*cell)
			return true;
	}
}

static uint32_t find_column(const struct reader *self, const struct csv_column *column)
{
	for (const char *const *heading = column->headings; *heading; heading++)
		for (uint32_t i = 0; i < self->count; i++)
			if (is_heading(self->cells[i], *heading))
				return i;
	return NONE;
}

/* Every row is tried, since tables that were joined may order their columns differently. */
static bool take_header(struct reader *self)
{
	for (const struct csv_column *column = self->columns; column->headings; column++)
		if (column->required && find_column(self, column) == NONE)
			return false;
	for (size_t i = 0; self->columns[i].headings; i++)
		self->positions[i] = find_column(self, &self->columns[i]);
	return self->has_header = true;
}

static void take_row(struct reader *self)
{
	for (size_t i = 0; self->columns[i].headings; i++)
		self->row.cells[i] =
			self->positions[i] < self->count ? self->cells[self->positions[i]] : "";
	self->err = self->each(self->context, &self->row);
}

static void on_row(int ending, void *context)
{
	struct reader *self = context;
	bool comment = self->count && self->cells[0][0] == '#';

	if (!take_header(self) && self->has_header && self->each && !comment && !self->err)
		take_row(self);
	self->last_row_line = self->row.line;
	self->count = 0;
	arena_reset(&self->arena);
}

static bool wants_more(const struct reader *self)
{
	if (self->has_header)
		return self->each && !self->err;
	return self->row.line < MAX_PREAMBLE;
}

/* Line by line, so that a row knows where it is. */
static void parse(struct reader *self, const char *text, char delimiter)
{
	struct csv_parser parser;

	csv_init(&parser, 0);
	csv_set_delim(&parser, delimiter);
	while (*text && wants_more(self)) {
		size_t len = strcspn(text, "\n");

		len += text[len] == '\n';
		self->row.line++;
		csv_parse(&parser, text, len, on_cell, on_row, self);
		text += len;
	}
	csv_set_opts(&parser, CSV_STRICT | CSV_STRICT_FINI);
	if (csv_fini(&parser, on_cell, on_row, self) && self->each && !self->err)
		self->err = fail_input("%s:%u: a quote is never closed", self->row.file,
				       self->last_row_line + 1);
	csv_free(&parser);
	arena_free(&self->arena);
}

/* The delimiter is the one that gives a header; '\0' if none does. */
static char find_delimiter(const char *text, const struct csv_column *columns)
{
	for (const char *delimiter = ",;\t|"; *delimiter; delimiter++) {
		struct reader trial = { .columns = columns };

		parse(&trial, text, *delimiter);
		if (trial.has_header)
			return *delimiter;
	}
	return '\0';
}

bool csv_has_header(const char *text, const struct csv_column *columns)
{
	return find_delimiter(text, columns);
}

int csv_read(const char *file, const char *text, const struct csv_column *columns,
	     int (*each)(void *context, const struct csv_row *row), void *context)
{
	struct reader self = {
		.columns = columns, .each = each, .context = context, .row.file = file
	};

	parse(&self, text, find_delimiter(text, columns));
	return self.err;
}
