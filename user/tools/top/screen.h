/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The live screen: what the user has chosen, and the parts that draw it. */
#pragma once

#include "user/render/top/terminal.h"
#include "user/render/top/view.h"

struct top_options {
	const char *pin_root;
	uint64_t window_ns, refresh_ns;
	uint64_t count; /* of refreshes; 0: no end */
	struct choices choices;
};

/* Until the user quits. Returns the exit status of the last findings, or an error. */
int screen_run(const struct top_options *options);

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
	/* The path under the cursor, which stays on it as the order changes. Until the user picks
	 * one, it is NONE, and the cursor is on the first. */
	uint32_t slot;
	size_t first_row[PANES], first_column;
	bool paused, compact, rtt_history;
	char *trouble; /* why the frame is no longer refreshed */
};

/* Rows of the screen. */
struct band {
	int top, height;
};

/* A position in the view's paths, or NONE if it has none. */
uint32_t screen_cursor(const struct screen *screen);
/* Returns false to quit. */
bool screen_press(struct screen *screen, int key);
void screen_draw(struct screen *screen);

/* The rows that the grid would like, and its drawing in those that it gets. */
int grid_height(const struct screen *screen);
void grid_draw(struct screen *screen, struct band band);
void path_draw(struct screen *screen, const struct top_path *path);

/* A line across the screen, with a title. */
void draw_title(struct screen *screen, int row, enum pane pane, const char *title);
/* A character for each of the path's last `seconds`. */
void draw_history(struct screen *screen, int row, int column, int seconds,
		  const struct top_path *path, bool rtt);
enum colour state_colour(enum path_state state);
void draw_event(struct screen *screen, int row, const struct top_event *event);

#define put_line(screen, row, style, ...) \
	terminal_put(&(screen)->terminal, row, 0, (screen)->terminal.columns, style, __VA_ARGS__)
