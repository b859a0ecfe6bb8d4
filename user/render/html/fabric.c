// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Puts findings in their places, and reads single links off the paths that cross them. */
#include "user/render/html/fabric.h"

#include <string.h>

uint32_t fabric_find_node(const struct fabric *fabric, const char *name)
{
	return names_find(&fabric->fleet->node_names, name, strcspn(name, ":"));
}

uint32_t fabric_node_finding(const struct fabric *fabric, const char *name)
{
	uint32_t id = names_find(&fabric->named, name, strcspn(name, ":"));

	return id == NONE ? NONE : fabric->named_findings.items[id];
}

/* The ends are ports; or nodes, for an unknown segment or a group of parallel links. */
static void add_link(const struct fabric *fabric, const struct link_name *name, ids_t *parts)
{
	const struct fleet *fleet = fabric->fleet;
	uint32_t link, node, far;

	if (!name->ends[0] || !name->ends[1])
		return;
	link = fleet_find_link(fleet, name->ends[0], name->ends[1]);
	node = names_find(&fleet->node_names, name->ends[0], strlen(name->ends[0]));
	far = fabric_find_node(fabric, name->ends[1]);
	if (link != NONE)
		vec_push(parts, link);
	if (link != NONE || node == NONE)
		return;
	for_each_join(join, fabric, node)
		if (fleet->parts.items[*join].kind == PART_SEGMENT &&
		    link_far_node(fleet, *join, node) == far)
			vec_push(parts, *join);
}

static bool names_links(const struct finding *finding)
{
	return finding->link.ends[0] || finding->link_count || finding->beyond;
}

void fabric_parts_of(const struct fabric *fabric, const struct finding *finding, ids_t *parts)
{
	const struct fleet *fleet = fabric->fleet;
	uint32_t node = finding->node ? fabric_find_node(fabric, finding->node) : NONE;

	add_link(fabric, &finding->link, parts);
	add_link(fabric, &(struct link_name){ { finding->node, finding->beyond } }, parts);
	for (size_t i = 0; i < finding->link_count; i++)
		add_link(fabric, &finding->links[i], parts);
	if (names_links(finding) || node == NONE)
		return;
	if (fleet->nodes.items[node].part != NONE)
		vec_push(parts, fleet->nodes.items[node].part);
	else
		for_each_link_of(link, fleet, node)
			vec_push(parts, *link);
}

static void count_in_plane(struct fabric *fabric, uint32_t part, uint32_t finding, uint32_t *last)
{
	for (int end = 0; end < 2; end++) {
		uint32_t id = fabric->plane_of[part_node(fabric->fleet, part, end)];

		if (id == NONE || last[id] == finding + 1)
			continue;
		last[id] = finding + 1;
		fabric->planes.items[id].findings++;
		fabric->planes.items[id].worst = MIN(fabric->planes.items[id].worst, finding);
	}
}

/* `last` is by plane: the finding that was last counted there, plus one. */
static void place_finding(struct fabric *fabric, uint32_t id, uint32_t *last)
{
	const struct finding *finding = &fabric->report->findings.items[id];
	bool blames =
		names_links(finding) || finding_kinds[finding->kind].subject == SUBJECT_SWITCH;
	const struct fleet *fleet = fabric->fleet;
	AUTO_VEC_FREE ids_t parts = {};

	if (finding->node && !names_links(finding) &&
	    names_add(&fabric->named, finding->node, strlen(finding->node)) ==
		    fabric->named_findings.count)
		vec_push(&fabric->named_findings, id);
	fabric_parts_of(fabric, finding, &parts);
	vec_for_each(part, &parts) {
		if (blames || part_is_switch(fleet, *part))
			count_in_plane(fabric, *part, id, last);
		if (!blames || fabric->part_findings[*part] != NONE)
			continue;
		fabric->part_findings[*part] = id;
		for_each_path_of(user, fleet, *part)
			fabric->crosses_fault[user->id] |= !finding->extra_rtt_ns;
	}
}

