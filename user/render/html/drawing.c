// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The fabric: whole if it is small, and otherwise its planes and what lies around each finding. */
#include <string.h>

#include "user/analysis/describe.h"
#include "user/render/html/scene.h"

#define WHOLE_WIDTH 1040
#define WHOLE_ROW 32
#define WHOLE_EDGES 400
#define INCASTS_OVERLAID 3
#define PLANES_SHOWN 128
#define CLOSE_WIDTH 480
#define CLOSE_ROW 5
#define CLOSE_UPS 24
#define CLOSE_PATHS 2

static uint32_t add_node(const struct fabric *fabric, struct scene *scene, const char *port)
{
	const char *name = arena_text(&scene->arena, port, strcspn(port, ":"));
	uint32_t node = fabric_find_node(fabric, name);
	enum tier tier = fabric_tier(fabric, name);

	return scene_add(scene, name,
			 (struct scene_node){
				 .row = (int)tier,
				 .group = node == NONE ? NONE : fabric->plane_of[node],
				 .finding = fabric_node_finding(fabric, name),
				 .is_host = tier == TIER_HOST,
			 });
}

/* Returns NULL if the scene has the edge already. */
static struct scene_edge *add_edge(const struct fabric *fabric, struct scene *scene,
				   const struct link_name *name)
{
	const char *title = arena_printf(&scene->arena, "%s - %s", name->ends[0], name->ends[1]);
	uint32_t from = add_node(fabric, scene, name->ends[0]);
	uint32_t to = add_node(fabric, scene, name->ends[1]);

	vec_for_each(edge, &scene->edges)
		if (!strcmp(edge->title, title))
			return NULL;
	return vec_push(&scene->edges,
			{ .from = from, .to = to, .kind = EDGE_UNKNOWN, .title = title });
}

static const char *fault_label(const struct finding *finding, struct arena *arena)
{
	if (finding->ambiguous && !finding->beyond)
		return "maybe";
	if (finding->extra_rtt_ns)
		return arena_printf(arena, "+%s",
				    format_duration((uint64_t)finding->extra_rtt_ns).text);
	if (finding->harm == 1)
		return "down";
	return finding->harm ? arena_strdup(arena, format_percent(finding->harm).text) : NULL;
}

/* Adds a link or an unknown segment to the scene, and ignores other parts. */
static void add_part(const struct fabric *fabric, struct scene *scene, uint32_t part)
{
	enum part_kind kind = fabric->fleet->parts.items[part].kind;
	struct scene_edge *edge;
	struct link_name name;
	struct link_health health;

	if (kind != PART_LINK && kind != PART_SEGMENT)
		return;
	name = part_name(fabric->fleet, part);
	edge = add_edge(fabric, scene, &name);
	if (!edge)
		return;
	health = fabric_link_health(fabric, part);
	if (health.own) {
		edge->kind = EDGE_FAULT;
		edge->finding = health.finding;
		edge->label =
			fault_label(&fabric->report->findings.items[health.finding], &scene->arena);
	} else if (kind == PART_LINK && health.known && health.loss < 1) {
		edge->kind = EDGE_LINK;
	}
}

/* Adds the whole fabric to the scene. Returns false if it is too large to be legible. */
static bool add_whole(const struct fabric *fabric, struct scene *scene)
{
	const struct report *report = fabric->report;

	if (fabric->fleet->nodes.count > (size_t)WHOLE_ROW * TIER_TOP ||
	    report->unknown.count > WHOLE_EDGES)
		return false;
	for (uint32_t part = 0; part < fabric->fleet->parts.count; part++) {
		add_part(fabric, scene, part);
		if (scene->edges.count > WHOLE_EDGES)
			return false;
	}
	vec_for_each(unknown, &report->unknown)
		if (unknown->unprobed)
			add_edge(fabric, scene, &unknown->link);
	for (int row = 0; row < SCENE_ROWS; row++)
		if (scene_row_count(scene, row) > WHOLE_ROW)
			return false;
	return true;
}

static bool has_place_for(const struct fabric *fabric, const struct scene *scene, uint32_t link)
{
	for (int end = 0; end < 2; end++) {
		uint32_t node = part_node(fabric->fleet, link, end);

		if (scene_find(scene, fabric_node_name(fabric, node)) == NONE &&
		    scene_row_count(scene, fabric->tiers[node]) >= CLOSE_ROW)
			return false;
	}
	return scene->edges.count < (size_t)CLOSE_ROW * CLOSE_ROW;
}

/* Adds some of a node's links, the faulty ones first, and notes how many it has in all. */
static void add_neighbours(const struct fabric *fabric, struct scene *scene, uint32_t id)
{
	uint32_t node = fabric_find_node(fabric, names_text(&scene->names, id));
	const struct fleet *fleet = fabric->fleet;
	size_t count, drawn = 0;

	if (node == NONE)
		return;
	for (int faulty = 1; faulty >= 0; faulty--)
		for_each_link_of(link, fleet, node)
			if ((fabric->part_findings[*link] != NONE) == faulty &&
			    has_place_for(fabric, scene, *link))
				add_part(fabric, scene, *link);
	vec_for_each(edge, &scene->edges)
		drawn += edge->from == id || edge->to == id;
	count = fleet->node_starts[node + 1] - fleet->node_starts[node];
	if (drawn < count)
		scene->nodes.items[id].note = arena_printf(&scene->arena, "%zu of %s links", drawn,
							   format_count(count).text);
}

