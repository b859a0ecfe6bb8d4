/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Gives a file's lines in order, while another thread inflates and parses the next ones. */
#pragma once

#include "user/lib/input/doc.h"
#include "user/lib/input/input.h"

struct parsed_line {
	const char *text;
	size_t len;
	const struct doc *doc; /* if the line is a whole plain snapshot; or NULL */
};

struct read_ahead;

/* The input must not be used until the reader is freed. */
struct read_ahead *read_ahead_new(struct input *input);
void read_ahead_free(struct read_ahead **self);

/* Returns 1 and the next line, valid until the next call; 0 at the end; or input_line()'s error. */
int read_ahead_line(struct read_ahead *self, struct parsed_line *line);
