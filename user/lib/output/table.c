// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/lib/output/table.h"

#include <locale.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <wchar.h>

#define GAP 2
#define MAX_COLUMNS 16
#define MIN_WRAP 30

static void put(enum colour colour, const char *text, size_t len)
{
	static const char *const codes[] = { NULL, "1", "1;31", "33", "32" };
	const char *refused = getenv("NO_COLOR"), *terminal = getenv("TERM");

	if (colour && isatty(STDOUT_FILENO) && !(refused && refused[0]) &&
	    !(terminal && !strcmp(terminal, "dumb")))
		printf("\033[%sm%.*s\033[0m", codes[colour], (int)len, text);
	else
		fwrite(text, 1, len, stdout);
}

PRINTF_LIKE(1, 0) static char *format_printable(const char *format, va_list args)
{
	AUTO_FREE char *text = NULL;

	if (vasprintf(&text, format, args) < 0)
		text = NULL;
	return printable(text ? text : "");
}

PRINTF_LIKE(2, 0) static void put_line(enum colour colour, const char *format, va_list args)
{
	AUTO_FREE char *text = format_printable(format, args);

	put(colour, text, strlen(text));
	putchar('\n');
}

void say(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	put_line(COLOUR_NONE, format, args);
	va_end(args);
}

void say_in(enum colour colour, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	put_line(colour, format, args);
	va_end(args);
}

void say_blank(void)
{
	putchar('\n');
}

void table_printf(struct table *table, const char *format, ...)
{
	AUTO_FREE char *text = NULL;
	va_list args;

	va_start(args, format);
	text = format_printable(format, args);
	va_end(args);
	vec_push(&table->cells, { arena_strdup(&table->arena, text) });
}

void table_text(struct table *table, const char *text)
{
	table_printf(table, "%s", text);
}

void table_colour(struct table *table, enum colour colour)
{
	table->cells.items[table->cells.count - 1].colour = colour;
}

/* Screen columns that UTF-8 text takes, whatever the user's locale. */
static int width_of(const char *text, size_t len)
{
	static locale_t utf8;
	locale_t before;
	int width = 0;

	if (!utf8)
		utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
	before = uselocale(utf8);
	for (size_t done = 0; done < len;) {
		wchar_t character;

		done += utf8_decode(text + done, &character);
		width += MAX(wcwidth(character), 0);
	}
	uselocale(before);
	return width;
}

/* 0 when lines should stay whole, as for grep. */
static int screen_width(void)
{
	const char *columns = getenv("COLUMNS");
	struct winsize size;

	if (!ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) && size.ws_col)
		return size.ws_col;
	return columns ? (int)strtol(columns, NULL, 10) : 0;
}

static void put_wrapped(const struct cell *cell, int indent, int screen)
{
	const char *text = cell->text;

	while (screen - indent >= MIN_WRAP && width_of(text, strlen(text)) > screen - indent) {
		size_t len = strcspn(text, " ");

		for (size_t more; text[len]; len = more) {
			more = len + 1 + strcspn(text + len + 1, " ");
			if (width_of(text, more) > screen - indent)
				break;
		}
		if (!text[len])
			break;
		put(cell->colour, text, len);
		printf("\n%*s", indent, "");
		text += len + 1;
	}
	put(cell->colour, text, strlen(text));
}

static void put_row(const struct table *table, const struct cell *row, const int *widths,
		    size_t columns, int screen)
{
	int position = 0, owed = 0;

	/* Blanks are owed, not printed, until text follows them. */
	for (size_t i = 0; i < columns; position += widths[i++] + GAP) {
		int slack = widths[i] - width_of(row[i].text, strlen(row[i].text));
		bool right = table->headings[i][0] == '>';

		owed += right ? slack : 0;
		if (row[i].text[0])
			printf("%*s", TAKE(owed, 0), "");
		put_wrapped(&row[i], position, i == columns - 1 ? screen : 0);
		owed += (right ? 0 : slack) + GAP;
	}
	putchar('\n');
}

void table_print(struct table *table)
{
	struct cell heading[MAX_COLUMNS];
	int widths[MAX_COLUMNS] = {}, screen = screen_width();
	bool headed = false;
	size_t columns;

	for (columns = 0; columns < MAX_COLUMNS && table->headings[columns]; columns++) {
		const char *text = table->headings[columns];

		heading[columns] = (struct cell){ text + (text[0] == '>'), COLOUR_BOLD };
		widths[columns] = (int)strlen(heading[columns].text);
		headed |= text[0];
	}
	for (size_t i = 0; columns && i < table->cells.count; i++) {
		const char *text = table->cells.items[i].text;

		widths[i % columns] = MAX(widths[i % columns], width_of(text, strlen(text)));
	}
	if (headed)
		put_row(table, heading, widths, columns, screen);
	for (size_t i = 0; columns && i + columns <= table->cells.count; i += columns)
		put_row(table, &table->cells.items[i], widths, columns, screen);
	vec_free(&table->cells);
	arena_free(&table->arena);
}
