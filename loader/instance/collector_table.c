// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "loader/instance/collector_table.h"

#include <string.h>

#include "loader/base/clock.h"

#define LEAST_FABRIC_FLOWS (1U << 15)
/* Without a topology to go by. */
#define DEFAULT_SFLOW_FLOWS (1U << 18)
#define LEAST_DEFAULT_FLOWS (1U << 16)
#define DEFAULT_WANTED_INCAST_NS (5 * FP_NS_PER_S)
/* Short enough that an incast is raised within 2 ms of its start. */
#define MIN_WINDOW_NS FP_NS_PER_MS
/* A quantum below a packet would buy nothing, so slow ports get longer windows instead. */
#define MIN_QUANTUM_BYTES 4096
/* The table of ports has half as many entries as that of flows, and is kept at most 40% full. */
#define FLOWS_PER_SWITCH_PORT 5

struct fp_metering metering_of(uint64_t speed_bps)
{
	double bytes_per_ns = (double)speed_bps / 8 / FP_NS_PER_S, window_ns;

	if (!speed_bps)
		return (struct fp_metering){};
	window_ns = MAX(MIN_WINDOW_NS, FP_WINDOW_METERS * MIN_QUANTUM_BYTES / bytes_per_ns);
	window_ns = MIN(window_ns, UINT32_MAX);
	return (struct fp_metering){
		.speed_bps = speed_bps,
		.window_ns = (uint32_t)window_ns,
		.quantum_bytes = (uint32_t)(window_ns * bytes_per_ns / FP_WINDOW_METERS),
	};
}

static uint64_t flows_wanted(const struct collection *collection)
{
	if (collection->max_flows)
		return MAX(collection->max_flows, FLOWS_PER_SWITCH_PORT * collection->port_count);
	if (!collection->sflow.count)
		return MAX(LEAST_DEFAULT_FLOWS, FLOWS_PER_SWITCH_PORT * collection->port_count);
	if (!collection->fabric_ports)
		return DEFAULT_SFLOW_FLOWS;
	return MAX(LEAST_FABRIC_FLOWS, FLOWS_PER_SWITCH_PORT * collection->fabric_ports);
}

uint32_t collector_table_capacity(const struct collection *collection)
{
	uint32_t capacity = FP_LOCAL_FLOWS;

	if (!collection->sflow.count && !collection->mirror.count)
		return 0;
	while (capacity < MIN(flows_wanted(collection), FP_MAX_FLOWS))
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

/*
 * Returns the way that has the tag, or -1. With `enter`, a free way is given the tag if none has.
 */
static int way_of(__u64 *tags, int ways, uint64_t tag, bool enter)
{
	for (int way = 0; way < ways; way++)
		/* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): no table is at 0. */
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

const struct fp_agent *collector_agent_at(const struct fp_maps *maps, uint32_t index)
{
	if (index / FP_AGENT_WAYS >= fp_entries(maps, agents))
		return NULL;
	return &maps->agents[index / FP_AGENT_WAYS].ways[index % FP_AGENT_WAYS];
}

const struct fp_agent *collector_switch(const struct fp_maps *maps, const union fp_addr *address)
{
	return collector_agent(maps,
			       &(struct fp_agent_key){ .addr = *address, .kind = FP_AGENT_SFLOW });
}

const struct fp_egress *collector_port(const struct fp_maps *maps, const union fp_addr *agent,
				       uint32_t ifindex)
{
	struct fp_egress_key key = { .addr = *agent, .index = ifindex, .kind = FP_EGRESS_SFLOW };

	return find_egress(maps, &key, false);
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

static bool declare_session(struct fp_maps *maps, const struct switch_port *port)
{
	struct fp_agent_key key = { .addr = port->agent,
				    .number = port->session,
				    .kind = FP_AGENT_MIRROR };
	struct fp_agent *session = declare_agent(maps, key, port->node);

	if (!session)
		return false;
	session->trunk = port->trunk;
	session->ifindex = port->ifindex;
	session->metering = metering_of(port->speed_bps);
	COPY_TEXT(session->port, port->name);
	return true;
}

static bool declare_egress(struct fp_maps *maps, const struct switch_port *port)
{
	struct fp_egress_key key = { .addr = port->agent,
				     .index = port->ifindex,
				     .kind = FP_EGRESS_SFLOW };
	struct fp_egress *egress = find_egress(maps, &key, true);

	if (!egress)
		return false;
	egress->key = key;
	egress->declared = true;
	if (port->speed_bps)
		egress->speed_bps = port->speed_bps;
	COPY_TEXT(egress->name, port->name);
	return true;
}

/* Returns whether there was room for all of it. Sub-agent 0 holds the switch's name. */
static bool declare_port(struct fp_maps *maps, const struct switch_port *port)
{
	struct fp_agent_key key = { .addr = port->agent, .kind = FP_AGENT_SFLOW };
	bool fits = !port->ifindex || declare_egress(maps, port);

	if (port->mirrored && !declare_session(maps, port))
		fits = false;
	return declare_agent(maps, key, port->node) && fits;
}

/* Returns whether there was room. */
static bool declare_host(struct fp_maps *maps, const struct host_address *host)
{
	uint64_t secret = maps->config->key[1], tag = fp_address_tag(secret, &host->address);
	struct fp_destination_set *set =
		&maps->destinations[(tag >> 32) % fp_entries(maps, destinations)];

	for (struct fp_destination *way = set->ways; way < set->ways + FP_DESTINATION_WAYS; way++) {
		if (way->tag && way->tag != tag)
			continue;
		*way = (struct fp_destination){ .tag = tag,
						.speed_bps = host->speed_bps,
						.ifindex = host->ifindex };
		if (host->ifindex && !addr_is_zero(&host->agent))
			way->agent_tag = fp_address_tag(secret, &host->agent);
		return true;
	}
	return false;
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
	memset(maps->destinations, 0, fp_entries(maps, destinations) * sizeof(*maps->destinations));
}

void collector_table_write(struct fp_maps *maps, const struct collection *collection)
{
	size_t refused = 0;

	if (maps->collector->sflow.count || maps->collector->mirror.count)
		forget_declarations(maps);
	for (size_t i = 0; maps->flow_capacity && i < collection->port_count; i++)
		refused += !declare_port(maps, &collection->ports[i]);
	for (size_t i = 0; maps->flow_capacity && i < collection->host_count; i++)
		refused += !declare_host(maps, &collection->hosts[i]);
	if (refused)
		notice("the tables had no room for the names and speeds of %zu switch ports; raise --max-flows",
		       refused);
	*maps->collector = (struct fp_collector){
		.sflow = collection->sflow,
		.mirror = collection->mirror,
		.usual = metering_of(collection->speed_bps),
		.mirror_offset = collection->has_mirror_offset ? collection->mirror_offset :
								 FP_MIRROR_OFFSET_BY_PROTOCOL,
		.consume_sflow = collection->consume_sflow,
		.wanted_incast_ns = collection->wanted_incast_ns ? collection->wanted_incast_ns :
								   DEFAULT_WANTED_INCAST_NS,
	};
	maps->config->flow_capacity = maps->flow_capacity;
	maps->config->sflow_port =
		htobe16(collection->sflow_port ? collection->sflow_port : FP_UDP_SFLOW);
}
