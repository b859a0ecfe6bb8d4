// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/collect/record.h"

#include "user/collect/incast.h"
#include "user/model/snapshot.h"

const char *record_port_name(const struct instance *instance, const struct fp_record *raw)
{
	return raw->port < FP_MAX_PORTS ? instance->maps.config->ports[raw->port].name : "unknown";
}

static void describe_path(const struct instance *instance, const struct fp_event *event,
			  struct arena *arena, struct record *record)
{
	const struct fp_path *path =
		&instance->maps.paths[FP_PATH_SLOT(event->subject) % instance->maps.path_capacity];

	record->lost = event->lost;
	record->probes = event->probes;
	if (path->id != event->subject || !path->route_len)
		return;
	record->route_len = MIN(path->route_len, FP_MAX_ROUTE);
	record->route = arena_alloc(arena, record->route_len * sizeof(*record->route));
	for (size_t hop = 0; hop < record->route_len; hop++)
		record->route[hop] = instance_name(instance, path->route[hop]);
	record->path_name = route_text(record->route, record->route_len, path->turn,
				       instance_name(instance, path->via), arena);
}

struct record record_collect(const struct instance *instance, const struct fp_record *raw,
			     struct arena *arena)
{
	const struct fp_event *event = (const struct fp_event *)raw;
	struct record record = {
		.kind = raw->kind,
		.time_us = (raw->time_ns + instance_wall_offset_ns(instance)) / FP_NS_PER_US,
		.node = instance->maps.config->node,
		.port = record_port_name(instance, raw),
	};

	if (record_has_frame(raw)) {
		record.sample = (const struct fp_sample *)raw;
	} else if (raw->kind == FP_RECORD_INCAST) {
		struct incast *incast = arena_alloc(arena, sizeof(*incast));

		if (incast_fetch(instance, event->subject, arena, incast))
			record.incast = incast;
	} else {
		describe_path(instance, event, arena, &record);
	}
	return record;
}
