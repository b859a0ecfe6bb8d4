// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/analysis/wiring.h"

#include <string.h>

#include "user/analysis/wiring_compare.h"

/* A path of one link, out and back. */
#define SHORTEST_ROUTE 4

static void add_port(struct fleet *fleet, const struct snapshot *snapshot,
		     const struct snapshot_port *port)
{
	struct fleet_wire wire = { .reporter = fleet->reporters.count - 1 };

	vec_for_each(path, &snapshot->paths) {
		if (!path->route[0] || !path->route[1] || strcmp(path->route[0], port->name) != 0)
			continue;
		wire.port = path->route[0];
		wire.declared = path->route[1];
		wire.never_answered |= path->state == PATH_NEVER_ANSWERED;
		wire.turns_round |= path->route_len == SHORTEST_ROUTE && !path->turn &&
				    path->counts.lost < path->counts.sent &&
				    path->state != PATH_DOWN;
	}
	if (!wire.port)
		return;
	wire.port = arena_strdup(&fleet->arena, wire.port);
	wire.declared = arena_strdup(&fleet->arena, wire.declared);
	wire.neighbour = neighbour_copy(&port->neighbour, &fleet->arena);
	vec_push(&fleet->wires, wire);
}

void wiring_add(struct fleet *fleet, const struct snapshot *snapshot)
{
	vec_for_each(port, &snapshot->ports)
		if (port->neighbour.node)
			add_port(fleet, snapshot, port);
}

static bool is_used(const struct fleet *fleet, const struct fleet_wire *wire)
{
	return fleet->reporters.items[wire->reporter].standing == STANDING_USED;
}

static bool is_miscabled(const struct fleet *fleet, const struct fleet_wire *wire)
{
	enum likeness likeness = neighbour_compare(&wire->neighbour, wire->declared);
	const char *name = wire->neighbour.node;

	if (likeness <= LIKENESS_OTHER_PORT)
		return likeness == LIKENESS_OTHER_PORT;
	/* The declared switch's SIDs answer here, whatever it calls itself. */
	if (wire->turns_round)
		return false;
	return likeness == LIKENESS_SIBLING || wire->neighbour.by_sid || wire->never_answered ||
	       names_find(&fleet->node_names, name, strcspn(name, ".")) != NONE;
}

void wiring_judge(struct fleet *fleet)
{
	vec_for_each(wire, &fleet->wires) {
		uint32_t link;

		wire->miscabled = is_used(fleet, wire) && is_miscabled(fleet, wire);
		link = wire->miscabled ? fleet_find_link(fleet, wire->port, wire->declared) : NONE;
		if (link == NONE)
			continue;
		for_each_path_of(user, fleet, link)
			fleet->paths.items[user->id].trusted = false;
	}
}

struct wiring {
	const struct fleet *fleet;
	const struct topology *topology;
	struct arena *arena;
	findings_t *findings;
	uint32_t *planes; /* of the topology, once needed */
};

static const char *seen_at(const struct wiring *self, const struct fleet_wire *wire)
{
	return neighbour_name(&wire->neighbour, wire->declared, self->arena);
}

static struct finding miscabled(const struct fleet_wire *wire)
{
	return (struct finding){ .level = wire->turns_round ? LEVEL_WARN : LEVEL_FAIL,
				 .kind = KIND_miscabled,
				 .link = { { wire->port, wire->declared } },
				 .severity = 1 };
}

static void add_swap(const struct wiring *self, const struct fleet_wire *one,
		     const struct fleet_wire *other)
{
	struct finding *finding = findings_add(self->findings, miscabled(one));

	finding->links = arena_alloc(self->arena, 2 * sizeof(*finding->links));
	finding->links[0] = finding->link;
	finding->links[1] = miscabled(other).link;
	finding->link_count = 2;
	finding->message = arena_printf(self->arena,
					"the cables of %s and %s are swapped: they go to %s and %s",
					one->port, other->port, other->declared, one->declared);
	finding->next_step = "swap them back, or correct the topology and attach again";
}

/* What the topology adds about the place that a cable has gone to. */
static const char *place_text(struct wiring *self, const struct fleet_wire *wire, const char *seen)
{
	const struct topology *topology = self->topology;
	uint32_t meant = topology ? topology_find_port(topology, wire->declared) : NONE,
		 port = topology ? topology_find_port(topology, seen) : NONE,
		 node = topology ? topology_match_node(topology, wire->neighbour.node) : NONE;
	const char *text = "";

	if (meant == NONE)
		return text;
	if (node == NONE)
		return ", a switch that the topology does not have";
	self->planes = self->planes ? self->planes : topology_planes(topology, CABLES_ALL);
	if (self->planes[node] != self->planes[topology->ports.items[meant].node])
		text = ", in another plane";
	if (port != NONE && port_link(topology, port))
		text = arena_printf(self->arena, "%s, where %s belongs", text,
				    port_name(topology, port_peer(topology, port)));
	return text;
}

