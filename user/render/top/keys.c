// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* What each key does. */
#include <string.h>

#include "user/render/top/screen.h"

#define PAGE 10

uint32_t screen_cursor(const struct screen *screen)
{
	for (uint32_t i = 0; i < screen->view.paths.count; i++)
		if (screen->view.paths.items[i]->path->slot == screen->slot)
			return i;
	return screen->view.paths.count ? 0 : NONE;
}

static void pick(struct screen *screen, uint32_t position)
{
	if (position < screen->view.paths.count)
		screen->slot = screen->view.paths.items[position]->path->slot;
}

/* The path of a port that is nearest to a column. Every port has a path. */
static uint32_t nearest(const struct view *view, size_t port, size_t column)
{
	for (size_t away = 0; away < view->columns.texts.count; away++) {
		if (away <= column && view_cell(view, port, column - away) != NONE)
			return view_cell(view, port, column - away);
		if (column + away < view->columns.texts.count &&
		    view_cell(view, port, column + away) != NONE)
			return view_cell(view, port, column + away);
	}
	return NONE;
}

static size_t moved(size_t position, long by, size_t count)
{
	long wanted = MIN((long)position + by, (long)count - 1);

	return MAX(wanted, 0);
}

static void move_in_grid(struct screen *screen, long down, long right)
{
	const struct view *view = &screen->view;
	uint32_t cursor = screen_cursor(screen);
	const struct top_path *path;
	size_t port, column;

	if (cursor == NONE)
		return;
	path = view->paths.items[cursor];
	port = names_find(&view->ports, path->port, strlen(path->port));
	column = names_find(&view->columns, path->column, strlen(path->column));
	if (down) {
		pick(screen, nearest(view, moved(port, down, view->ports.texts.count), column));
		return;
	}
	do
		column += right;
	while (column < view->columns.texts.count && view_cell(view, port, column) == NONE);
	if (column < view->columns.texts.count)
		pick(screen, view_cell(view, port, column));
}

static void move(struct screen *screen, long down, long right)
{
	size_t *first = &screen->first_row[screen->pane];

	if (screen->mode == MODE_PATH)
		pick(screen, moved(screen_cursor(screen), down + right, screen->view.paths.count));
	else if (screen->pane == PANE_PATHS)
		move_in_grid(screen, down, right);
	else
		*first = moved(*first, down,
			       screen->pane == PANE_FLOWS ? screen->view.flows.count :
							    screen->view.events.count);
}

static bool press_arrow(struct screen *screen, int key)
{
	static const struct {
		int key, letter, down, right;
	} arrows[] = {
		{ PRESS_UP, 'k', .down = -1 },	       { PRESS_DOWN, 'j', .down = 1 },
		{ PRESS_LEFT, 'h', .right = -1 },      { PRESS_RIGHT, 'l', .right = 1 },
		{ PRESS_PAGE_UP, 'K', .down = -PAGE }, { PRESS_PAGE_DOWN, 'J', .down = PAGE },
	};

	for (size_t i = 0; i < ARRAY_SIZE(arrows); i++)
		if (key == arrows[i].key || key == arrows[i].letter) {
			move(screen, arrows[i].down, arrows[i].right);
			return true;
		}
	return false;
}

/* After the order or the filter has changed, the top is what matters. */
static void start_over(struct screen *screen)
{
	screen->slot = NONE;
	screen->first_column = 0;
	memset(screen->first_row, 0, sizeof(screen->first_row));
	view_make(&screen->view, screen->frame, &screen->choices);
}

static void type_filter(struct screen *screen, int key)
{
	char *filter = screen->choices.filter;
	size_t len = strlen(filter);

	if (key == PRESS_ENTER || key == PRESS_ESCAPE)
		screen->mode = MODE_OVERVIEW;
	if (key == PRESS_ESCAPE)
		len = 0;
	else if (key == PRESS_ERASE)
		while (len && (filter[--len] & 0xc0) == 0x80)
			;
	else if (key >= ' ' && key <= UINT8_MAX && len + 1 < sizeof(screen->choices.filter))
		filter[len++] = (char)key;
	filter[len] = '\0';
	start_over(screen);
}

static void press_in_overview(struct screen *screen, int key)
{
	struct choices *choices = &screen->choices;

	if (key == '\t') {
		screen->pane = (screen->pane + 1) % PANES;
	} else if (key == '/') {
		screen->mode = MODE_FILTER;
	} else if (key == 'z') {
		screen->compact = !screen->compact;
	} else if (key == 'r') {
		screen->rtt_history = !screen->rtt_history;
	} else if (key == PRESS_ENTER && screen->pane == PANE_PATHS && screen->view.paths.count) {
		pick(screen, screen_cursor(screen));
		screen->mode = MODE_PATH;
	} else if (key == 's' && screen->pane == PANE_FLOWS) {
		choices->flow_order = (choices->flow_order + 1) % FLOW_ORDERS;
		start_over(screen);
	} else if (key == 's') {
		choices->path_order = (choices->path_order + 1) % PATH_ORDERS;
		start_over(screen);
	} else if (key == PRESS_ESCAPE) {
		type_filter(screen, key);
	} else if (key == PRESS_HOME) {
		start_over(screen);
	}
}

bool screen_press(struct screen *screen, int key)
{
	if (key == PRESS_NOTHING || key == PRESS_HANGUP)
		return key == PRESS_NOTHING;
	if (screen->mode == MODE_FILTER)
		type_filter(screen, key);
	else if (key == 'q')
		return false;
	else if (screen->mode == MODE_HELP ||
		 (screen->mode == MODE_PATH && (key == PRESS_ESCAPE || key == PRESS_ENTER)))
		screen->mode = MODE_OVERVIEW;
	else if (key == '?')
		screen->mode = MODE_HELP;
	else if (key == 'p')
		screen->paused = !screen->paused;
	else if (!press_arrow(screen, key) && screen->mode == MODE_OVERVIEW)
		press_in_overview(screen, key);
	return true;
}
