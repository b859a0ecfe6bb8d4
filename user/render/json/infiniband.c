// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/render/json/infiniband.h"

void ib_fabrics_write(const struct ib_fabrics *fabrics, struct json *json)
{
	if (!fabrics->list.count)
		return;
	json_list(json, "ib_fabrics");
	vec_for_each(fabric, &fabrics->list) {
		const struct ib_port *port = fabric->best->port;

		json_object(json, NULL);
		json_text(json, "fabric", format_guid(fabric->id).text);
		json_text_if(json, "told", fabric->expected);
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
