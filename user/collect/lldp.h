/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* LLDP frames (IEEE 802.1AB): as much as says who a neighbour is. */
#pragma once
#include "user/lib/arena.h"

struct neighbour {
	const char *node; /* NULL: none is known */
	const char *port;
	const char *description; /* of the port, which is often its other name; may be NULL */
	const char *chassis;	 /* may be NULL */
	bool by_sid;		 /* told by the SIDs that answer there, not by LLDP */
};

/* Returns for how many seconds it holds: 0 for a neighbour that is leaving, or a malformed frame.
 */
uint32_t lldp_parse(const uint8_t *frame, size_t len, struct arena *arena,
		    struct neighbour *neighbour);

#define LLDP_MAX_FRAME 1024
/* Returns its length. */
size_t lldp_build(const uint8_t mac[6], uint32_t chassis, const char *node, const char *port,
		  uint8_t frame[LLDP_MAX_FRAME]);

struct neighbour neighbour_copy(const struct neighbour *neighbour, struct arena *arena);
