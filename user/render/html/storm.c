// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The spread of a pause storm: its root on the left, and a column for each step away from it. */
#include "user/render/html/page.h"

#define COLUMNS 7
#define ROWS 8
#define BOX_WIDTH 150.0
#define BOX_HEIGHT 22.0
#define COLUMN_WIDTH 182.0
#define ROW_HEIGHT 28.0

struct place {
	uint32_t column, row; /* the row may be past those that are drawn */
	uint32_t parent;      /* the victim that it waits on, or NONE */
};

static double x_of(const struct place *place)
{
	return 2 + COLUMN_WIDTH * place->column;
}

static double y_of(const struct place *place)
{
	return 2 + ROW_HEIGHT * place->row;
}

/* Victims come nearest first, so each one's parent has its place already, except in a cycle. */
static void place_victims(const struct finding *finding, struct place *places, uint32_t *heights)
{
	CLEANUP(names_free) struct names seen = {};

	for (size_t i = 0; i < finding->victim_count; i++) {
		const char *next = finding->victims[i].waits_on;
		uint32_t parent = next ? names_find(&seen, next, strlen(next)) : NONE;
		uint32_t column = parent == NONE ? 1 : MIN(places[parent].column + 1, COLUMNS - 1);

		/* The root of a deadlock is the first of its victims too. */
		if (!i && finding->kind == KIND_pause_deadlock)
			column = 0;
		places[i] = (struct place){ column, heights[column]++, parent };
		names_add(&seen, finding->victims[i].port, strlen(finding->victims[i].port));
	}
}

static void draw_box(struct page *page, const struct place *place, const char *name, int shade,
		     const char *figure)
{
	const char *ink = shade > 3 ? "card" : "ink";

	emit(page,
	     "<g><title>%.80s</title><rect x=%f y=%f width=%f height=%f rx=4 style=\"fill:var(--l%d)\"/>"
	     "<text class=start x=%f y=%f style=\"fill:var(--%s)\">%.16s</text>"
	     "<text x=%f y=%f style=\"text-anchor:end;fill:var(--%s)\">%s</text></g>",
	     name, x_of(place), y_of(place), BOX_WIDTH, BOX_HEIGHT, shade, x_of(place) + 5,
	     y_of(place) + 15, ink, name, x_of(place) + BOX_WIDTH - 4, y_of(place) + 15, ink,
	     figure);
}

static void draw_victim(struct page *page, const struct finding *finding,
			const struct place *places, size_t index)
{
	static const struct place root;
	const struct pause_victim *victim = &finding->victims[index];
	const struct place *place = &places[index];
	const struct place *parent = place->parent == NONE ? &root : &places[place->parent];
	bool followed = place->parent != NONE || !victim->waits_on;

	if (place->row >= ROWS)
		return;
	if (place->column > parent->column)
		emit(page, "<path class=\"link%s\" d=\"M%f %fL%f %f\"/>",
		     followed ? "" : " unknown", x_of(parent) + BOX_WIDTH,
		     2 + ROW_HEIGHT * MIN(parent->row, ROWS) + BOX_HEIGHT / 2, x_of(place),
		     y_of(place) + BOX_HEIGHT / 2);
	draw_box(page, place, victim->port, 1 + (int)(3.99 * victim->paused),
		 arena_printf(&page->arena, "%s%.0f%%", victim->at_most ? "≤" : "",
			      100 * victim->paused));
}

void storm_figure(struct page *page, const struct finding *finding)
{
	AUTO_FREE struct place *places = xcalloc(finding->victim_count + 1, sizeof(*places));
	uint32_t heights[COLUMNS] = {}, columns = 1, rows = 1;
	double width;

	if (!finding->victim_count)
		return;
	place_victims(finding, places, heights);
	for (uint32_t column = 0; column < COLUMNS; column++) {
		columns = heights[column] ? column + 1 : columns;
		rows = MAX(rows, MIN(heights[column], ROWS + 1));
	}
	width = COLUMN_WIDTH * (columns - 1) + BOX_WIDTH + 4;
	emit(page,
	     "<figure class=\"wide storm\"><svg viewBox=\"0 0 %f %f\" role=img aria-label=\"The ports that wait for the root\" "
	     "style=\"max-width:%fpx;min-width:%fpx;margin:6px 0 0\">",
	     width, ROW_HEIGHT * rows, width, 0.7 * width);
	if (!heights[0])
		draw_box(page, &(struct place){},
			 finding->unlocated ? "not in view" : finding->port, 5, "root");
	for (size_t i = 0; i < finding->victim_count; i++)
		draw_victim(page, finding, places, i);
	for (uint32_t column = 0; column < COLUMNS; column++)
		if (heights[column] > ROWS)
			emit(page, "<text class=\"start dim\" x=%f y=%f>and %s more</text>",
			     7 + COLUMN_WIDTH * column, ROW_HEIGHT * ROWS + 17,
			     format_count(heights[column] - ROWS).text);
	emit(page,
	     "</svg></figure><p class=legend>Each port waits for the one on its left, and is paused for the share of the time shown.</p>");
}
