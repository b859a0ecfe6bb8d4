// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The switches that a flow crosses, and their names. */
#include <string.h>

#include "loader/instance/collector_table.h"
#include "maps/address.h"
#include "user/collect/flow_hops.h"

const char *agent_node_name(const struct fp_maps *maps, const union fp_addr *address,
			    struct arena *arena)
{
	const struct fp_agent *agent = collector_switch(maps, address);

	return agent && agent->node[0] ?
		       arena_text(arena, agent->node, strnlen(agent->node, sizeof(agent->node))) :
		       NULL;
}

const char *agent_port_name(const struct fp_maps *maps, const union fp_addr *agent,
			    uint32_t ifindex, struct arena *arena)
{
	const struct fp_egress *port = ifindex ? collector_port(maps, agent, ifindex) : NULL;

	return port && port->name[0] ?
		       arena_text(arena, port->name, strnlen(port->name, sizeof(port->name))) :
		       NULL;
}

static const struct fp_hop *hops_of(const struct fp_maps *maps, const struct incast_flow *flow)
{
	struct fp_flow_key key = { .src = flow->source,
				   .dst = flow->destination,
				   .qp = flow->qp,
				   .vni = flow->vni,
				   .vantage = FP_SEEN_BY_SFLOW };
	uint64_t tag = fp_flow_tag(maps->config->key[1], &key);
	uint32_t set = (tag >> 32) % fp_entries(maps, flows);

	for (size_t way = 0; way < FP_FLOW_WAYS && set < fp_entries(maps, trails); way++)
		if (maps->flows[set].ways[way].tag == tag)
			return maps->trails[set].ways[way];
	return NULL;
}

/* What a switch samples on the way out has lost one more of its TTL. */
static uint32_t ttl_on_arrival(const struct fp_hop *hop)
{
	return hop->packets ? hop->ttl + hop->leaving : 0;
}

static int by_ttl(const void *first, const void *second)
{
	const struct fp_hop *a = first, *b = second;

	return ttl_on_arrival(a) != ttl_on_arrival(b) ?
		       COMPARE(ttl_on_arrival(b), ttl_on_arrival(a)) :
		       COMPARE(a->agent, b->agent);
}

void incast_trace(const struct fp_maps *maps, struct incast_flow *flow, struct arena *arena)
{
	const struct fp_hop *shared = hops_of(maps, flow), *before = NULL;
	struct fp_hop hops[FP_FLOW_HOPS];

	if (!shared)
		return;
	qsort(memcpy(hops, shared, sizeof(hops)), FP_FLOW_HOPS, sizeof(*hops), by_ttl);
	flow->hops = arena_alloc(arena, FP_FLOW_HOPS * sizeof(*flow->hops));
	for (const struct fp_hop *seen = hops; seen < hops + FP_FLOW_HOPS && seen->packets;
	     seen++) {
		const struct fp_agent *agent = collector_agent_at(maps, seen->agent);
		struct incast_hop *hop = &flow->hops[flow->hop_count];

		if (!agent || (before && addr_equal(&hop[-1].agent, &agent->key.addr)))
			continue;
		*hop = (struct incast_hop){
			.node = agent_node_name(maps, &agent->key.addr, arena),
			.port = agent_port_name(maps, &agent->key.addr, seen->input, arena),
			.agent = agent->key.addr,
			.ifindex = seen->input,
			.ttl = ttl_on_arrival(seen),
		};
		if (before && ttl_on_arrival(before) == hop->ttl + 1) {
			hop->from_node = hop[-1].node;
			hop->from_port =
				agent_port_name(maps, &hop[-1].agent, before->output, arena);
		}
		flow->hop_count++;
		before = seen;
	}
}
