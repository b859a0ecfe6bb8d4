// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/render/html/scene.h"

#include <math.h>
#include <string.h>

/* Pixels. Nothing can measure text here, so a character is taken to be of average width. */
#define CHARACTER 7.4
#define NODE_HEIGHT 26
#define NODE_GAP 10
#define ROW_HEIGHT 92
#define MARGIN 34
#define ARC 56
#define FLOW_OFFSET 5
#define LABEL_CHARACTERS 24

struct point {
	double x, y;
};

struct placing {
	uint32_t node, group;
	double pull;
	const char *name;
};

uint32_t scene_find(const struct scene *scene, const char *name)
{
	return names_find(&scene->names, name, strlen(name));
}

uint32_t scene_add(struct scene *scene, const char *name, struct scene_node node)
{
	uint32_t id = names_add(&scene->names, name, strlen(name));

	if (id == scene->nodes.count)
		vec_push(&scene->nodes, node);
	return id;
}

void scene_mark_target(struct scene *scene, const char *name, const char *note)
{
	uint32_t id = scene_find(scene, name);

	if (id == NONE)
		return;
	scene->nodes.items[id].is_target = true;
	scene->nodes.items[id].note = note;
}

size_t scene_row_count(const struct scene *scene, int row)
{
	size_t count = 0;

	vec_for_each(node, &scene->nodes)
		count += node->row == row;
	return count;
}

void scene_free(struct scene *scene)
{
	names_free(&scene->names);
	vec_free(&scene->nodes);
	vec_free(&scene->edges);
	arena_free(&scene->arena);
}

/* The mean position of the node's neighbours that have been placed already. */
static double pull_on(const struct scene *scene, uint32_t node)
{
	double sum = 0, count = 0;

	vec_for_each(edge, &scene->edges) {
		double x = scene->nodes.items[edge->from == node ? edge->to : edge->from].x;

		if ((edge->from == node || edge->to == node) && x) {
			sum += x;
			count++;
		}
	}
	return count ? round(sum / count) : 0;
}

static int left_to_right(const void *first, const void *second)
{
	const struct placing *a = first, *b = second;

	if (a->group != b->group)
		return COMPARE(a->group, b->group);
	return a->pull != b->pull ? COMPARE(a->pull, b->pull) : strverscmp(a->name, b->name);
}

/* Hosts follow their switches. Switches go by name, which is how people look for them. */
static void place_row(struct scene *scene, int row, double width)
{
	AUTO_VEC(struct placing) order = {};

	for (uint32_t id = 0; id < scene->nodes.count; id++)
		if (scene->nodes.items[id].row == row)
			vec_push(&order, { id, scene->nodes.items[id].group,
					   scene->nodes.items[id].is_host ? pull_on(scene, id) : 0,
					   names_text(&scene->names, id) });
	vec_sort(&order, left_to_right);
	for (size_t i = 0; i < order.count; i++)
		scene->nodes.items[order.items[i].node].x =
			width * ((double)i + 0.5) / (double)order.count;
}

static double text_width(const char *text)
{
	size_t length = markup_length(text);

	return CHARACTER * (double)MIN(length, LABEL_CHARACTERS + 1) + 14;
}

/* The room that curves within a row take beyond it. */
static double arc_room(const struct scene *scene, int row)
{
	vec_for_each(edge, &scene->edges)
		if (scene->nodes.items[edge->from].row == row &&
		    scene->nodes.items[edge->to].row == row)
			return ARC;
	return 0;
}

/* Places every node, and returns the size of the drawing. */
static struct point lay_out(struct scene *scene, double least_width)
{
	struct point size = { least_width, MARGIN - ROW_HEIGHT };
	double tops[SCENE_ROWS];

	for (int row = SCENE_ROWS; row--;) {
		size.y += scene_row_count(scene, row) ? ROW_HEIGHT : 0;
		size.y += row ? arc_room(scene, row) : 0;
		tops[row] = size.y;
	}
	for (uint32_t id = 0; id < scene->nodes.count; id++) {
		struct scene_node *node = &scene->nodes.items[id];

		node->y = tops[node->row];
		node->width = text_width(names_text(&scene->names, id));
		size.x = fmax(size.x,
			      (node->width + NODE_GAP) * (double)scene_row_count(scene, node->row));
	}
	for (int row = 1; row <= SCENE_ROWS; row++)
		place_row(scene, row % SCENE_ROWS, size.x);
	size.y += MARGIN + NODE_HEIGHT / 2.0 + arc_room(scene, 0);
	return size;
}

/* A quadratic curve, which is straight between rows and bows within one. */
static void trace(const struct scene *scene, const struct scene_edge *edge, struct point curve[3])
{
	const struct scene_node *from = &scene->nodes.items[edge->from],
				*to = &scene->nodes.items[edge->to];
	double toward = COMPARE(to->y, from->y) * NODE_HEIGHT / 2.0;
	/* A flow is drawn beside its link, so that a fault there still shows. */
	double aside = edge->bps ? FLOW_OFFSET * COMPARE(toward, 0) : 0;
	double outward = from->row ? -1 : 1;
	double bow = outward * fmin(ARC / 2.0 + fabs(to->x - from->x) / 5, 2 * ARC);
	double rim = outward * NODE_HEIGHT / 2;

	curve[0] = (struct point){ from->x + aside, from->y + (toward ? toward : rim) };
	curve[2] = (struct point){ to->x + aside, to->y - (toward ? toward : -rim) };
	curve[1] = (struct point){ (curve[0].x + curve[2].x) / 2,
				   (curve[0].y + curve[2].y) / 2 + (toward ? 0 : bow) };
}

