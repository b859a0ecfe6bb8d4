// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/tools/attach/switch_ports.h"

#include "maps/address.h"

typedef VEC(struct host_address) host_addresses_t;

static struct switch_port describe_port(const struct topology *topology, uint32_t port)
{
	const struct port_detail *detail = port_detail(topology, port);
	uint32_t node = topology->ports.items[port].node;

	return (struct switch_port){
		.agent = topology->nodes.items[node].agent,
		.node = node_name(topology, node),
		.name = port_short_name(topology, port),
		.speed_bps = port_link(topology, port)->speed_bps,
		.ifindex = detail->ifindex,
		.session = detail->mirror_session,
		.mirrored = detail->mirrored,
		.trunk = !port_is_host(topology, port_peer(topology, port)),
	};
}

static void add_addresses(const struct port_detail *host, const struct switch_port *port,
			  host_addresses_t *hosts)
{
	for (uint32_t i = 0; i < host->address_count; i++)
		vec_push(hosts, { .address = host->addresses[i],
				  .agent = port->agent,
				  .ifindex = port->ifindex,
				  .speed_bps = port->speed_bps });
}

void collection_declare(const struct topology *topology, struct collection *collection)
{
	VEC(struct switch_port) ports = {};
	host_addresses_t hosts = {};

	for (uint32_t node = 0; node < topology->nodes.count; node++) {
		if (topology->nodes.items[node].role == ROLE_HOST &&
		    addr_is_zero(&topology->nodes.items[node].agent))
			continue;
		for_each_cabled_port(id, topology, node) {
			struct switch_port port = describe_port(topology, id);

			collection->fabric_ports++;
			if (!addr_is_zero(&port.agent))
				vec_push(&ports, port);
			if (!port.trunk)
				add_addresses(port_detail(topology, port_peer(topology, id)), &port,
					      &hosts);
		}
	}
	collection->ports = ports.items;
	collection->port_count = ports.count;
	collection->hosts = hosts.items;
	collection->host_count = hosts.count;
}
