// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include <string.h>

#include "user/output/table.h"
#include "user/roce/traffic.h"

static int by_key(const void *a, const void *b)
{
	return memcmp(&((const struct fp_flow *)a)->key, &((const struct fp_flow *)b)->key,
		      sizeof(struct fp_flow_key));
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
}

/* Two CPUs that met a flow at once may each have entered it. */
static void merge_twins(struct traffic *traffic)
{
	size_t kept = 0;

	vec_sort(&traffic->flows, by_key);
	vec_for_each(flow, &traffic->flows)
		if (kept && !by_key(&traffic->flows.items[kept - 1], flow))
			add_flow(&traffic->flows.items[kept - 1], flow);
		else
			traffic->flows.items[kept++] = *flow;
	traffic->flows.count = kept;
}

int traffic_collect(const struct instance *instance, struct traffic *traffic)
{
	uint64_t offset_ns = instance_wall_offset_ns(instance);

	for (size_t i = 0; i < (size_t)FP_FLOW_SETS * FP_FLOW_WAYS; i++) {
		struct fp_flow flow = instance->maps.flows[i / FP_FLOW_WAYS].ways[i % FP_FLOW_WAYS];

		flow.first_ns += offset_ns;
		flow.last_ns += offset_ns;
		if (flow.tag && flow.samples)
			vec_push(&traffic->flows, flow);
	}
	merge_twins(traffic);
	vec_sort(&traffic->flows, by_bytes);
	traffic->sample_rate = instance->maps.config->sample_rate;
	return instance_counters(instance, &traffic->counters);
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
		json_count(json, "first_ms", flow->first_ns / FP_NS_PER_MS);
		json_count(json, "last_ms", flow->last_ns / FP_NS_PER_MS);
		json_object_end(json);
	}
	json_list_end(json);
}

static void add_row(struct table *table, const struct fp_flow *flow)
{
	table_text(table, format_address(&flow->key.src).text);
	table_text(table, format_address(&flow->key.dst).text);
	table_printf(table, "0x%06x", flow->key.qp);
	table_text(table, format_count(flow->packets).text);
	table_text(table, format_bytes((double)flow->bytes).text);
	table_text(table, format_count(flow->ecn_marks).text);
	table_text(table, format_count(flow->cnps).text);
	table_text(table, format_count(flow->naks).text);
	table_text(table, format_time(flow->last_ns / FP_NS_PER_MS).text);
}

void flows_print(const struct traffic *traffic, size_t limit)
{
	struct table table = TABLE("SOURCE", "DESTINATION", "QP", ">PACKETS", ">BYTES", ">ECN",
				   ">CNPS", ">NAKS", "LAST SEEN");
	size_t shown = limit ? MIN(limit, traffic->flows.count) : traffic->flows.count;
	const struct fp_counters *counters = &traffic->counters;

	if (!shown && !traffic->sample_rate) {
		say("No flows: sampling is off (--sample 0).");
		return;
	}
	if (!shown) {
		say("No flows: none of the %s RoCEv2 packets fell into the sample of 1 in %s; lower --sample.",
		    format_count(counters->reasons[FP_REASON_ROCE]).text,
		    format_count(traffic->sample_rate).text);
		return;
	}
	for (size_t i = 0; i < shown; i++)
		add_row(&table, &traffic->flows.items[i]);
	table_print(&table);
	if (shown < traffic->flows.count)
		say("And %s smaller flows; --top 0 shows them all.",
		    format_count(traffic->flows.count - shown).text);
	if (counters->samples < counters->reasons[FP_REASON_ROCE])
		say("Counts are estimates from %s samples of %s packets.",
		    format_count(counters->samples).text,
		    format_count(counters->reasons[FP_REASON_ROCE]).text);
	if (counters->flows_evicted || counters->flows_refused)
		say("The flow table was full in places: %s light flows were displaced, and %s samples found no room.",
		    format_count(counters->flows_evicted).text,
		    format_count(counters->flows_refused).text);
}
