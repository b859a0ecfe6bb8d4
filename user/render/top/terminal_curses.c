// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#define NCURSES_WIDECHAR 1
#include <curses.h>
#include <langinfo.h>
#include <locale.h>
#include <poll.h>
#include <string.h>
#include <wchar.h>

#include "user/render/top/terminal.h"

#define ESCAPE_DELAY_MS 50
#define CONTROL(letter) ((letter) - '@')

static bool coloured;

int terminal_check(void)
{
	if (isatty(STDIN_FILENO) && isatty(STDOUT_FILENO))
		return 0;
	return fail_input(
		"top needs a terminal; use `ssh -t`, or `top --json` or `report` for a pipe or a file");
}

static void start_colours(void)
{
	const char *refused = getenv("NO_COLOR");

	coloured = !(refused && refused[0]) && has_colors() && start_color() == OK &&
		   use_default_colors() == OK;
	if (!coloured)
		return;
	init_pair(COLOUR_RED, COLOR_RED, -1);
	init_pair(COLOUR_YELLOW, COLOR_YELLOW, -1);
	init_pair(COLOUR_GREEN, COLOR_GREEN, -1);
}

int terminal_open(struct terminal *terminal)
{
	const char *name = getenv("TERM");

	setlocale(LC_CTYPE, "");
	/* Curses would keep to these for good, whatever becomes of the window. */
	unsetenv("LINES");
	unsetenv("COLUMNS");
	terminal->unicode = !strcmp(nl_langinfo(CODESET), "UTF-8");
	terminal->screen = newterm(NULL, stdout, stdin);
	if (!terminal->screen || !tigetstr("cup")) {
		terminal_close(terminal);
		return fail_input("top cannot draw on a terminal of type \"%s\"; try TERM=xterm",
				  name ? name : "");
	}
	cbreak();
	noecho();
	curs_set(0);
	keypad(stdscr, true);
	nodelay(stdscr, true);
	set_escdelay(ESCAPE_DELAY_MS);
	start_colours();
	return 0;
}

void terminal_close(struct terminal *terminal)
{
	if (!terminal->screen)
		return;
	endwin();
	delscreen(TAKE(terminal->screen, NULL));
}

void terminal_begin(struct terminal *terminal)
{
	getmaxyx(stdscr, terminal->rows, terminal->columns);
	erase();
}

void terminal_end(struct terminal *terminal)
{
	refresh();
}

static void set_style(int style)
{
	int colour = style & ~STYLE_REVERSE;
	bool bold = colour != COLOUR_NONE && colour != COLOUR_GREEN;

	attr_set((bold ? A_BOLD : 0) | (style & STYLE_REVERSE ? A_REVERSE : 0),
		 coloured && colour > COLOUR_BOLD ? colour : 0, NULL);
}

/* Takes one character off the text; a question mark for what the locale cannot show. */
static wchar_t next_character(const char **text)
{
	wchar_t character;

	*text += utf8_decode(*text, &character);
	return wcwidth(character) > 0 ? character : L'?';
}

void terminal_put(struct terminal *terminal, int row, int column, int width, int style,
		  const char *format, ...)
{
	int end = MIN(column + width, terminal->columns);
	AUTO_FREE char *text = NULL;
	AUTO_FREE char *clean = NULL;
	va_list args;

	if (row < 0 || row >= terminal->rows || column < 0 || column >= end)
		return;
	va_start(args, format);
	if (vasprintf(&text, format, args) < 0)
		text = NULL;
	va_end(args);
	clean = printable(text ? text : "");
	set_style(style);
	move(row, column);
	for (const char *rest = clean; column < end;) {
		wchar_t character = *rest ? next_character(&rest) : L' ';

		if (column + wcwidth(character) + (*rest != '\0') > end) {
			character = terminal->unicode ? L'…' : L'~';
			rest = "";
		}
		addnwstr(&character, 1);
		column += wcwidth(character);
	}
}

int terminal_key(struct terminal *terminal, int timeout_ms)
{
	static const int keys[][2] = {
		{ KEY_UP, PRESS_UP },	       { KEY_DOWN, PRESS_DOWN },
		{ KEY_LEFT, PRESS_LEFT },      { KEY_RIGHT, PRESS_RIGHT },
		{ KEY_PPAGE, PRESS_PAGE_UP },  { KEY_NPAGE, PRESS_PAGE_DOWN },
		{ KEY_HOME, PRESS_HOME },      { KEY_ENTER, PRESS_ENTER },
		{ '\n', PRESS_ENTER },	       { KEY_BACKSPACE, PRESS_ERASE },
		{ CONTROL('H'), PRESS_ERASE }, { 0x7f, PRESS_ERASE },
	};
	struct pollfd input = { STDIN_FILENO, POLLIN };
	int key = getch();

	/* Curses cannot tell a terminal that is gone from one that is quiet. */
	if (key == ERR && poll(&input, 1, timeout_ms) > 0 && input.revents & ~POLLIN)
		return PRESS_HANGUP;
	if (key == ERR)
		key = getch();
	if (key == CONTROL('L'))
		clearok(curscr, true);
	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		if (key == keys[i][0])
			return keys[i][1];
	return key < 0 || key > UINT8_MAX ? PRESS_NOTHING : key;
}
