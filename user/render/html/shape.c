// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Tiers and planes, from the routes alone where there is no topology. */
#include <string.h>

#include "user/render/html/fabric.h"

#define NO_TIER UINT8_MAX

static int joined_ends(const struct fleet *fleet, uint32_t part)
{
	enum part_kind kind = fleet->parts.items[part].kind;

	if (kind != PART_LINK && kind != PART_SEGMENT)
		return 0;
	return part_node(fleet, part, 0) == part_node(fleet, part, 1) ? 0 : 2;
}

void fabric_find_joins(struct fabric *fabric)
{
	const struct fleet *fleet = fabric->fleet;
	uint32_t *starts = fabric->join_starts = xcalloc(fleet->nodes.count + 1, sizeof(*starts));

	for (uint32_t part = 0; part < fleet->parts.count; part++)
		for (int end = joined_ends(fleet, part); end--;)
			starts[part_node(fleet, part, end)]++;
	for (size_t node = 0; node < fleet->nodes.count; node++)
		starts[node + 1] += starts[node];
	fabric->joins = xcalloc(starts[fleet->nodes.count], sizeof(*fabric->joins));
	for (uint32_t part = fleet->parts.count; part--;)
		for (int end = joined_ends(fleet, part); end--;)
			fabric->joins[--starts[part_node(fleet, part, end)]] = part;
}

static uint8_t declared_tier(const struct fabric *fabric, const char *name)
{
	const struct topology *topology = fabric->topology;
	uint32_t node =
		topology ? names_find(&topology->node_names, name, strcspn(name, ":")) : NONE;

	if (node == NONE)
		return NO_TIER;
	switch (topology->nodes.items[node].role) {
	case ROLE_HOST:
		return TIER_HOST;
	case ROLE_LEAF:
		return TIER_LEAF;
	case ROLE_SPINE:
		return TIER_SPINE;
	default:
		return NO_TIER;
	}
}

enum tier fabric_tier(const struct fabric *fabric, const char *name)
{
	uint32_t node = fabric_find_node(fabric, name);

	return node != NONE ? fabric->tiers[node] : MIN(declared_tier(fabric, name), TIER_SPINE);
}

void fabric_find_tiers(struct fabric *fabric)
{
	const struct fleet *fleet = fabric->fleet;
	uint8_t *tiers = fabric->tiers = xcalloc(fleet->nodes.count, 1);

	for (uint32_t node = 0; node < fleet->nodes.count; node++) {
		tiers[node] = declared_tier(fabric, fabric_node_name(fabric, node));
		/* A reflector can look like a switch in a route, but only hosts send snapshots. */
		if (tiers[node] == NO_TIER && (fleet->nodes.items[node].part == NONE ||
					       fleet->nodes.items[node].reporter != NONE))
			tiers[node] = TIER_HOST;
	}
	for (int tier = TIER_HOST; tier < TIER_TOP; tier++)
		for (uint32_t node = 0; node < fleet->nodes.count; node++) {
			if (tiers[node] != tier)
				continue;
			for_each_join(link, fabric, node)
				if (tiers[link_far_node(fleet, *link, node)] == NO_TIER)
					tiers[link_far_node(fleet, *link, node)] = tier + 1;
		}
	for (uint32_t node = 0; node < fleet->nodes.count; node++)
		tiers[node] = MIN(tiers[node], TIER_TOP);
}

static int by_name(const void *a, const void *b, void *fabric)
{
	return strverscmp(fabric_node_name(fabric, *(const uint32_t *)a),
			  fabric_node_name(fabric, *(const uint32_t *)b));
}

static void sort_by_name(struct fabric *fabric, ids_t *nodes)
{
	if (nodes->count)
		qsort_r(nodes->items, nodes->count, sizeof(*nodes->items), by_name, fabric);
}

/* Gives the plane every switch that `first` reaches by links with a leaf at one end. */
static void flood(struct fabric *fabric, uint32_t first, struct plane *plane)
{
	const struct fleet *fleet = fabric->fleet;
	AUTO_VEC_FREE ids_t queue = {};

	fabric->plane_of[first] = plane - fabric->planes.items;
	vec_push(&queue, first);
	for (size_t i = 0; i < queue.count; i++) {
		uint32_t node = queue.items[i];
		bool is_leaf = fabric->tiers[node] == TIER_LEAF;
		ids_t *members = is_leaf ? &plane->leaves : &plane->spines;

		vec_push(members, node);
		for_each_join(link, fabric, node) {
			uint32_t far = link_far_node(fleet, *link, node);

			plane->links += is_leaf && fleet->parts.items[*link].kind == PART_LINK &&
					(fabric->tiers[far] != TIER_LEAF || node <= far);
			if (fabric->plane_of[far] != NONE || fabric->tiers[far] == TIER_HOST ||
			    (!is_leaf && fabric->tiers[far] != TIER_LEAF))
				continue;
			fabric->plane_of[far] = fabric->plane_of[first];
			vec_push(&queue, far);
		}
	}
	sort_by_name(fabric, &plane->leaves);
	sort_by_name(fabric, &plane->spines);
}

static size_t shared_length(const struct fabric *fabric, const ids_t *nodes, const char *name,
			    size_t len)
{
	vec_for_each(node, nodes)
		while (strncmp(fabric_node_name(fabric, *node), name, len) != 0)
			len--;
	return len;
}

/* A plane is named by its switches' common prefix, as "p3", or else by its leaves. */
static const char *plane_name(struct fabric *fabric, const struct plane *plane)
{
	const char *first = fabric_node_name(fabric, plane->leaves.items[0]);
	size_t len = shared_length(fabric, &plane->leaves, first, strlen(first));

	len = shared_length(fabric, &plane->spines, first, len);
	while (len && !strchr("-_.", first[len - 1]))
		len--;
	if (len > 1 && plane->spines.count)
		return arena_text(&fabric->arena, first, len - 1);
	if (plane->leaves.count == 1)
		return first;
	return arena_printf(&fabric->arena, "%s to %s", first,
			    fabric_node_name(fabric, plane->leaves.items[plane->leaves.count - 1]));
}

void fabric_find_planes(struct fabric *fabric)
{
	size_t count = fabric->fleet->nodes.count;
	AUTO_VEC_FREE ids_t leaves = {};

	fabric->plane_of = xcalloc(count, sizeof(uint32_t));
	for (uint32_t node = 0; node < count; node++) {
		fabric->plane_of[node] = NONE;
		if (fabric->tiers[node] == TIER_LEAF)
			vec_push(&leaves, node);
	}
	sort_by_name(fabric, &leaves);
	vec_for_each(leaf, &leaves) {
		struct plane *plane;

		if (fabric->plane_of[*leaf] != NONE)
			continue;
		plane = vec_push(&fabric->planes, { .worst = NONE });
		flood(fabric, *leaf, plane);
		plane->name = plane_name(fabric, plane);
	}
}
