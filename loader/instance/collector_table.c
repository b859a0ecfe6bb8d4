// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "loader/instance/collector_table.h"

#include <string.h>

#include "loader/base/clock.h"

#define DEFAULT_SFLOW_FLOWS (1U << 20)
#define DEFAULT_MIRROR_FLOWS (1U << 16)
/* Short enough that an incast is raised within 2 ms of its start. */
#define MIN_WINDOW_NS FP_NS_PER_MS
/* A quantum below a packet would buy nothing, so slow ports get longer windows instead. */
#define MIN_QUANTUM_BYTES 4096
/* The table of ports has half as many entries as that of flows, and is kept a quarter full. */
#define FLOWS_PER_DECLARED_PORT 8

struct fp_metering metering_of(uint64_t speed_bps)
{
	double bytes_per_ns = (double)speed_bps / 8 / FP_NS_PER_S;
	double window_ns = MAX(MIN_WINDOW_NS, FP_WINDOW_METERS * MIN_QUANTUM_BYTES / bytes_per_ns);

	window_ns = MIN(window_ns, UINT32_MAX);
	return speed_bps ? (struct fp_metering){ speed_bps, (uint32_t)window_ns,
						 (uint32_t)(window_ns * bytes_per_ns /
							    FP_WINDOW_METERS) } :
			   (struct fp_metering){};
}

uint32_t collector_table_capacity(const struct collection *collection)
{
	uint64_t wanted = collection->sflow.count ? DEFAULT_SFLOW_FLOWS : DEFAULT_MIRROR_FLOWS;
	uint32_t capacity = FP_LOCAL_FLOWS;

	if (!collection->sflow.count && !collection->mirror.count)
		return 0;
	wanted = MAX(collection->max_flows ? collection->max_flows : wanted,
		     FLOWS_PER_DECLARED_PORT * collection->port_count);
	while (capacity < MIN(wanted, FP_MAX_FLOWS))
		capacity *= 2;
	return capacity;
}

static struct fp_agent_set *agent_set(const struct fp_maps *maps, uint64_t tag)
{
	return &maps->agents[(tag >> 32) % fp_entries(maps, agents)];
}

static struct fp_egress_set *egress_set(const struct fp_maps *maps, uint64_t tag)
{
	return &maps->egresses[(tag >> 32) % fp_entries(maps, egresses)];
}

/* The way that has the tag or, with `enter`, a free one that now has it; else -1. */
static int way_of(__u64 *tags, int ways, uint64_t tag, bool enter)
{
	for (int way = 0; way < ways; way++)
		if (tags[way] == tag)
			return way;
	for (int way = 0; enter && way < ways; way++)
		if (__sync_bool_compare_and_swap(&tags[way], 0, tag))
			return way;
	return -1;
}

static struct fp_agent *find_agent(const struct fp_maps *maps, const struct fp_agent_key *key,
				   bool enter)
{
	uint64_t tag = fp_agent_tag(maps->config->key[1], key);
	struct fp_agent_set *set = agent_set(maps, tag);
	int way = way_of(set->tags, FP_AGENT_WAYS, tag, enter);

	return way < 0 ? NULL : &set->ways[way];
}

static struct fp_egress *find_egress(const struct fp_maps *maps, const struct fp_egress_key *key,
				     bool enter)
{
	uint64_t tag = fp_egress_tag(maps->config->key[1], key);
	struct fp_egress_set *set = egress_set(maps, tag);
	int way = way_of(set->tags, FP_EGRESS_WAYS, tag, enter);

	return way < 0 ? NULL : &set->ways[way];
}

struct fp_agent *collector_agent(const struct fp_maps *maps, const struct fp_agent_key *key)
{
	return find_agent(maps, key, false);
}

struct fp_egress *collector_egress(const struct fp_maps *maps, const struct fp_egress_key *key)
{
	return find_egress(maps, key, false);
}

const struct fp_agent *collector_agent_at(const struct fp_maps *maps, uint32_t place)
{
	return place / FP_AGENT_WAYS < fp_entries(maps, agents) ?
		       &maps->agents[place / FP_AGENT_WAYS].ways[place % FP_AGENT_WAYS] :
		       NULL;
}

static struct fp_agent *declare_agent(struct fp_maps *maps, struct fp_agent_key key,
				      const char *node)
{
	struct fp_agent *agent = find_agent(maps, &key, true);

	if (agent) {
		agent->key = key;
		agent->declared = true;
		COPY_TEXT(agent->node, node);
	}
	return agent;
}

/* Returns whether there was room. Sub-agent 0 has the name of them all. */
static bool declare_port(struct fp_maps *maps, const struct switch_port *port)
{
	struct fp_egress_key key = { port->agent, port->ifindex, FP_EGRESS_SFLOW };
	struct fp_egress *egress = port->ifindex ? find_egress(maps, &key, true) : NULL;
	struct fp_agent *session =
		port->mirrored ? declare_agent(maps,
					       (struct fp_agent_key){ port->agent, port->session,
								      FP_AGENT_MIRROR },
					       port->node) :
				 NULL;

	if (egress) {
		egress->key = key;
		egress->declared = true;
		egress->speed_bps = port->speed_bps ? port->speed_bps : egress->speed_bps;
		COPY_TEXT(egress->name, port->name);
	}
	if (session) {
		session->trunk = port->trunk;
		session->ifindex = port->ifindex;
		session->metering = metering_of(port->speed_bps);
		COPY_TEXT(session->port, port->name);
	}
	return declare_agent(maps, (struct fp_agent_key){ port->agent }, port->node) &&
	       (egress || !port->ifindex) && (session || !port->mirrored);
}

/* Reading comes first, so that pages of a native table that were never used stay untouched. */
static void forget_declarations(struct fp_maps *maps)
{
	for (uint32_t i = 0; i < fp_entries(maps, agents) * FP_AGENT_WAYS; i++) {
		struct fp_agent *agent = &maps->agents[i / FP_AGENT_WAYS].ways[i % FP_AGENT_WAYS];

		if (agent->declared)
			memset(&agent->declared, 0,
			       sizeof(*agent) - offsetof(struct fp_agent, declared));
	}
	for (uint32_t i = 0; i < fp_entries(maps, egresses) * FP_EGRESS_WAYS; i++)
		maps->egresses[i / FP_EGRESS_WAYS].ways[i % FP_EGRESS_WAYS].declared = false;
}

void collector_table_write(struct fp_maps *maps, const struct collection *collection)
{
	size_t refused = 0;

	if (maps->collector->sflow.count || maps->collector->mirror.count)
		forget_declarations(maps);
	for (size_t i = 0; maps->flow_capacity && i < collection->port_count; i++)
		refused += !declare_port(maps, &collection->ports[i]);
	if (refused)
		notice("the tables had no room for the names and speeds of %zu switch ports; raise --max-flows",
		       refused);
	*maps->collector = (struct fp_collector){ collection->sflow, collection->mirror,
						  metering_of(collection->speed_bps),
						  collection->has_mirror_offset ?
							  collection->mirror_offset :
							  FP_MIRROR_OFFSET_BY_PROTOCOL };
	maps->config->flow_capacity = maps->flow_capacity;
	maps->config->sflow_port =
		htobe16(collection->sflow_port ? collection->sflow_port : FP_UDP_SFLOW);
}
