/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* All HTML goes out through here, so that no name can become markup. */
#pragma once

#include <stdio.h>

#include "loader/base/base.h"

struct markup {
	FILE *out;
	size_t bytes;
	size_t limit; /* past this many bytes, writers leave out what is optional */
};

/*
 * The format is markup. Every %s is text: it is escaped for elements and quoted attributes, and
 * cut with an ellipsis after its precision in characters, or after a few hundred. The other
 * conversions are %d, %u, %zu, %f and %%.
 */
void markup(struct markup *to, const char *format, ...) PRINTF_LIKE(2, 3);
/* Writes markup as it is, so `html` must be a constant. */
void markup_verbatim(struct markup *to, const char *html);

static inline bool markup_has_room(const struct markup *to)
{
	return to->bytes < to->limit;
}

/* How many characters the text shows as. */
size_t markup_length(const char *text);