void fabric_make(struct fabric *fabric)
{
	const struct fleet *fleet = fabric->fleet;
	AUTO_FREE uint32_t *last = NULL;

	fabric_find_joins(fabric);
	fabric_find_tiers(fabric);
	fabric_find_planes(fabric);
	fabric->crosses_fault = xcalloc(fleet->paths.count, sizeof(bool));
	fabric->part_findings = xcalloc(fleet->parts.count, sizeof(uint32_t));
	for (size_t part = 0; part < fleet->parts.count; part++)
		fabric->part_findings[part] = NONE;
	last = xcalloc(fabric->planes.count, sizeof(*last));
	for (uint32_t id = 0; id < fabric->report->findings.count; id++)
		place_finding(fabric, id, last);
}

void fabric_free(struct fabric *fabric)
{
	vec_for_each(plane, &fabric->planes) {
		vec_free(&plane->leaves);
		vec_free(&plane->spines);
	}
	vec_free(&fabric->planes);
	vec_free(&fabric->named_findings);
	names_free(&fabric->named);
	free(fabric->joins);
	free(fabric->join_starts);
	free(fabric->tiers);
	free(fabric->plane_of);
	free(fabric->part_findings);
	free(fabric->crosses_fault);
	arena_free(&fabric->arena);
}

static uint32_t finding_at_end(const struct fabric *fabric, uint32_t link, int end)
{
	uint32_t part = fabric->fleet->nodes.items[part_node(fabric->fleet, link, end)].part;

	return part == NONE ? NONE : fabric->part_findings[part];
}

struct link_health fabric_link_health(const struct fabric *fabric, uint32_t link)
{
	const struct fleet *fleet = fabric->fleet;
	struct link_health health = {
		.finding = fabric->part_findings[link],
		.own = fabric->part_findings[link] != NONE,
	};
	bool down = false;

	for (int end = 0; end < 2 && !health.own; end++)
		health.finding = MIN(health.finding, finding_at_end(fabric, link, end));
	for_each_path_of(user, fleet, link) {
		const struct fleet_path *path = &fleet->paths.items[user->id];
		uint32_t floor_ns = path_detail(fleet, user->id)->rtt_floor_ns;

		if (!path_is_evidence(path))
			continue;
		if (floor_ns && (!health.rtt_ns || floor_ns < health.rtt_ns))
			health.rtt_ns = floor_ns;
		if (fabric->crosses_fault[user->id] && health.finding == NONE)
			continue;
		health.sent += path->sent;
		health.lost += path->lost;
		down |= path->state >= PATH_DOWN;
	}
	health.known = health.sent || health.finding != NONE;
	health.loss = health.sent ? (double)health.lost / (double)health.sent : down;
	/* A finding's loss is the better figure: it leaves out what its paths lose elsewhere. */
	if (health.finding != NONE && fabric->report->findings.items[health.finding].harm)
		health.loss = fabric->report->findings.items[health.finding].harm;
	return health;
}

static bool is_worse(const struct fleet *fleet, uint32_t one, uint32_t other)
{
	double a = path_loss(&fleet->paths.items[one]), b = path_loss(&fleet->paths.items[other]);

	return a != b ? a > b :
			path_detail(fleet, one)->rtt_floor_ns >
				path_detail(fleet, other)->rtt_floor_ns;
}

static size_t offer_path(const struct fleet *fleet, uint32_t path, uint32_t *paths, size_t count,
			 size_t most)
{
	size_t at = count;

	for (size_t i = 0; i < count; i++)
		if (paths[i] == path)
			return count;
	for (; at && is_worse(fleet, path, paths[at - 1]); at--)
		if (at < most)
			paths[at] = paths[at - 1];
	if (at < most)
		paths[at] = path;
	return MIN(count + 1, most);
}

size_t fabric_worst_paths(const struct fabric *fabric, const struct finding *finding,
			  uint32_t *paths, size_t most)
{
	AUTO_VEC_FREE ids_t parts = {};
	size_t count = 0;

	fabric_parts_of(fabric, finding, &parts);
	vec_for_each(part, &parts)
		for_each_path_of(user, fabric->fleet, *part)
			if (path_is_evidence(&fabric->fleet->paths.items[user->id]))
				count = offer_path(fabric->fleet, user->id, paths, count, most);
	return count;
}
