// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include <string.h>

#include "maps/address.h"
#include "user/model/incast.h"

static void *duplicate(const void *items, size_t count, size_t size, struct arena *arena)
{
	return count ? memcpy(arena_alloc(arena, count * size), items, count * size) : NULL;
}

static void keep(const char **text, struct arena *arena)
{
	*text = arena_strdup(arena, *text);
}

struct incast incast_copy(const struct incast *incast, struct arena *arena)
{
	struct incast copy = *incast;

	keep(&copy.node, arena);
	keep(&copy.port, arena);
	keep(&copy.destination_node, arena);
	keep(&copy.also_seen, arena);
	copy.sources = duplicate(copy.sources, copy.source_count, sizeof(*copy.sources), arena);
	for (size_t i = 0; i < copy.source_count; i++)
		keep(&copy.sources[i].node, arena);
	copy.flows = duplicate(copy.flows, copy.flow_count, sizeof(*copy.flows), arena);
	for (size_t i = 0; i < copy.flow_count; i++) {
		struct incast_flow *flow = &copy.flows[i];

		keep(&flow->job, arena);
		flow->hops = duplicate(flow->hops, flow->hop_count, sizeof(*flow->hops), arena);
		for (size_t j = 0; j < flow->hop_count; j++) {
			keep(&flow->hops[j].node, arena);
			keep(&flow->hops[j].port, arena);
			keep(&flow->hops[j].from_node, arena);
			keep(&flow->hops[j].from_port, arena);
		}
	}
	return copy;
}

void incast_list_jobs(const struct incast *incast, struct names *jobs)
{
	for (size_t i = 0; i < incast->flow_count; i++)
		if (incast->flows[i].job && !flow_is_bystander(incast, &incast->flows[i]))
			names_add(jobs, incast->flows[i].job, strlen(incast->flows[i].job));
}

const char *switch_port_text(const char *node, const char *port, const union fp_addr *agent,
			     uint64_t ifindex, struct arena *arena)
{
	node = node ? node : arena_strdup(arena, format_address(agent).text);
	if (port)
		return arena_printf(arena, "%s:%s", node, port);
	return ifindex ? arena_printf(arena, "%s ifIndex %llu", node, (unsigned long long)ifindex) :
			 node;
}

const char *incast_place_text(const struct incast *incast, struct arena *arena)
{
	if (!incast->node && addr_is_zero(&incast->agent))
		return NULL;
	return switch_port_text(incast->node, incast->port, &incast->agent, incast->ifindex, arena);
}
