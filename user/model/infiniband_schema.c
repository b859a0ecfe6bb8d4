// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* An InfiniBand port's fields in JSON and in metrics. */
#include "user/lib/moment.h"
#include "user/model/infiniband.h"

#define METRIC_PORT "fabprobe_ib_port_info"
#define METRIC_CHANGE "fabprobe_ib_master_change_timestamp_seconds"

static const char *const state_names[IB_STATES] = { "unknown", "down", "init", "armed", "active" };
static const char *const answer_names[IB_ANSWERS] = { "not_asked", "none", "one_manager",
						      "all_managers" };
const char *const ib_role_names[IB_ROLES] = { "inactive", "discovering", "standby", "master",
					      "gone" };

/* GUIDs are strings, since most JSON readers would round such numbers. */
static void write_guid(const struct schema_field *field, const void *record, struct json *json)
{
	json_text(json, field->key, format_guid(schema_get(field, record)).text);
}

static int read_guid(const struct schema_field *field, const struct doc *doc, void *record,
		     struct arena *arena)
{
	schema_set(field, record, parse_guid(doc->text));
	if (schema_get(field, record))
		return 0;
	return doc_fail(doc, "%s is no GUID; write 0x and up to 16 digits, not all zero",
			field->key);
}

static const char *guid_to_label(const struct schema_field *field, const void *record,
				 struct arena *arena)
{
	return arena_strdup(arena, format_guid(schema_get(field, record)).text);
}

static bool guid_from_label(const struct schema_field *field, const char *label, void *record,
			    struct arena *arena)
{
	schema_set(field, record, parse_guid(label));
	return schema_get(field, record);
}

static const struct schema_codec guid_codec = {
	.write = write_guid,
	.read = read_guid,
	.to_label = guid_to_label,
	.from_label = guid_from_label,
};

#define AS_GUID(member) AS(COUNT, member), .codec = &guid_codec

#define RECORD struct ib_manager
static const struct schema_field manager_fields[] = {
	{ "guid", AS_GUID(guid), .required = true },
	{ "role", AS_CHOICE(role, ib_role_names), .always = true },
	{ "priority", AS(COUNT, priority), .always = true, .max = IB_MAX_PRIORITY },
	{ "lid", AS(COUNT, lid), .max = UINT16_MAX },
};
#undef RECORD

static const struct schema manager_schema = { SCHEMA_OF(struct ib_manager, manager_fields) };

void ib_managers_write(const struct ib_manager *managers, size_t count, struct json *json)
{
	json_list(json, "managers");
	for (size_t i = 0; i < count; i++) {
		json_object(json, NULL);
		schema_write(&manager_schema, &managers[i], json);
		json_object_end(json);
	}
	json_list_end(json);
}

static void write_managers(const struct schema_field *field, const void *record, struct json *json)
{
	const struct ib_port *port = record;

	ib_managers_write(port->managers, port->manager_count, json);
}

static int read_managers(const struct schema_field *field, const struct doc *doc, void *record,
			 struct arena *arena)
{
	int err = doc_read_value(doc, &(struct field){ .type = FIELD_LIST, .value = &doc });
	struct ib_port *port = record;

	if (!err && doc_count(doc) > IB_MAX_MANAGERS)
		return doc_fail(doc, "a port is over the limit of %d managers", IB_MAX_MANAGERS);
	port->managers = arena_alloc(arena, doc_count(doc) * sizeof(*port->managers));
	for (const struct doc *entry = doc->first; entry && !err; entry = entry->next)
		err = schema_read(&manager_schema, entry, &port->managers[port->manager_count++],
				  arena);
	return err;
}

static void expose_managers(const void *record, struct exposition *out)
{
	const struct ib_port *port = record;

	for (size_t i = 0; i < port->manager_count; i++)
		metric_sample(out, port->managers[i].priority, "port", port->name, "ib_manager",
			      format_guid(port->managers[i].guid).text, "ib_role",
			      ib_role_names[port->managers[i].role]);
}

static void take_manager(const struct series *series, void *port, struct arena *arena)
{
	struct ib_manager manager = {
		.guid = parse_guid(series_label(series, "ib_manager")),
		.priority = (uint64_t)MIN(series->value, IB_MAX_PRIORITY),
		.role = choice_named(ib_role_names, IB_ROLES, series_label(series, "ib_role")),
	};

	ib_port_add_manager(port, manager, arena);
}

static const struct schema_codec managers_codec = {
	.write = write_managers,
	.read = read_managers,
	.expose = expose_managers,
	.take = take_manager,
};

static uint64_t fabric_of(const void *port)
{
	return ib_port_fabric(port);
}

static uint64_t standbys_of(const void *port)
{
	return ib_port_standbys(port);
}

static bool knows_all_managers(const void *port)
{
	return ((const struct ib_port *)port)->answer == IB_ALL_MANAGERS;
}

#define INFO_LABEL(name) .label = (name), .label_of = METRIC_PORT

#define RECORD struct ib_port
static const struct schema_field port_fields[] = {
	{ "port", AS(TEXT, name), .required = true, .label = "port" },
	{ NULL, AS_INFO, .metric = METRIC_PORT,
	  .help = "An InfiniBand port, the fabric that it is on, and the expected fabric." },
	{ "guid", AS_GUID(guid) },
	{ "state", AS_CHOICE(state, state_names), .always = true, INFO_LABEL("ib_state") },
	{ "answer", AS_CHOICE(answer, answer_names), .always = true, INFO_LABEL("ib_answer") },
	{ "why_not_asked", AS(TEXT, why_not_asked) },
	{ "subnet_prefix", AS_GUID(subnet_prefix), INFO_LABEL("ib_subnet_prefix") },
	{ "fabric", .derive = fabric_of, .codec = &guid_codec, INFO_LABEL("ib_fabric") },
	{ "master", AS_GUID(master), INFO_LABEL("ib_master") },
	{ "told", AS(TEXT, expected_fabric), INFO_LABEL("ib_told") },
	{ "told_alone", AS(FLAG, expected_up), INFO_LABEL("ib_told_alone") },
	{ "managers", AS_CUSTOM(managers_codec), .metric = "fabprobe_ib_manager_priority",
	  .help = "Each subnet manager that the port knows, and its priority." },
	{ NULL, .derive = standbys_of, .is_exposed = knows_all_managers,
	  .metric = "fabprobe_ib_standbys",
	  .help = "Standby subnet managers on the port's fabric." },
	{ "init_since_ms", AS(MS, init_since_ms), .max = MAX_TIME_MS,
	  .metric = "fabprobe_ib_init_timestamp_seconds",
	  .help = "When the port began to wait for a subnet manager." },
	{ "master_changes", AS(COUNT, changes), .is_exposed = schema_always,
	  .metric = "fabprobe_ib_master_changes",
	  .help = "Changes of the port's master in the last day." },
	{ "master_change_ms", AS(MS, change_ms), .max = MAX_TIME_MS, .metric = METRIC_CHANGE,
	  .help = "When the latest change of the port's master was noticed." },
	{ "previous_master", AS_GUID(previous_master), .label = "ib_previous",
	  .label_of = METRIC_CHANGE },
};
#undef RECORD

static const char *check_port(void *record, struct arena *arena)
{
	const struct ib_port *port = record;

	if (is_port_name(port->name))
		return NULL;
	return arena_printf(arena, "an InfiniBand port is \"%.100s\"; write \"node:device/number\"",
			    port->name);
}

const struct schema ib_port_schema = {
	SCHEMA_OF(struct ib_port, port_fields),
	.check = check_port,
};
