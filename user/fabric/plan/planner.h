/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Shares a fabric's links out among its hosts. Every host port probes its own link, and hosts
 * take turns on the links nearest to them. The result depends on the topology alone, so each node
 * can work out its share by itself.
 */
#pragma once

#include "user/fabric/plan/plan.h"
#include "user/fabric/topology.h"

struct planner;

/* Fails if a host port cannot be probed. The topology must outlive the planner and its plans. */
int planner_new(const struct topology *topology, struct planner **planner);
void planner_free(struct planner **planner);

/* Replaces the contents of `plan`. */
void planner_plan(const struct planner *planner, uint32_t host, struct plan *plan);
/* Completes that plan for a node that is to run it. This takes far longer than the paths do. */
void planner_add_far_leaves(const struct planner *planner, uint32_t host, struct plan *plan);

struct planned_sweep {
	uint64_t duration_ns;	  /* 0 if there is no route to trace */
	double errors_per_second; /* ICMP errors of the busiest switch, if every path is losing */
};

/* How long tracing every route takes. */
struct planned_sweep planner_sweep(const struct planner *planner);

#define GAP_ROUTED "the switches choose which probes cross it, and the hosts trace which do"

/* NULL if some path is known to cross the link, else why none is. */
const char *planner_gap(const struct planner *planner, uint32_t link);

/* NULL unless the link is covered but cannot be told from another part; then why. */
const char *planner_doubt(const struct planner *planner, uint32_t link);

/* Finds the host of that name, by topology_match_node(). NULL is this machine. */
int planner_find_host(const struct topology *topology, const char *name, uint32_t *host);
