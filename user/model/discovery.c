// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/model/discovery.h"

#include "user/lib/output/json.h"
#include "user/lib/units.h"

static void write_neighbour(const struct neighbour *neighbour, struct json *json)
{
	json_object(json, "neighbour");
	json_text(json, "node", neighbour->node);
	json_text(json, "port", neighbour->port);
	json_text_if(json, "description", neighbour->description);
	json_text_if(json, "chassis", neighbour->chassis);
	json_object_end(json);
}

void discovery_write(const struct discovery *discovery, FILE *out)
{
	vec_for_each(port, &discovery->ports) {
		struct json json = json_begin(out);

		json_text(&json, "format", DISCOVERY_FORMAT);
		json_count(&json, "version", DISCOVERY_VERSION);
		json_text(&json, "node", discovery->node);
		json_text(&json, "port", port->name);
		json_count_if(&json, "speed_bps", port->speed_bps);
		json_texts(&json, "addresses", port->addresses, port->address_count);
		if (!addr_is_zero(&port->gateway))
			json_address(&json, "gateway", &port->gateway);
		if (port->has_gateway_mac)
			json_text(&json, "gateway_mac", format_mac(port->gateway_mac).text);
		if (port->neighbour.node)
			write_neighbour(&port->neighbour, &json);
		json_end(&json);
		fflush(out);
	}
}

void discovery_free(struct discovery *discovery)
{
	vec_free(&discovery->ports);
	arena_free(&discovery->arena);
}
