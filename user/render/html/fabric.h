/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* A fleet as people picture it: tiers and planes, with each finding in its place. */
#pragma once

#include "user/analysis/report.h"

enum tier {
	TIER_HOST,
	TIER_LEAF,
	TIER_SPINE,
	TIER_TOP = 5, /* whatever is further from the hosts is drawn there too */
};

typedef VEC(uint32_t) ids_t;

/* Leaves that are joined without a third tier, and the switches that join them. */
struct plane {
	const char *name;
	ids_t leaves, spines; /* sorted by name; a torus has only leaves */
	size_t links;	      /* how many links its leaves have */
	size_t findings;
	uint32_t worst; /* its worst finding, or NONE */
};

/* Findings are positions in the report, so the least is the worst and NONE is the mildest. */
struct fabric {
	const struct report *report;
	const struct fleet *fleet;
	const struct topology *topology; /* or NULL */
	/* Like the fleet's `node_links`, but with the unknown segments too. */
	uint32_t *joins, *join_starts;
	uint8_t *tiers;	    /* by node */
	uint32_t *plane_of; /* by node, or NONE */
	VEC(struct plane) planes;
	uint32_t *part_findings;
	bool *crosses_fault; /* by path: it crosses a part that is known to lose probes */
	/* Nodes that a finding names, which need not be in the fleet. */
	struct names named;
	ids_t named_findings;
	struct arena arena;
};

/* What the probes say of one link, or one unknown segment. */
struct link_health {
	uint32_t finding; /* about the link, or else about a switch at its end */
	bool own;	  /* the finding names the link itself */
	bool known;	  /* if not, every path over it also crosses a fault elsewhere */
	double loss;
	uint64_t sent, lost;
	uint32_t rtt_ns; /* the least floor of its paths, or 0 */
};

#define for_each_join(join, fabric, node)                                          \
	for (const uint32_t *join = (fabric)->joins + (fabric)->join_starts[node]; \
	     join < (fabric)->joins + (fabric)->join_starts[(node) + 1]; join++)

/* The caller sets `report`, `fleet` and `topology`; this works out the rest. */
void fabric_make(struct fabric *fabric);
void fabric_free(struct fabric *fabric);

/* These take a node's name, or a port's. */
uint32_t fabric_find_node(const struct fabric *fabric, const char *name);
enum tier fabric_tier(const struct fabric *fabric, const char *name);
uint32_t fabric_node_finding(const struct fabric *fabric, const char *name);

struct link_health fabric_link_health(const struct fabric *fabric, uint32_t link);
/* Appends the links that a finding names; or else its switch, or its host's links. */
void fabric_parts_of(const struct fabric *fabric, const struct finding *finding, ids_t *parts);
/* Finds the lossiest, or else the slowest, paths over a finding's parts. Returns how many. */
size_t fabric_worst_paths(const struct fabric *fabric, const struct finding *finding,
			  uint32_t *paths, size_t most);

/* The steps of fabric_make() that find the shape. */
void fabric_find_joins(struct fabric *fabric);
void fabric_find_tiers(struct fabric *fabric);
void fabric_find_planes(struct fabric *fabric);

static inline const char *fabric_node_name(const struct fabric *fabric, uint32_t node)
{
	return names_text(&fabric->fleet->node_names, node);
}

static inline double path_loss(const struct fleet_path *path)
{
	return path->sent ? (double)path->lost / (double)path->sent : path->state >= PATH_DOWN;
}
