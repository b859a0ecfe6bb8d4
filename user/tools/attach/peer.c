// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/tools/attach/peer.h"

#include <string.h>

#include "loader/net/link.h"
#include "loader/net/route.h"
#include "user/fabric/plan/path.h"

static uint32_t port_named(struct plan *plan, const char *name)
{
	vec_for_each(port, &plan->ports)
		if (!strcmp(port->name, name))
			return port - plan->ports.items;
	vec_push(&plan->ports, { arena_strdup(&plan->arena, name) });
	return plan->ports.count - 1;
}

static int find_route(const union fp_addr *peer, const char *device, struct link *link,
		      struct route *route)
{
	if (device && link_by_name(device, link))
		return fail_system(-ENODEV, "there is no interface %s in this network namespace",
				   device);
	if (route_find(peer, device ? link_routed_ifindex(link) : 0, route) ||
	    addr_is_zero(&route->source) || (!device && link_by_index(route->hop.ifindex, link)))
		return fail_system(-ENETUNREACH,
				   "this host has no route to %s, or no address to send from",
				   format_address(peer).text);
	return 0;
}

int path_to_peer(const struct topology *topology, const union fp_addr *peer, const char *device,
		 struct plan *plan, struct plan_path *path)
{
	uint32_t from = NONE, to = topology ? topology_find_address(topology, peer) : NONE;
	struct route route = {};
	struct link link = {};
	const char *name;
	int err = find_route(peer, device, &link, &route);

	if (err)
		return err;
	name = arena_printf(&plan->arena, "%s:%s", plan->node, link.name);
	if (topology)
		from = topology_find_port(topology, name);
	if (from != NONE && !port_link(topology, from))
		from = NONE;
	if (from != NONE && to != NONE && port_is_host(topology, to) && port_link(topology, to) &&
	    !path_routed(topology, from, to, path)) {
		path->addressing.source = path->addressing.inner_source = route.source;
		path->addressing.destination = path->addressing.inner_destination = *peer;
	} else {
		path_to_address(
			name, from == NONE ? NULL : port_name(topology, port_peer(topology, from)),
			&route.source, peer, &plan->arena, path);
	}
	if (topology)
		path->addressing.dscp = MAX(topology->dscp, 0);
	else
		path->addressing.dscp =
			plan->paths.count ? plan->paths.items[0].addressing.dscp : 0;
	path->port = port_named(plan, link.name);
	return 0;
}

int plan_add_peer(const struct topology *topology, const char *address, struct plan *plan)
{
	struct plan_path path;
	union fp_addr peer;
	const char *expected = parse_address(address, &peer, NULL);
	int err = expected ? fail_input("--peer is \"%s\"; write %s", address, expected) :
			     path_to_peer(topology, &peer, NULL, plan, &path);

	if (!err)
		vec_push(&plan->paths, path);
	return err;
}
