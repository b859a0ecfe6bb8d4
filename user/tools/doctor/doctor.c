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

	vec_push(&checkup->problems,
		 { finding->level, finding->kind,
		   arena_strdup(arena, finding->port ? finding->port : finding->link.ends[0]),
		   arena_strdup(arena, finding->message),
		   arena_strdup(arena, finding->next_step) });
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
	if (err == -ENOENT)
		checkup_find(checkup, LEVEL_WARN, "not_attached", NULL, "run `fabprobe attach`",
			     "nothing is attached at %s, so nothing is probed or sampled",
			     checkup->pin_root);
	else if (err && checkup->privileged)
		checkup_find(checkup, LEVEL_FAIL, "unreadable", NULL, "run `fabprobe attach` again",
			     "%s", error_message() ? error_message() : strerror(-err));
	error_clear();
	if (err)
		instance_close(&checkup->instance);
}

static int worst_first(const void *first, const void *second)
{
	const struct problem *a = first, *b = second;

	return a->level != b->level ? COMPARE(a->level, b->level) :
				      strverscmp(a->message, b->message);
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
		check_rdma(checkup);
		check_topology(checkup);
		check_wiring(checkup);
	}
	err = check_infiniband(checkup);
	vec_sort(&checkup->problems, worst_first);
	return err;
}

void checkup_free(struct checkup *checkup)
{
	instance_close(&checkup->instance);
	snapshot_free(&checkup->snapshot);
	ib_fabrics_free(&checkup->ib_fabrics);
	vec_free(&checkup->devices);
	vec_free(&checkup->problems);
	vec_free(&checkup->unverified);
	arena_free(&checkup->arena);
}

enum exit_status checkup_status(const struct checkup *checkup)
{
	return checkup->problems.count && checkup->problems.items[0].level < LEVEL_INFO ?
		       EXIT_FINDINGS :
		       EXIT_CLEAN;
}