static void add_surroundings(const struct fabric *fabric, struct scene *scene,
			     const struct finding *finding)
{
	uint32_t paths[CLOSE_PATHS];
	size_t count = fabric_worst_paths(fabric, finding, paths, CLOSE_PATHS), suspects;
	AUTO_VEC_FREE ids_t parts = {};

	if (finding->node)
		add_node(fabric, scene, finding->node);
	fabric_parts_of(fabric, finding, &parts);
	vec_for_each(part, &parts)
		if (has_place_for(fabric, scene, *part))
			add_part(fabric, scene, *part);
	suspects = scene->nodes.count;
	for (size_t i = 0; i < count; i++)
		for_each_crossing(step, fabric->fleet, paths[i])
			add_part(fabric, scene, step->id);
	for (uint32_t id = 0; id < suspects; id++)
		add_neighbours(fabric, scene, id);
}

static void draw_close_ups(struct page *page)
{
	size_t count = page->report->findings.count, drawn = 0;
	uint32_t id = 0;

	emit(page, "<div class=pair>");
	for (; id < count && drawn < CLOSE_UPS && markup_has_room(&page->to); id++) {
		const struct finding *finding = page_finding(page, id);
		AUTO_SCENE struct scene scene = {};

		add_surroundings(&page->fabric, &scene, finding);
		if (!scene.edges.count)
			continue;
		drawn++;
		emit(page, "<figure class=card><figcaption>");
		emit_badge(page, id);
		emit(page, " %.160s</figcaption>", finding->message);
		scene_draw(&scene, page, CLOSE_WIDTH, finding->message);
		emit(page, "</figure>\n");
	}
	emit(page, "</div>");
	emit_rest(page, count - id, "findings are not drawn");
}

static void draw_planes(struct page *page)
{
	const struct fabric *fabric = &page->fabric;
	size_t shown = MIN(fabric->planes.count, PLANES_SHOWN);

	emit(page, "<div class=planes>\n");
	for (const struct plane *plane = fabric->planes.items;
	     plane && plane < fabric->planes.items + shown; plane++) {
		emit(page, "<div class=\"card %s\"><b>%.40s</b> ",
		     plane->findings ? level_name(page_finding(page, plane->worst)->level) : "",
		     plane->name);
		if (plane->findings)
			emit_badge(page, plane->worst);
		if (plane->findings > 1)
			emit(page, " +%s", format_count(plane->findings - 1).text);
		emit(page, "<small>%zu leaves × %zu spines<br>%s links</small></div>\n",
		     plane->leaves.count, plane->spines.count, format_count(plane->links).text);
	}
	emit(page, "</div>");
	emit_rest(page, fabric->planes.count - shown, "planes");
}

static void write_legend(struct page *page, bool flows)
{
	static const char *const keys[][2] = {
		{ "link", "link" },
		{ "link unknown", "health or route unknown" },
		{ "link fault fail", "failure" },
		{ "link fault warn", "warning" },
		{ "flow", "incast flow" },
	};

	emit(page, "<p class=legend>");
	for (size_t i = 0; i < ARRAY_SIZE(keys) - !flows; i++)
		emit(page,
		     "<span><svg viewBox=\"0 0 34 14\"><path class=\"%s\" stroke-width=\"3\" d=\"M0 7H34\"/>"
		     "<path class=arrow d=\"%s\"/></svg>%s</span>",
		     keys[i][0], i == ARRAY_SIZE(keys) - 1 ? "M11 1L24 7L11 13z" : "", keys[i][1]);
	emit(page, "</p>\n");
}

void drawing_section(struct page *page)
{
	const incasts_t *incasts = &page->report->incasts;
	AUTO_SCENE struct scene scene = {};

	if (!add_whole(&page->fabric, &scene)) {
		emit(page,
		     "<p class=dim>Too large to draw whole. Here is what lies around each finding, and its planes.</p>");
		if (page->report->findings.count) {
			draw_close_ups(page);
			write_legend(page, false);
		}
		draw_planes(page);
		return;
	}
	if (!scene.edges.count) {
		emit(page, "<p class=dim>No link is known.</p>\n");
		return;
	}
	for (size_t i = 0; i < MIN(incasts->count, INCASTS_OVERLAID); i++)
		incast_overlay(&incasts->items[i], &scene);
	emit(page, "<figure class=card>");
	scene_draw(&scene, page, WHOLE_WIDTH, "The fabric, with its faults and incasts");
	write_legend(page, incasts->count);
	emit(page, "</figure>\n");
}
