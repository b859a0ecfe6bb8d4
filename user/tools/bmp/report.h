/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The BGP report: session resets with the link findings of their time, and moved addresses. */
#pragma once

#include "user/tools/bmp/context.h"
#include "user/tools/bmp/place.h"

#define CONCURRENT_MAX 5
/* The most comparisons of link findings with resets that one report makes. */
#define CONCURRENT_MAX_TRIES 200000000

/* A link finding from about the time of a reset. */
struct concurrent_finding {
	const struct link_event *event;
	int ends; /* how many of the session's two routers it names */
};

struct reported_reset {
	const struct reset *reset;
	const char *router, *peer;
	struct concurrent_finding concurrent[CONCURRENT_MAX]; /* the closest first */
	size_t concurrent_count;
};

struct route_finding {
	struct finding finding;
	const char *peer;		/* of a session */
	const char *prefix, *from, *to; /* of a move */
};

struct bgp_report {
	const struct placement *placement;
	const struct context *context;
	VEC(union fp_addr) asked;
	VEC(struct reported_reset) resets;
	VEC(struct route_finding) findings; /* worst first */
	size_t unmatched;		    /* resets past CONCURRENT_MAX_TRIES */
	struct arena arena;
};

/* Finds the resets and moves. The caller sets `placement`, `context` and `asked` first. */
void bgp_report_make(struct bgp_report *report);
void bgp_report_free(struct bgp_report *report);
enum exit_status bgp_report_status(const struct bgp_report *report);

/* The peer's name in the topology, or else the one that it gave itself, or NULL. */
const char *bgp_report_peer_name(const struct bgp_report *report, const struct peer *peer);
const char *peer_state_name(enum peer_state state);

/* Writes the report as JSON. */
void bgp_report_write(const struct bgp_report *report, FILE *out);
/* Prints the report as tables, which are cut short unless `all` is set. */
void bgp_report_print(const struct bgp_report *report, bool all);
