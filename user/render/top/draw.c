// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The screen as a whole: its head and foot, the findings, the flows and the events. */
#include <string.h>

#include "user/model/record.h"
#include "user/render/top/screen.h"

#define LEAST_ROWS 16
#define LEAST_COLUMNS 40
#define FLOW_FIGURES_WIDTH 45

void draw_title(struct screen *screen, int row, enum pane pane, const char *title)
{
	struct terminal *terminal = &screen->terminal;
	static const char *const rules[2][2] = { { "-", "=" }, { "─", "━" } };
	bool focus = screen->pane == pane;

	for (int column = 0; column < terminal->columns; column++)
		terminal_put(terminal, row, column, 1, COLOUR_NONE, "%s",
			     rules[terminal->unicode][focus]);
	terminal_put(terminal, row, 2, (int)strlen(title) + 2, COLOUR_BOLD, " %s ", title);
}

static void draw_head(struct screen *screen)
{
	const struct snapshot *snapshot = &screen->frame->snapshot;
	const char *halted = screen->paused ? " PAUSED" : "";
	size_t states[PATH_STATES] = {};

	vec_for_each(path, &screen->frame->paths)
		states[path->state]++;
	put_line(screen, 0, STYLE_REVERSE,
		 "%s %s  %s  last %.0f s  paths: %zu up, %zu lossy, %zu down",
		 screen->trouble ? " STALE" : halted, snapshot->node,
		 format_time(snapshot->time_ms).text, (double)snapshot->window_ms / 1000,
		 states[PATH_UP], states[PATH_LOSSY],
		 states[PATH_DOWN] + states[PATH_NEVER_ANSWERED]);
}

static void draw_foot(struct screen *screen)
{
	const char *filter = screen->choices.filter;
	int row = screen->terminal.rows - 1;

	if (screen->mode == MODE_FILTER)
		put_line(screen, row, STYLE_REVERSE, " Filter: %s_   Enter keep  Esc clear",
			 filter);
	else if (screen->mode == MODE_PATH)
		put_line(screen, row, STYLE_REVERSE,
			 " q quit  ? help  Esc back  arrows other paths");
	else if (screen->mode == MODE_HELP)
		put_line(screen, row, STYLE_REVERSE, " q quit  any other key back");
	else if (filter[0])
		put_line(screen, row, STYLE_REVERSE,
			 " Filter: %s   Esc clear  q quit  ? help  Enter open  s sort", filter);
	else
		put_line(
			screen, row, STYLE_REVERSE,
			" q quit  ? help  Enter open  s sort  / filter  Tab pane  z zoom  p pause");
}

/* Returns the first row below the findings. */
static int draw_findings(struct screen *screen, int row)
{
	static const enum colour colours[] = { COLOUR_RED, COLOUR_YELLOW, COLOUR_NONE };
	const struct report *report = &screen->frame->report;
	size_t count = report->findings.count, room = screen->terminal.rows / 8;
	size_t shown = count > room ? room - 1 : count;

	if (screen->trouble || !count) {
		put_line(screen, row, screen->trouble ? COLOUR_RED : COLOUR_GREEN, "%s",
			 screen->trouble ? screen->trouble : "No findings.");
		return row + 1;
	}
	for (size_t i = 0; i < shown; i++)
		put_line(screen, row++, colours[report->findings.items[i].level], "%s  %s",
			 level_name(report->findings.items[i].level),
			 report->findings.items[i].message);
	if (shown < count)
		put_line(screen, row++, COLOUR_NONE,
			 "And %zu more; `fabprobe report` has them all.", count - shown);
	return row;
}

/* Draws a list's title, and returns how many of its entries fit, from `first_row` on. */
static size_t begin_list(struct screen *screen, int row, int room, enum pane pane,
			 const char *title, size_t count)
{
	const char *empty = pane == PANE_FLOWS ? "No RoCEv2 packet has been sampled." :
						 "No event is on record.";
	size_t fit = MIN((size_t)room, count), *first = &screen->first_row[pane];
	AUTO_FREE char *text = NULL;

	*first = MIN(*first, count - fit);
	text = fit < count ?
		       xasprintf("%s, %zu-%zu of %zu", title, *first + 1, *first + fit, count) :
		       xstrdup(title);
	draw_title(screen, row, pane, text);
	if (!count)
		put_line(screen, row + 1, COLOUR_NONE, "%s",
			 screen->choices.filter[0] ? "None matches the filter." : empty);
	return fit;
}

/* Addresses get the room that they need, and the figures on the right give way to them. */
static int address_width(const struct screen *screen, const struct top_flow *const *flows,
			 size_t count)
{
	int width = sizeof("DESTINATION"),
	    most = (screen->terminal.columns - FLOW_FIGURES_WIDTH / 2) / 2;

	for (size_t i = 0; i < count; i++)
		for (int end = 0; end < 2; end++) {
			const struct fp_flow_key *key = &flows[i]->flow.key;
			int len = (int)strlen(format_address(end ? &key->dst : &key->src).text);

			width = MAX(width, len + 1);
		}
	return MIN(width, most);
}

static struct short_text rate_text(const struct top_flow *flow)
{
	if (flow->bps < 0)
		return (struct short_text){ "-" };
	return flow->bps ? format_speed(flow->bps) : (struct short_text){ "idle" };
}

