// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Incasts as JSON. */
#include "maps/address.h"
#include "user/model/incast.h"

#define BYSTANDERS_LISTED 16

/* ai-monitor gives some numbers as strings. */
static void json_digits(struct json *json, const char *key, uint64_t number)
{
	AUTO_FREE char *text = xasprintf("%llu", (unsigned long long)number);

	json_text(json, key, text);
}

static void json_number_if(struct json *json, const char *key, double value)
{
	if (value)
		json_number(json, key, value);
}

static void write_hop(const struct incast_flow *flow, const struct incast_hop *hop,
		      struct json *json)
{
	AUTO_FREE char *link = hop->from_node && hop->from_port && hop->node && hop->port ?
				       xasprintf("%s:%s - %s:%s", hop->from_node, hop->from_port,
						 hop->node, hop->port) :
				       NULL;

	json_object(json, NULL);
	json_text(json, "node", hop->node);
	json_text(json, "port", hop->port);
	json_address(json, "agent", &hop->agent);
	json_digits(json, "dataSource", hop->ifindex);
	json_list(json, "values");
	json_count(json, NULL, hop->ttl);
	json_list_end(json);
	json_number(json, "value", flow->bps / 8);
	if (hop > flow->hops) {
		json_text(json, "localnode", hop->node);
		json_text(json, "localport", hop->port);
		json_text(json, "remotenode", hop->from_node);
		json_text(json, "remoteport", hop->from_port);
		json_text(json, "linkname", link);
	}
	json_object_end(json);
}

static void write_flows(const struct incast *incast, bool bystanders, struct json *json)
{
	size_t room = bystanders ? BYSTANDERS_LISTED : SIZE_MAX;

	json_list(json, bystanders ? "bystanders" : "paths");
	for (const struct incast_flow *flow = incast->flows;
	     flow && flow < incast->flows + incast->flow_count && room; flow++) {
		if (flow_is_bystander(incast, flow) != bystanders)
			continue;
		room--;
		json_object(json, NULL);
		json_object(json, "keys");
		json_address(json, "ipsource", &flow->source);
		json_address(json, "ipdestination", &flow->destination);
		json_digits(json, "udpsourceport", flow->source_port);
		json_digits(json, "udpdestinationport", flow->destination_port);
		json_digits(json, "ibbtdestinationqp", flow->qp);
		json_object_end(json);
		json_count_if(json, "vni", flow->vni);
		json_text_if(json, "job", flow->job);
		json_number(json, "bps", flow->bps);
		json_list(json, "path");
		for (size_t i = 0; i < flow->hop_count; i++)
			write_hop(flow, &flow->hops[i], json);
		json_list_end(json);
		json_object_end(json);
	}
	json_list_end(json);
}

static void write_symptoms(const struct incast *incast, struct json *json)
{
	json_number(json, "ecn_marked", incast->marked);
	json_number_if(json, "cnps_per_second", incast->cnps_per_second);
	json_count_if(json, "drops", incast->drops);
	json_count_if(json, "discards", incast->discards);
	json_count_if(json, "queue_bytes", incast->queue_bytes);
	json_count_if(json, "transit_delay_ns", incast->delay_ns);
	if (incast->queue)
		json_count(json, "queue", incast->queue - 1);
	json_count_if(json, "probes_lost", incast->probes_lost);
	json_count_if(json, "probe_rtt_ns", incast->probe_rtt_ns);
	json_count_if(json, "probe_rtt_floor_ns", incast->probe_floor_ns);
	json_count_if(json, "occurrences", incast->occurrences);
	json_number_if(json, "period_ms", incast->period_ms);
	json_text_if(json, "also_seen", incast->also_seen);
}

static void write_sources(const struct incast *incast, struct json *json)
{
	json_list(json, "sources");
	for (size_t i = 0; i < incast->source_count; i++) {
		json_object(json, NULL);
		json_address(json, "source", &incast->sources[i].address);
		json_text_if(json, "node", incast->sources[i].node);
		json_count_if(json, "vni", incast->sources[i].vni);
		json_number(json, "bps", incast->sources[i].bps);
		json_number(json, "bps_error", incast->sources[i].error_bps);
		json_object_end(json);
	}
	json_list_end(json);
}

static void write_jobs(const struct incast *incast, struct json *json)
{
	CLEANUP(names_free) struct names jobs = {};

	incast_list_jobs(incast, &jobs);
	if (jobs.texts.count)
		json_texts(json, "jobs", jobs.texts.items, jobs.texts.count);
}

void incast_write_fields(const struct incast *incast, struct json *json)
{
	json_text(json, "event", incast->collision ? "collision_congestion" : "incast_congestion");
	json_count(json, "time", incast->time_ms);
	json_text(json, "node", incast->node);
	json_text(json, "port", incast->port);
	if (!addr_is_zero(&incast->agent)) {
		json_address(json, "agent", &incast->agent);
		json_digits(json, "ifindex", incast->ifindex);
	}
	json_address(json, "destination", &incast->destination);
	json_text_if(json, "destination_node", incast->destination_node);
	json_text(json, "seen_by", sample_source_name(incast->seen_by));
	json_count(json, "ttl", incast->ttl);
	json_number(json, "bps", incast->bps);
	json_number(json, "bps_error", incast->error_bps);
	json_number(json, "speed_bps", incast->speed_bps);
	json_number(json, "utilization", incast->bps / incast->speed_bps);
	json_number(json, "duration_ms", incast->duration_ms);
	json_number(json, "duration_error_ms", incast->duration_error_ms);
	json_number(json, "hot_ms", incast->hot_ms);
	json_number(json, "other_bps", incast->other_bps);
	json_number_if(json, "bystander_bps", incast->bystander_bps);
	json_number_if(json, "not_roce_bps", incast->not_roce_bps);
	if (incast->speed_assumed)
		json_bool(json, "speed_assumed", true);
	if (incast->by_counters)
		json_bool(json, "by_counters", true);
	json_number_if(json, "samples_arrived", incast->arrived);
	json_bool(json, "ongoing", incast->ongoing);
	write_symptoms(incast, json);
	write_sources(incast, json);
	write_jobs(incast, json);
	json_object(json, "flows");
	json_count(json, "merged", incast->pairs_in_all);
	json_count(json, "full", incast->flows_in_all);
	json_object_end(json);
	if (incast->flow_count) {
		write_flows(incast, false, json);
		write_flows(incast, true, json);
	}
}

void incasts_write(const incasts_t *incasts, struct json *json)
{
	for (int collisions = 0; collisions < 2; collisions++) {
		json_list(json, collisions ? "collisions" : "incasts");
		vec_for_each(incast, incasts) {
			if (incast->collision != collisions)
				continue;
			json_object(json, NULL);
			incast_write_fields(incast, json);
			json_object_end(json);
		}
		json_list_end(json);
	}
}
