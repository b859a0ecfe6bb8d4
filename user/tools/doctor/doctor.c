// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/tools/doctor/doctor.h"

#include <limits.h>
#include <string.h>

#include "loader/instance/objects.h"
#include "user/collect/snapshot.h"
#include "user/fabric/plan/planner.h"

const char *checkup_port(struct checkup *checkup, const char *device)
{
	return device ? arena_printf(&checkup->arena, "%s:%s", checkup->node, device) : NULL;
}

void checkup_take(struct checkup *checkup, const struct finding *finding)
{
	struct arena *arena = &checkup->arena;
	const char *port = finding->port ? finding->port : finding->link.ends[0];

	findings_add(&checkup->findings,
		     (struct finding){
			     .level = finding->level,
			     .kind = finding->kind,
			     .action = finding->action,
			     .port = arena_strdup(arena, port),
			     .message = arena_strdup(arena, finding->message),
			     .next_step = arena_strdup(arena, finding->next_step),
		     });
}

static void add_device(struct checkup *checkup, const char *name)
{
	vec_for_each(known, &checkup->devices)
		if (!strcmp(*known, name))
			return;
	vec_push(&checkup->devices, arena_strdup(&checkup->arena, name));
}

static void open_instance(struct checkup *checkup)
{
	int err =
		checkup->privileged ? instance_open(checkup->pin_root, &checkup->instance) : -EPERM;

	if (!err)
		err = snapshot_collect(checkup->instance, &(struct period){}, &checkup->snapshot);
	/* The other checks send probes and ask subnet managers, which must not delay `attach`. */
	if (checkup->instance)
		instance_unlock(checkup->instance);
	if (err == -ENOENT)
		checkup_find(checkup, LEVEL_WARN, KIND_not_attached, NULL,
			     "nothing is attached at %s, so nothing is probed or sampled",
			     checkup->pin_root);
	else if (err && checkup->privileged)
		checkup_find(checkup, LEVEL_FAIL, KIND_unreadable, NULL, "%s",
			     error_message() ? error_message() : strerror(-err));
	error_clear();
	if (err)
		instance_close(&checkup->instance);
}

int checkup_run(struct checkup *checkup, const char *node, const char *const *devices, size_t count)
{
	const struct topology *topology = checkup->topology;
	char host_name[HOST_NAME_MAX + 1] = "";
	int err;

	checkup->privileged = !privilege_check("attach");
	error_clear();
	if (checkup->ib.choice != IB_ONLY)
		open_instance(checkup);
	gethostname(host_name, sizeof(host_name) - 1);
	if (!node)
		node = checkup->instance ? checkup->snapshot.node : host_name;
	err = topology ? planner_find_host(topology, node, &checkup->host) : 0;
	if (err)
		return err;
	checkup->node =
		arena_strdup(&checkup->arena, topology ? node_name(topology, checkup->host) : node);
	for (size_t i = 0; i < count; i++)
		add_device(checkup, devices[i]);
	vec_for_each(port, &checkup->snapshot.ports)
		add_device(checkup, strchr(port->name, ':') + 1);
	if (topology)
		for_each_cabled_port(port, topology, checkup->host)
			add_device(checkup, port_short_name(topology, port));

	if (checkup->ib.choice != IB_ONLY) {
		check_system(checkup);
		check_ports(checkup);
		check_priority(checkup);
		check_rdma(checkup);
		check_roce(checkup);
		check_sflow(checkup);
		check_topology(checkup);
		check_wiring(checkup);
	}
	err = check_infiniband(checkup);
	findings_sort(&checkup->findings);
	return err;
}

void checkup_free(struct checkup *checkup)
{
	instance_close(&checkup->instance);
	snapshot_free(&checkup->snapshot);
	ib_fabrics_free(&checkup->ib_fabrics);
	vec_free(&checkup->devices);
	vec_free(&checkup->findings);
	vec_free(&checkup->unverified);
	arena_free(&checkup->arena);
}
