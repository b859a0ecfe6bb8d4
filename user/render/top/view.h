/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* A frame, filtered and sorted, with its paths in a grid of ports by where they turn. */
#pragma once

#include "user/render/top/frame.h"

#define PATH_ORDER_NAMES "state|loss|rtt|name"

enum path_order {
	BY_STATE,
	BY_LOSS,
	BY_RTT,
	BY_NAME,
	PATH_ORDERS,
};

enum flow_order {
	BY_RATE,
	BY_BYTES,
	BY_MARKS,
	FLOW_ORDERS,
};

struct choices {
	enum path_order path_order;
	enum flow_order flow_order;
	char filter[64];
};

/* A view points into its frame, and must not outlive it. */
struct view {
	VEC(const struct top_path *) paths;
	VEC(const struct top_flow *) flows;
	VEC(const struct top_event *) events;

	/*
	 * Rows and columns are in the order of their first paths, so the worst is at the top left.
	 */
	struct names ports, columns;
	uint32_t *cells; /* positions in `paths`, plus one */
};

/* Replaces what `view` held. */
void view_make(struct view *view, const struct frame *frame, const struct choices *choices);
void view_free(struct view *view);
/* Writes the view as one line of JSON. */
void view_write(const struct view *view, const struct frame *frame, FILE *out);

/* The position in `paths` of the cell's worst path, or NONE for an empty cell. */
static inline uint32_t view_cell(const struct view *view, size_t port, size_t column)
{
	return view->cells[port * view->columns.texts.count + column] - 1;
}
