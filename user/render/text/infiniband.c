// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Fabrics as JSON, and as a table. */
#include "user/analysis/infiniband/fabric.h"
#include "user/lib/output/table.h"

#define FABRICS_SHOWN 32

void ib_fabrics_write(const struct ib_fabrics *fabrics, struct json *json)
{
	if (!fabrics->list.count)
		return;
	json_list(json, "ib_fabrics");
	vec_for_each(fabric, &fabrics->list) {
		const struct ib_port *port = fabric->best->port;

		json_object(json, NULL);
		json_text(json, "fabric", format_guid(fabric->id).text);
		json_text_if(json, "told", fabric->told);
		json_text(json, "subnet_prefix", format_guid(fabric->subnet_prefix).text);
		json_count(json, "ports", fabric->ports);
		json_text(json, "master", port->master ? format_guid(port->master).text : NULL);
		if (port->answer == IB_ALL_MANAGERS)
			json_count(json, "standbys", fabric->standbys);
		ib_managers_write(port->managers, port->manager_count, json);
		if (fabric->changed) {
			json_count(json, "master_changes", fabric->changed->port->changes);
			json_count(json, "master_change_ms", fabric->changed->port->change_ms);
		}
		json_object_end(json);
	}
	json_list_end(json);
}

static void add_rows(struct table *table, const struct ib_fabric *fabric)
{
	const struct ib_port *port = fabric->best->port;

	table_text(table, format_guid(fabric->id).text);
	table_text(table, fabric->told ? fabric->told : "-");
	table_text(table, format_count(fabric->ports).text);
	for (size_t i = 0; i < port->manager_count; i++) {
		const struct ib_manager *manager = &port->managers[i];

		for (int column = 0; i && column < 3; column++)
			table_text(table, "");
		table_text(table, format_guid(manager->guid).text);
		table_text(table, format_count(manager->priority).text);
		table_text(table, manager->role == IB_ROLE_GONE && port->answer != IB_ALL_MANAGERS ?
					  "not heard" :
					  ib_role_names[manager->role]);
	}
}

void ib_fabrics_print(const struct ib_fabrics *fabrics)
{
	struct table table =
		TABLE("INFINIBAND FABRIC", "TOLD", ">PORTS", "SUBNET MANAGER", ">PRIORITY", "ROLE");

	if (!fabrics->list.count)
		return;
	for (size_t i = 0; i < MIN(fabrics->list.count, FABRICS_SHOWN); i++)
		add_rows(&table, &fabrics->list.items[i]);
	table_print(&table);
	if (fabrics->list.count > FABRICS_SHOWN)
		say("And %zu more fabrics; --json lists them all.",
		    fabrics->list.count - FABRICS_SHOWN);
	say_blank();
}
