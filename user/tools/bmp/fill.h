/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Writes what BGP knows of addresses into a topology. */
#pragma once

#include "user/tools/bmp/place.h"

/* The uncabled port of a leaf that holds the addresses whose host BGP does not identify. */
#define FILL_PORT "bgp"

bool is_fill_port(const struct topology *topology, uint32_t port);

/* How many addresses were added, and how many were left out. */
struct filled {
	size_t on_hosts, on_leaves;
	size_t no_leaf; /* behind a next hop that is no node of the topology */
};

/* Adds host addresses to `topology`, which must be the one that the placement was made with. */
struct filled topology_fill(struct topology *topology, const struct placement *placement);
