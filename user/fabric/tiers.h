/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* A fabric's tiers, which follow from how far each switch is from the hosts. */
#pragma once

#include "user/fabric/topology.h"

#define HOST_TIER 0
#define LEAF_TIER 1

struct tiers {
	const struct topology *topology;
	uint32_t *tier;	     /* by node: the links from the nearest host, or NONE */
	VEC(uint32_t) order; /* the nodes that have a tier, from the hosts upwards */
};

void tiers_find(struct tiers *tiers, const struct topology *topology);
void tiers_free(struct tiers *tiers);
