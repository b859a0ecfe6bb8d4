/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Maps a frame's ingress interface to one of the configured ports. */
#pragma once

#include "kern/env/env.h"

/* Whether the interface is the port itself, or a member of the port's bond. */
FP_GLOBAL int port_receives(const struct fp_port *port, __u32 ifindex)
{
	if (!port || port->ifindex == ifindex)
		return port != NULL;
	for (__u32 i = 0; i < FP_MAX_BOND_MEMBERS && port->kin[i]; i++)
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
