/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Whether a neighbour is the declared one, allowing for the other names that things go by. */
#pragma once
#include "user/model/lldp.h"

enum likeness {
	LIKENESS_SAME,
	LIKENESS_SAME_NODE,  /* the port's name is of another style, so says nothing */
	LIKENESS_OTHER_PORT, /* another port of the declared switch */
	LIKENESS_SIBLING,    /* a switch whose name differs only in its numbers */
	LIKENESS_STRANGER,
};

/* `declared` is "node:port". */
enum likeness neighbour_compare(const struct neighbour *neighbour, const char *declared);
/* "node:port", without the node's domain unless `like`, a port of that form, has one too. */
const char *neighbour_name(const struct neighbour *neighbour, const char *like,
			   struct arena *arena);
/* Returns a key that is the same for all spellings of "node:port" that compare alike. */
const char *port_key(const char *name, struct arena *arena);
