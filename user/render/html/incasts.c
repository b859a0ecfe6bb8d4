// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Each incast: its figures, and its flows along their paths. */
#include <math.h>
#include <string.h>

#include "maps/address.h"
#include "user/render/html/scene.h"
#include "user/render/text/incast.h"

#define INCASTS_OPEN 3
#define INCASTS_SHOWN 40
#define FLOWS_DRAWN 16
#define SOURCES_DRAWN 8
#define ROWS_SHOWN 12
#define NICS_SHOWN 10
#define FUNNEL_WIDTH 440

/* The nodes that a flow passes. */
struct flow_route {
	const char *names[SCENE_ROWS];
	bool seen[SCENE_ROWS]; /* the flow was seen to come straight from the node before */
	int len;
	double bps;
};

typedef VEC(struct flow_route) routes_t;

static const char *name_or_address(const char *name, const union fp_addr *address,
				   struct arena *arena)
{
	return name ? name : arena_strdup(arena, format_address(address).text);
}

/* An incast that a host saw on its own port goes to that host. Otherwise the name may be NULL. */
static const char *destination_name(const struct incast *incast)
{
	if (incast->destination_node)
		return incast->destination_node;
	return incast->seen_by <= SAMPLE_SOURCE_PORT ? incast->node : NULL;
}

static const char *host_name(const struct incast *incast, const union fp_addr *address,
			     struct arena *arena)
{
	const char *name = NULL;

	if (addr_equal(address, &incast->destination))
		name = destination_name(incast);
	for (size_t i = 0; i < incast->source_count && !name; i++)
		if (addr_equal(address, &incast->sources[i].address))
			name = incast->sources[i].node;
	return name_or_address(name, address, arena);
}

static void pass(struct flow_route *route, const char *name, bool seen)
{
	if (route->len == SCENE_ROWS || (route->len && !strcmp(route->names[route->len - 1], name)))
		return;
	route->seen[route->len] = seen;
	route->names[route->len++] = name;
}

static struct flow_route route_of(const struct incast *incast, const struct incast_flow *flow,
				  struct arena *arena)
{
	struct flow_route route = { .bps = fmax(flow->bps, 1) };
	const char *place = incast->seen_by >= SAMPLE_SOURCE_MIRROR ?
				    name_or_address(incast->node, &incast->agent, arena) :
				    NULL;
	bool reached = false;

	pass(&route, host_name(incast, &flow->source, arena), false);
	for (size_t i = 0; i < MIN(flow->hop_count, SCENE_ROWS - 3); i++) {
		const struct incast_hop *hop = &flow->hops[i];
		const char *name = name_or_address(hop->node, &hop->agent, arena);

		pass(&route, name,
		     hop->from_node ? !strcmp(hop->from_node, route.names[route.len - 1]) :
				      !i || flow->hops[i - 1].ttl == hop->ttl + 1);
		reached |= place && !strcmp(name, place);
	}
	if (place && !reached)
		pass(&route, place, false);
	pass(&route, host_name(incast, &flow->destination, arena), place && !incast->collision);
	return route;
}

/* Takes the largest flows of the largest sources. A source with no known flow is drawn as one. */
static void find_routes(const struct incast *incast, struct arena *arena, routes_t *routes)
{
	size_t sources = MIN(incast->source_count, SOURCES_DRAWN);

	for (const struct incast_source *source = incast->sources; sources--; source++) {
		struct incast_flow whole = { source->address, incast->destination,
					     .bps = source->bps };
		size_t before = routes->count;

		for (size_t i = 0; i < incast->flow_count; i++)
			if (addr_equal(&incast->flows[i].source, &source->address) &&
			    !flow_is_bystander(incast, &incast->flows[i]) &&
			    (routes->count == before || routes->count < FLOWS_DRAWN))
				vec_push(routes, route_of(incast, &incast->flows[i], arena));
		if (routes->count == before)
			vec_push(routes, route_of(incast, &whole, arena));
	}
}

/* Flows between the same two nodes are one line, as wide as their sum. */
static void add_flow(struct scene *scene, const struct flow_route *route, int step, bool labelled)
{
	uint32_t from = scene_find(scene, route->names[step - 1]),
		 to = scene_find(scene, route->names[step]);
	enum edge_kind kind = route->seen[step] ? EDGE_FLOW : EDGE_UNSEEN_FLOW;
	struct scene_edge *flow = NULL;

	if (from == NONE || to == NONE)
		return;
	vec_for_each(edge, &scene->edges)
		if (edge->from == from && edge->to == to && edge->kind == kind)
			flow = edge;
	if (!flow)
		flow = vec_push(&scene->edges, { from, to, kind });
	flow->bps += route->bps;
	flow->title = arena_printf(&scene->arena, "%s to %s: %s", route->names[step - 1],
				   route->names[step], format_speed(flow->bps).text);
	if (labelled)
		flow->label = arena_strdup(&scene->arena, format_speed(flow->bps).text);
}

static void add_flows(const struct incast *incast, const routes_t *routes, struct scene *scene,
		      bool labelled)
{
	vec_for_each(route, routes)
		for (int step = 1; step < route->len; step++)
			add_flow(scene, route, step, labelled);
	if (incast->collision)
		scene_mark_target(scene,
				  name_or_address(incast->node, &incast->agent, &scene->arena),
				  "collision");
	else
		scene_mark_target(scene, host_name(incast, &incast->destination, &scene->arena),
				  "incast");
}

void incast_overlay(const struct incast *incast, struct scene *scene)
{
	AUTO_VEC_FREE routes_t routes = {};

	find_routes(incast, &scene->arena, &routes);
	add_flows(incast, &routes, scene, false);
}

