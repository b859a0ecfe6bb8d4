/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Where a port is really cabled, by whose SIDs bring a probe back to it. */
#pragma once
#include "user/fabric/topology.h"

/* Host ports' probes that are tried, nearest in the topology first. */
#define SEEK_MAX_CANDIDATES 4096

/* `port` is this host's. Gives the switch port that answers, or NONE. */
int wiring_seek(const struct topology *topology, uint32_t port, uint32_t *found);
