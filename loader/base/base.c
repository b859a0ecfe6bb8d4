// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "loader/base/base.h"

#include <iconv.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

#define UTF8_MAX_BYTES 4
#define HUGE_BYTES (4U << 20)

static __thread char recorded[2048];
static __thread enum exit_status recorded_status;
static char *deferred_notices; /* NULL while notices are printed at once */

void error_record(enum exit_status status, const char *format, ...)
{
	va_list args;

	if (recorded_status)
		return;
	va_start(args, format);
	vsnprintf(recorded, sizeof(recorded), format, args);
	va_end(args);
	recorded_status = status;
}

const char *error_message(void)
{
	return recorded_status ? recorded : NULL;
}

enum exit_status error_status(void)
{
	return recorded_status;
}

void error_clear(void)
{
	recorded_status = EXIT_CLEAN;
}

/* iconv, unlike mbrtowc(), needs no locale, and glibc has this conversion built in. */
size_t utf8_decode(const char *text, wchar_t *character)
{
	static __thread iconv_t decoder;
	char *from = (char *)text, *to = (char *)character;
	size_t from_left, to_left = sizeof(*character);

	*character = (uint8_t)text[0];
	if (*character < 0x80)
		return 1;
	if (!decoder)
		decoder = iconv_open("WCHAR_T", "UTF-8");
	from_left = strnlen(text, UTF8_MAX_BYTES);
	iconv(decoder, &from, &from_left, &to, &to_left);
	if (!to_left && *character <= 0x10ffff)
		return from - text;
	*character = UTF8_INVALID;
	return 1;
}

static bool is_harmless(wchar_t character)
{
	if (character < 0xa0)
		return character >= ' ' && character < 0x7f;
	/* Line separators, and the overrides that reorder the text after them. */
	if ((character >= 0x2028 && character <= 0x202e) ||
	    (character >= 0x2066 && character <= 0x2069))
		return false;
	/* Neither YAML nor XML may hold these two. */
	return character != 0xfffe && character != UTF8_INVALID;
}

/* The length of the character at `text`, or 0 if it is malformed or steers a terminal. */
static size_t printable_length(const char *text)
{
	wchar_t character;
	size_t len;

	if (text[0] >= ' ' && text[0] < 0x7f)
		return 1;
	len = utf8_decode(text, &character);
	return is_harmless(character) ? len : 0;
}

bool is_printable(const char *text)
{
	for (size_t len; *text; text += len) {
		len = *text >= ' ' && *text <= '~' ? 1 : printable_length(text);
		if (!len)
			return false;
	}
	return true;
}

char *printable(const char *text)
{
	char *copy = xcalloc(strlen(text) + 1, sizeof("\\xff"));
	char *end = copy;

	while (*text) {
		size_t len = printable_length(text);

		if (len)
			end = mempcpy(end, text, len);
		else
			end += sprintf(end, "\\x%02x", (unsigned char)*text);
		text += len ? len : 1;
	}
	return copy;
}

void notice(const char *format, ...)
{
	char message[sizeof(recorded)];
	va_list args;
	char *clean;

	va_start(args, format);
	vsnprintf(message, sizeof(message), format, args);
	va_end(args);
	clean = printable(message);
	if (deferred_notices) {
		AUTO_FREE char *earlier = deferred_notices;

		deferred_notices = xasprintf("%sfabprobe: %s\n", earlier, clean);
	} else {
		fprintf(stderr, "fabprobe: %s\n", clean);
	}
	free(clean);
}

void notices_defer(void)
{
	if (!deferred_notices)
		deferred_notices = xstrdup("");
}

void notices_flush(void)
{
	AUTO_FREE char *text = TAKE(deferred_notices, NULL);

	if (text)
		fputs(text, stderr);
}

static void *or_exit(void *memory)
{
	if (!memory) {
		fputs("fabprobe: out of memory\n", stderr);
		exit(EXIT_REFUSED);
	}
	return memory;
}

/* A fleet's arrays are walked at random, and faulting them in 4 KiB at a time costs more still. */
static void *on_huge_pages(void *memory, size_t size)
{
	size_t lead = (uintptr_t)memory % getpagesize();

	if (size >= HUGE_BYTES)
		madvise((char *)memory - lead, size + lead, MADV_HUGEPAGE);
	return memory;
}

void *xcalloc(size_t count, size_t size)
{
	return on_huge_pages(or_exit(calloc(count ? count : 1, size)), count * size);
}

void *xrealloc(void *old, size_t count, size_t size)
{
	return on_huge_pages(or_exit(reallocarray(old, count ? count : 1, size)), count * size);
}

char *xstrdup(const char *text)
{
	return or_exit(strdup(text));
}

char *xasprintf(const char *format, ...)
{
	va_list args;
	char *text;
	int len;

	va_start(args, format);
	len = vasprintf(&text, format, args);
	va_end(args);
	return or_exit(len < 0 ? NULL : text);
}

void copy_text(char *to, size_t size, const char *text)
{
	size_t len = strnlen(text, size - 1);

	memmove(to, text, len);
	memset(to + len, 0, size - len);
}
