// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Whether this host's cables go where they are declared to. */
#include "user/analysis/wiring.h"

#include <string.h>

#include "loader/instance/instance.h"
#include "loader/net/link.h"
#include "user/analysis/wiring_compare.h"
#include "user/tools/doctor/doctor.h"
#include "user/tools/doctor/seek.h"

#define NO_LLDP \
	"no LLDP frame has come; enable it on the switch, and here run lldpd or `ip maddress add 01:80:c2:00:00:0e`"

static bool starts_at(const struct snapshot_path *path, const char *port)
{
	return path->route[0] && path->route[1] && !strcmp(path->route[0], port);
}

/* Returns the path that probes the port's own link, or else its first path, or NULL. */
static const struct snapshot_path *own_path(const struct snapshot *snapshot, const char *port)
{
	vec_for_each(path, &snapshot->paths)
		if (starts_at(path, port) && path->route_len == 4)
			return path;
	vec_for_each(path, &snapshot->paths)
		if (starts_at(path, port))
			return path;
	return NULL;
}

static bool turns_round(const struct snapshot_path *path)
{
	return path && !path->turn && (path->state == PATH_UP || path->state == PATH_LOSSY);
}

/* Stores the switch port that answered in the maps, so that later snapshots carry it. */
static void remember(struct checkup *checkup, const char *device, const char *answers_as)
{
	struct instance *instance = checkup->instance;
	struct link link;

	if (!instance || link_by_name(device, &link) ||
	    instance_make_writable(instance, MAP_neighbours))
		return;
	for (size_t i = 0; i < FP_MAX_PORTS; i++)
		if (instance->maps.config->ports[i].ifindex == link.ifindex) {
			COPY_TEXT(instance->maps.neighbours[i].answers_as, answers_as);
			instance->maps.neighbours[i].carrier_changes = link.carrier_changes;
		}
}

/* Returns the port's entry. If the port is not attached, this adds it with its declared link. */
static struct snapshot_port *port_in_snapshot(struct checkup *checkup, uint32_t port)
{
	const struct topology *topology = checkup->topology;
	struct snapshot *snapshot = &checkup->snapshot;
	const char *name = port_name(topology, port), **route;

	snapshot->node = checkup->node;
	vec_for_each(known, &snapshot->ports)
		if (!strcmp(known->name, name))
			return known;
	route = arena_alloc(&snapshot->arena, 2 * sizeof(*route));
	route[0] = name;
	route[1] = port_name(topology, port_peer(topology, port));
	vec_push(&snapshot->paths, { route, 2 });
	return vec_push(&snapshot->ports, { name });
}

static void seek(struct checkup *checkup, uint32_t port)
{
	const struct topology *topology = checkup->topology;
	struct snapshot_port *known = port_in_snapshot(checkup, port);
	uint32_t found = NONE;

	if (!checkup->privileged || known->no_carrier ||
	    turns_round(own_path(&checkup->snapshot, known->name)) ||
	    (known->neighbour.node && !known->neighbour.by_sid))
		return;
	if (wiring_seek(topology, port, &found))
		error_clear();
	remember(checkup, port_short_name(topology, port),
		 found == NONE ? "" : port_name(topology, found));
	known->neighbour = (struct neighbour){};
	if (found != NONE)
		known->neighbour =
			(struct neighbour){ node_name(topology, topology->ports.items[found].node),
					    port_short_name(topology, found), .by_sid = true };
}

static void note_doubts(struct checkup *checkup, const struct snapshot_port *port)
{
	const struct snapshot_path *path = own_path(&checkup->snapshot, port->name);
	const struct neighbour *neighbour = &port->neighbour;
	enum likeness likeness;

	if (!path || (!neighbour->node && turns_round(path)))
		return;
	if (!neighbour->node) {
		const char *unheard =
			path->turn ? NO_LLDP : "no switch's SIDs answer there, and " NO_LLDP;

		checkup_skip(checkup, port->no_carrier ? "it has no carrier" : unheard,
			     "the cable of %s", port->name);
		return;
	}
	likeness = neighbour_compare(neighbour, path->route[1]);
	if (likeness >= LIKENESS_SIBLING && turns_round(path))
		checkup_find(checkup, LEVEL_INFO, KIND_other_name, strchr(port->name, ':') + 1,
			     "the SIDs of %s answer, but that switch calls itself %s",
			     path->route[1], neighbour->node);
	else if (likeness == LIKENESS_SAME_NODE && !turns_round(path))
		checkup_skip(checkup,
			     arena_printf(&checkup->arena,
					  "LLDP calls the switch's port %s, and the topology %s",
					  neighbour->port, path->route[1]),
			     "the switch port of %s", port->name);
}

void check_wiring(struct checkup *checkup)
{
	CLEANUP(arena_free) struct arena arena = {};
	AUTO_FINDINGS findings_t findings = {};
	AUTO_FLEET struct fleet fleet = {};

	if (checkup->topology)
		for_each_cabled_port(port, checkup->topology, checkup->host)
			seek(checkup, port);
	if (!checkup->snapshot.paths.count || fleet_add(&fleet, &checkup->snapshot)) {
		checkup_skip(checkup, "no topology says where they should go; give -t",
			     "the cables");
		return;
	}
	fleet_finish(&fleet);
	wiring_findings(&fleet, checkup->topology, &arena, &findings);
	vec_for_each(finding, &findings)
		checkup_take(checkup, finding);
	vec_for_each(port, &checkup->snapshot.ports)
		note_doubts(checkup, port);
	checkup_skip(
		checkup,
		"no host hears their LLDP; give `fabprobe import` the topology and the switches' `lldpctl -f json`",
		"the cables between switches");
}
