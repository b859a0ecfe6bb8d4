// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* An incast from a snapshot. */
#include <string.h>

#include "user/model/incast.h"

static int read_source(const struct doc *doc, struct incast_source *source)
{
	const struct field fields[] = {
		{ "source", FIELD_ADDRESS, &source->address, .required = true },
		{ "node", FIELD_TEXT, &source->node },
		{ "vni", FIELD_COUNT, &source->vni },
		{ "bps", FIELD_NUMBER, &source->bps },
		{ "bps_error", FIELD_NUMBER, &source->error_bps },
	};

	return doc_read(doc, fields, DOC_LENIENT);
}

static int read_hop(const struct doc *doc, struct incast_hop *hop)
{
	const struct doc *values = NULL;
	const struct field fields[] = {
		{ "node", FIELD_TEXT, &hop->node },
		{ "port", FIELD_TEXT, &hop->port },
		{ "remotenode", FIELD_TEXT, &hop->from_node },
		{ "remoteport", FIELD_TEXT, &hop->from_port },
		{ "agent", FIELD_ADDRESS, &hop->agent },
		{ "dataSource", FIELD_COUNT, &hop->ifindex },
		{ "values", FIELD_LIST, &values },
	};
	int err = doc_read(doc, fields, DOC_LENIENT);

	if (err || !doc_first(values))
		return err;
	return doc_read_value(values->first, &(struct field){ "values", FIELD_COUNT, &hop->ttl });
}

static int read_flow(const struct doc *doc, struct arena *arena, struct incast_flow *flow)
{
	const struct doc *keys = NULL, *path = NULL;
	const struct field fields[] = {
		{ "keys", FIELD_MAP, &keys, .required = true },
		{ "vni", FIELD_COUNT, &flow->vni },
		{ "bps", FIELD_NUMBER, &flow->bps },
		{ "path", FIELD_LIST, &path },
	};
	const struct field key_fields[] = {
		{ "ipsource", FIELD_ADDRESS, &flow->source, .required = true },
		{ "ipdestination", FIELD_ADDRESS, &flow->destination, .required = true },
		{ "udpsourceport", FIELD_COUNT, &flow->source_port },
		{ "udpdestinationport", FIELD_COUNT, &flow->destination_port },
		{ "ibbtdestinationqp", FIELD_COUNT, &flow->qp },
	};
	int err = doc_read(doc, fields, DOC_LENIENT);

	if (!err)
		err = doc_read(keys, key_fields, DOC_LENIENT);
	flow->hops = arena_alloc(arena, doc_count(path) * sizeof(*flow->hops));
	doc_for_each(hop, path)
		err = err ? err : read_hop(hop, &flow->hops[flow->hop_count++]);
	return err;
}

static int read_lists(const struct doc *doc, struct arena *arena, struct incast *incast)
{
	const struct doc *sources = NULL, *paths = NULL, *bystanders = NULL, *counts = NULL;
	const struct field fields[] = { { "sources", FIELD_LIST, &sources },
					{ "paths", FIELD_LIST, &paths },
					{ "bystanders", FIELD_LIST, &bystanders },
					{ "flows", FIELD_MAP, &counts } };
	const struct field count_fields[] = { { "merged", FIELD_COUNT, &incast->pairs_in_all },
					      { "full", FIELD_COUNT, &incast->flows_in_all } };
	int err = doc_read(doc, fields, DOC_LENIENT);

	if (!err && counts)
		err = doc_read(counts, count_fields, DOC_LENIENT);
	incast->sources = arena_alloc(arena, doc_count(sources) * sizeof(*incast->sources));
	doc_for_each(source, sources)
		err = err ? err : read_source(source, &incast->sources[incast->source_count++]);
	incast->flows = arena_alloc(arena, (doc_count(paths) + doc_count(bystanders)) *
						   sizeof(*incast->flows));
	doc_for_each(flow, paths)
		err = err ? err : read_flow(flow, arena, &incast->flows[incast->flow_count++]);
	doc_for_each(flow, bystanders)
		err = err ? err : read_flow(flow, arena, &incast->flows[incast->flow_count++]);
	return err;
}

int incast_read(const struct doc *doc, struct arena *arena, struct incast *incast)
{
	const char *event = "", *source = "";
	uint64_t queue = UINT64_MAX;
	const struct field fields[] = {
		{ "event", FIELD_TEXT, &event },
		{ "time", FIELD_COUNT, &incast->time_ms, .required = true },
		{ "node", FIELD_TEXT, &incast->node },
		{ "port", FIELD_TEXT, &incast->port },
		{ "agent", FIELD_ADDRESS, &incast->agent },
		{ "ifindex", FIELD_COUNT, &incast->ifindex },
		{ "destination", FIELD_ADDRESS, &incast->destination, .required = true },
		{ "seen_by", FIELD_TEXT, &source },
		{ "ttl", FIELD_COUNT, &incast->ttl },
		{ "bps", FIELD_NUMBER, &incast->bps },
		{ "bps_error", FIELD_NUMBER, &incast->error_bps },
		{ "speed_bps", FIELD_NUMBER, &incast->speed_bps },
		{ "duration_ms", FIELD_NUMBER, &incast->duration_ms },
		{ "duration_error_ms", FIELD_NUMBER, &incast->duration_error_ms },
		{ "hot_ms", FIELD_NUMBER, &incast->hot_ms },
		{ "other_bps", FIELD_NUMBER, &incast->other_bps },
		{ "bystander_bps", FIELD_NUMBER, &incast->bystander_bps },
		{ "not_roce_bps", FIELD_NUMBER, &incast->not_roce_bps },
		{ "speed_assumed", FIELD_BOOL, &incast->speed_assumed },
		{ "by_counters", FIELD_BOOL, &incast->by_counters },
		{ "samples_arrived", FIELD_NUMBER, &incast->arrived },
		{ "ongoing", FIELD_BOOL, &incast->ongoing },
		{ "ecn_marked", FIELD_NUMBER, &incast->marked },
		{ "cnps_per_second", FIELD_NUMBER, &incast->cnps_per_second },
		{ "drops", FIELD_COUNT, &incast->drops },
		{ "discards", FIELD_COUNT, &incast->discards },
		{ "queue_bytes", FIELD_COUNT, &incast->queue_bytes },
		{ "transit_delay_ns", FIELD_COUNT, &incast->delay_ns },
		{ "queue", FIELD_COUNT, &queue },
		{ "occurrences", FIELD_COUNT, &incast->occurrences },
		{ "period_ms", FIELD_NUMBER, &incast->period_ms },
	};
	int err = doc_read(doc, fields, DOC_LENIENT);

	incast->collision = !strcmp(event, "collision_congestion");
	incast->queue = queue + 1;
	incast->seen_by = sample_source_named(source);
	return err ? err : read_lists(doc, arena, incast);
}
