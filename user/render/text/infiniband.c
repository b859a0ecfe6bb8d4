// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/render/text/infiniband.h"

#include "user/lib/output/table.h"

#define FABRICS_SHOWN 32

static void add_rows(struct table *table, const struct ib_fabric *fabric)
{
	const struct ib_port *port = fabric->best->port;

	table_text(table, format_guid(fabric->id).text);
	table_text(table, fabric->expected ? fabric->expected : "-");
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
	struct table table = TABLE("INFINIBAND FABRIC", "EXPECTED", ">PORTS", "SUBNET MANAGER",
				   ">PRIORITY", "ROLE");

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
