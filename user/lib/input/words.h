/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Lines of configuration and of tools' output, as blank-separated words. */
#pragma once

#include "loader/base/base.h"

#define MAX_WORDS 32
/* A list of constant words that ends in NULL. */
#define WORDS(...) ((const char *const[]){ __VA_ARGS__, NULL })

/* Cuts a line into its first words, and ends them with NULL. Returns how many there are. */
size_t split_words(char *line, char *words[MAX_WORDS + 1]);
/* The word after `key`, or NULL. Letter case does not count, here or below. */
const char *word_after(char *const *words, const char *key);
/* Whether `text` is one of `words`. It may be NULL, here and below. */
bool is_one_of(const char *text, const char *const *words);
/* Whether one of `words` is in `text` as a run of letters of its own: "tor" is in "r1-tor2". */
bool has_word(const char *text, const char *const *words);
/* Whether one of `parts` is anywhere in `text`. */
bool has_part(const char *text, const char *const *parts);
