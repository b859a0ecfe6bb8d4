/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The whole terminal, as a grid of characters. Only terminal_curses.c knows of curses. */
#pragma once

#include "user/lib/output/table.h"

/* Other keys are their ASCII characters. */
enum key {
	PRESS_ESCAPE = 27,
	PRESS_NOTHING = 256, /* the time is up, or the size has changed */
	PRESS_HANGUP,
	PRESS_UP,
	PRESS_DOWN,
	PRESS_LEFT,
	PRESS_RIGHT,
	PRESS_PAGE_UP,
	PRESS_PAGE_DOWN,
	PRESS_HOME,
	PRESS_ENTER,
	PRESS_ERASE,
};

/* A style is an enum colour, to which this may be added. */
#define STYLE_REVERSE 0x100

struct terminal {
	int rows, columns; /* as of terminal_begin() */
	bool unicode;
	void *screen;
};

/* Fails, and says why, where there is no terminal to draw on. */
int terminal_check(void);
int terminal_open(struct terminal *terminal);
void terminal_close(struct terminal *terminal);

/* These bracket the drawing of a whole screen. */
void terminal_begin(struct terminal *terminal);
void terminal_end(struct terminal *terminal);
/* Fills `width` columns, cutting the text to them and to the screen. Control codes are inert. */
void terminal_put(struct terminal *terminal, int row, int column, int width, int style,
		  const char *format, ...) PRINTF_LIKE(6, 7);
int terminal_key(struct terminal *terminal, int timeout_ms);
