// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Tables of cables, as sonic-mgmt and NetBox write them, and sonic-mgmt's table of devices. */
#include <csv.h>
#include <ctype.h>
#include <string.h>

#include "user/fabric/import/formats.h"

#define MAX_COLUMNS 128
/* Of titles and blank rows above the header. */
#define MAX_PREAMBLE 30

enum column {
	NODE_A,
	PORT_A,
	NODE_B,
	PORT_B,
	SPEED,
	TYPE_A,
	TYPE_B,
	DEVICE,
	DEVICE_TYPE,
	COLUMNS
};

/* In lower case, with nothing but letters, each between blanks. */
static const char *const headings[COLUMNS] = {
	[NODE_A] = " startdevice sideadevice devicea terminationadevice ",
	[PORT_A] = " startport sideaname terminationa interfacea porta terminationaname ",
	[NODE_B] = " enddevice sidebdevice deviceb terminationbdevice ",
	[PORT_B] = " endport sidebname terminationb interfaceb portb terminationbname ",
	[SPEED] = " bandwidth speed ",
	[TYPE_A] = " sideatype terminationatype ",
	[TYPE_B] = " sidebtype terminationbtype ",
	[DEVICE] = " hostname ",
	[DEVICE_TYPE] = " type ",
};

struct reader {
	struct survey *survey; /* NULL while only the header is sought */
	struct origin origin;
	uint32_t ended_line; /* where the last row did */
	struct arena row;
	const char *cells[MAX_COLUMNS];
	size_t count;
	size_t positions[COLUMNS]; /* plus one */
	bool has_header;
	int err;
};

static void on_cell(void *text, size_t len, void *context)
{
	struct reader *self = context;

	if (self->count < MAX_COLUMNS)
		self->cells[self->count++] = arena_text(&self->row, text ? text : "", len);
}

static bool lists_cables(const struct reader *self)
{
	return self->positions[NODE_A] && self->positions[PORT_A] && self->positions[NODE_B] &&
	       self->positions[PORT_B];
}

static bool is_heading(struct reader *self, const char *text, enum column column)
{
	char *key = arena_alloc(&self->row, strlen(text) + 3), *end = key;

	*end++ = ' ';
	for (; *text; text++)
		if (isalpha((uint8_t)*text))
			*end++ = (char)tolower((uint8_t)*text);
	*end = ' ';
	return strstr(headings[column], key);
}

static void try_header(struct reader *self)
{
	memset(self->positions, 0, sizeof(self->positions));
	for (size_t i = self->count; i--;)
		for (enum column column = 0; column < COLUMNS; column++)
			if (is_heading(self, self->cells[i], column))
				self->positions[column] = i + 1;
	self->has_header =
		lists_cables(self) || (self->positions[DEVICE] && self->positions[DEVICE_TYPE]);
}

static const char *cell(const struct reader *self, enum column column)
{
	return self->positions[column] && self->positions[column] <= self->count ?
		       self->cells[self->positions[column] - 1] :
		       "";
}

static bool is_interface(const char *type)
{
	return !type[0] || strcasestr(type, "interface");
}

static int take_cable(struct reader *self)
{
	struct cable cable = { { { cell(self, NODE_A), cell(self, PORT_A) },
				 { cell(self, NODE_B), cell(self, PORT_B) } },
			       .origin = self->origin };
	const char *expected =
		cell(self, SPEED)[0] ? parse_speed(cell(self, SPEED), &cable.speed_bps) : NULL;

	/* A blank row, or the header again where files were joined. */
	if ((!cable.ends[0].port[0] && !cable.ends[1].node[0] && !cable.ends[1].port[0]) ||
	    (is_heading(self, cell(self, NODE_A), NODE_A) &&
	     is_heading(self, cell(self, PORT_A), PORT_A)))
		return 0;
	if (!is_interface(cell(self, TYPE_A)) || !is_interface(cell(self, TYPE_B))) {
		survey_remark(self->survey, REMARK_LEFT_OUT,
			      "%s:%s - %s:%s, which does not join two interfaces",
			      cable.ends[0].node, cable.ends[0].port, cable.ends[1].node,
			      cable.ends[1].port);
		return 0;
	}
	if (expected)
		return origin_fail(self->origin, "the speed is \"%.100s\"; write %s",
				   cell(self, SPEED), expected);
	return survey_cable(self->survey, cable);
}

static void on_row(int ending, void *context)
{
	struct reader *self = context;
	bool comment = self->count && self->cells[0][0] == '#';

	if (!self->has_header)
		try_header(self);
	else if (self->survey && !self->err && !comment && lists_cables(self))
		self->err = take_cable(self);
	else if (self->survey && !self->err && !comment && cell(self, DEVICE)[0])
		self->err =
			survey_fact(self->survey, (struct fact){ FACT_NODE, cell(self, DEVICE),
								 .text = cell(self, DEVICE_TYPE),
								 .origin = self->origin });
	self->ended_line = self->origin.line;
	self->count = 0;
	arena_reset(&self->row);
}

/* Line by line, so that a row knows where it is. */
static void parse(struct reader *self, const char *text, char delimiter)
{
	struct csv_parser parser;

	csv_init(&parser, 0);
	csv_set_delim(&parser, delimiter);
	for (self->origin.line = 1;
	     *text && !self->err &&
	     (self->survey || (self->origin.line <= MAX_PREAMBLE && !self->has_header));
	     self->origin.line++) {
		size_t len = strcspn(text, "\n");

		len += text[len] == '\n';
		csv_parse(&parser, text, len, on_cell, on_row, self);
		text += len;
	}
	csv_set_opts(&parser, CSV_STRICT | CSV_STRICT_FINI);
	if (csv_fini(&parser, on_cell, on_row, self) && self->survey && !self->err)
		self->err = fail_input("%s:%u: a quote is never closed", self->origin.file,
				       self->ended_line + 1);
	csv_free(&parser);
	arena_free(&self->row);
}

static char find_delimiter(const char *text)
{
	for (const char *delimiter = ",;\t|"; *delimiter; delimiter++) {
		struct reader trial = {};

		parse(&trial, text, *delimiter);
		if (trial.has_header)
			return *delimiter;
	}
	return '\0';
}

bool is_cable_table(const char *text)
{
	return find_delimiter(text);
}

int read_csv(struct survey *survey, const struct source *source)
{
	struct reader self = { survey, { source->name } };

	parse(&self, source->text, find_delimiter(source->text));
	return self.err;
}
