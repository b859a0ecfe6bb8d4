/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Topologies of regular shapes, with SIDs and addresses filled in. */
#pragma once

#include "user/topology/topology.h"

struct clos_shape {
	uint32_t planes;
	uint32_t leaves; /* per plane, as are spines */
	uint32_t spines;
	uint32_t hosts_per_leaf; /* a host has a port on each plane */
	uint64_t speed_bps;
};

int generate_clos(const struct clos_shape *shape, struct topology **topology);
