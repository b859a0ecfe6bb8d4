/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* A node's own ports, and the trouble on the node that stops their probes. */
#pragma once

#include "user/model/lldp.h"
#include "user/model/schema.h"

struct snapshot_port {
	const char *name; /* "node:port" */
	const char *nic;
	bool no_carrier;
	struct neighbour neighbour;
	uint64_t rx_dropped;	/* packets that the NIC or the kernel dropped on receive */
	uint64_t rx_dropped_ms; /* the time over which; it covers the window, and may be longer */
};

/* Probing is not working, for a reason on the node itself. */
struct snapshot_stall {
	const char *port; /* "node:port", or NULL for all ports */
	const char *message;
	const char *cure;
	bool lossy; /* probing goes on, but the host drops some of what it receives */
};

extern const struct schema port_schema, stall_schema;
