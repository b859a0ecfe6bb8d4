/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* This node's plan, as the commands that probe get it. */
#pragma once

#include "user/fabric/plan/planner.h"

/*
 * From one of two files; the other is NULL. `node` may be NULL for this machine. The plan points
 * into the topology, if one was read.
 */
int own_plan(const char *topology_file, const char *plan_file, const char *node,
	     struct topology **topology, struct plan *plan);
