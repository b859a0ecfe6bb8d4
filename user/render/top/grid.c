// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The grid of paths: a row for each port, and a column for each place where paths turn. */
#include <string.h>

#include "user/render/top/screen.h"

#define CELL_WIDTH 17
#define PORT_WIDTH_MOST 16
/* Rows for the title, the columns' names, and the line about the path under the cursor. */
#define FRAME_ROWS 3
#define LEVELS 6

struct layout {
	int left, cell_width, cell_height;
	size_t rows, columns; /* how many fit on the screen */
	size_t cursor_row, cursor_column;
};

enum colour state_colour(enum path_state state)
{
	if (state >= PATH_DOWN)
		return COLOUR_RED;
	return state == PATH_LOSSY ? COLOUR_YELLOW : COLOUR_NONE;
}

static int level_of(double value, const double steps[LEVELS - 1])
{
	int level = 0;

	while (level < LEVELS - 1 && value >= steps[level])
		level++;
	return level;
}

static const char *history_sign(const struct screen *screen, const struct top_path *path,
				const struct second *second, bool rtt)
{
	static const char *const signs[2][LEVELS] = { { ".", "_", "-", "=", "*", "#" },
						      { "·", "▂", "▃", "▅", "▆", "█" } };
	static const double losses[] = { 1e-9, 3e-3, 1e-2, 3e-2, 1e-1 };
	static const double ratios[] = { 1.25, 1.5, 2, 4, 8 };
	uint32_t least_ns = second->rtt_ns;

	if (!second->sent)
		return second->no_carrier ? "X" : " ";
	if (second->lost == second->sent)
		return "X";
	if (!rtt)
		return signs[screen->terminal.unicode]
			    [level_of((double)second->lost / second->sent, losses)];
	if (!second->rtt_ns)
		return " ";
	for (size_t i = 0; i < HISTORY_SECONDS; i++)
		if (path->history[i].rtt_ns)
			least_ns = MIN(least_ns, path->history[i].rtt_ns);
	return signs[screen->terminal.unicode][level_of((double)second->rtt_ns / least_ns, ratios)];
}

void draw_history(struct screen *screen, int row, int column, int seconds,
		  const struct top_path *path, bool rtt)
{
	for (int i = 0; i < seconds; i++) {
		const struct second *second = &path->history[HISTORY_SECONDS - seconds + i];
		const char *sign = history_sign(screen, path, second, rtt);
		enum colour colour = second->lost && !rtt ? COLOUR_YELLOW : COLOUR_NONE;

		terminal_put(&screen->terminal, row, column + i, 1,
			     *sign == 'X' ? COLOUR_RED : colour, "%s", sign);
	}
}

static struct short_text loss_text(const struct top_path *path)
{
	if (path->state == PATH_DOWN)
		return (struct short_text){ "DOWN" };
	if (path->state == PATH_NEVER_ANSWERED)
		return (struct short_text){ "NEVER" };
	if (!path->path->counts.sent)
		return (struct short_text){ "-" };
	if (path->loss && path->loss < 1e-4)
		return (struct short_text){ "<.01%" };
	return format_percent(path->loss);
}

static void draw_cell(struct screen *screen, int row, int column, const struct top_path *path,
		      bool picked)
{
	static const char signs[PATH_STATES] = { '?', ' ', '!', 'X', 'X' };
	int style = (int)state_colour(path->state) | (picked ? STYLE_REVERSE : 0);
	const struct path_rtt *rtt = &path->path->rtt;

	if (screen->compact) {
		terminal_put(&screen->terminal, row, column, 1, style, "%c",
			     path->state == PATH_UP ? '.' : signs[path->state]);
		return;
	}
	terminal_put(&screen->terminal, row, column, CELL_WIDTH - 1, style, "%c %-6s %7s",
		     signs[path->state], loss_text(path).text,
		     rtt->samples && path->state < PATH_DOWN ? format_duration(rtt->floor_ns).text :
							       "-");
	draw_history(screen, row + 1, column + 2, CELL_WIDTH - 3, path, screen->rtt_history);
}

int grid_height(const struct screen *screen)
{
	size_t ports = screen->view.ports.texts.count;

	if (!ports)
		return 2;
	return FRAME_ROWS + (int)ports * (screen->compact ? 1 : 2);
}

/* Scrolls no further than it takes to show the cursor. */
static void follow(size_t *first, size_t cursor, size_t fit, size_t count)
{
	*first = MIN(*first, MIN(cursor, count - fit));
	if (cursor >= *first + fit)
		*first = cursor + 1 - fit;
}

