// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include <math.h>
#include <string.h>

#include "loader/instance/collector_table.h"
#include "user/analysis/coverage.h"
#include "user/collect/traffic.h"

static int compare_flows(const struct fp_flow *a, const struct fp_flow *b)
{
	return memcmp(&a->key, &b->key, offsetof(struct fp_flow_key, vantage));
}

/* Of one flow's entries, that of the nearest vantage comes first. */
static int by_key(const void *first, const void *second)
{
	const struct fp_flow *a = first, *b = second;

	return compare_flows(a, b) ? compare_flows(a, b) : COMPARE(a->key.vantage, b->key.vantage);
}

static int by_bytes(const void *a, const void *b)
{
	int order = COMPARE(((const struct fp_flow *)b)->bytes, ((const struct fp_flow *)a)->bytes);

	return order ? order : by_key(a, b);
}

static void add_flow(struct fp_flow *sum, const struct fp_flow *more)
{
	sum->first_ns = MIN(sum->first_ns, more->first_ns);
	sum->last_ns = MAX(sum->last_ns, more->last_ns);
	sum->samples += more->samples;
	sum->packets += more->packets;
	sum->bytes += more->bytes;
	sum->ecn_marks += more->ecn_marks;
	sum->cnps += more->cnps;
	sum->naks += more->naks;
	sum->trimmed += more->trimmed;
	sum->retransmitted += more->retransmitted;
	sum->reordered += more->reordered;
}

/* Adds up the entries that two CPUs made for one flow, and keeps only its nearest vantage. */
static void merge_twins(struct traffic *traffic)
{
	size_t kept = 0;

	vec_sort(&traffic->flows, by_key);
	vec_for_each(flow, &traffic->flows)
		if (kept && !by_key(&traffic->flows.items[kept - 1], flow))
			add_flow(&traffic->flows.items[kept - 1], flow);
		else if (!kept || compare_flows(&traffic->flows.items[kept - 1], flow))
			traffic->flows.items[kept++] = *flow;
	traffic->flows.count = kept;
}

static void scale(__u64 *count, double share)
{
	*count = (uint64_t)llround((double)*count * share);
}

static bool is_earlier(const struct fp_hop *hop, const struct fp_hop *other)
{
	if (!hop->packets || !other->packets)
		return hop->packets;
	return hop->ttl != other->ttl ? hop->ttl > other->ttl : hop->bytes > other->bytes;
}

/* The factor that makes up for the samples which a hop's switch loses. */
static double missing_factor(const struct fp_maps *maps, const struct fp_hop *hop)
{
	const struct fp_agent *agent = collector_agent_at(maps, hop->agent), *first;

	if (!agent || agent->key.kind != FP_AGENT_SFLOW)
		return 1;
	first = agent->key.number ? collector_switch(maps, &agent->key.addr) : agent;
	return first ? sflow_missing_factor(agent, &first->sflow) : 1;
}

/* Counts a flow at its first switch, which each packet crosses once, whatever happens later. */
static void count_once(const struct fp_maps *maps, struct fp_flow *flow, const struct fp_hop *hops)
{
	const struct fp_hop *first = hops;
	double share, factor;

	for (const struct fp_hop *hop = hops; hop < hops + FP_FLOW_HOPS; hop++)
		if (is_earlier(hop, first))
			first = hop;
	share = (double)first->packets / (double)MAX(flow->packets, 1);
	scale(&flow->samples, share);
	factor = missing_factor(maps, first);
	share *= factor;
	flow->packets = first->packets;
	flow->bytes = first->bytes;
	scale(&flow->packets, factor);
	scale(&flow->bytes, factor);
	scale(&flow->ecn_marks, share);
	scale(&flow->cnps, share);
	scale(&flow->naks, share);
	scale(&flow->trimmed, share);
	if (flow->key.vantage == FP_SEEN_BY_SFLOW)
		scale(&flow->retransmitted, share);
}

int traffic_collect(const struct instance *instance, struct traffic *traffic)
{
	uint64_t offset_ns = instance_wall_offset_ns(instance);
	const struct fp_maps *maps = &instance->maps;

	for (size_t i = 0; i < (size_t)fp_entries(maps, flows) * FP_FLOW_WAYS; i++) {
		const struct fp_flow *shared =
			&maps->flows[i / FP_FLOW_WAYS].ways[i % FP_FLOW_WAYS];
		struct fp_flow *flow =
			shared->tag && shared->samples ? vec_push(&traffic->flows, *shared) : NULL;

		if (!flow)
			continue;
		flow->first_ns += offset_ns;
		flow->last_ns += offset_ns;
		if (flow->key.vantage >= FP_SEEN_MIRRORED && maps->flow_capacity)
			count_once(maps, flow,
				   maps->trails[i / FP_FLOW_WAYS].ways[i % FP_FLOW_WAYS]);
	}
	merge_twins(traffic);
	vec_sort(&traffic->flows, by_bytes);
	traffic->sample_rate = maps->config->sample_rate;
	traffic->speed_bps = maps->collector->usual.speed_bps;
	for (size_t i = 0; i < FP_MAX_PORTS; i++)
		traffic->speed_bps =
			MAX(traffic->speed_bps, maps->config->ports[i].metering.speed_bps);
	return instance_counters(instance, &traffic->counters);
}