static void draw_flows(struct screen *screen, struct band band)
{
	static const char *const titles[FLOW_ORDERS] = { "RoCE flows by rate",
							 "RoCE flows by bytes",
							 "RoCE flows by ECN marks and CNPs" };
	size_t fit = begin_list(screen, band.top, band.height - 2, PANE_FLOWS,
				titles[screen->choices.flow_order], screen->view.flows.count);
	struct terminal *terminal = &screen->terminal;
	const struct top_flow *const *flows;
	int width, row = band.top + 1;

	if (!fit)
		return;
	flows = screen->view.flows.items + screen->first_row[PANE_FLOWS];
	width = address_width(screen, flows, fit);
	put_line(screen, row++, COLOUR_BOLD, "%-*s%-*.*s%-8s %11s %9s %7s %7s", width, "SOURCE",
		 width, width - 1, "DESTINATION", "QP", "RATE", "BYTES", "ECN", "CNPS");
	for (size_t i = 0; i < fit; i++, row++) {
		const struct fp_flow *flow = &flows[i]->flow;

		terminal_put(terminal, row, 0, width - 1, COLOUR_NONE, "%s",
			     format_address(&flow->key.src).text);
		terminal_put(terminal, row, width, width - 1, COLOUR_NONE, "%s",
			     format_address(&flow->key.dst).text);
		terminal_put(terminal, row, 2 * width, terminal->columns, COLOUR_NONE,
			     "0x%06x %11s %9s %7s %7s", flow->key.qp, rate_text(flows[i]).text,
			     format_bytes((double)flow->bytes).text,
			     format_count(flow->ecn_marks).text, format_count(flow->cnps).text);
	}
}

static enum colour event_colour(const struct top_event *event)
{
	if (event->kind == FP_RECORD_PATH_DOWN)
		return COLOUR_RED;
	return event->kind == FP_RECORD_PATH_RECOVERED ? COLOUR_GREEN : COLOUR_YELLOW;
}

void draw_event(struct screen *screen, int row, const struct top_event *event)
{
	put_line(screen, row, event_colour(event), "%s %s  %s",
		 format_time(event->time_us / 1000).text, record_kind_name(event->kind),
		 event->text);
}

static void draw_events(struct screen *screen, struct band band)
{
	size_t fit = begin_list(screen, band.top, band.height - 1, PANE_EVENTS, "Events",
				screen->view.events.count);

	for (size_t i = 0; i < fit; i++)
		draw_event(screen, band.top + 1 + (int)i,
			   screen->view.events.items[screen->first_row[PANE_EVENTS] + i]);
}

/* Each pane gets a useful minimum of rows. Most of the others go to the pane in focus. */
static void share_rows(const struct screen *screen, int rows, int heights[PANES])
{
	static const int least[PANES] = { 5, 3, 2 };
	size_t flows = MIN(screen->view.flows.count, (size_t)rows);
	int wanted[PANES] = { grid_height(screen), 2 + (int)flows,
			      1 + (int)MAX(screen->view.events.count, 1) };

	for (int pane = 0; pane < PANES; pane++)
		rows -= heights[pane] = MIN(least[pane], wanted[pane]);
	for (int before = 0; rows > 0 && rows != before;) {
		before = rows;
		for (int turn = 0; turn < PANES; turn++) {
			int pane = ((int)screen->pane + turn) % PANES;
			int more = turn ? 1 : 6;

			more = MIN(more, wanted[pane] - heights[pane]);
			more = MIN(more, rows);
			heights[pane] += more;
			rows -= more;
		}
	}
}

static void draw_overview(struct screen *screen)
{
	int row = draw_findings(screen, 1), heights[PANES];

	share_rows(screen, screen->terminal.rows - 1 - row, heights);
	grid_draw(screen, (struct band){ row, heights[PANE_PATHS] });
	row += heights[PANE_PATHS];
	draw_flows(screen, (struct band){ row, heights[PANE_FLOWS] });
	draw_events(screen, (struct band){ row + heights[PANE_FLOWS], heights[PANE_EVENTS] });
}

static void draw_help(struct screen *screen)
{
	static const char *const help[] = {
		"arrows, hjkl  move; Page Up and Page Down go further, Home goes to the worst",
		"Enter         open the path under the cursor; Esc goes back",
		"Tab           go to the next pane, which gets more room",
		"s             sort paths by state, loss, RTT, name; flows by rate, bytes, marks",
		"/             show only what has this text, or paths that are lossy or down",
		"r             show the history of RTT, or of loss",
		"z             zoom out to one character a path, or in",
		"p             pause, or go on",
		"",
		"A row is one of this node's ports, and a column is where a path turns round.",
		"A cell has the loss and the RTT floor of the window, after ! if the path is",
		"lossy now or X if it is down. Under them is a character for each second: a dot",
		"if all was well, X if nothing returned, and otherwise a bar that rises with",
		"loss (any, 0.3%, 1%, 3%, 10%) or with RTT (1.25, 1.5, 2, 4, 8 times its least).",
	};

	for (size_t i = 0; i < ARRAY_SIZE(help); i++)
		put_line(screen, 1 + (int)i, COLOUR_NONE, "%s", help[i]);
}

void screen_draw(struct screen *screen)
{
	struct terminal *terminal = &screen->terminal;
	uint32_t cursor = screen_cursor(screen);

	/* The open path has left the plan, or no longer passes the filter. */
	if (screen->mode == MODE_PATH &&
	    (cursor == NONE || screen->view.paths.items[cursor]->path->slot != screen->slot))
		screen->mode = MODE_OVERVIEW;
	terminal_begin(terminal);
	if (terminal->rows < LEAST_ROWS || terminal->columns < LEAST_COLUMNS) {
		put_line(screen, 0, COLOUR_NONE, "Too small: %dx%d needed", LEAST_COLUMNS,
			 LEAST_ROWS);
	} else {
		draw_head(screen);
		if (screen->mode == MODE_HELP)
			draw_help(screen);
		else if (screen->mode == MODE_PATH)
			path_draw(screen, screen->view.paths.items[cursor]);
		else
			draw_overview(screen);
		draw_foot(screen);
	}
	terminal_end(terminal);
}
