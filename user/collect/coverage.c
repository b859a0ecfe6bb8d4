// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/collect/coverage.h"

#include "loader/instance/collector_table.h"
#include "user/analysis/coverage.h"
#include "user/collect/flow_hops.h"

/* A mirror's loss is held against it from this many packets on. */
#define MIRROR_LOSSES_TO_TELL 100

static double threshold_of(const struct fp_maps *maps)
{
	return maps->config->incast_permille / 1000.0;
}

/* Where every packet is seen, line rate reaches the threshold in that share of a window. */
static uint64_t metered_shortest_ns(const struct fp_maps *maps, const struct fp_metering *metering)
{
	return (uint64_t)metering->window_ns * maps->config->incast_permille / 1000;
}

static void describe_mirror(const struct fp_maps *maps, const struct fp_agent *stored,
			    struct agent *agent)
{
	const struct fp_metering *metering = &stored->metering;
	double arrived = (double)stored->datagrams / (double)(stored->datagrams + stored->lost);

	if (!metering->speed_bps)
		metering = &maps->collector->usual;
	agent->source = SAMPLE_SOURCE_MIRROR;
	agent->coverage.sample_rate = 1;
	/* A mirror that loses more than this could not show a full port over the threshold. */
	if (stored->lost < MIRROR_LOSSES_TO_TELL || arrived > threshold_of(maps))
		agent->coverage.shortest_ns = metered_shortest_ns(maps, metering);
	agent->coverage.unjudged = !agent->coverage.shortest_ns;
}

static void describe_sflow(const struct instance *instance, const struct fp_agent *stored,
			   struct agent *agent, struct arena *arena)
{
	const struct fp_maps *maps = &instance->maps;
	const struct fp_agent *first = collector_switch(maps, &stored->key.addr);
	struct fp_switch state = first ? first->sflow : stored->sflow;
	const struct fp_egress *port =
		collector_port(maps, &stored->key.addr, state.unjudged_ifindex);
	struct sflow_evidence evidence = {
		.agent = stored,
		.state = &state,
		.now_ns = instance_now_ns(instance),
		.wanted_ns = MAX(maps->collector->wanted_incast_ns, 1),
		.threshold = threshold_of(maps),
		.port_lacks_speed = !port || !fp_egress_speed_bps(port),
	};

	agent->source = SAMPLE_SOURCE_SFLOW;
	agent->shared_address = stored->shared_addr;
	agent->dropped_before = stored->earlier_drops;
	agent->coverage.sample_rate = stored->rate;
	agent->coverage.dropped = stored->dropped;
	agent->coverage.samples = stored->samples;
	agent->coverage.roce_samples = stored->roce_samples;
	sflow_assess(&evidence, agent, arena);
}

/* An address that several switches share stands for none of them. */
static bool is_listed(const struct fp_agent *stored)
{
	return stored->datagrams && (!stored->shared || !addr_is_zero(&stored->shared_addr));
}

void agents_collect(const struct instance *instance, struct arena *arena, agents_t *agents)
{
	const struct fp_maps *maps = &instance->maps;
	uint64_t offset_ns = instance_wall_offset_ns(instance);

	for (uint32_t index = 0; index < fp_entries(maps, agents) * FP_AGENT_WAYS; index++) {
		const struct fp_agent *stored = collector_agent_at(maps, index);
		struct agent *agent;

		if (!is_listed(stored))
			continue;
		agent = vec_push(agents,
				 {
					 .address = stored->key.addr,
					 .number = stored->key.number,
					 .node = agent_node_name(maps, &stored->key.addr, arena),
					 .last_ms = (stored->last_ns + offset_ns) / FP_NS_PER_MS,
					 .coverage = { .senders = 1,
						       .received = stored->datagrams,
						       .lost = stored->lost,
						       .restarts = stored->restarts },
				 });
		if (stored->key.kind == FP_AGENT_MIRROR)
			describe_mirror(maps, stored, agent);
		else
			describe_sflow(instance, stored, agent, arena);
	}
}

static void add_own_ports(const struct instance *instance, struct coverage *sum)
{
	const struct fp_port *ports = instance->maps.config->ports;
	struct fp_counters counters;

	for (const struct fp_port *port = ports; port < ports + FP_MAX_PORTS; port++) {
		struct coverage coverage = {
			.senders = 1,
			.sample_rate = 1,
			.shortest_ns = metered_shortest_ns(&instance->maps, &port->metering),
			.unjudged = !port->metering.window_ns,
		};

		if (port->ifindex)
			coverage_add(sum, &coverage);
	}
	if (instance_counters(instance, &counters))
		error_clear();
	else
		sum->received = counters.reasons[FP_REASON_ROCE];
}

void sampling_coverage_collect(const struct instance *instance, struct sampling_coverage *sampling)
{
	CLEANUP(arena_free) struct arena arena = {};
	AUTO_VEC_FREE agents_t agents = {};

	*sampling = (struct sampling_coverage){};
	add_own_ports(instance, &sampling->by[SAMPLE_SOURCE_PORT]);
	agents_collect(instance, &arena, &agents);
	vec_for_each(agent, &agents)
		coverage_add(&sampling->by[agent->source], &agent->coverage);
}
