// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Whether the switches' sFlow can show incasts, and what this host does with the datagrams. */
#include <endian.h>
#include <stdio.h>
#include <string.h>

#include "user/analysis/coverage.h"
#include "user/collect/coverage.h"
#include "user/tools/doctor/doctor.h"

/* Whether one of the kernel's tables of UDP sockets has one on this port. */
static bool is_bound(const char *table, uint16_t port)
{
	FILE *file = fopen(table, "re");
	char line[256], wanted[8], local[8];
	bool found = false;

	if (!file)
		return false;
	snprintf(wanted, sizeof(wanted), "%04X", port);
	while (!found && fgets(line, sizeof(line), file))
		found = sscanf(line, " %*[0-9]: %*[0-9A-F]:%4s", local) == 1 &&
			!strcmp(local, wanted);
	fclose(file);
	return found;
}

static void check_listener(struct checkup *checkup)
{
	const struct fp_maps *maps = &checkup->instance->maps;
	uint16_t port = be16toh(maps->config->sflow_port);

	if (!maps->collector->sflow.count || maps->collector->consume_sflow ||
	    !instance_is_local(checkup->instance))
		return;
	if (is_bound("/proc/self/net/udp", port) || is_bound("/proc/self/net/udp6", port))
		return;
	checkup_find(
		checkup, LEVEL_INFO, KIND_sflow_unanswered, NULL,
		"nothing listens on UDP port %u, so this host answers the switches' sFlow with ICMP errors; --sflow-consume stops that",
		port);
}

void check_sflow(struct checkup *checkup)
{
	AUTO_VEC_FREE agents_t agents = {};

	if (!checkup->instance)
		return;
	agents_collect(checkup->instance, &checkup->arena, &agents);
	agents_add_findings(&agents, &checkup->arena, &checkup->findings);
	check_listener(checkup);
}
