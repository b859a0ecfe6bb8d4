// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Ports as metrics, both ways. */
#include <math.h>
#include <string.h>

#include "user/lib/moment.h"
#include "user/lib/names.h"
#include "user/model/infiniband.h"

#define METRIC_PORT IB_METRIC_PREFIX "port_info"
#define METRIC_MANAGER IB_METRIC_PREFIX "manager_priority"
#define METRIC_STANDBYS IB_METRIC_PREFIX "standbys"
#define METRIC_CHANGES IB_METRIC_PREFIX "master_changes"
#define METRIC_CHANGE IB_METRIC_PREFIX "master_change_timestamp_seconds"
#define METRIC_INIT IB_METRIC_PREFIX "init_timestamp_seconds"

static const char *guid_label(uint64_t guid, struct arena *arena)
{
	return guid ? arena_strdup(arena, format_guid(guid).text) : NULL;
}

static void expose_managers(const ib_ports_t *ports, struct exposition *out, struct arena *arena)
{
	metric_family(out, METRIC_MANAGER,
		      "Each subnet manager that the port knows, and its priority.");
	vec_for_each(port, ports)
		for (size_t i = 0; i < port->manager_count; i++)
			metric_sample(out, port->managers[i].priority, "port", port->name,
				      "ib_manager", guid_label(port->managers[i].guid, arena),
				      "ib_role", ib_role_names[port->managers[i].role]);
	metric_family(out, METRIC_STANDBYS, "Standby subnet managers on the port's fabric.");
	vec_for_each(port, ports)
		if (port->answer == IB_ALL_MANAGERS)
			metric_sample(out, ib_port_standbys(port), "port", port->name);
}

void ib_ports_expose(const ib_ports_t *ports, struct exposition *out)
{
	CLEANUP(arena_free) struct arena arena = {};

	metric_family(out, METRIC_PORT,
		      "An InfiniBand port, the fabric that it is on, and the one it was told.");
	vec_for_each(port, ports)
		metric_sample(out, 1, "port", port->name, "ib_state", ib_state_names[port->state],
			      "ib_answer", ib_answer_names[port->answer], "ib_subnet_prefix",
			      guid_label(port->subnet_prefix, &arena), "ib_fabric",
			      guid_label(ib_port_fabric(port), &arena), "ib_master",
			      guid_label(port->master, &arena), "ib_told", port->told,
			      "ib_told_alone", port->told_alone ? "true" : NULL);
	expose_managers(ports, out, &arena);
	metric_family(out, METRIC_CHANGES, "Changes of the port's master in the last day.");
	vec_for_each(port, ports)
		metric_sample(out, port->changes, "port", port->name);
	metric_family(out, METRIC_CHANGE, "When the latest of those was noticed.");
	vec_for_each(port, ports)
		if (port->change_ms)
			metric_sample(out, (double)port->change_ms / 1e3, "port", port->name,
				      "ib_previous", guid_label(port->previous_master, &arena));
	metric_family(out, METRIC_INIT, "Since when the port has waited for a subnet manager.");
	vec_for_each(port, ports)
		if (port->init_since_ms)
			metric_sample(out, (double)port->init_since_ms / 1e3, "port", port->name);
}

static struct ib_port *port_named(ib_ports_t *ports, const char *name, struct arena *arena)
{
	vec_for_each(port, ports)
		if (!strcmp(port->name, name))
			return port;
	return ports->count < IB_MAX_PORTS ? vec_push(ports, { arena_strdup(arena, name) }) : NULL;
}

static void take_info(struct ib_port *port, const struct doc *labels, struct arena *arena)
{
	port->state = ib_name_index(ib_state_names, IB_STATES, doc_text(labels, "ib_state"));
	port->answer = ib_name_index(ib_answer_names, IB_ANSWERS, doc_text(labels, "ib_answer"));
	port->subnet_prefix = parse_guid(doc_text(labels, "ib_subnet_prefix"));
	port->master = parse_guid(doc_text(labels, "ib_master"));
	port->told = arena_strdup(arena, doc_text(labels, "ib_told"));
	port->told_alone = doc_text(labels, "ib_told_alone");
}

void ib_ports_take(ib_ports_t *ports, const struct doc *labels, double value, struct arena *arena)
{
	const char *name = doc_text(labels, "__name__");
	uint64_t time_ms = MIN((uint64_t)llround(value * 1e3), MAX_TIME_MS);
	struct ib_port *port;

	if (!name || strncmp(name, IB_METRIC_PREFIX, strlen(IB_METRIC_PREFIX)) != 0 ||
	    !is_port_name(doc_text(labels, "port")))
		return;
	port = port_named(ports, doc_text(labels, "port"), arena);
	if (!port)
		return;
	if (!strcmp(name, METRIC_PORT)) {
		take_info(port, labels, arena);
	} else if (!strcmp(name, METRIC_MANAGER)) {
		struct ib_manager manager = {
			parse_guid(doc_text(labels, "ib_manager")),
			.priority = (uint64_t)value,
			.role = ib_name_index(ib_role_names, IB_ROLES, doc_text(labels, "ib_role")),
		};

		ib_port_add_manager(port, manager, arena);
	} else if (!strcmp(name, METRIC_CHANGES)) {
		port->changes = (uint64_t)value;
	} else if (!strcmp(name, METRIC_CHANGE)) {
		port->change_ms = time_ms;
		port->previous_master = parse_guid(doc_text(labels, "ib_previous"));
	} else if (!strcmp(name, METRIC_INIT)) {
		port->init_since_ms = time_ms;
	}
}
