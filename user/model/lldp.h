/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The device and port at the other end of a cable. */
#pragma once

#include "user/lib/arena.h"

struct neighbour {
	const char *node; /* NULL if no neighbour is known */
	const char *port;
	const char *description; /* of the port, and often its other name; may be NULL */
	const char *chassis;	 /* may be NULL */
	bool by_sid;		 /* identified by the SIDs that answer there, not by LLDP */
};

/* Returns a copy whose strings are in `arena`. */
struct neighbour neighbour_copy(const struct neighbour *neighbour, struct arena *arena);
