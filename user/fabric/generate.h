/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Topologies of regular shapes, with SIDs and addresses filled in. */
#pragma once

#include "user/fabric/topology.h"

#define SHAPE_NAMES "clos|clos3|rail|dragonfly|torus"
#define TORUS_MAX_DIMENSIONS 6

enum shape_kind {
	SHAPE_CLOS,	 /* planes of leaves and spines; a host has a port on each plane */
	SHAPE_CLOS3,	 /* pods of leaves and spines; each spine has cores of its own rank */
	SHAPE_RAIL,	 /* a host has a port on each rail's leaf; all leaves share the spines */
	SHAPE_DRAGONFLY, /* groups of leaves and spines; spines of one rank form a mesh */
	SHAPE_TORUS,	 /* switches in rings, each with hosts */
};

#define ADDRESSING_NAMES "un|ua|both|none"

enum shape_addressing {
	ADDRESSING_UN,
	ADDRESSING_UA, /* on every switch port, and no uN */
	ADDRESSING_BOTH,
	ADDRESSING_NONE, /* plain ECMP, with an IPv4 address on every switch port */
};

struct shape {
	uint32_t groups; /* planes, pods, rails or groups */
	uint32_t leaves; /* per group */
	uint32_t spines; /* per group; for rails, in all */
	uint32_t hosts_per_leaf;
	enum shape_kind kind;
	uint32_t cores;			      /* per spine */
	uint32_t sides[TORUS_MAX_DIMENSIONS]; /* 0 ends them */
	uint64_t speed_bps;
	uint32_t parallel; /* links between two switches; 0 is 1 */
	enum shape_addressing addressing;
};

/* Fails if the shape is past a limit. The caller frees the topology. */
int topology_generate(const struct shape *shape, struct topology **topology);
