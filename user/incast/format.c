// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Incasts as JSON, both ways, and as a table. */
#include "user/incast/incast.h"
#include "user/output/table.h"

#define SOURCES_SHOWN 8
#define INCASTS_SHOWN 20

void incast_write_fields(const struct incast *incast, struct json *json)
{
	json_text(json, "event", "incast_congestion");
	json_count(json, "time", incast->time_ms);
	json_text(json, "node", incast->node);
	json_text(json, "port", incast->port);
	json_address(json, "destination", &incast->destination);
	json_number(json, "bps", incast->bps);
	json_number(json, "speed_bps", incast->speed_bps);
	json_number(json, "utilization", incast->bps / incast->speed_bps);
	json_number(json, "duration_ms", incast->duration_ms);
	json_number(json, "duration_error_ms", incast->duration_error_ms);
	json_number(json, "hot_ms", incast->hot_ms);
	json_number(json, "other_bps", incast->other_bps);
	json_bool(json, "ongoing", incast->ongoing);
	json_list(json, "sources");
	for (size_t i = 0; i < incast->source_count; i++) {
		json_object(json, NULL);
		json_address(json, "source", &incast->sources[i].address);
		json_text_if(json, "node", incast->sources[i].node);
		json_number(json, "bps", incast->sources[i].bps);
		json_number(json, "bps_error", incast->sources[i].error_bps);
		json_object_end(json);
	}
	json_list_end(json);
}

void incasts_write(const incasts_t *incasts, struct json *json)
{
	json_list(json, "incasts");
	vec_for_each(incast, incasts) {
		json_object(json, NULL);
		incast_write_fields(incast, json);
		json_object_end(json);
	}
	json_list_end(json);
}

static int read_source(const struct doc *doc, struct incast_source *source)
{
	const struct field fields[] = {
		{ "source", FIELD_ADDRESS, &source->address, .required = true },
		{ "node", FIELD_TEXT, &source->node },
		{ "bps", FIELD_NUMBER, &source->bps },
		{ "bps_error", FIELD_NUMBER, &source->error_bps },
	};

	return doc_read(doc, fields, DOC_LENIENT);
}

int incast_read(const struct doc *doc, struct arena *arena, struct incast *incast)
{
	const struct doc *sources = NULL;
	const struct field fields[] = {
		{ "time", FIELD_COUNT, &incast->time_ms, .required = true },
		{ "node", FIELD_TEXT, &incast->node },
		{ "port", FIELD_TEXT, &incast->port },
		{ "destination", FIELD_ADDRESS, &incast->destination, .required = true },
		{ "bps", FIELD_NUMBER, &incast->bps },
		{ "speed_bps", FIELD_NUMBER, &incast->speed_bps },
		{ "duration_ms", FIELD_NUMBER, &incast->duration_ms },
		{ "duration_error_ms", FIELD_NUMBER, &incast->duration_error_ms },
		{ "hot_ms", FIELD_NUMBER, &incast->hot_ms },
		{ "other_bps", FIELD_NUMBER, &incast->other_bps },
		{ "ongoing", FIELD_BOOL, &incast->ongoing },
		{ "sources", FIELD_LIST, &sources },
	};
	int err = doc_read(doc, fields, DOC_LENIENT);

	incast->sources = arena_alloc(arena, doc_count(sources) * sizeof(*incast->sources));
	doc_for_each(source, sources)
		err = err ? err : read_source(source, &incast->sources[incast->source_count++]);
	return err;
}

static const char *source_text(const struct incast_source *source, struct arena *arena)
{
	return arena_printf(arena, "%s%s%s%s %s", format_address(&source->address).text,
			    source->node ? " (" : "", source->node ? source->node : "",
			    source->node ? ")" : "", format_speed(source->bps).text);
}

const char *incast_sources_text(const struct incast *incast, struct arena *arena)
{
	const char *text = arena_printf(arena, "%zu source%s", incast->source_count,
					plural(incast->source_count));

	for (size_t i = 0; i < MIN(incast->source_count, SOURCES_SHOWN); i++)
		text = arena_printf(arena, "%s%s %s", text, i ? "," : ":",
				    source_text(&incast->sources[i], arena));
	return incast->source_count > SOURCES_SHOWN ? arena_printf(arena, "%s, ...", text) : text;
}

static const char *load_text(const struct incast *incast, struct arena *arena)
{
	const char *text = arena_strdup(
		arena, format_speed(incast->speed_bps ? incast->speed_bps : incast->bps).text);

	if (incast->speed_bps)
		text = arena_printf(arena, "%.0f%% of %s", 100 * incast->bps / incast->speed_bps,
				    text);
	if (incast->hot_ms && incast->hot_ms < 0.9 * incast->duration_ms)
		text = arena_printf(arena, "%s, %.0f%% of the time", text,
				    100 * incast->hot_ms / incast->duration_ms);
	return text;
}

static void add_source_row(struct table *table, const char *text)
{
	for (int column = 0; column < 4; column++)
		table_text(table, "");
	table_text(table, text);
}

static void add_rows(struct table *table, const struct incast *incast)
{
	size_t shown = MIN(incast->source_count, SOURCES_SHOWN);

	if (incast->node)
		table_printf(table, "%s (%s%s%s)", format_address(&incast->destination).text,
			     incast->node, incast->port ? ":" : "",
			     incast->port ? incast->port : "");
	else
		table_text(table, format_address(&incast->destination).text);
	table_colour(table, COLOUR_YELLOW);
	table_text(table, format_time(incast->time_ms).text);
	table_printf(table, "%s%s",
		     format_duration((uint64_t)MIN(incast->duration_ms * FP_NS_PER_MS, 1e19)).text,
		     incast->ongoing ? " so far" : "");
	table_text(table, load_text(incast, &table->arena));
	table_text(table, shown ? source_text(incast->sources, &table->arena) : "");

	for (size_t i = 1; i < shown; i++)
		add_source_row(table, source_text(&incast->sources[i], &table->arena));
	if (incast->source_count > shown)
		add_source_row(table, arena_printf(&table->arena, "and %zu more",
						   incast->source_count - shown));
	if (100 * incast->other_bps > incast->bps)
		add_source_row(table,
			       arena_printf(&table->arena, "and %s from others, too many to list",
					    format_speed(incast->other_bps).text));
}

void incasts_print(const incasts_t *incasts)
{
	struct table table = TABLE("INCAST TO", "BEGAN", ">LASTED", "LOAD", "SOURCES");

	for (size_t i = 0; i < MIN(incasts->count, INCASTS_SHOWN); i++)
		add_rows(&table, &incasts->items[i]);
	table_print(&table);
	if (incasts->count > INCASTS_SHOWN)
		say("And %zu shorter ones; --json lists them all.", incasts->count - INCASTS_SHOWN);
}
