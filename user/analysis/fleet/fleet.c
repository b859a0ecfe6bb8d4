// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Takes snapshots in, giving numbers to the nodes, ports and parts that their routes name. */
#include "user/analysis/fleet/fleet.h"

#include <string.h>

#include "user/analysis/wiring.h"

/* The previous route's names and port numbers. The next route shares most of them. */
struct route_ids {
	const char *const *names;
	size_t len;
	uint32_t ports[SNAPSHOT_MAX_ROUTE];
};

static uint32_t add_node(struct fleet *fleet, const char *name, size_t len)
{
	uint32_t node = names_add(&fleet->node_names, name, len);

	if (node == fleet->nodes.count)
		vec_push(&fleet->nodes, { .part = NONE, .reporter = NONE });
	return node;
}

static uint32_t add_port(struct fleet *fleet, const char *name)
{
	uint32_t port = names_add(&fleet->port_names, name, strlen(name));

	if (port == fleet->ports.count)
		vec_push(&fleet->ports,
			 { .node = add_node(fleet, name, strcspn(name, ":")), .link = NONE });
	return port;
}

static uint32_t add_part(struct fleet *fleet, enum part_kind kind, uint32_t one, uint32_t other)
{
	vec_push(&fleet->parts, { { one, other }, kind });
	return fleet->parts.count - 1;
}

static struct part pair_key(enum part_kind kind, uint32_t one, uint32_t other)
{
	return (struct part){ { MIN(one, other), MAX(one, other) }, kind };
}

static uint32_t add_pair(struct fleet *fleet, enum part_kind kind, uint32_t one, uint32_t other)
{
	struct part key = pair_key(kind, one, other);
	uint32_t pair = names_add(&fleet->pairs, (const char *)&key, sizeof(key));

	if (pair == fleet->pair_parts.count)
		vec_push(&fleet->pair_parts, add_part(fleet, kind, one, other));
	return fleet->pair_parts.items[pair];
}

/* The link that both ports were first seen in, if it is one and the same. */
static uint32_t usual_link(const struct fleet *fleet, uint32_t one, uint32_t other)
{
	uint32_t link = fleet->ports.items[one].link;

	return link == fleet->ports.items[other].link ? link : NONE;
}

static uint32_t add_link(struct fleet *fleet, uint32_t one, uint32_t other)
{
	struct fleet_port *ports = fleet->ports.items;
	uint32_t link = usual_link(fleet, one, other);

	if (link != NONE)
		return link;
	/* Nodes that were given different topologies disagree on what a port is cabled to. */
	if (ports[one].link != NONE || ports[other].link != NONE)
		return add_pair(fleet, PART_LINK, one, other);
	return ports[one].link = ports[other].link = add_part(fleet, PART_LINK, one, other);
}

uint32_t fleet_find_link(const struct fleet *fleet, const char *one, const char *other)
{
	uint32_t a = names_find(&fleet->port_names, one, strlen(one));
	uint32_t b = names_find(&fleet->port_names, other, strlen(other)), pair;
	struct part key = pair_key(PART_LINK, a, b);

	if (a == NONE || b == NONE)
		return NONE;
	if (usual_link(fleet, a, b) != NONE)
		return usual_link(fleet, a, b);
	pair = names_find(&fleet->pairs, (const char *)&key, sizeof(key));
	return pair == NONE ? NONE : fleet->pair_parts.items[pair];
}

static uint32_t add_switch(struct fleet *fleet, uint32_t node)
{
	if (fleet->nodes.items[node].part == NONE)
		fleet->nodes.items[node].part = add_part(fleet, PART_SWITCH, node, node);
	return fleet->nodes.items[node].part;
}

/* Adds a crossing to the newest path. */
static void cross(struct fleet *fleet, uint32_t part, uint32_t weight, enum marks marks)
{
	struct fleet_path *path = &fleet->paths.items[fleet->paths.count - 1];

	if (!part_is_switch(fleet, part))
		path->link_weight = MIN(path->link_weight + weight, UINT8_MAX);
	for (size_t i = fleet->path_starts.items[fleet->paths.count - 1];
	     i < fleet->crossings.count; i++)
		if (fleet->crossings.items[i].id == part) {
			fleet->crossings.items[i].weight =
				MIN(fleet->crossings.items[i].weight + weight, WEIGHT_MAX);
			fleet->crossings.items[i].marks |= marks;
			return;
		}
	vec_push(&fleet->crossings, { part, weight, marks });
}

