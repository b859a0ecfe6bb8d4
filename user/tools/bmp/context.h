/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The link findings and incasts of earlier reports, to be read beside the routes. */
#pragma once

#include "user/analysis/report.h"

#define CONTEXT_MAX_ENTRIES 100000

struct link_event {
	const char *level, *kind, *message;
	const char *node;
	struct link_name link;
	const char **places; /* every node and port that it names */
	size_t place_count;
	uint64_t from_ms, to_ms;
};

struct context {
	VEC(struct link_event) events;
	incasts_t incasts;
	size_t dated; /* how many events have been given their report's times */
	struct arena arena;
};

/* Adds the output of `report --json` or `replay --json`. */
int context_read(struct context *context, const char *path);
void context_free(struct context *context);
