// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/render/text/record.h"

#include "user/lib/output/table.h"
#include "user/model/opcode.h"
#include "user/render/text/incast.h"

/* The kernel needs this many lost probes to declare a path down; fewer mean a lost carrier. */
#define PROBES_FOR_DOWN 3

/* This node's port, or the switch and its input and output ifIndex. */
static const char *sampling_point_text(const struct record *record, struct arena *arena)
{
	const struct fp_point *point = &record->sample->point;
	const char *text;

	if (record->sample->vantage < FP_SEEN_MIRRORED)
		return record->port;
	text = arena_printf(arena, "%s %u>%u", format_address(&point->address).text, point->input,
			    point->output);
	if (point->dropped)
		return arena_printf(arena, "%s dropped (%u)", text, point->dropped - 1);
	return text;
}

static const char *sample_text(const struct record *record, struct arena *arena)
{
	const char *where = sampling_point_text(record, arena);
	const struct fp_sample *sample = record->sample;

	if (sample->record.kind == FP_RECORD_HEADER)
		return arena_printf(arena, "%s  %u bytes", where, sample->frame_len);
	if (sample->vni)
		where = arena_printf(arena, "%s  vni %u", where, sample->vni);
	return arena_printf(arena, "%s  %s > %s  qp 0x%06x  psn %u  %s  %u bytes%s", where,
			    format_address(&sample->src).text, format_address(&sample->dst).text,
			    sample->qp, sample->psn, opcode_name(sample->opcode).text,
			    sample->frame_len, sample->marked ? "  ECN-marked" : "");
}

static const char *incast_text(const struct record *record, struct arena *arena)
{
	const struct incast *incast = record->incast;
	const char *where = record->port;

	if (!incast)
		return arena_printf(arena, "%s  (its record has been overwritten)", where);
	if (incast->seen_by >= SAMPLE_SOURCE_MIRROR)
		where = incast_place_text(incast, arena);
	return arena_printf(arena, "%s  %s %s at %s from %s", where,
			    incast->collision ? "a collision of flows, the largest to" : "to",
			    format_address(&incast->destination).text,
			    format_speed(incast->bps).text, incast_sources_text(incast, arena));
}

static const char *path_text(const struct record *record, struct arena *arena)
{
	const char *name =
		record->route_len ? record->path_name : "(a path that is no longer planned)";

	if (record->kind == FP_RECORD_PATH_DOWN && record->probes < PROBES_FOR_DOWN)
		return arena_printf(arena, "%s  no carrier", name);
	if (!record->probes)
		return name;
	return arena_printf(arena, "%s  %u of the last %u probes lost", name, record->lost,
			    record->probes);
}

const char *record_text(const struct record *record, struct arena *arena)
{
	if (record->sample)
		return sample_text(record, arena);
	if (record->kind == FP_RECORD_INCAST)
		return incast_text(record, arena);
	return path_text(record, arena);
}

void record_print(const struct record *record)
{
	static const enum colour colours[FP_RECORD_KINDS] = {
		[FP_RECORD_PATH_DOWN] = COLOUR_RED,
		[FP_RECORD_PATH_LOSSY] = COLOUR_YELLOW,
		[FP_RECORD_PATH_RECOVERED] = COLOUR_GREEN,
		[FP_RECORD_INCAST] = COLOUR_YELLOW,
	};
	CLEANUP(arena_free) struct arena arena = {};

	say_in(colours[record->kind % FP_RECORD_KINDS], "%s.%06u  %-14s  %s",
	       format_time(record->time_us / 1000).text, (unsigned int)(record->time_us % 1000000),
	       record_kind_name(record->kind), record_text(record, &arena));
}
