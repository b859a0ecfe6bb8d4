/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Many small allocations that are freed together. All zeros is an empty arena. */
#pragma once

#include <stdarg.h>

#include "loader/base/base.h"

struct arena {
	struct arena_block *block;
	char *next;
	size_t left;
};

/* Zeroed, and aligned to 8 bytes. */
void *arena_alloc(struct arena *arena, size_t size) __attribute__((returns_nonnull));
char *arena_text(struct arena *arena, const char *text, size_t len);
/* NULL for NULL. */
char *arena_strdup(struct arena *arena, const char *text);
char *arena_printf(struct arena *arena, const char *format, ...) PRINTF_LIKE(2, 3);

/* Forgets every allocation but keeps some memory for the next ones. */
void arena_reset(struct arena *arena);
/* Moves all of `from`'s allocations into `to`. */
void arena_absorb(struct arena *to, struct arena *from);
void arena_free(struct arena *arena);
