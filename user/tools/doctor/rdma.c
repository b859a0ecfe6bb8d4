// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Whether this host's RoCE can be seen at all. */
#include <string.h>

#include "user/collect/rdma_device.h"
#include "user/tools/doctor/doctor.h"

void check_rdma(struct checkup *checkup)
{
	CLEANUP(rdma_ports_free) struct rdma_ports ports = {};
	const char *names = NULL;
	size_t count = 0;

	rdma_ports_list(NULL, &ports);
	vec_for_each(port, &ports.list)
		if (port->roce && !port->software && count++ < 3)
			names = names ? arena_printf(&checkup->arena, "%s, %s", names,
						     port->device) :
					port->device;
	if (count)
		checkup_find(
			checkup, LEVEL_INFO, KIND_roce_bypasses_xdp, NULL,
			"RoCE on %s%s is done by the NIC and never reaches XDP, so sampling the ports shows none of it",
			names, count > 3 ? ", ..." : "");
}
