// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Takes the place of terminal_curses.c in a build with CURSES=no. */
#include "user/render/top/terminal.h"

int terminal_check(void)
{
	return fail_system(
		-EOPNOTSUPP,
		"this fabprobe was built with CURSES=no; use `top --json`, or a full build");
}

int terminal_open(struct terminal *terminal)
{
	return terminal_check();
}

void terminal_close(struct terminal *terminal)
{
}

void terminal_begin(struct terminal *terminal)
{
}

void terminal_end(struct terminal *terminal)
{
}

void terminal_put(struct terminal *terminal, int row, int column, int width, int style,
		  const char *format, ...)
{
}

int terminal_key(struct terminal *terminal, int timeout_ms)
{
	return PRESS_HANGUP;
}
