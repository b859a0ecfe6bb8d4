/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Finds by hop limit which links the switches choose for each path to a reflector. */
#pragma once

#include "loader/instance/instance.h"
#include "user/fabric/topology.h"

struct lesson {
	size_t paths;		/* whose way the switches choose */
	size_t complete;	/* learnt to the end */
	size_t changed;		/* that were known, and now go another way */
	union fp_addr stranger; /* an answer came from there, and the topology does not say which
				   link that is */
};

/* Stores what it learns in the instance's routes. A route that it cannot follow to its end keeps
 * what it had. */
int routes_learn(struct instance *instance, const struct topology *topology, struct lesson *lesson);
/* The port by which a probe went from `node` to the switch that answered from `address`, or NONE.
 */
uint32_t port_toward(const struct topology *topology, uint32_t node, const union fp_addr *address);
/* The switch or host that has the address, or NONE. */
uint32_t node_with_address(const struct topology *topology, const union fp_addr *address);
