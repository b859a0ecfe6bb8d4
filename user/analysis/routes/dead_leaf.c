// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * When a whole rack falls silent, its hosts may be off or its leaf dead. Traces toward it tell:
 * a leaf that is alive still answers them.
 */
#include "user/analysis/routes/routes.h"

/* Fewer could all have met one bad link, or a limit on ICMP. */
#define MIN_SILENT_TRACES 4

struct leaf_evidence {
	uint32_t silent;
	uint32_t first_caller; /* a node */
	bool several_callers;
	bool cleared; /* it answers or forwards; or its hosts report, and tell more */
};

void dead_leaf_findings(const struct fleet *fleet, struct arena *arena, findings_t *findings)
{
	AUTO_FREE struct leaf_evidence *leaves = xcalloc(fleet->nodes.count, sizeof(*leaves));

	vec_for_each(route, &fleet->routes) {
		uint32_t caller = path_reporter(fleet, route->path)->node;
		struct leaf_evidence *leaf;

		if (!route_is_current(fleet, route) || route->far_leaf == NONE)
			continue;
		leaf = &leaves[route->far_leaf];
		leaf->cleared |= route->far_leaf_sign == LEAF_ANSWERS ||
				 node_reports(fleet, route->peer) ||
				 fleet->paths.items[route->path].state < PATH_DOWN;
		if (route->far_leaf_sign != LEAF_SILENT)
			continue;
		if (!leaf->silent++)
			leaf->first_caller = caller;
		leaf->several_callers |= leaf->first_caller != caller;
	}
	for (uint32_t node = 0; node < fleet->nodes.count; node++) {
		const struct leaf_evidence *leaf = &leaves[node];
		const char *name = names_text(&fleet->node_names, node);

		if (leaf->cleared || leaf->silent < MIN_SILENT_TRACES || !leaf->several_callers)
			continue;
		findings_add(
			findings,
			(struct finding){
				.level = LEVEL_FAIL,
				.kind = KIND_switch_not_forwarding,
				.action = ACTION_INVESTIGATE,
				.node = name,
				.message = arena_printf(
					arena,
					"%s has stopped answering: %u traces to its silent hosts end at the switch before it",
					name, leaf->silent),
				.next_step =
					"check the leaf's power and uplinks; its rack may have lost power with it",
				.harm = 1,
				.severity = leaf->silent,
			});
	}
}
