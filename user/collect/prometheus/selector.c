// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/collect/prometheus/selector.h"

#include <ctype.h>
#include <stdio.h>

#define LABEL_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

static const char *after_blanks(const char *text)
{
	return text + strspn(text, " ");
}

/* With its quotes; 0 if the string has no end. */
static size_t quoted_len(const char *text)
{
	for (size_t len = 1; text[len]; len++) {
		if (text[len] == text[0])
			return len + 1;
		len += text[len] == '\\' && text[len + 1];
	}
	return 0;
}

/* Returns the value as a PromQL string and moves `*text` past it, or returns NULL. */
static const char *take_value(const char **text, struct arena *arena)
{
	const char *value = *text;
	size_t len;

	if (value[0] == '"' || value[0] == '\'') {
		len = quoted_len(value);
		*text += len;
		return len ? arena_text(arena, value, len) : NULL;
	}
	len = strcspn(value, ", \"'`");
	*text += len;
	/* Between backticks, a regular expression's backslashes need no escaping. */
	return len ? arena_printf(arena, "`%.*s`", (int)len, value) : NULL;
}

static size_t operator_len(const char *text)
{
	if (!strncmp(text, "=~", 2) || !strncmp(text, "!~", 2) || !strncmp(text, "!=", 2))
		return 2;
	return text[0] == '=' && text[1] != '=';
}

static bool add_matchers(const char *text, struct arena *arena, const char **matchers)
{
	do {
		const char *label = after_blanks(text), *value;
		size_t label_len = strspn(label, LABEL_CHARACTERS);
		const char *relation = after_blanks(label + label_len);

		text = after_blanks(relation + operator_len(relation));
		value = take_value(&text, arena);
		if (!label_len || isdigit(label[0]) || !operator_len(relation) || !value)
			return false;
		*matchers = arena_printf(arena, "%s,%.*s%.*s%s", *matchers, (int)label_len, label,
					 (int)operator_len(relation), relation, value);
		text = after_blanks(text);
	} while (*text == ',' && *after_blanks(++text));
	return !*after_blanks(text);
}

int matchers_parse(const char *const *texts, size_t count, struct arena *arena,
		   const char **matchers)
{
	*matchers = "";
	for (size_t i = 0; i < count; i++) {
		const char *text = texts[i];
		size_t len = strlen(text);

		if (len >= 2 && text[0] == '{' && text[len - 1] == '}')
			text = arena_text(arena, text + 1, len - 2);
		if (!add_matchers(text, arena, matchers))
			return fail_input(
				"--match is \"%.100s\"; write label matchers, as in cluster=east or 'cluster=~\"east|west\",job!=\"test\"'",
				texts[i]);
	}
	return 0;
}

/*
 * The names become a regular expression within a PromQL string, so an escape takes two backslashes.
 */
const char *matcher_of_names(const char *label, const char *const *names, size_t count,
			     struct arena *arena)
{
	size_t room = strlen(label) + sizeof(",=~\"\"");
	char *matcher, *end;

	for (size_t i = 0; i < count; i++)
		room += strlen(names[i]) * strlen("\\\\x00") + 1;
	matcher = arena_alloc(arena, room);
	end = matcher + sprintf(matcher, ",%s=~\"", label);
	for (size_t i = 0; i < count; i++) {
		for (const char *at = names[i]; *at; at++)
			if (!isascii(*at) || isalnum(*at) || *at == '-')
				*end++ = *at;
			else
				end += sprintf(end, "\\\\x%02x", *at);
		*end++ = i + 1 < count ? '|' : '"';
	}
	return matcher;
}