const char *incast_title(const struct incast *incast, struct arena *arena)
{
	const char *place = incast_place_text(incast, arena);

	if (incast->collision)
		return arena_printf(arena, "Collision at %s", place ? place : "a switch");
	return arena_printf(arena, "Incast to %s%s%s",
			    host_name(incast, &incast->destination, arena), place ? " at " : "",
			    place ? place : "");
}

/* Sources are at the top, and a node's row is its greatest distance from the destination. */
static void draw_funnel(struct page *page, const struct incast *incast)
{
	AUTO_SCENE struct scene scene = {};
	AUTO_VEC_FREE routes_t routes = {};

	find_routes(incast, &scene.arena, &routes);
	vec_for_each(route, &routes)
		for (int step = 0; step < route->len; step++) {
			uint32_t id = scene_add(
				&scene, route->names[step],
				(struct scene_node){ .finding = fabric_node_finding(
							     &page->fabric, route->names[step]),
						     .is_host = !step || step == route->len - 1 });

			scene.nodes.items[id].row =
				MAX(scene.nodes.items[id].row, route->len - 1 - step);
		}
	add_flows(incast, &routes, &scene, routes.count <= SOURCES_DRAWN / 2);
	if (routes.count)
		scene_draw(&scene, page, FUNNEL_WIDTH, incast_title(incast, &scene.arena));
}

static void list_sources(struct page *page, const struct incast *incast)
{
	size_t shown = MIN(incast->source_count, ROWS_SHOWN);

	emit(page, "<table class=list><tr><th>Source<th>Node<th class=n>Rate<th class=n>Error\n");
	for (size_t i = 0; i < shown; i++) {
		const struct incast_source *source = &incast->sources[i];

		emit(page, "<tr><td>%s<td>%.60s<td class=n>%s<td class=n>± %s\n",
		     format_address(&source->address).text, source->node ? source->node : "-",
		     format_speed(source->bps).text, format_speed(source->error_bps).text);
	}
	emit(page, "</table>");
	emit_rest(page, incast->source_count - shown, "sources");
}

static void list_flows(struct page *page, const struct incast *incast)
{
	size_t shown = MIN(incast->flow_count, ROWS_SHOWN);

	if (!shown)
		return;
	emit(page,
	     "<table class=list><tr><th>Flow, and the ports that it enters<th class=n>Rate\n");
	for (const struct incast_flow *flow = incast->flows; flow < incast->flows + shown; flow++)
		emit(page,
		     "<tr><td>%.60s to %.60s, QP %s%s<br><span class=dim>%.300s</span><td class=n>%s\n",
		     host_name(incast, &flow->source, &page->arena),
		     host_name(incast, &flow->destination, &page->arena),
		     arena_printf(&page->arena, "0x%06llx", (unsigned long long)flow->qp),
		     flow_is_bystander(incast, flow) ? ", a bystander" : "",
		     incast_hops_text(flow, &page->arena), format_speed(flow->bps).text);
	emit(page, "</table>");
	emit_rest(page, MAX(incast->flows_in_all, incast->flow_count) - shown, "flows");
}

static void write_incast(struct page *page, const struct incast *incast, bool open)
{
	const char *symptoms[INCAST_SYMPTOMS];
	size_t count = incast_symptoms(incast, &page->arena, symptoms);

	emit(page,
	     "<details class=\"card incast\"%s><summary><b>%.160s</b>: %s, for %s%s from %s</summary>"
	     "<div class=pair><div>\n",
	     open ? " open" : "", incast_title(incast, &page->arena),
	     incast_load_text(incast, &page->arena),
	     format_duration((uint64_t)MIN(incast->duration_ms * FP_NS_PER_MS, 1e19)).text,
	     incast->ongoing ? " so far" : "", format_time(incast->time_ms).text);
	draw_funnel(page, incast);
	emit(page, "</div><div class=wide>");
	list_sources(page, incast);
	list_flows(page, incast);
	for (size_t i = 0; i < count; i++)
		emit(page, "<p>%s</p>", symptoms[i]);
	emit(page,
	     "<p class=dim>Seen by: %s. A dotted flow is one whose route no switch sampled.</p>",
	     sample_source_name(incast->seen_by));
	emit(page, "</div></div></details>\n");
}

static void list_nics(struct page *page, const nics_t *nics, const char *role)
{
	if (!nics->count)
		return;
	emit(page, "<p><b>%s %s%s of congestion, by the NICs' counters:</b> ",
	     format_count(nics->count).text, role, plural(nics->count));
	for (size_t i = 0; i < MIN(nics->count, NICS_SHOWN); i++)
		emit(page, "%s%.60s %.60s", i ? ", " : "", nics->items[i].node,
		     nics->items[i].device);
	emit(page, "%s</p>\n", nics->count > NICS_SHOWN ? ", …" : "");
}

void incasts_section(struct page *page)
{
	const incasts_t *incasts = &page->report->incasts;
	size_t shown = 0;

	if (!incasts->count)
		emit(page, "<p class=dim>No incast is on record.</p>\n");
	for (; shown < MIN(incasts->count, INCASTS_SHOWN) && markup_has_room(&page->to); shown++)
		write_incast(page, &incasts->items[shown], shown < INCASTS_OPEN);
	emit_rest(page, incasts->count - shown, "incasts; --json lists them all");
	list_nics(page, &page->report->nic_roles.victims, "victim");
	list_nics(page, &page->report->nic_roles.contributors, "contributor");
}
