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
};

/* Probing is not working, for a reason on the node itself. */
struct snapshot_stall {
	const char *port; /* "node:port", or NULL for all ports */
	const char *message;
	const char *cure;
};

extern const struct schema port_schema, stall_schema;
