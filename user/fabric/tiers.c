// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/fabric/tiers.h"

static void place(struct tiers *tiers, uint32_t node, uint32_t tier)
{
	tiers->tier[node] = tier;
	vec_push(&tiers->order, node);
}

void tiers_find(struct tiers *tiers, const struct topology *topology)
{
	tiers->topology = topology;
	tiers->tier = xcalloc(topology->nodes.count, sizeof(*tiers->tier));
	for (uint32_t node = 0; node < topology->nodes.count; node++) {
		tiers->tier[node] = NONE;
		if (topology->nodes.items[node].role == ROLE_HOST)
			place(tiers, node, HOST_TIER);
	}
	/* A leaf that has no hosts yet is a leaf all the same. */
	for (uint32_t node = 0; node < topology->nodes.count; node++)
		if (topology->nodes.items[node].role == ROLE_LEAF)
			place(tiers, node, LEAF_TIER);
	for (size_t next = 0; next < tiers->order.count; next++) {
		uint32_t node = tiers->order.items[next];

		for_each_cabled_port(port, topology, node)
			if (tiers->tier[port_peer_node(topology, port)] == NONE)
				place(tiers, port_peer_node(topology, port), tiers->tier[node] + 1);
	}
}

void tiers_free(struct tiers *tiers)
{
	free(tiers->tier);
	vec_free(&tiers->order);
}
