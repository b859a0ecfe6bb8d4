/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Finds by hop limit, once, which links the switches choose for each path to a reflector. This is
 * for the short life of an acceptance run; an attached node's routes are traced by its pacer.
 */
#pragma once

#include "loader/instance/instance.h"
#include "user/fabric/topology.h"

struct learnt_routes {
	size_t paths;	 /* paths whose route the switches choose */
	size_t complete; /* routes that were traced to their end */
	size_t changed;	 /* routes that were known, and have changed */

	/* An address that answered, but that the topology does not place on a link; or zero. */
	union fp_addr unknown_responder;
};

/*
 * Traces the instance's paths and stores their routes in it. A route that cannot be followed to its
 * end keeps the hops that it had.
 */
int routes_learn(struct instance *instance, const struct topology *topology,
		 struct learnt_routes *learnt);
/* The port of `node` that leads to the switch that answered from `address`, or NONE. */
uint32_t port_toward(const struct topology *topology, uint32_t node, const union fp_addr *address);
/* The switch or host that has the address, or NONE. */
uint32_t node_with_address(const struct topology *topology, const union fp_addr *address);
