/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The route that the switches chose for a path's probes, as the addresses that answered. */
#pragma once

#include "user/model/schema.h"

enum trace_state {
	TRACE_NONE,    /* the path is not traced */
	TRACE_PENDING, /* no trace vouches for the route of these probes */
	TRACE_KNOWN,
	TRACE_STUCK,   /* it is known, and traces now stop on the way */
	TRACE_SPRAYED, /* it changes from one trace to the next */
	TRACE_STATES,
};

/* A leg's text lists its routers from the second on, with blanks between them. */
#define HOP_SILENT "?"
#define HOPS_STOP "*" /* ends a leg that could be followed no further */
#define HOPS_NONE "-" /* a leg that has no second router */

struct path_trace {
	enum trace_state state;
	const char *out, *back; /* NULL if unknown */
	uint64_t since_ms;	/* when the path was first found on this route */
	uint64_t confirmed_ms;	/* and when last */
	uint8_t reach;		/* how many hops of `out` still answer, if it is stuck */
	uint8_t routes_read;	/* from Prometheus, which may briefly have two */
};

extern const struct schema trace_schema;

/* Whether the path's counts are known to belong to this route. */
static inline bool trace_has_route(const struct path_trace *trace)
{
	return (trace->state == TRACE_KNOWN || trace->state == TRACE_STUCK) && trace->out &&
	       trace->routes_read <= 1;
}
