// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/collect/infiniband.h"

#include <limits.h>
#include <string.h>

#include "loader/base/clock.h"
#include "user/collect/infiniband/history.h"
#include "user/collect/infiniband/query.h"

/* `device` is "mlx5_0" or "mlx5_0/1". */
static bool is_of_device(const struct ib_port *port, const char *device)
{
	const char *own = strrchr(port->name, ':') + 1;

	return !strcmp(own, device) ||
	       (!strncmp(own, device, strlen(device)) && own[strlen(device)] == '/');
}

/* Applies one entry of --ib-fabric. An entry that names a device overrides one that does not. */
static int apply_expectation(char *entry, struct snapshot *snapshot)
{
	const char *device = strchr(entry, '=') ? strsep(&entry, "=") : NULL;
	bool found = false;

	if (!entry[0] || (device && !device[0]) || strlen(entry) > IB_MAX_NAME)
		return fail_input(
			"--ib-fabric has an empty or overlong entry; write names of up to %d bytes, as in compute,mlx5_8=storage",
			IB_MAX_NAME);
	vec_for_each(port, &snapshot->ib_ports) {
		if (device ? !is_of_device(port, device) : port->expected_up)
			continue;
		port->expected_fabric = entry;
		port->expected_up = device;
		found = true;
	}
	/* An adapter that has fallen off the bus is a port that is down. */
	if (device && !found && ib_query_is_built && snapshot->ib_ports.count < IB_MAX_PORTS)
		vec_push(&snapshot->ib_ports,
			 { arena_printf(&snapshot->arena, "%s:%s", snapshot->node, device),
			   .expected_fabric = entry, .expected_up = true });
	return 0;
}

static int apply_expectations(const char *list, struct snapshot *snapshot)
{
	char *rest = arena_strdup(&snapshot->arena, list ? list : getenv("FABPROBE_IB_FABRIC"));
	int err = 0;

	while (rest && rest[0] && !err)
		err = apply_expectation(strsep(&rest, ","), snapshot);
	return err;
}

static int apply_history(const char *state, struct snapshot *snapshot)
{
	CLEANUP(state_file_close) struct state_file state_file = {};
	int err = state_file_open(&state_file, state, "fabprobe-infiniband");

	if (err)
		return err;
	ib_history_apply(&state_file, wall_ns() / FP_NS_PER_MS, &snapshot->arena,
			 &snapshot->ib_ports);
	return state_file_save(&state_file);
}

int snapshot_add_infiniband(const struct ib_request *request, struct snapshot *snapshot,
			    const char **no_history)
{
	char host_name[HOST_NAME_MAX + 1] = "";

	if (request->choice == IB_OFF)
		return 0;
	if (request->choice == IB_ONLY && !ib_query_is_built)
		return fail_system(
			-EOPNOTSUPP,
			"this fabprobe was built with IB=no; ask InfiniBand with a full build");
	if (!snapshot->node) {
		gethostname(host_name, sizeof(host_name) - 1);
		snapshot->node = arena_strdup(&snapshot->arena, host_name);
	}
	if (!snapshot->time_ms)
		snapshot->time_ms = wall_ns() / FP_NS_PER_MS;
	ib_query(snapshot->node, &snapshot->arena, &snapshot->ib_ports);
	if (request->choice == IB_ONLY && !snapshot->ib_ports.count)
		return fail_system(-ENODEV,
				   "this node has no InfiniBand port; leave out --ib only");
	if (snapshot->ib_ports.count && apply_history(request->state, snapshot)) {
		if (no_history)
			*no_history = arena_strdup(&snapshot->arena, error_message());
		else
			notice("changes of InfiniBand's master go unnoticed: %s", error_message());
		error_clear();
	}
	return apply_expectations(request->expected_fabric, snapshot);
}
