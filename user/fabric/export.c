// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* A topology in other tools' formats. */
#include "maps/address.h"
#include "user/fabric/topology.h"
#include "user/lib/output/json.h"

/* Only a quote can be escaped in DOT, so a backslash that would end the string is doubled. */
static void put_dot_name(const char *name, FILE *out)
{
	fputc('"', out);
	for (; *name; name++) {
		if (*name == '"' || (*name == '\\' && (!name[1] || name[1] == '"')))
			fputc('\\', out);
		fputc(*name, out);
	}
	fputc('"', out);
}

void topology_write_dot(const struct topology *topology, FILE *out)
{
	fputs("graph fabric {\n", out);
	for (uint32_t node = 0; node < topology->nodes.count; node++) {
		fputs("  ", out);
		put_dot_name(node_name(topology, node), out);
		fprintf(out, " [function=\"%s\"]\n", role_name(topology->nodes.items[node].role));
	}
	vec_for_each(link, &topology->links) {
		for (int end = 0; end < 2; end++) {
			fputs(end ? " -- " : "  ", out);
			put_dot_name(
				node_name(topology, topology->ports.items[link->ends[end]].node),
				out);
			fputc(':', out);
			put_dot_name(port_short_name(topology, link->ends[end]), out);
		}
		if (link->speed_bps)
			fprintf(out, " [speed=\"%.13gM\"]", (double)link->speed_bps / 1e6);
		fputc('\n', out);
	}
	fputs("}\n", out);
}

static void write_agent(const struct topology *topology, uint32_t node, struct json *json)
{
	json_object(json, node_name(topology, node));
	json_address(json, "agent", &topology->nodes.items[node].agent);
	json_object(json, "ports");
	for_each_cabled_port(port, topology, node) {
		char ifindex[16];

		if (!port_detail(topology, port)->ifindex)
			continue;
		snprintf(ifindex, sizeof(ifindex), "%u", port_detail(topology, port)->ifindex);
		json_object(json, port_short_name(topology, port));
		json_text(json, "ifindex", ifindex);
		json_object_end(json);
	}
	json_object_end(json);
	json_object_end(json);
}

void topology_write_sflow_rt(const struct topology *topology, FILE *out)
{
	struct json json = json_begin(out);

	json_object(&json, "links");
	vec_for_each(link, &topology->links) {
		char name[32];

		snprintf(name, sizeof(name), "L%td", link - topology->links.items + 1);
		json_object(&json, name);
		for (int end = 0; end < 2; end++) {
			json_text(&json, end ? "node2" : "node1",
				  node_name(topology, topology->ports.items[link->ends[end]].node));
			json_text(&json, end ? "port2" : "port1",
				  port_short_name(topology, link->ends[end]));
		}
		json_object_end(&json);
	}
	json_object_end(&json);
	json_object(&json, "nodes");
	for (uint32_t node = 0; node < topology->nodes.count; node++)
		if (!addr_is_zero(&topology->nodes.items[node].agent))
			write_agent(topology, node, &json);
	json_object_end(&json);
	json_end(&json);
}
