// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/lib/arena.h"

#include <stdio.h>
#include <string.h>

#define FIRST_BLOCK 1024
#define LARGEST_BLOCK (1U << 20)

struct arena_block {
	struct arena_block *previous;
	size_t size;
	char data[];
};

static char *take(struct arena *arena, size_t size)
{
	size = DIV_ROUND_UP(size + !size, 8) * 8;
	if (size > arena->left) {
		size_t usual =
			arena->block ? MIN(2 * arena->block->size, LARGEST_BLOCK) : FIRST_BLOCK;
		struct arena_block *block = xrealloc(NULL, 1, sizeof(*block) + MAX(size, usual));

		*block = (struct arena_block){ arena->block, MAX(size, usual) };
		*arena = (struct arena){ block, block->data, block->size };
	}
	arena->next += size;
	arena->left -= size;
	return arena->next - size;
}

void *arena_alloc(struct arena *arena, size_t size)
{
	return memset(take(arena, size), 0, size);
}

char *arena_text(struct arena *arena, const char *text, size_t len)
{
	char *copy = memcpy(take(arena, len + 1), text, len);

	copy[len] = '\0';
	return copy;
}

char *arena_strdup(struct arena *arena, const char *text)
{
	return text ? arena_text(arena, text, strlen(text)) : NULL;
}

char *arena_printf(struct arena *arena, const char *format, ...)
{
	va_list args;
	char *text;
	int len;

	va_start(args, format);
	len = vsnprintf(NULL, 0, format, args);
	va_end(args);
	text = take(arena, len + 1);
	va_start(args, format);
	vsnprintf(text, len + 1, format, args);
	va_end(args);
	return text;
}

static void free_blocks(struct arena_block *block)
{
	while (block) {
		struct arena_block *previous = block->previous;

		free(block);
		block = previous;
	}
}

void arena_reset(struct arena *arena)
{
	if (!arena->block)
		return;
	free_blocks(TAKE(arena->block->previous, NULL));
	arena->next = arena->block->data;
	arena->left = arena->block->size;
}

void arena_absorb(struct arena *to, struct arena *from)
{
	struct arena_block *oldest = from->block;

	if (!oldest)
		return;
	while (oldest->previous)
		oldest = oldest->previous;
	oldest->previous = to->block;
	*to = TAKE(*from, (struct arena){});
}

void arena_free(struct arena *arena)
{
	free_blocks(arena->block);
	*arena = (struct arena){};
}
