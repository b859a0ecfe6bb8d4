// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Topologies of our own and of every kind that is imported, through to the plan. */
#include "selftests/fuzz/fuzz.h"
#include "user/fabric/import/import.h"
#include "user/fabric/plan/planner.h"

/* Graphviz keeps its lexer's buffers, and what it had parsed before an error. */
const char *__lsan_default_suppressions(void); /* NOLINT(bugprone-reserved-identifier) */
const char *__lsan_default_suppressions(void)  /* NOLINT(bugprone-reserved-identifier) */
{
	return "leak:libcgraph\nleak:libcdt\n";
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t len)
{
	AUTO_TOPOLOGY struct topology *topology = NULL;
	CLEANUP(planner_free) struct planner *planner = NULL;
	CLEANUP(plan_free) struct plan plan = {};

	if (topology_load(fuzz_file(data, len), &topology))
		return 0;
	topology_write(topology, false, stdout);
	topology_write_dot(topology, stdout);
	if (planner_new(topology, &planner))
		return 0;
	for (uint32_t node = 0; node < topology->nodes.count; node++)
		if (topology->nodes.items[node].role == ROLE_HOST) {
			planner_plan(planner, node, &plan);
			planner_add_far_leaves(planner, node, &plan);
		}
	return 0;
}
