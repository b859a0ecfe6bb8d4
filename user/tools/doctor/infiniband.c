// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* InfiniBand's part of `doctor`. */
#include <string.h>

#include "user/analysis/infiniband/findings.h"
#include "user/collect/infiniband/query.h"
#include "user/collect/rdma_device.h"
#include "user/tools/doctor/doctor.h"

static void skip_if_left_out(struct checkup *checkup)
{
	CLEANUP(rdma_ports_free) struct rdma_ports ports = {};
	bool any = false;

	rdma_ports_list(NULL, &ports);
	vec_for_each(port, &ports.list) {
		const char *layer = sysfs_read(port->folder, "link_layer", &ports.arena);

		any |= layer && !strcmp(layer, "InfiniBand");
	}
	if (any)
		checkup_skip(checkup, "this fabprobe was built with IB=no",
			     "InfiniBand's subnet managers");
}

int check_infiniband(struct checkup *checkup)
{
	struct snapshot *snapshot = &checkup->snapshot;
	AUTO_FINDINGS findings_t findings = {};
	const char *no_history = NULL;
	int err;

	snapshot->node = checkup->node;
	err = snapshot_add_infiniband(&checkup->ib, snapshot, &no_history);
	if (err)
		return err;
	if (!ib_query_is_built && checkup->ib.choice != IB_OFF)
		skip_if_left_out(checkup);
	if (no_history)
		checkup_skip(checkup, no_history, "changes of InfiniBand's master");
	vec_for_each(port, &snapshot->ib_ports) {
		vec_push(&checkup->ib_fabrics.observations, { port, snapshot->time_ms });
		if (port->why_not_asked)
			checkup_skip(checkup, port->why_not_asked, "the subnet managers of %s",
				     port->name);
		else if (port->answer == IB_ONE_MANAGER && port->master)
			checkup_skip(checkup, "only its master could be heard",
				     "the standbys of %s", port->name);
	}
	ib_fabrics_make(&checkup->ib_fabrics);
	ib_findings(&checkup->ib_fabrics, &checkup->arena, &findings);
	vec_for_each(finding, &findings)
		checkup_take(checkup, finding);
	return 0;
}