static void end_path(struct fleet *fleet)
{
	for (size_t i = fleet->path_starts.items[fleet->paths.count - 1];
	     i < fleet->crossings.count; i++)
		fleet->parts.items[fleet->crossings.items[i].id].seen |=
			SEEN(fleet->crossings.items[i].marks);
	vec_push(&fleet->path_starts, fleet->crossings.count);
}

/*
 * Looking a name up among millions misses the cache; comparing it with its mirror image does not.
 */
static void number_ports(struct fleet *fleet, const struct snapshot_path *path,
			 struct route_ids *ids)
{
	const char *const *names = path->route;

	for (size_t i = 0, mirror = path->route_len - 1; i < path->route_len; i++, mirror--)
		if (!names[i])
			ids->ports[i] = NONE;
		else if (mirror < i && names[mirror] && !strcmp(names[mirror], names[i]))
			ids->ports[i] = ids->ports[mirror];
		else if (i >= ids->len || !ids->names[i] || strcmp(ids->names[i], names[i]) != 0)
			ids->ports[i] = add_port(fleet, names[i]);
	ids->names = names;
	ids->len = path->route_len;
}

/* A route, or the part of one before or after its reflector. */
struct leg {
	const uint32_t *ports;
	size_t len;
	uint32_t start; /* the node */
	uint32_t via;	/* a node, or NONE */
};

/* Whether a link starts at port i. After the last unknown segment, ports pair up from the end. */
static bool starts_link(const struct leg *leg, size_t i)
{
	size_t end = i;

	while (end < leg->len && leg->ports[end] != NONE)
		end++;
	return end - i >= 2 && (end < leg->len || (end - i) % 2 == 0);
}

static void cross_segment(struct fleet *fleet, const struct leg *leg, uint32_t from, uint32_t to)
{
	bool bundle = leg->via != NONE && from == to;
	uint32_t segment = add_pair(fleet, PART_SEGMENT, from, bundle ? leg->via : to);

	cross(fleet, segment, WEIGHT_WHOLE, MARK_BOTH);
	if (!bundle)
		return;
	fleet->parts.items[segment].seen |= SEEN_BUNDLE;
	cross(fleet, add_switch(fleet, leg->via), WEIGHT_WHOLE, MARK_EDGE);
}

static void cross_leg(struct fleet *fleet, const struct leg *leg)
{
	uint32_t at = leg->start;
	bool in_segment = false;

	for (size_t i = 0; i < leg->len; i++) {
		uint32_t port = leg->ports[i],
			 node = port == NONE ? NONE : fleet->ports.items[port].node, link;

		if (port == NONE) {
			in_segment = true;
			continue;
		}
		if (TAKE(in_segment, false)) {
			cross_segment(fleet, leg, at, node);
			if (i + 1 < leg->len)
				cross(fleet, add_switch(fleet, node), WEIGHT_WHOLE, MARK_EDGE);
		}
		at = node;
		if (!starts_link(leg, i))
			continue;
		/* A traced route may go on from a switch that it entered under another name. */
		if (i)
			add_switch(fleet, node);
		link = add_link(fleet, port, leg->ports[++i]);
		cross(fleet, link, WEIGHT_WHOLE / 2,
		      fleet->parts.items[link].ends[0] == port ? MARK_FORWARD : MARK_BACKWARD);
		at = fleet->ports.items[leg->ports[i]].node;
		if (i + 1 < leg->len)
			cross(fleet, add_switch(fleet, at), WEIGHT_WHOLE,
			      i > 1 && i + 3 < leg->len && leg->ports[i + 1] != leg->ports[i] ?
				      MARK_TRANSIT :
				      MARK_EDGE);
	}
	if (in_segment)
		cross_segment(fleet, leg, at, at);
}

static bool is_stalled(const struct snapshot *snapshot, const char *port)
{
	vec_for_each(stall, &snapshot->stalls)
		if (!stall->port || (port && !strcmp(stall->port, port)))
			return true;
	return false;
}

static bool has_no_carrier(const struct snapshot *snapshot, const char *name)
{
	vec_for_each(port, &snapshot->ports)
		if (port->no_carrier && name && !strcmp(port->name, name))
			return true;
	return false;
}

