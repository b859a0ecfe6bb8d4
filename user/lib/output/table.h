/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* All text for people goes out through here, so that no name can steer their terminal. */
#pragma once

#include "user/lib/arena.h"
#include "user/lib/vec.h"

enum colour {
	COLOUR_NONE,
	COLOUR_BOLD,
	COLOUR_RED,
	COLOUR_YELLOW,
	COLOUR_GREEN,
};

/* Prints one line. Colour is used only on a terminal, and not with $NO_COLOR. */
void say(const char *format, ...) PRINTF_LIKE(1, 2);
void say_in(enum colour colour, const char *format, ...) PRINTF_LIKE(2, 3);
void say_blank(void);

struct cell {
	const char *text;
	enum colour colour;
};

struct table {
	/* Headings, ending in NULL. One that starts with '>' is aligned to the right. */
	const char *const *headings;
	VEC(struct cell) cells;
	struct arena arena;
};

#define TABLE(...)                                \
	{                                         \
		.headings = (const char *const[]) \
		{                                 \
			__VA_ARGS__, NULL         \
		}                                 \
	}

/* Cells fill the rows in reading order. */
void table_text(struct table *table, const char *text);
void table_printf(struct table *table, const char *format, ...) PRINTF_LIKE(2, 3);
/* Colours the cell just added. */
void table_colour(struct table *table, enum colour colour);
/* Prints the table, wrapping its last column to the screen, and frees it. */
void table_print(struct table *table);
