// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* What is doubtful in the topology itself. */
#include <string.h>

#include "user/fabric/plan/planner.h"
#include "user/tools/doctor/doctor.h"

/* Each plane should have exactly one block of SIDs, and share it with no other. */
static void check_blocks(struct checkup *checkup)
{
	const struct topology *topology = checkup->topology;
	AUTO_FREE uint32_t *planes = topology_planes(topology, CABLES_ALL),
			   *named_by = xcalloc(topology->nodes.count, sizeof(*named_by));
	CLEANUP(names_free) struct names blocks = {};
	AUTO_VEC(uint32_t) owners = {};
	bool shared = false, split = false;

	for (uint32_t node = 0; node < topology->nodes.count; node++) {
		const struct sid *sid = &topology->nodes.items[node].sid;
		uint32_t block, *named = &named_by[planes[node]];

		if (!sid->len)
			continue;
		block = names_add(&blocks, (const char *)&sid->addr, topology->block_bits / 8);
		if (block >= owners.count)
			vec_push(&owners, node);
		*named = *named ? *named : block + 1;
		if (planes[owners.items[block]] != planes[node] && !TAKE(shared, true))
			checkup_find(
				checkup, LEVEL_INFO, KIND_one_name_two_fabrics, NULL,
				"%s and %s share a block of SIDs, but no link joins their fabrics",
				node_name(topology, owners.items[block]),
				node_name(topology, node));
		if (*named != block + 1 && !TAKE(split, true))
			checkup_find(
				checkup, LEVEL_WARN, KIND_two_names_one_fabric, NULL,
				"%s and %s have different blocks of SIDs, but are linked into one fabric",
				node_name(topology, owners.items[*named - 1]),
				node_name(topology, node));
	}
}

static void check_plan(struct checkup *checkup)
{
	CLEANUP(planner_free) struct planner *planner = NULL;

	if (planner_new(checkup->topology, &planner))
		checkup_find(checkup, LEVEL_FAIL, KIND_no_plan, NULL, "%s", error_message());
	error_clear();
}

static void check_vrfs(struct checkup *checkup)
{
	const struct topology *topology = checkup->topology;

	for_each_cabled_port(port, topology, checkup->host) {
		const char *vrf = port_detail(topology, port_peer(topology, port))->vrf;

		if (vrf)
			checkup_find(checkup, LEVEL_INFO, KIND_vrf, port_short_name(topology, port),
				     "%s enters its leaf in VRF %s",
				     port_short_name(topology, port), vrf);
	}
}

void check_topology(struct checkup *checkup)
{
	if (!checkup->topology) {
		checkup_skip(checkup, "no topology was given (-t)",
			     "undeclared ports, planes and the probes' class");
		return;
	}
	if (checkup->topology->dscp < 0)
		checkup_find(
			checkup, LEVEL_WARN, KIND_no_dscp, NULL,
			"the topology has no dscp, so probes go in class 0 and do not share RoCE's queues");
	check_plan(checkup);
	check_blocks(checkup);
	check_vrfs(checkup);
}
