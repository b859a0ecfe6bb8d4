// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "loader/attach/on_link.h"

#include "loader/base/clock.h"
#include "loader/net/route.h"

#define RESOLVE_ROUNDS 20
#define ROUND_NS (10 * FP_NS_PER_MS)

/* Returns whether the peer is on the link, and has yet to answer. */
static bool resolve(struct request *request, struct path_request *path)
{
	struct port_request *port = &request->ports[path->port];
	struct route route;

	if (!path->learnable || path->on_link || !port->link.carrier ||
	    route_find(&path->destination, link_routed_ifindex(&port->link), &route))
		return false;
	if (!addr_is_zero(&route.hop.gateway)) {
		port->peer = path->destination;
		return false;
	}
	/* A port's only peer serves as its gateway, whose address the kernel keeps up to date. */
	if (!port->several_peers)
		return false;
	route.hop.gateway = path->destination;
	path->on_link = !neighbour_resolve(&route.hop, path->peer_mac);
	return !path->on_link;
}

void on_link_peers_find(struct request *request)
{
	bool waiting = true;

	for (int round = 0; round < RESOLVE_ROUNDS && waiting; round++) {
		if (round)
			sleep_ns(ROUND_NS);
		waiting = false;
		for (size_t i = 0; i < request->path_count; i++)
			waiting |= resolve(request, &request->paths[i]);
	}
}

void on_link_peers_stand_in(struct request *request)
{
	for (size_t i = 0; i < request->path_count; i++) {
		const struct path_request *path = &request->paths[i];
		struct port_request *port = &request->ports[path->port];

		if (path->on_link && !TAKE(port->has_gateway, true))
			memcpy(port->gateway_mac, path->peer_mac, FP_MAC_LEN);
	}
}