static size_t fitting(int room, int each, size_t count)
{
	size_t fit = MAX(room / each, 1);

	return MIN(fit, count);
}

static struct layout lay_out(struct screen *screen, struct band band, const struct top_path *picked)
{
	const struct view *view = &screen->view;
	struct layout layout = {
		.left = sizeof("PORT"),
		.cell_width = screen->compact ? 1 : CELL_WIDTH,
		.cell_height = screen->compact ? 1 : 2,
		.cursor_row = names_find(&view->ports, picked->port, strlen(picked->port)),
		.cursor_column = names_find(&view->columns, picked->column, strlen(picked->column)),
	};

	vec_for_each(port, &view->ports.texts)
		layout.left = MAX(layout.left, (int)strnlen(*port, PORT_WIDTH_MOST) + 1);
	layout.rows =
		fitting(band.height - FRAME_ROWS, layout.cell_height, view->ports.texts.count);
	layout.columns = fitting(screen->terminal.columns - layout.left, layout.cell_width,
				 view->columns.texts.count);
	follow(&screen->first_row[PANE_PATHS], layout.cursor_row, layout.rows,
	       view->ports.texts.count);
	follow(&screen->first_column, layout.cursor_column, layout.columns,
	       view->columns.texts.count);
	return layout;
}

static const char *extent_text(const char *what, size_t first, size_t fit, size_t count,
			       struct arena *arena)
{
	return fit < count ? arena_printf(arena, ", %s %zu-%zu of %zu", what, first + 1,
					  first + fit, count) :
			     "";
}

static void draw_frame(struct screen *screen, int top, const struct layout *layout)
{
	static const char *const orders[PATH_ORDERS] = { "state", "loss", "RTT", "name" };
	const char *history = screen->rtt_history ? ", RTT history" : ", loss history";
	CLEANUP(arena_free) struct arena arena = {};
	const struct view *view = &screen->view;

	draw_title(screen, top, PANE_PATHS,
		   arena_printf(&arena, "Paths by %s%s%s%s", orders[screen->choices.path_order],
				screen->compact ? "" : history,
				extent_text("ports", screen->first_row[PANE_PATHS], layout->rows,
					    view->ports.texts.count, &arena),
				extent_text("columns", screen->first_column, layout->columns,
					    view->columns.texts.count, &arena)));
	put_line(screen, top + 1, COLOUR_BOLD, "PORT%s",
		 screen->compact ? "  . up  ! lossy  X down  ? not yet known" : "");
	for (size_t i = 0; i < layout->columns && !screen->compact; i++)
		terminal_put(&screen->terminal, top + 1, layout->left + (int)i * CELL_WIDTH + 2,
			     CELL_WIDTH - 3, COLOUR_BOLD, "%s",
			     names_text(&view->columns, screen->first_column + i));
}

void grid_draw(struct screen *screen, struct band band)
{
	const struct view *view = &screen->view;
	uint32_t cursor = screen_cursor(screen);
	const struct top_path *picked;
	struct layout layout;
	int row = band.top + 2;

	if (cursor == NONE) {
		draw_title(screen, band.top, PANE_PATHS, "Paths");
		put_line(
			screen, band.top + 1, COLOUR_NONE, "%s",
			screen->frame->paths.count ?
				"No path matches the filter." :
				"No path is probed. Attach with a topology (-t) to probe the links.");
		return;
	}
	picked = view->paths.items[cursor];
	layout = lay_out(screen, band, picked);
	draw_frame(screen, band.top, &layout);
	for (size_t i = 0; i < layout.rows; i++, row += layout.cell_height) {
		size_t port = screen->first_row[PANE_PATHS] + i;

		terminal_put(&screen->terminal, row, 0, layout.left - 1, COLOUR_BOLD, "%s",
			     names_text(&view->ports, port));
		for (size_t j = 0; j < layout.columns; j++) {
			size_t column = screen->first_column + j;
			uint32_t path = view_cell(view, port, column);

			if (path != NONE)
				draw_cell(screen, row, layout.left + (int)j * layout.cell_width,
					  view->paths.items[path],
					  port == layout.cursor_row &&
						  column == layout.cursor_column);
		}
	}
	put_line(screen, row, COLOUR_NONE, "> %s: %s of %s lost", picked->name,
		 format_count(picked->path->counts.lost).text,
		 format_count(picked->path->counts.sent).text);
}
