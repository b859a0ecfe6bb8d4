/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Packs SIDs into carriers (RFC 9800): the destination address first, and the rest for an SRH. */
#pragma once

#include "user/fabric/plan/plan.h"
#include "user/fabric/topology.h"

/* More than the longest route needs. */
#define MAX_STEPS FP_MAX_ROUTE

struct step {
	const struct sid *sid;
	bool takes_srh; /* its switch can go on to the next carrier */
};

struct steps {
	struct step items[MAX_STEPS];
	size_t count;
};

/*
 * Sets the destination and the segments, and gives the length of the last carrier if there is a
 * place for it. Returns NULL, or why that cannot be done and what would cure it.
 */
const char *carriers_pack(const struct steps *steps, uint32_t block_bits,
			  struct addressing *addressing, uint8_t *last_bits);

/*
 * The start of every carrier that leaves switch after switch by these ports. With `pin_last`, the
 * last one's uA is used if it is one of parallel links. Returns false if no carrier can say that.
 */
bool carrier_prefix(const struct topology *topology, const uint32_t *ports, size_t count,
		    bool pin_last, struct sid *prefix);
