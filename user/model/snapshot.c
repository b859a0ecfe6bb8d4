// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The snapshot's own fields, and a row for each source of evidence. */
#include "user/model/snapshot.h"

static uint64_t path_count(const void *snapshot)
{
	return ((const struct snapshot *)snapshot)->paths.count;
}

/* One vector holds incasts and collisions, and incasts_write() writes both lists. */
static void write_incasts(const struct schema_field *field, const void *record, struct json *json)
{
	const struct snapshot *snapshot = record;

	incasts_write(&snapshot->incasts, json);
}

static void write_nothing(const struct schema_field *field, const void *record, struct json *json)
{
}

static int read_incasts(const struct schema_field *field, const struct doc *doc, void *record,
			struct arena *arena)
{
	int err = doc_read_value(doc, &(struct field){ .type = FIELD_LIST, .value = &doc });
	struct snapshot *snapshot = record;

	for (const struct doc *entry = doc->first; entry && !err; entry = entry->next)
		err = incast_read(entry, arena, vec_push(&snapshot->incasts, {}));
	return err;
}

static const struct schema_codec incasts_codec = { .write = write_incasts, .read = read_incasts };
static const struct schema_codec collisions_codec = { .write = write_nothing,
						      .read = read_incasts };

static void write_sampling(const struct schema_field *field, const void *record, struct json *json)
{
	sampling_coverage_write(schema_member(field, record), json);
}

static int read_sampling(const struct schema_field *field, const struct doc *doc, void *record,
			 struct arena *arena)
{
	int err = doc_read_value(doc, &(struct field){ .type = FIELD_MAP, .value = &doc });

	return err ? err : sampling_coverage_read(doc, schema_member(field, record));
}

static const struct schema_codec sampling_codec = { .write = write_sampling,
						    .read = read_sampling };

/* A list row would give these the metrics of `paths` a second time. */
static void write_earlier(const struct schema_field *field, const void *record, struct json *json)
{
	const struct snapshot *snapshot = record;

	if (!snapshot->earlier_paths.count)
		return;
	json_list(json, field->key);
	vec_for_each(path, &snapshot->earlier_paths) {
		json_object(json, NULL);
		schema_write(&path_schema, path, json);
		json_object_end(json);
	}
	json_list_end(json);
}

static int read_earlier(const struct schema_field *field, const struct doc *doc, void *record,
			struct arena *arena)
{
	int err = doc_read_value(doc, &(struct field){ .type = FIELD_LIST, .value = &doc });
	struct snapshot *snapshot = record;

	for (const struct doc *entry = doc->first; entry && !err; entry = entry->next)
		err = schema_read(&path_schema, entry, vec_push(&snapshot->earlier_paths, {}),
				  arena);
	return err;
}

static const struct schema_codec earlier_codec = { .write = write_earlier, .read = read_earlier };

static bool has_plan(const void *snapshot)
{
	return ((const struct snapshot *)snapshot)->plan;
}

#define METRIC_PLAN "fabprobe_plan_info"

