// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include <math.h>
#include <string.h>

#include "user/collect/traffic.h"
#include "user/lib/output/table.h"

/* A flow that carries this much of the fastest port, for at least this long. */
#define ELEPHANT_SHARE 0.1
#define ELEPHANT_NS (100 * FP_NS_PER_MS)

const char *vantage_name(enum fp_vantage vantage)
{
	static const char *const names[] = { "received", "sent", "mirror", "sflow" };

	return names[vantage % ARRAY_SIZE(names)];
}

static int compare_flows(const struct fp_flow *a, const struct fp_flow *b)
{
	return memcmp(&a->key, &b->key, offsetof(struct fp_flow_key, vantage));
}

/* The nearer vantage first. */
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

/* Two CPUs that met a flow at once may each have entered it. One that was seen in several ways
 * counts once. */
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

/* Each packet crosses the first switch once, whatever becomes of it further on. */
static void count_once(struct fp_flow *flow, const struct fp_hop *trail)
{
	const struct fp_hop *first = trail;
	double share;

	for (const struct fp_hop *hop = trail; hop < trail + FP_TRAIL_HOPS; hop++)
		if (hop->packets &&
		    (!first->packets ||
		     (hop->ttl != first->ttl ? hop->ttl > first->ttl : hop->bytes > first->bytes)))
			first = hop;
	share = (double)first->packets / (double)MAX(flow->packets, 1);
	flow->packets = first->packets;
	flow->bytes = first->bytes;
	scale(&flow->samples, share);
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
			count_once(flow, maps->trails[i / FP_FLOW_WAYS].ways[i % FP_FLOW_WAYS]);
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

bool traffic_has_roce(const struct traffic *traffic)
{
	return traffic->flows.count || roce_totals(&traffic->counters).packets;
}

static double rate_of(const struct fp_flow *flow)
{
	return flow->last_ns > flow->first_ns ? 8.0 * (double)flow->bytes * FP_NS_PER_S /
							(double)(flow->last_ns - flow->first_ns) :
						0;
}

static bool is_elephant(const struct traffic *traffic, const struct fp_flow *flow)
{
	return traffic->speed_bps && flow->last_ns >= flow->first_ns + ELEPHANT_NS &&
	       rate_of(flow) >= ELEPHANT_SHARE * (double)traffic->speed_bps;
}

/* By linear counting, which is good to a tenth up to about 1,000. */
static uint64_t entropies_of(const struct fp_flow *flow)
{
	int clear = FP_ENTROPY_BITS;

	for (size_t i = 0; i < ARRAY_SIZE(flow->entropies); i++)
		clear -= __builtin_popcountll(flow->entropies[i]);
	return llround(FP_ENTROPY_BITS * log((double)FP_ENTROPY_BITS / MAX(clear, 1)));
}

void traffic_free(struct traffic *traffic)
{
	vec_free(&traffic->flows);
}

void flows_write(const struct traffic *traffic, struct json *json)
{
	json_count(json, "sample_rate", traffic->sample_rate);
	json_list(json, "flows");
	vec_for_each(flow, &traffic->flows) {
		json_object(json, NULL);
		json_address(json, "source", &flow->key.src);
		json_address(json, "destination", &flow->key.dst);
		json_count(json, "qp", flow->key.qp);
		json_count(json, "packets", flow->packets);
		json_count(json, "bytes", flow->bytes);
		json_count(json, "samples", flow->samples);
		json_count(json, "ecn_marks", flow->ecn_marks);
		json_count(json, "cnps", flow->cnps);
		json_count(json, "naks", flow->naks);
		json_count(json, "trimmed", flow->trimmed);
		json_count(json, "retransmitted", flow->retransmitted);
		json_count(json, "reordered", flow->reordered);
		json_count(json, "dscp", flow->dscp);
		json_count(json, "entropy", flow->entropy);
		json_count(json, "entropies", entropies_of(flow));
		json_number(json, "bps", rate_of(flow));
		json_bool(json, "elephant", is_elephant(traffic, flow));
		json_text(json, "seen", vantage_name(flow->key.vantage));
		json_count(json, "first_ms", flow->first_ns / FP_NS_PER_MS);
		json_count(json, "last_ms", flow->last_ns / FP_NS_PER_MS);
		json_object_end(json);
	}
	json_list_end(json);
}

static void add_row(struct table *table, const struct traffic *traffic, const struct fp_flow *flow)
{
	table_text(table, format_address(&flow->key.src).text);
	table_text(table, format_address(&flow->key.dst).text);
	table_printf(table, "0x%06x", flow->key.qp);
	table_text(table, format_count(flow->packets).text);
	table_text(table, format_bytes((double)flow->bytes).text);
	table_text(table, format_count(flow->ecn_marks).text);
	table_text(table, format_count(flow->cnps).text);
	table_text(table, format_count(flow->naks).text);
	table_text(table, format_count(flow->retransmitted).text);
	table_printf(table, "%s%s%s%s", format_time(flow->last_ns / FP_NS_PER_MS).text,
		     flow->key.vantage ? ", " : "",
		     flow->key.vantage ? vantage_name(flow->key.vantage) : "",
		     is_elephant(traffic, flow) ? ", elephant" : "");
}

void flows_print(const struct traffic *traffic, size_t limit)
{
	struct table table = TABLE("SOURCE", "DESTINATION", "QP", ">PACKETS", ">BYTES", ">ECN",
				   ">CNPS", ">NAKS", ">RESENT", "LAST SEEN");
	size_t shown = limit ? MIN(limit, traffic->flows.count) : traffic->flows.count;
	const struct fp_counters *counters = &traffic->counters;

	if (!shown && !traffic->sample_rate) {
		say("No flows: sampling is off (--sample 0).");
		return;
	}
	if (!shown) {
		say("No flows: none of the %s RoCEv2 packets fell into the sample of 1 in %s; lower --sample.",
		    format_count(roce_totals(counters).packets).text,
		    format_count(traffic->sample_rate).text);
		return;
	}
	for (size_t i = 0; i < shown; i++)
		add_row(&table, traffic, &traffic->flows.items[i]);
	table_print(&table);
	if (shown < traffic->flows.count)
		say("And %s smaller flows; --top 0 shows them all.",
		    format_count(traffic->flows.count - shown).text);
	if (counters->samples < roce_totals(counters).packets)
		say("Counts are estimates from %s samples of %s packets.",
		    format_count(counters->samples).text,
		    format_count(roce_totals(counters).packets).text);
	if (counters->sflow_roce_samples)
		say("Flows seen by sFlow are estimates from %s samples, each counted at its first switch.",
		    format_count(counters->sflow_roce_samples).text);
	if (counters->flows_evicted || counters->flows_refused)
		say("The flow table was full in places: %s light flows were displaced, and %s samples found no room.",
		    format_count(counters->flows_evicted).text,
		    format_count(counters->flows_refused).text);
}
