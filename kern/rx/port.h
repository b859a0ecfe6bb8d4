/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* From the interface that a frame came in on to the port that it counts for. */
#pragma once

#include "kern/env/env.h"

/* On a bond, that may be another of its members. */
FP_GLOBAL int port_receives(const struct fp_port *port, __u32 ifindex)
{
	if (!port || port->ifindex == ifindex)
		return port != NULL;
	for (__u32 i = 0; i < FP_MAX_KIN && port->kin[i]; i++)
		if (port->kin[i] == ifindex)
			return true;
	return false;
}

/* Returns FP_MAX_PORTS for an interface that is not configured. */
FP_GLOBAL __u32 port_of(__u32 ifindex)
{
	const struct fp_config *config = fp_lookup(config, 0);

	for (__u32 port = 0; config && port < FP_MAX_PORTS; port++)
		if (config->ports[port].ifindex == ifindex)
			return port;
	for (__u32 port = 0; config && port < FP_MAX_PORTS; port++)
		if (config->ports[port].ifindex && port_receives(&config->ports[port], ifindex))
			return port;
	return FP_MAX_PORTS;
}
