/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* What the analysis does for paths to reflectors, whose routes the switches may choose. */
#pragma once

#include <string.h>

#include "user/analysis/fleet/fleet.h"

/* A step of fleet_finish(): withdraws trust from losses that a peer's restart or plan explains. */
void routes_judge(struct fleet *fleet);

/* The one link or switch that a finding names, or NONE. */
uint32_t finding_part(const struct fleet *fleet, const struct finding *finding);

/* Takes the blame off parts that only paths on unknown routes accuse. `faulty` is by part. */
void findings_corroborate(const struct fleet *fleet, bool *faulty, struct arena *arena,
			  findings_t *findings);

/* Links and switches that routing no longer uses. Those in `faulty`, by part, are named already. */
void withdrawal_findings(const struct fleet *fleet, const struct topology *topology,
			 const bool *faulty, struct arena *arena, findings_t *findings);

/* Leaves that have stopped answering traces, and whose hosts have all fallen silent. */
void dead_leaf_findings(const struct fleet *fleet, struct arena *arena, findings_t *findings);

/* Adds what the traces know to findings: their routes' age, candidates, and fitting advice. */
void findings_annotate_routes(const struct fleet *fleet, const struct topology *topology,
			      struct arena *arena, findings_t *findings);

static inline bool node_reports(const struct fleet *fleet, uint32_t node)
{
	uint32_t reporter = fleet->nodes.items[node].reporter;

	return reporter != NONE && fleet->reporters.items[reporter].standing == STANDING_USED;
}

/* Whether it is a path's latest route, in its node's latest snapshot. */
static inline bool route_is_current(const struct fleet *fleet, const struct fleet_route *route)
{
	return route->last && path_reporter(fleet, route->path)->standing == STANDING_USED;
}

/* The fleet's number of the node that has this name, or NONE. */
static inline uint32_t fleet_find_node(const struct fleet *fleet, const char *name)
{
	return names_find(&fleet->node_names, name, strlen(name));
}

/* The fleet's part for the link at a port of the topology, or NONE. */
static inline uint32_t fleet_link_at(const struct fleet *fleet, const struct topology *topology,
				     uint32_t port)
{
	return fleet_find_link(fleet, port_name(topology, port),
			       port_name(topology, port_peer(topology, port)));
}