/* Only plain loss is told apart by direction. */
static bool can_split(const struct snapshot_path *path)
{
	const struct probe_counts *counts = &path->counts;

	return path->turn && path->directed && path->state <= PATH_LOSSY &&
	       counts->lost < counts->sent && !counts->corrupt && !counts->outage_lost &&
	       !loss_grows_with_size(counts);
}

static void add_legs(struct fleet *fleet, const struct snapshot_path *path,
		     const struct leg legs[2])
{
	const struct probe_counts *counts = &path->counts;
	uint64_t lost_out = counts->lost - counts->lost_back;
	struct fleet_path leg = fleet->paths.items[fleet->paths.count - 1];

	leg.role = ROLE_LEG;
	leg.link_weight = 0;
	for (int i = 0; i < 2; i++) {
		leg.sent = counts->sent - (i ? lost_out : 0);
		leg.lost = i ? counts->lost_back : lost_out;
		leg.detail = fleet_add_leg_detail(fleet, path, &leg);
		vec_push(&fleet->paths, leg);
		cross_leg(fleet, &legs[i]);
		end_path(fleet);
	}
}

static void add_path(struct fleet *fleet, const struct snapshot *snapshot,
		     const struct snapshot_path *path, struct route_ids *ids)
{
	uint32_t reporter = fleet->reporters.count - 1,
		 via = path->via ? add_node(fleet, path->via, strlen(path->via)) : NONE;
	struct leg legs[2] = { { ids->ports, path->turn ? path->turn : path->route_len,
				 fleet->reporters.items[reporter].node, via },
			       { ids->ports + path->turn,
				 path->turn ? path->route_len - path->turn : 0, NONE, via } };

	number_ports(fleet, path, ids);
	vec_push(
		&fleet->paths,
		{
			.sent = path->counts.sent,
			.lost = path->counts.lost,
			.detail = fleet_add_detail(fleet, path),
			.reporter = reporter,
			.port = ids->ports[0],
			/*
			 * Nothing is sent without carrier, so nothing is lost; the path
			 * is down all the same.
			 */
			.state = has_no_carrier(snapshot, path->route[0]) ? PATH_DOWN : path->state,
			.dscp = path->has_dscp ? path->dscp : NO_DSCP,
			.role = can_split(path) ? ROLE_SPLIT : ROLE_WHOLE,
			.trusted = !is_stalled(snapshot, path->route[0]),
		});
	fleet->classes |= (uint64_t)path->has_dscp << path->dscp % 64;
	cross_leg(fleet, &legs[0]);
	cross_leg(fleet, &legs[1]);
	end_path(fleet);
	if (can_split(path))
		add_legs(fleet, path, legs);
}

static uint32_t node_at(const struct fleet *fleet, const struct route_ids *ids, size_t hop)
{
	return ids->ports[hop] == NONE ? NONE : fleet->ports.items[ids->ports[hop]].node;
}

/* Adds a path to a reflector, on the route that was traced for it. */
static void add_reflected_path(struct fleet *fleet, const struct snapshot *snapshot,
			       const struct resolved *resolved, struct route_ids *ids)
{
	const struct snapshot_path *path = &resolved->path;
	uint32_t id = fleet->paths.count;

	add_path(fleet, snapshot, path, ids);
	vec_push(&fleet->routes,
		 { .confirmed_ms = trace_has_route(&path->trace) ? path->trace.confirmed_ms : 0,
		   .path = id,
		   .peer = node_at(fleet, ids, path->turn),
		   .near_leaf = node_at(fleet, ids, 1),
		   .far_leaf = node_at(fleet, ids, path->turn + 1),
		   .state = path->trace.state,
		   .far_leaf_sign = resolved->far_leaf,
		   .last = !path->earlier,
		   .has_unidentified_hop = resolved->has_unidentified_hop });
}

