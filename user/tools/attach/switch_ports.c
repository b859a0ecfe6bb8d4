// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/tools/attach/switch_ports.h"

#include "maps/address.h"

void collection_declare(const struct topology *topology, struct collection *collection)
{
	VEC(struct switch_port) ports = {};

	for (uint32_t node = 0; node < topology->nodes.count; node++) {
		const union fp_addr *agent = &topology->nodes.items[node].agent;

		if (addr_is_zero(agent))
			continue;
		for_each_cabled_port(port, topology, node) {
			const struct port_detail *detail = port_detail(topology, port);

			vec_push(&ports, {
						 .agent = *agent,
						 .node = node_name(topology, node),
						 .name = port_short_name(topology, port),
						 .speed_bps = port_link(topology, port)->speed_bps,
						 .ifindex = detail->ifindex,
						 .session = detail->mirror_session,
						 .mirrored = detail->mirrored,
						 .trunk = !port_is_host(topology,
									port_peer(topology, port)),
					 });
		}
	}
	collection->ports = ports.items;
	collection->port_count = ports.count;
}
