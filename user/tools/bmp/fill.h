/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Writes what BGP knows of addresses into a topology. */
#pragma once

#include "user/tools/bmp/place.h"

/* A leaf's uncabled port for the addresses behind it whose host cannot be told. */
#define FILL_PORT "bgp"

bool is_fill_port(const struct topology *topology, uint32_t port);

struct filled {
	size_t on_hosts, on_leaves;
	size_t no_leaf; /* behind a next hop that is no node of the topology */
};

/* `topology` is the one that the placement was made with. */
struct filled topology_fill(struct topology *topology, const struct placement *placement);
