// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/render/html/markup.h"

#include <assert.h>
#include <stdarg.h>
#include <string.h>

#define MAX_CHARACTERS 600
#define DEFAULT_DECIMALS 1

static void put(struct markup *to, const char *bytes, size_t len)
{
	fwrite(bytes, 1, len, to->out);
	to->bytes += len;
}

void markup_verbatim(struct markup *to, const char *html)
{
	put(to, html, strlen(html));
}

static bool starts_character(char byte)
{
	return (byte & 0xc0) != 0x80;
}

size_t markup_length(const char *text)
{
	AUTO_FREE char *clean = printable(text);
	size_t length = 0;

	for (const char *at = clean; *at; at++)
		length += starts_character(*at);
	return length;
}

static void put_text(struct markup *to, const char *text, long characters)
{
	static const char special[] = "&<>\"'";
	static const char *const entities[] = { "&amp;", "&lt;", "&gt;", "&#34;", "&#39;" };
	AUTO_FREE char *clean = printable(text);

	for (const char *at = clean; *at; at++) {
		const char *found = strchr(special, *at);

		if (starts_character(*at) && !characters--) {
			markup_verbatim(to, "…");
			return;
		}
		if (found)
			markup_verbatim(to, entities[found - special]);
		else
			put(to, at, 1);
	}
}

/* `spec` follows a percent sign. Returns what follows the conversion. */
static const char *convert(struct markup *to, const char *spec, va_list *args)
{
	char number[64] = "%", *end = (char *)spec;
	long precision = *spec == '.' ? strtol(spec + 1, &end, 10) : -1;

	switch (*end) {
	case 's':
		put_text(to, va_arg(*args, const char *),
			 precision < 0 ? MAX_CHARACTERS : precision);
		return end + 1;
	case 'f':
		snprintf(number, sizeof(number), "%.*f",
			 precision < 0 ? DEFAULT_DECIMALS : (int)precision, va_arg(*args, double));
		break;
	case 'd':
		snprintf(number, sizeof(number), "%d", va_arg(*args, int));
		break;
	case 'u':
		snprintf(number, sizeof(number), "%u", va_arg(*args, unsigned int));
		break;
	case 'z':
		snprintf(number, sizeof(number), "%zu", va_arg(*args, size_t));
		end++;
		break;
	default:
		assert(*end == '%');
	}
	markup_verbatim(to, number);
	return end + 1;
}

void markup(struct markup *to, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	while (*format) {
		size_t len = strcspn(format, "%");

		put(to, format, len);
		format += len;
		if (*format)
			format = convert(to, format + 1, &args);
	}
	va_end(args);
}
