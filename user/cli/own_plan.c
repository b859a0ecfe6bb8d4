// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/cli/own_plan.h"

#include <string.h>

#include "user/fabric/import/import.h"

int own_plan(const char *topology_file, const char *plan_file, const char *node,
	     struct topology **topology, struct plan *plan)
{
	CLEANUP(planner_free) struct planner *planner = NULL;
	uint32_t host;
	int err;

	if (topology_file && plan_file)
		return fail_input("give a topology or a plan, not both");
	if (plan_file) {
		err = plan_read(plan_file, plan);
		if (!err && node && strcmp(node, plan->node) != 0)
			return fail_input("%s is the plan of %s, not of %s", plan_file, plan->node,
					  node);
		return err;
	}
	err = topology_load(topology_file, topology);
	if (!err)
		err = planner_new(*topology, &planner);
	if (!err)
		err = planner_find_host(*topology, node, &host);
	if (err)
		return err;
	planner_plan(planner, host, plan);
	planner_add_far_leaves(planner, host, plan);
	return 0;
}
