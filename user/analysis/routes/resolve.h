/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Turns the addresses that answered a trace into the ports of a route. A switch that the topology
 * does not know is named by its address. Whatever the addresses leave open stays unknown.
 */
#pragma once

#include "user/fabric/topology.h"
#include "user/model/snapshot.h"

/* A port that no file names is called after the node that it leads to. */
#define PORT_TOWARD "to-"
/* The switch at the far end of a link of which only the near address is known. */
#define NODE_BEFORE "before-"

/* For the paths of one snapshot. */
struct resolver {
	const struct topology *topology; /* or NULL */
	bool by_ingress; /* switches answer from the port of arrival, which so names the link */
	struct arena arena;
};

enum leaf_sign {
	LEAF_UNTESTED,
	LEAF_ANSWERS, /* the reflector does not, and its leaf does */
	LEAF_SILENT,  /* the leaf used to answer, and now only the switch before it does */
};

struct resolved {
	struct snapshot_path path; /* a copy, with the route filled in */
	bool has_unidentified_hop; /* a trace went by a switch that did not answer */
	enum leaf_sign far_leaf;
};

void resolver_begin(struct resolver *resolver, const struct topology *topology,
		    const struct snapshot *snapshot);
/* The route's names last as long as the resolver and the snapshot. */
struct resolved route_resolve(struct resolver *resolver, const struct snapshot_path *path);
void resolver_free(struct resolver *resolver);