static void add_miscabled_port(struct wiring *self, const struct fleet_wire *wire)
{
	struct finding *finding = findings_add(self->findings, miscabled(wire));
	const char *seen = seen_at(self, wire);

	finding->message = arena_printf(self->arena, "%s should go to %s, but by %s goes to %s%s",
					wire->port, wire->declared,
					wire->neighbour.by_sid ? "the SIDs that answer" : "LLDP",
					seen, place_text(self, wire, seen));
}

static void add_miscabled(struct wiring *self)
{
	CLEANUP(names_free) struct names places = {};
	AUTO_VEC(const struct fleet_wire *) meant_for = {};

	vec_for_each(wire, &self->fleet->wires) {
		const char *key = wire->miscabled ? port_key(wire->declared, self->arena) : NULL;

		if (key && names_add(&places, key, strlen(key)) == meant_for.count)
			vec_push(&meant_for, wire);
	}
	vec_for_each(each, &meant_for) {
		const char *seen = port_key(seen_at(self, *each), self->arena);
		uint32_t id = names_find(&places, seen, strlen(seen));
		const struct fleet_wire *wire = *each,
					*other = id == NONE ? NULL : meant_for.items[id];

		if (!other || neighbour_compare(&other->neighbour, wire->declared) != LIKENESS_SAME)
			add_miscabled_port(self, wire);
		else if (strverscmp(wire->port, other->port) < 0)
			add_swap(self, wire, other);
	}
}

/* Each key's first wire, to notice a later one that disagrees with it. */
struct firsts {
	struct names keys;
	VEC(const struct fleet_wire *) wires;
};

/* NULL if this is the first, or once the key has been reported. */
static const struct fleet_wire **earlier(struct firsts *firsts, const char *key,
					 const struct fleet_wire *wire)
{
	uint32_t id = names_add(&firsts->keys, key, strlen(key));

	if (id == firsts->wires.count)
		vec_push(&firsts->wires, wire);
	return firsts->wires.items[id] ? &firsts->wires.items[id] : NULL;
}

static void add_clash(const struct wiring *self, const char *node, const char *message)
{
	findings_add(self->findings, (struct finding){ .level = LEVEL_WARN,
						       .kind = KIND_name_clash,
						       .node = node,
						       .message = message });
}

static const char *declared_node(const struct wiring *self, const struct fleet_wire *wire)
{
	return arena_text(self->arena, wire->declared, strcspn(wire->declared, ":"));
}

/* A chassis ID is a switch's true name. */
static void add_clashes(const struct wiring *self)
{
	struct firsts by_name = {}, by_chassis = {};

	vec_for_each(wire, &self->fleet->wires) {
		const char *chassis = wire->neighbour.chassis, *node;
		const struct fleet_wire **first;

		if (!chassis || wire->miscabled || !is_used(self->fleet, wire))
			continue;
		node = declared_node(self, wire);
		first = earlier(&by_name, node, wire);
		if (first && strcmp((*first)->neighbour.chassis, chassis) != 0) {
			add_clash(
				self, node,
				arena_printf(
					self->arena,
					"the name %s covers two switches: %s is cabled to chassis %s, and %s to %s",
					node, (*first)->port, (*first)->neighbour.chassis,
					wire->port, chassis));
			*first = NULL;
		}
		first = earlier(&by_chassis, chassis, wire);
		if (first && strcmp(declared_node(self, *first), node) != 0) {
			add_clash(self, node,
				  arena_printf(self->arena,
					       "%s and %s are two names for one switch, chassis %s",
					       declared_node(self, *first), node, chassis));
			*first = NULL;
		}
	}
	names_free(&by_name.keys);
	names_free(&by_chassis.keys);
	vec_free(&by_name.wires);
	vec_free(&by_chassis.wires);
}

void wiring_findings(const struct fleet *fleet, const struct topology *topology,
		     struct arena *arena, findings_t *findings)
{
	struct wiring self = { fleet, topology, arena, findings };

	add_miscabled(&self);
	add_clashes(&self);
	free(self.planes);
}
