/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Finds where a port is really cabled, from the SIDs that bring a probe back to it. */
#pragma once
#include "user/fabric/topology.h"

/* How many host ports' probes are tried. Those nearest in the topology go first. */
#define SEEK_MAX_CANDIDATES 4096

/* Sets `found` to the switch port at the far end of this host's `port`, or to NONE. */
int wiring_seek(const struct topology *topology, uint32_t port, uint32_t *found);
