/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The live screen: what the user has chosen, and the parts that draw it. */
#pragma once

#include "user/render/top/terminal.h"
#include "user/render/top/view.h"

enum pane {
	PANE_PATHS,
	PANE_FLOWS,
	PANE_EVENTS,
	PANES,
};

enum mode {
	MODE_OVERVIEW,
	MODE_FILTER, /* the overview, while a filter is typed */
	MODE_PATH,
	MODE_HELP,
};

struct screen {
	struct terminal terminal;
	struct frame *frame;
	struct view view;
	struct choices choices;
	enum mode mode;
	enum pane pane;

	/*
	 * The slot of the path under the cursor, which follows that path as the order changes.
	 * Until the user picks a path this is NONE, and the cursor is on the first.
	 */
	uint32_t slot;
	size_t first_row[PANES], first_column;
	bool paused, compact, rtt_history;
	char *trouble; /* why the frame is no longer refreshed */
};

/* A range of the screen's rows. */
struct band {
	int top, height;
};

/* The cursor's position in the view's paths, or NONE if the view has no path. */
uint32_t screen_cursor(const struct screen *screen);
/* Acts on a key. Returns false if the user wants to quit. */
bool screen_press(struct screen *screen, int key);
void screen_draw(struct screen *screen);

/* How many rows the grid needs to show every port. */
int grid_height(const struct screen *screen);
void grid_draw(struct screen *screen, struct band band);
void path_draw(struct screen *screen, const struct top_path *path);

/* Draws a rule across the screen, with a pane's title in it. */
void draw_title(struct screen *screen, int row, enum pane pane, const char *title);
/* Draws a character for each of the path's last `seconds`. */
void draw_history(struct screen *screen, int row, int column, int seconds,
		  const struct top_path *path, bool rtt);
enum colour state_colour(enum path_state state);
void draw_event(struct screen *screen, int row, const struct top_event *event);

#define put_line(screen, row, style, ...) \
	terminal_put(&(screen)->terminal, row, 0, (screen)->terminal.columns, style, __VA_ARGS__)
