// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/collect/coverage.h"

#include "loader/instance/collector_table.h"
#include "user/collect/flow_hops.h"

/* At line rate, a window reaches the threshold in that share of its length. */
static uint64_t shortest_of(const struct fp_maps *maps, uint64_t window_ns)
{
	return window_ns > FP_MAX_WINDOW_NS ? 0 : window_ns * maps->config->incast_permille / 1000;
}

static struct coverage coverage_of(const struct fp_maps *maps, const struct fp_agent *agent)
{
	const struct fp_metering *metering =
		agent->metering.speed_bps ? &agent->metering : &maps->collector->usual;
	bool mirror = agent->key.kind == FP_AGENT_MIRROR;
	uint64_t window_ns = mirror ? metering->window_ns : agent->window_ns;

	return (struct coverage){ 1,
				  mirror ? 1 : agent->rate,
				  shortest_of(maps, window_ns),
				  agent->datagrams,
				  agent->lost,
				  agent->restarts,
				  agent->dropped,
				  window_ns > FP_MAX_WINDOW_NS || (mirror && !window_ns) };
}

#define for_each_agent(agent, maps)                                                            \
	for (uint32_t place_ = 0; place_ < fp_entries(maps, agents) * FP_AGENT_WAYS; place_++) \
		for (const struct fp_agent *agent = collector_agent_at(maps, place_);          \
		     agent && agent->datagrams; agent = NULL)

void sampling_coverage_collect(const struct instance *instance, struct sampling_coverage *sampling)
{
	const struct fp_maps *maps = &instance->maps;
	struct fp_counters counters;

	*sampling = (struct sampling_coverage){};
	if (instance_counters(instance, &counters))
		error_clear();
	for (const struct fp_port *port = maps->config->ports;
	     port < maps->config->ports + FP_MAX_PORTS; port++)
		if (port->ifindex)
			coverage_add(&sampling->by[SAMPLE_SOURCE_PORT],
				     &(struct coverage){
					     1, 1, shortest_of(maps, port->metering.window_ns),
					     .unjudged = !port->metering.window_ns });
	sampling->by[SAMPLE_SOURCE_PORT].received = counters.reasons[FP_REASON_ROCE];
	for_each_agent(agent, maps) {
		struct coverage coverage = coverage_of(maps, agent);

		coverage_add(
			&sampling->by[agent->key.kind == FP_AGENT_MIRROR ? SAMPLE_SOURCE_MIRROR :
									   SAMPLE_SOURCE_SFLOW],
			&coverage);
	}
	if (counters.speed_unknown && !sampling->by[SAMPLE_SOURCE_SFLOW].shortest_ns)
		sampling->by[SAMPLE_SOURCE_SFLOW].unjudged =
			sampling->by[SAMPLE_SOURCE_SFLOW].senders;
}

void agents_collect(const struct instance *instance, struct arena *arena, agents_t *agents)
{
	for_each_agent(agent, &instance->maps) {
		uint64_t last_ns = agent->last_ns + instance_wall_offset_ns(instance);
		struct agent entry = {
			.source = agent->key.kind == FP_AGENT_MIRROR ? SAMPLE_SOURCE_MIRROR :
								       SAMPLE_SOURCE_SFLOW,
			.address = agent->key.addr,
			.number = agent->key.number,
			.node = agent_node_name(&instance->maps, &agent->key.addr, arena),
			.last_ms = last_ns / FP_NS_PER_MS,
			.samples = agent->samples,
			.coverage = coverage_of(&instance->maps, agent),
		};

		vec_push(agents, entry);
	}
}
