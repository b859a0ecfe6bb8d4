// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Works out each node's tier and plane from the routes alone. */
#include "user/analysis/fleet/fleet.h"
#include "user/lib/sets.h"

/* A switch that only unknown segments lead to lies beyond the leaves. */
#define TIER_OF_UNLINKED_SWITCH 2

static void find_tiers(struct fleet *fleet)
{
	struct fleet_node *nodes = fleet->nodes.items;
	AUTO_VEC(uint32_t) queue = {};

	for (uint32_t node = 0; node < fleet->nodes.count; node++)
		if (nodes[node].part == NONE)
			vec_push(&queue, node);
	for (size_t head = 0; head < queue.count; head++) {
		uint32_t node = queue.items[head];

		for_each_link_of(link, fleet, node) {
			uint32_t far = link_far_node(fleet, *link, node);

			if (nodes[far].part == NONE || nodes[far].tier)
				continue;
			nodes[far].tier = MIN(nodes[node].tier + 1, UINT8_MAX);
			vec_push(&queue, far);
		}
	}
	vec_for_each(node, &fleet->nodes)
		if (node->part != NONE && !node->tier)
			node->tier = TIER_OF_UNLINKED_SWITCH;
}

static void find_planes(struct fleet *fleet)
{
	AUTO_FREE uint32_t *planes = sets_new(fleet->nodes.count);

	for (uint32_t part = 0; part < fleet->parts.count; part++)
		if (part_base(fleet, part) == part && !part_touches_host(fleet, part))
			sets_join(planes, part_node(fleet, part, 0), part_node(fleet, part, 1));
	for (uint32_t node = 0; node < fleet->nodes.count; node++)
		fleet->nodes.items[node].plane = sets_find(planes, node);
}

void fleet_find_tiers(struct fleet *fleet)
{
	find_tiers(fleet);
	find_planes(fleet);
}