#define RECORD struct snapshot
static const struct schema_field snapshot_fields[] = {
	{ "node", AS(TEXT, node), .required = true },
	{ "time_ms", AS(MS, time_ms), .required = true, .max = MAX_TIME_MS, .metric = METRIC_TIME,
	  .help = "When these metrics were read from the maps." },
	{ "window_ms", AS(MS, window_ms), .required = true, .max = MAX_TIME_MS },
	{ "attached_ms", AS(MS, attached_ms), .max = MAX_TIME_MS },
	{ "plan", AS(TEXT, plan), .label = "plan", .label_of = METRIC_PLAN },
	{ NULL, AS_INFO, .metric = METRIC_PLAN, .is_exposed = has_plan,
	  .help = "Identifies the routed fabric that the node's plan was made for." },
	{ NULL, .derive = path_count, .always = true, .metric = METRIC_PATHS,
	  .help = "Paths being probed." },
	{ "paths", AS_LIST(paths, path_schema), .required = true },
	{ "earlier_paths", AS_CUSTOM(earlier_codec) },
	{ "dead_far_leaves", AS_LIST(dead_far_leaves, dead_far_leaf_schema) },
	{ "ports", AS_LIST(ports, port_schema), .always = true },
	{ "stalls", AS_LIST(stalls, stall_schema), .always = true },
	{ "incasts", AS_CUSTOM(incasts_codec) },
	{ "collisions", AS_CUSTOM(collisions_codec) },
	{ NULL, AS_LIST(incast_series, incast_series_schema) },
	{ "sampling", AS(CUSTOM, sampling), .codec = &sampling_codec },
	{ "nics", AS_LIST(nics, nic_schema) },
	{ "queue_pairs", AS_LIST(queue_pairs, queue_pair_owner_schema) },
	{ "link_ends", AS_LIST(link_ends, link_end_schema) },
	{ "infiniband", AS_LIST(ib_ports, ib_port_schema), .max = IB_MAX_PORTS,
	  .entries = "InfiniBand ports" },
};
#undef RECORD

const struct schema snapshot_schema = { SCHEMA_OF(struct snapshot, snapshot_fields) };

void snapshot_reset(struct snapshot *snapshot)
{
	schema_reset(&snapshot_schema, snapshot);
	snapshot->incasts.count = 0;
	snapshot->earlier_paths.count = 0;
	arena_reset(&snapshot->arena);
}

void snapshot_free(struct snapshot *snapshot)
{
	schema_free(&snapshot_schema, snapshot);
	vec_free(&snapshot->incasts);
	vec_free(&snapshot->earlier_paths);
	arena_free(&snapshot->arena);
}

void snapshot_write_stalls(const struct snapshot *snapshot, struct json *json)
{
	schema_write_key(&snapshot_schema, "stalls", snapshot, json);
}

void snapshot_write_fields(const struct snapshot *snapshot, struct json *json)
{
	json_text(json, "format", SNAPSHOT_FORMAT);
	json_count(json, "version", SNAPSHOT_VERSION);
	schema_write(&snapshot_schema, snapshot, json);
}

void snapshot_write(const struct snapshot *snapshot, FILE *out)
{
	struct json json = json_begin(out);

	snapshot_write_fields(snapshot, &json);
	json_end(&json);
}

static int check_format(const struct doc *doc)
{
	const char *format = "";
	uint64_t version = 0;
	const struct field fields[] = { { "format", FIELD_TEXT, &format },
					{ "version", FIELD_COUNT, &version } };
	int err = doc->kind == DOC_MAP ? doc_read(doc, fields, DOC_LENIENT) : 0;

	if (err)
		return err;
	if (strcmp(format, SNAPSHOT_FORMAT) != 0)
		return doc_fail(
			doc,
			"this is JSON, but its \"format\" is not \"%s\"; give the output of `fabprobe snapshot`",
			SNAPSHOT_FORMAT);
	if (version != SNAPSHOT_VERSION)
		return doc_fail(doc,
				"this is snapshot version %s, and this fabprobe reads version %d",
				format_count(version).text, SNAPSHOT_VERSION);
	return 0;
}

int snapshot_parse(const struct doc *doc, struct snapshot *snapshot)
{
	int err = check_format(doc);

	snapshot_reset(snapshot);
	return err ? err : schema_read(&snapshot_schema, doc, snapshot, &snapshot->arena);
}

void snapshot_expose(const struct snapshot *snapshot, struct exposition *out)
{
	CLEANUP(arena_free) struct arena arena = {};
	struct snapshot shown = *snapshot;

	shown.incast_series = (incast_series_t){};
	incast_series_from(&snapshot->incasts, snapshot->time_ms, &arena, &shown.incast_series);
	out->common[0] = LABEL_PROBER;
	out->common[1] = snapshot->node;
	schema_expose(&snapshot_schema, &shown, out);
	vec_free(&shown.incast_series);
}
