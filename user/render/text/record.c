// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/render/text/record.h"

#include "user/collect/traffic.h"
#include "user/lib/output/table.h"
#include "user/model/opcode.h"
#include "user/model/snapshot.h"

const char *record_kind_name(enum fp_record_kind kind)
{
	static const char *const names[FP_RECORD_KINDS] = { "sample",	  "path_down",
							    "path_lossy", "path_recovered",
							    "incast",	  "header" };

	return kind < FP_RECORD_KINDS ? names[kind] : "unknown";
}

const char *record_port_name(const struct instance *instance, const struct fp_record *record)
{
	return record->port < FP_MAX_PORTS ? instance->maps.config->ports[record->port].name :
					     "unknown";
}

/* Returns 0 for a path that is no longer in the plan. */
static size_t route_of(const struct instance *instance, const struct fp_event *event,
		       const char *route[FP_MAX_ROUTE])
{
	const struct fp_path *path =
		&instance->maps.paths[FP_PATH_SLOT(event->subject) % instance->maps.path_capacity];
	size_t len = path->id == event->subject ? MIN(path->route_len, FP_MAX_ROUTE) : 0;

	for (size_t hop = 0; hop < len; hop++)
		route[hop] = instance_name(instance, path->route[hop]);
	return len;
}

static void write_point(const struct fp_point *point, struct json *json)
{
	json_address(json, "agent", &point->address);
	json_count(json, "input", point->input);
	json_count(json, "output", point->output);
	if (point->dropped)
		json_count(json, "drop_reason", point->dropped - 1);
	if (point->queue)
		json_count(json, "queue", point->queue - 1);
	json_count_if(json, "queue_bytes", point->queue_bytes);
	json_count_if(json, "transit_delay_ns", point->delay_ns);
}

static void write_sample(const struct fp_sample *sample, struct json *json)
{
	char hex[2 * FP_SAMPLE_BYTES + 1] = "";

	if (sample->record.kind == FP_RECORD_SAMPLE) {
		json_address(json, "source", &sample->src);
		json_address(json, "destination", &sample->dst);
		json_count(json, "qp", sample->qp);
		json_count(json, "psn", sample->psn);
		json_text(json, "opcode", opcode_name(sample->opcode).text);
		json_count(json, "dscp", sample->dscp);
		json_count(json, "entropy", sample->entropy);
		json_bool(json, "ecn_marked", sample->marked);
	}
	json_count(json, "bytes", sample->frame_len);
	json_count(json, "sample_rate", sample->rate);
	json_text(json, "seen", vantage_name(sample->vantage));
	if (sample->vantage >= FP_SEEN_MIRRORED)
		write_point(&sample->point, json);
	for (size_t i = 0; i < MIN(sample->captured, FP_SAMPLE_BYTES); i++)
		snprintf(hex + 2 * i, 3, "%02x", sample->data[i]);
	json_text(json, "header", hex);
}

void record_write(const struct instance *instance, const struct fp_record *record)
{
	const struct fp_event *event = (const struct fp_event *)record;
	CLEANUP(arena_free) struct arena arena = {};
	struct json json = json_begin(stdout);
	const char *route[FP_MAX_ROUTE];
	struct incast incast;

	json_text(&json, "kind", record_kind_name(record->kind));
	json_count(&json, "time_us",
		   (record->time_ns + instance_wall_offset_ns(instance)) / FP_NS_PER_US);
	if (record->kind == FP_RECORD_INCAST &&
	    incast_fetch(instance, event->subject, &arena, &incast)) {
		incast_write_fields(&incast, &json);
	} else {
		json_text(&json, "node", instance->maps.config->node);
		json_text(&json, "port", record_port_name(instance, record));
	}
	if (record_has_frame(record)) {
		write_sample((const struct fp_sample *)record, &json);
	} else if (record->kind != FP_RECORD_INCAST) {
		json_texts(&json, "route", route, route_of(instance, event, route));
		json_count(&json, "lost", event->lost);
		json_count(&json, "probes", event->probes);
	}
	json_end(&json);
}

static const char *sample_text(const struct instance *instance, const struct fp_sample *sample,
			       struct arena *arena)
{
	const struct fp_point *point = &sample->point;
	const char *where =
		sample->vantage < FP_SEEN_MIRRORED ?
			record_port_name(instance, &sample->record) :
			arena_printf(arena, "%s %u>%u%s", format_address(&point->address).text,
				     point->input, point->output,
				     point->dropped ? arena_printf(arena, " dropped (%u)",
								   point->dropped - 1) :
						      "");

	if (sample->record.kind == FP_RECORD_HEADER)
		return arena_printf(arena, "%s  %u bytes", where, sample->frame_len);
	return arena_printf(arena, "%s  %s > %s  qp 0x%06x  psn %u  %s  %u bytes%s", where,
			    format_address(&sample->src).text, format_address(&sample->dst).text,
			    sample->qp, sample->psn, opcode_name(sample->opcode).text,
			    sample->frame_len, sample->marked ? "  ECN-marked" : "");
}

static const char *incast_text(const struct instance *instance, const struct fp_event *event,
			       struct arena *arena)
{
	const char *port = record_port_name(instance, &event->record);
	struct incast incast;

	if (!incast_fetch(instance, event->subject, arena, &incast))
		return arena_printf(arena, "%s  (its record has been overwritten)", port);
	return arena_printf(arena, "%s  %s %s at %s from %s",
			    incast.witness >= WITNESS_MIRROR ? incast_place_text(&incast, arena) :
							       port,
			    incast.collision ? "a collision of flows, the largest to" : "to",
			    format_address(&incast.destination).text, format_speed(incast.bps).text,
			    incast_sources_text(&incast, arena));
}

static const char *path_text(const struct instance *instance, const struct fp_event *event,
			     struct arena *arena)
{
	const char *route[FP_MAX_ROUTE];
	size_t len = route_of(instance, event, route);
	const struct fp_path *path =
		&instance->maps.paths[FP_PATH_SLOT(event->subject) % instance->maps.path_capacity];
	const char *name = len ? route_text(route, len, path->turn,
					    instance_name(instance, path->via), arena) :
				 "(a path that is no longer planned)";

	if (event->record.kind == FP_RECORD_PATH_DOWN && event->probes < 3)
		return arena_printf(arena, "%s  no carrier", name);
	return event->probes ? arena_printf(arena, "%s  %u of the last %u probes lost", name,
					    event->lost, event->probes) :
			       name;
}

const char *record_text(const struct instance *instance, const struct fp_record *record,
			struct arena *arena)
{
	if (record_has_frame(record))
		return sample_text(instance, (const struct fp_sample *)record, arena);
	if (record->kind == FP_RECORD_INCAST)
		return incast_text(instance, (const struct fp_event *)record, arena);
	return path_text(instance, (const struct fp_event *)record, arena);
}

void record_print(const struct instance *instance, const struct fp_record *record)
{
	static const enum colour colours[FP_RECORD_KINDS] = { COLOUR_NONE, COLOUR_RED,
							      COLOUR_YELLOW, COLOUR_GREEN,
							      COLOUR_YELLOW };
	uint64_t wall_us = (record->time_ns + instance_wall_offset_ns(instance)) / FP_NS_PER_US;
	CLEANUP(arena_free) struct arena arena = {};

	say_in(colours[record->kind % FP_RECORD_KINDS], "%s.%06u  %-14s  %s",
	       format_time(wall_us / 1000).text, (unsigned int)(wall_us % 1000000),
	       record_kind_name(record->kind), record_text(instance, record, &arena));
}
