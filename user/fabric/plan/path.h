/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Makes a probe of some outbound links: its route, and the addresses that steer it out and back. */
#pragma once

#include "user/fabric/plan/plan.h"
#include "user/fabric/topology.h"

/* Links out, so that the route there and back fits. */
#define OUTBOUND_MAX_LINKS (FP_MAX_ROUTE / 4)

/* The port by which a probe leaves each node, the host's first. It returns over the same links. */
struct outbound {
	uint32_t ports[OUTBOUND_MAX_LINKS];
	uint32_t count;
};

/*
 * Links that end at a switch make a self-probe, and those that end at a host call its reflector.
 * These return NULL, or why there can be no such probe and what would cure it.
 */
const char *path_along(const struct topology *topology, const struct outbound *outbound,
		       struct plan_path *path);
/* To another host port's reflector, by whatever route the switches choose. */
const char *path_routed(const struct topology *topology, uint32_t from, uint32_t to,
			struct plan_path *path);
/* The same to any address. `leaf_port` is the far end of `port`, or NULL if that is unknown. */
void path_to_address(const char *port, const char *leaf_port, const union fp_addr *source,
		     const union fp_addr *destination, struct arena *arena, struct plan_path *path);

/* Whether a probe is known to cross this very link, and not one parallel to it. */
bool link_is_pinned(const struct topology *topology, uint32_t port);
/* Whether the host port and its leaf have no SID at all, so that only routed probes can serve. */
bool port_is_plain(const struct topology *topology, uint32_t host_port);
