// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Ports as JSON, both ways. GUIDs are strings, since most readers would round such numbers. */
#include <string.h>

#include "user/lib/moment.h"
#include "user/lib/names.h"
#include "user/model/infiniband.h"

static void write_guid(struct json *json, const char *key, uint64_t guid)
{
	if (guid)
		json_text(json, key, format_guid(guid).text);
}

void ib_managers_write(const struct ib_manager *managers, size_t count, struct json *json)
{
	json_list(json, "managers");
	for (const struct ib_manager *each = managers; count--; each++) {
		json_object(json, NULL);
		write_guid(json, "guid", each->guid);
		json_text(json, "role", ib_role_names[each->role]);
		json_count(json, "priority", each->priority);
		json_count_if(json, "lid", each->lid);
		json_object_end(json);
	}
	json_list_end(json);
}

void ib_ports_write(const ib_ports_t *ports, struct json *json)
{
	if (!ports->count)
		return;
	json_list(json, "infiniband");
	vec_for_each(port, ports) {
		json_object(json, NULL);
		json_text(json, "port", port->name);
		write_guid(json, "guid", port->guid);
		json_text(json, "state", ib_state_names[port->state]);
		write_guid(json, "subnet_prefix", port->subnet_prefix);
		json_text_if(json, "told", port->told);
		if (port->told_alone)
			json_bool(json, "told_alone", true);
		json_text(json, "answer", ib_answer_names[port->answer]);
		json_text_if(json, "why_not_asked", port->why_not_asked);
		write_guid(json, "fabric", ib_port_fabric(port));
		write_guid(json, "master", port->master);
		ib_managers_write(port->managers, port->manager_count, json);
		json_count_if(json, "init_since_ms", port->init_since_ms);
		json_count_if(json, "master_changes", port->changes);
		json_count_if(json, "master_change_ms", port->change_ms);
		write_guid(json, "previous_master", port->previous_master);
		json_object_end(json);
	}
	json_list_end(json);
}

static int read_guid(const struct doc *map, const char *key, uint64_t *guid)
{
	const struct doc *doc = doc_find(map, key);

	if (!doc || doc->kind == DOC_NULL)
		return 0;
	*guid = parse_guid(doc->text);
	return *guid ? 0 :
		       doc_fail(doc, "%s is no GUID; write 0x and up to 16 digits, not all zero",
				key);
}

static int parse_manager(const struct doc *doc, struct ib_manager *manager)
{
	const char *role = NULL, *guid = NULL;
	const struct field fields[] = {
		{ "guid", FIELD_TEXT, &guid, .required = true },
		{ "role", FIELD_TEXT, &role },
		{ "priority", FIELD_COUNT, &manager->priority, .max = 15 },
		{ "lid", FIELD_COUNT, &manager->lid, .max = UINT16_MAX },
	};
	int err = doc_read(doc, fields, DOC_LENIENT);

	manager->role = ib_name_index(ib_role_names, IB_ROLES, role);
	return err ? err : read_guid(doc, "guid", &manager->guid);
}

static int parse_managers(const struct doc *list, struct arena *arena, struct ib_port *port)
{
	int err = 0;

	if (list && doc_count(list) > IB_MAX_MANAGERS)
		return doc_fail(list, "a port is over the limit of %d managers", IB_MAX_MANAGERS);
	port->managers = arena_alloc(arena, doc_count(list) * sizeof(*port->managers));
	doc_for_each(entry, list)
		err = err ? err : parse_manager(entry, &port->managers[port->manager_count++]);
	return err;
}

static int parse_port(const struct doc *doc, struct arena *arena, struct ib_port *port)
{
	const char *state = NULL, *answer = NULL;
	const struct doc *managers = NULL;
	const struct field fields[] = {
		{ "port", FIELD_TEXT, &port->name, .required = true },
		{ "state", FIELD_TEXT, &state },
		{ "told", FIELD_TEXT, &port->told },
		{ "told_alone", FIELD_BOOL, &port->told_alone },
		{ "answer", FIELD_TEXT, &answer },
		{ "why_not_asked", FIELD_TEXT, &port->why_not_asked },
		{ "managers", FIELD_LIST, &managers },
		{ "init_since_ms", FIELD_COUNT, &port->init_since_ms, .max = MAX_TIME_MS },
		{ "master_changes", FIELD_COUNT, &port->changes },
		{ "master_change_ms", FIELD_COUNT, &port->change_ms, .max = MAX_TIME_MS },
	};
	const struct {
		const char *key;
		uint64_t *value;
	} guids[] = { { "guid", &port->guid },
		      { "subnet_prefix", &port->subnet_prefix },
		      { "master", &port->master },
		      { "previous_master", &port->previous_master } };
	int err = doc_read(doc, fields, DOC_LENIENT);

	for (size_t i = 0; i < ARRAY_SIZE(guids) && !err; i++)
		err = read_guid(doc, guids[i].key, guids[i].value);
	if (err)
		return err;
	if (!is_port_name(port->name))
		return doc_fail(doc,
				"an InfiniBand port is \"%.100s\"; write \"node:device/number\"",
				port->name);
	port->state = ib_name_index(ib_state_names, IB_STATES, state);
	port->answer = ib_name_index(ib_answer_names, IB_ANSWERS, answer);
	return parse_managers(managers, arena, port);
}

int ib_ports_parse(const struct doc *list, struct arena *arena, ib_ports_t *ports)
{
	int err = 0;

	if (list && doc_count(list) > IB_MAX_PORTS)
		return doc_fail(list, "a snapshot is over the limit of %d InfiniBand ports",
				IB_MAX_PORTS);
	doc_for_each(entry, list)
		err = err ? err : parse_port(entry, arena, vec_push(ports, {}));
	return err;
}
