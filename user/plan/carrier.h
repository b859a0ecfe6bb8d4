/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Addresses a self-probe: the uSIDs that take it out, turn it round and bring it home. */
#pragma once

#include "user/plan/plan.h"
#include "user/topology/topology.h"

/* Out to a neighbour of the leaf and back. */
struct excursion {
	uint32_t uplink; /* the leaf's port */
	bool pinned;	 /* by the uAs of both its ends, not routed to the neighbour's uN */
};

/*
 * Addresses a probe from `host_port` to its leaf, over the excursion if there is one, and home.
 * Returns NULL, or why that cannot be done and what would cure it.
 */
const char *carrier_build(const struct topology *topology, uint32_t host_port,
			  const struct excursion *excursion, struct addressing *addressing);

/*
 * The start of every carrier that leaves switch after switch by these ports. With `pin_last`, the
 * last one's uA is used if it is one of parallel links. Returns false if no carrier can say that.
 */
bool carrier_prefix(const struct topology *topology, const uint32_t *ports, size_t count,
		    bool pin_last, struct sid *prefix);
