// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/lib/input/words.h"

#include <ctype.h>

size_t split_words(char *line, char *words[MAX_WORDS + 1])
{
	size_t count = 0;

	memset(words, 0, (MAX_WORDS + 1) * sizeof(*words));
	for (char *rest, *word = strtok_r(line, " \t\r", &rest); word && count < MAX_WORDS;
	     word = strtok_r(NULL, " \t\r", &rest))
		words[count++] = word;
	return count;
}

const char *word_after(char *const *words, const char *key)
{
	for (; *words; words++)
		if (!strcasecmp(*words, key))
			return words[1];
	return NULL;
}

bool is_one_of(const char *text, const char *const *words)
{
	for (; text && *words; words++)
		if (!strcasecmp(text, *words))
			return true;
	return false;
}

bool has_word(const char *text, const char *const *words)
{
	for (; text && *words; words++)
		for (const char *at = text; (at = strcasestr(at, *words)); at++)
			if ((at == text || !isalpha((uint8_t)at[-1])) &&
			    !isalpha((uint8_t)at[strlen(*words)]))
				return true;
	return false;
}

bool has_part(const char *text, const char *const *parts)
{
	for (; text && *parts; parts++)
		if (strcasestr(text, *parts))
			return true;
	return false;
}
