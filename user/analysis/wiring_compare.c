// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/analysis/wiring_compare.h"

#include <ctype.h>
#include <string.h>

struct word {
	const char *at, *end;
};

static struct word word_until(const char *text, const char *ends)
{
	return (struct word){ text, text + strcspn(text, ends) };
}

static uint64_t take_number(struct word *word)
{
	uint64_t number = 0;

	while (word->at < word->end && isdigit((uint8_t)*word->at))
		number = 10 * number + (*word->at++ - '0');
	return number;
}

/* Letter case and leading zeros never count, and with `any_numbers` neither do numbers. */
static bool alike(struct word a, struct word b, bool any_numbers)
{
	while (a.at < a.end && b.at < b.end)
		if (isdigit((uint8_t)*a.at) && isdigit((uint8_t)*b.at)) {
			if (take_number(&a) != take_number(&b) && !any_numbers)
				return false;
		} else if (tolower((uint8_t)*a.at++) != tolower((uint8_t)*b.at++)) {
			return false;
		}
	return a.at == a.end && b.at == b.end;
}

static bool port_alike(const struct neighbour *neighbour, const char *port, bool any_numbers)
{
	return alike(word_until(neighbour->port, ""), word_until(port, ""), any_numbers) ||
	       (neighbour->description &&
		alike(word_until(neighbour->description, ""), word_until(port, ""), any_numbers));
}

enum likeness neighbour_compare(const struct neighbour *neighbour, const char *declared)
{
	struct word heard = word_until(neighbour->node, "."), node = word_until(declared, ".:");
	const char *port = strchr(declared, ':') + 1;

	if (!alike(heard, node, false))
		return alike(heard, node, true) ? LIKENESS_SIBLING : LIKENESS_STRANGER;
	if (port_alike(neighbour, port, false))
		return LIKENESS_SAME;
	return neighbour->by_sid || port_alike(neighbour, port, true) ? LIKENESS_OTHER_PORT :
									LIKENESS_SAME_NODE;
}

const char *neighbour_name(const struct neighbour *neighbour, const char *like, struct arena *arena)
{
	bool with_domain = like[strcspn(like, ".:")] == '.';

	return arena_printf(arena, "%.*s:%s", (int)strcspn(neighbour->node, with_domain ? "" : "."),
			    neighbour->node, neighbour->port);
}

const char *port_key(const char *name, struct arena *arena)
{
	char *key = arena_strdup(arena, name), *end = key;

	for (const char *at = name; *at; at++) {
		if (*at == '.' && at < strchr(name, ':'))
			at = strchr(name, ':');
		if (*at != '0' || !isdigit((uint8_t)at[1]) ||
		    (end > key && isdigit((uint8_t)end[-1])))
			*end++ = (char)tolower((uint8_t)*at);
	}
	*end = '\0';
	return key;
}
