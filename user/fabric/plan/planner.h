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

/* NULL if some path is known to cross the link, else why none is. */
const char *planner_gap(const struct planner *planner, uint32_t link);

/* NULL unless the link is covered but cannot be told from another part; then why. */
const char *planner_doubt(const struct planner *planner, uint32_t link);

/* Finds the host of that name, by topology_match_node(). NULL is this machine. */
int planner_find_host(const struct topology *topology, const char *name, uint32_t *host);
