// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/lib/names.h"

#include <ctype.h>
#include <string.h>
#include <sys/auxv.h>

#define LONGEST_TYPO 64

/* Keyed per process, so that no file can be made to collide. Numbering does not depend on it. */
static uint32_t hash_of(const char *text, size_t len)
{
	static uint64_t key;
	uint64_t hash, word;

	if (!key)
		memcpy(&key, (void *)getauxval(AT_RANDOM), sizeof(key));
	for (hash = key ^ len; len; text += MIN(len, 8), len -= MIN(len, 8)) {
		unsigned __int128 product;

		word = 0;
		if (len >= 8)
			memcpy(&word, text, 8);
		else
			for (size_t i = 0; i < len; i++)
				word = word << 8 | (uint8_t)text[i];
		product = (unsigned __int128)(hash ^ word) * 0x9e3779b97f4a7c15ULL;
		hash = (uint64_t)product ^ (uint64_t)(product >> 64);
	}
	return hash ^ hash >> 32;
}

/* A text is stored after its length. */
static bool is_text(const char *stored, const char *text, size_t len)
{
	return ((const uint32_t *)stored)[-1] == len && !memcmp(stored, text, len);
}

static uint64_t *slot_of(const struct names *names, uint32_t hash, const char *text, size_t len)
{
	for (size_t i = hash;; i++) {
		uint64_t *slot = &names->slots[i & names->mask];

		if (!*slot || (*slot >> 32 == hash &&
			       is_text(names_text(names, (uint32_t)*slot - 1), text, len)))
			return slot;
	}
}

static void grow(struct names *names)
{
	size_t mask = names->slots ? 2 * names->mask + 1 : 63;
	uint64_t *slots = xcalloc(mask + 1, sizeof(*slots));

	for (size_t old = 0; names->slots && old <= names->mask; old++) {
		size_t i = names->slots[old] >> 32;

		if (!names->slots[old])
			continue;
		while (slots[i & mask])
			i++;
		slots[i & mask] = names->slots[old];
	}
	free(names->slots);
	names->slots = slots;
	names->mask = mask;
}

uint32_t names_add(struct names *names, const char *text, size_t len)
{
	uint32_t hash = hash_of(text, len), *stored;
	uint64_t *slot;

	if (3 * names->texts.count >= 2 * names->mask)
		grow(names);
	slot = slot_of(names, hash, text, len);
	if (!*slot) {
		stored = arena_alloc(&names->arena, sizeof(*stored) + len + 1);
		*stored = len;
		vec_push(&names->texts, memcpy(stored + 1, text, len));
		*slot = (uint64_t)hash << 32 | names->texts.count;
	}
	return (uint32_t)*slot - 1;
}

uint32_t names_find(const struct names *names, const char *text, size_t len)
{
	return names->slots ? (uint32_t)*slot_of(names, hash_of(text, len), text, len) - 1 : NONE;
}

void names_free(struct names *names)
{
	vec_free(&names->texts);
	free(names->slots);
	arena_free(&names->arena);
	*names = (struct names){};
}

/* Levenshtein's distance, with a swap of neighbours as one edit. */
int typo_distance(const char *typed, const char *meant)
{
	size_t rows = strlen(typed), columns = strlen(meant);
	uint8_t cost[LONGEST_TYPO + 1][LONGEST_TYPO + 1];

	if (rows > LONGEST_TYPO || columns > LONGEST_TYPO)
		return -1;
	for (size_t i = 0; i <= rows; i++)
		for (size_t j = 0; j <= columns; j++) {
			int best = (int)MAX(i, j);

			if (i && j)
				best = MIN(MIN(cost[i - 1][j], cost[i][j - 1]) + 1,
					   cost[i - 1][j - 1] + (tolower((uint8_t)typed[i - 1]) !=
								 tolower((uint8_t)meant[j - 1])));
			if (i > 1 && j > 1 && typed[i - 1] == meant[j - 2] &&
			    typed[i - 2] == meant[j - 1])
				best = MIN(best, cost[i - 2][j - 2] + 1);
			cost[i][j] = best;
		}
	return cost[rows][columns] <= 1 + columns / 5 ? cost[rows][columns] : -1;
}

void suggestion_offer(struct suggestion *suggestion, const char *word)
{
	int distance = typo_distance(suggestion->typed, word);

	if (distance >= 0 && (!suggestion->best || distance < suggestion->distance)) {
		suggestion->best = word;
		suggestion->distance = distance;
	}
}

bool is_port_name(const char *text)
{
	const char *colon = text ? strchr(text, ':') : NULL;

	return colon && colon > text && colon[1];
}