static struct point along(const struct point curve[3], double t)
{
	double a = (1 - t) * (1 - t), b = 2 * t * (1 - t), c = t * t;

	return (struct point){ a * curve[0].x + b * curve[1].x + c * curve[2].x,
			       a * curve[0].y + b * curve[1].y + c * curve[2].y };
}

static void draw_arrow(struct page *page, const struct point curve[3])
{
	struct point at = along(curve, 0.7), next = along(curve, 0.71);

	emit(page,
	     "<path class=arrow d=\"M-7-7L8 0L-7 7z\" transform=\"translate(%f %f) rotate(%f)\"/>",
	     at.x, at.y, atan2(next.y - at.y, next.x - at.x) * 180 / M_PI);
}

static void draw_edge(const struct scene *scene, struct page *page, const struct scene_edge *edge,
		      double most_bps)
{
	static const char *const classes[EDGE_KINDS] = { "link", "link unknown", "flow",
							 "flow unseen", "link fault" };
	struct point curve[3];

	trace(scene, edge, curve);
	emit(page, "<path class=\"%s%s%s\" d=\"M%f %fQ%f %f %f %f\"", classes[edge->kind],
	     edge->kind == EDGE_FAULT ? " " : "",
	     edge->kind == EDGE_FAULT ? level_name(page_finding(page, edge->finding)->level) : "",
	     curve[0].x, curve[0].y, curve[1].x, curve[1].y, curve[2].x, curve[2].y);
	if (edge->bps)
		emit(page, " stroke-width=\"%f\"", 1.5 + 4.5 * edge->bps / most_bps);
	emit(page, "><title>%.160s</title></path>\n", edge->title);
	if (edge->bps)
		draw_arrow(page, curve);
}

static void draw_tag(struct page *page, struct point at, uint32_t finding, const char *label)
{
	enum level level = page_finding(page, finding)->level;
	const char *text = arena_printf(&page->arena, "%s %u%s%s", level_sign(level), finding + 1,
					label ? " · " : "", label ? label : "");
	double width = text_width(text);

	emit(page, "<a href=\"#%s\"", finding_anchor(page, finding));
	emit(page,
	     " class=\"tag %s\"><rect x=\"%f\" y=\"%f\" width=\"%f\" height=\"18\" rx=\"9\"/>"
	     "<text x=\"%f\" y=\"%f\">%s</text></a>\n",
	     level_name(level), at.x - width / 2, at.y - 9, width, at.x, at.y + 4, text);
}

static void draw_label(const struct scene *scene, struct page *page, const struct scene_edge *edge)
{
	struct point curve[3], at;

	trace(scene, edge, curve);
	at = along(curve, 0.36);
	if (edge->kind == EDGE_FAULT)
		draw_tag(page, at, edge->finding, edge->label);
	else if (edge->label)
		emit(page, "<text class=note x=\"%f\" y=\"%f\">%.24s</text>\n", at.x, at.y + 4,
		     edge->label);
}

static const char *node_class(const struct page *page, const struct scene_node *node)
{
	if (node->finding != NONE)
		return level_name(page_finding(page, node->finding)->level);
	return node->is_target ? "target" : "";
}

static void draw_node(struct page *page, const struct scene_node *node, const char *name)
{
	emit(page,
	     "<g class=\"node %s\"><title>%.160s</title>"
	     "<rect x=\"%f\" y=\"%f\" width=\"%f\" height=\"%d\" rx=\"%d\"/>"
	     "<text x=\"%f\" y=\"%f\">%.24s</text></g>\n",
	     node_class(page, node), name, node->x - node->width / 2, node->y - NODE_HEIGHT / 2.0,
	     node->width, NODE_HEIGHT, node->is_host ? NODE_HEIGHT / 2 : 3, node->x, node->y + 4,
	     name);
	if (node->finding != NONE)
		draw_tag(page, (struct point){ node->x, node->y - NODE_HEIGHT + 4 }, node->finding,
			 NULL);
	if (node->note)
		emit(page, "<text class=note x=\"%f\" y=\"%f\">%.40s</text>\n", node->x,
		     node->y + NODE_HEIGHT + 2, node->note);
}

void scene_draw(struct scene *scene, struct page *page, double width, const char *about)
{
	struct point size = lay_out(scene, width);
	double most_bps = 0;

	vec_for_each(edge, &scene->edges)
		most_bps = fmax(most_bps, edge->bps);
	emit(page,
	     "<div class=wide><svg role=img aria-label=\"%.200s\" viewBox=\"0 0 %.0f %.0f\" "
	     "style=\"min-width:%.0fpx;max-width:%.0fpx\">\n",
	     about, size.x, size.y, 0.65 * size.x, size.x);
	for (enum edge_kind kind = 0; kind < EDGE_KINDS; kind++)
		vec_for_each(edge, &scene->edges)
			if (edge->kind == kind)
				draw_edge(scene, page, edge, most_bps);
	for (uint32_t id = 0; id < scene->nodes.count; id++)
		draw_node(page, &scene->nodes.items[id], names_text(&scene->names, id));
	vec_for_each(edge, &scene->edges)
		draw_label(scene, page, edge);
	emit(page, "</svg></div>\n");
}
