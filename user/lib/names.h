/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Gives each distinct byte string a number, counting from 0. All zeros is an empty table. */
#pragma once

#include "user/lib/arena.h"
#include "user/lib/vec.h"

struct names {
	VEC(const char *) texts;
	uint64_t *slots; /* a hash above the number plus one; 0 when free */
	size_t mask;
	struct arena arena;
};

/* The string's number, which is the old count of names if it is new. */
uint32_t names_add(struct names *names, const char *text, size_t len);
/* NONE if absent. */
uint32_t names_find(const struct names *names, const char *text, size_t len);
void names_free(struct names *names);

static inline const char *names_text(const struct names *names, uint32_t id)
{
	return names->texts.items[id];
}

/* Whether it has the form "node:port". */
bool is_port_name(const char *text);

/* How many edits apart two words are, ignoring case, if that is few enough for a typo; else -1. */
int typo_distance(const char *typed, const char *meant);

/* Remembers the likeliest of the words offered. Start with only `typed` set. */
struct suggestion {
	const char *typed;
	const char *best;
	int distance;
};

void suggestion_offer(struct suggestion *suggestion, const char *word);
