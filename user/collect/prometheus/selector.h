/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* PromQL selectors for our metrics. */
#pragma once

#include "user/lib/arena.h"

/*
 * Turns the values of --match into matchers that each start with a comma. It takes them with or
 * without braces, and with or without the quotes that a shell may have eaten.
 */
int matchers_parse(const char *const *texts, size_t count, struct arena *arena,
		   const char **matchers);
/* A matcher, with a comma before it, for series whose `label` is one of the names. */
const char *matcher_of_names(const char *label, const char *const *names, size_t count,
			     struct arena *arena);