static void add_paths(struct fleet *fleet, const struct snapshot *snapshot)
{
	CLEANUP(resolver_free) struct resolver resolver = {};
	size_t count = snapshot->paths.count;
	struct route_ids ids = {};

	resolver_begin(&resolver, fleet->topology, snapshot);
	for (size_t i = 0; i < count + snapshot->earlier_paths.count; i++) {
		const struct snapshot_path *path =
			i < count ? &snapshot->paths.items[i] :
				    &snapshot->earlier_paths.items[i - count];
		struct resolved resolved;

		if (!path->turn) {
			add_path(fleet, snapshot, path, &ids);
			continue;
		}
		resolved = route_resolve(&resolver, path);
		resolved.path.earlier = i >= count;
		add_reflected_path(fleet, snapshot, &resolved, &ids);
	}
}

static void add_ports(struct fleet *fleet, const struct snapshot *snapshot)
{
	vec_for_each(port, &snapshot->ports) {
		uint32_t id = add_port(fleet, port->name);

		fleet->ports.items[id].no_carrier = port->no_carrier;
		if (port->nic)
			fleet->ports.items[id].nic =
				names_add(&fleet->nics, port->nic, strlen(port->nic)) + 1;
	}
}

/* Returns false if the node has been heard from more recently. */
static bool add_reporter(struct fleet *fleet, const struct snapshot *snapshot)
{
	uint32_t node = add_node(fleet, snapshot->node, strlen(snapshot->node));
	struct reporter *added = vec_push(
		&fleet->reporters, { node, STANDING_USED, snapshot->time_ms, snapshot->window_ms });
	uint32_t *latest = &fleet->nodes.items[node].reporter;

	added->attached_ms = snapshot->attached_ms;
	if (snapshot->plan)
		added->plan = names_add(&fleet->plans, snapshot->plan, strlen(snapshot->plan)) + 1;
	if (*latest != NONE && fleet->reporters.items[*latest].time_ms >= snapshot->time_ms) {
		added->standing = STANDING_SUPERSEDED;
		return false;
	}
	if (*latest != NONE)
		fleet->reporters.items[*latest].standing = STANDING_SUPERSEDED;
	*latest = fleet->reporters.count - 1;
	return true;
}

int fleet_add(struct fleet *fleet, const struct snapshot *snapshot)
{
	size_t paths = snapshot->paths.count + snapshot->earlier_paths.count;
	size_t most_added = 2 * paths * SNAPSHOT_MAX_ROUTE;
	bool latest;

	if (fleet->paths.count + 3 * paths > FLEET_MAX_PATHS ||
	    fleet->parts.count + most_added > FLEET_MAX_PARTS ||
	    fleet->crossings.count + most_added > UINT32_MAX)
		return fail_input("the snapshots are over the limit of %s paths or as many links",
				  format_count(FLEET_MAX_PATHS).text);
	if (!fleet->path_starts.count) {
		vec_push(&fleet->path_starts, 0);
		vec_push(&fleet->details, {});
		vec_push(&fleet->troubles, {});
	}
	latest = add_reporter(fleet, snapshot);
	if (!latest && !fleet->period)
		return 0;

	add_paths(fleet, snapshot);
	if (latest)
		add_ports(fleet, snapshot);
	wiring_add(fleet, snapshot);
#define X(type, member) fleet_add_##member(fleet, snapshot, fleet->reporters.count - 1);
	FLEET_SOURCES(X)
#undef X
	return 0;
}

void fleet_free(struct fleet *fleet)
{
	names_free(&fleet->node_names);
	names_free(&fleet->port_names);
	names_free(&fleet->pairs);
	names_free(&fleet->nics);
	names_free(&fleet->plans);
	vec_free(&fleet->routes);
	vec_free(&fleet->pair_parts);
	vec_free(&fleet->nodes);
	vec_free(&fleet->ports);
	vec_free(&fleet->parts);
	vec_free(&fleet->reporters);
	vec_free(&fleet->paths);
	vec_free(&fleet->details);
	vec_free(&fleet->troubles);
	vec_free(&fleet->loss_events);
	vec_free(&fleet->wires);
	vec_free(&fleet->episodes);
#define X(type, member) vec_free(&fleet->member);
	FLEET_SOURCES(X)
#undef X
	vec_free(&fleet->crossings);
	vec_free(&fleet->path_starts);
	vec_free(&fleet->forwarding);
	vec_free(&fleet->notes);
	free(fleet->users);
	free(fleet->part_starts);
	free(fleet->node_links);
	free(fleet->node_starts);
	free(fleet->subcomponent_starts);
	arena_free(&fleet->arena);
	*fleet = (struct fleet){};
}
