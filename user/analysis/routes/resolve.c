// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/analysis/routes/resolve.h"

#include <arpa/inet.h>
#include <string.h>

#include "maps/trace.h"
#include "user/lib/units.h"

/* A planned leg: the host's link, an unknown segment, and the far host's link. */
#define PLANNED_LEG_LEN 5
#define PLANNED_GAP 2
/* A bonded host has no one link, so its leg ends with the segment and its port. */
#define BONDED_LEG_LEN 4
/* How many neighbouring paths are compared; those to one peer lie together. */
#define PATHS_COMPARED 8

struct hop {
	union fp_addr address; /* zero if it was silent */
	const char *name;      /* NULL if nothing identifies it */
	uint32_t node;	       /* in the topology, or NONE */
};

struct traced_leg {
	struct hop hops[FP_TRACED_HOPS + 1]; /* with room for the far leaf */
	size_t count;
	bool stops;
};

struct route_builder {
	struct resolver *resolver;
	const char **ports;
	size_t len;
};

/* Returns false if the text is not a leg's, as may be one of a later release. */
static bool leg_parse(const char *text, struct traced_leg *leg)
{
	*leg = (struct traced_leg){};
	for (size_t len; text && *text && !leg->stops; text += len + (text[len] == ' ')) {
		char word[INET6_ADDRSTRLEN];

		len = strcspn(text, " ");
		if (len >= sizeof(word))
			return false;
		*(char *)mempcpy(word, text, len) = '\0';
		leg->stops = !strcmp(word, HOPS_STOP);
		if (leg->stops || !strcmp(word, HOPS_NONE))
			continue;
		if (leg->count == FP_TRACED_HOPS ||
		    (strcmp(word, HOP_SILENT) != 0 &&
		     parse_address(word, &leg->hops[leg->count].address, NULL)))
			return false;
		leg->count++;
	}
	return text && !*text;
}

static uint32_t port_at(const struct topology *topology, const union fp_addr *address)
{
	return topology ? topology_find_address(topology, address) : NONE;
}

static uint32_t switch_at(const struct topology *topology, const union fp_addr *address)
{
	uint32_t port = port_at(topology, address);

	if (port != NONE)
		return port_is_host(topology, port) ? NONE : topology->ports.items[port].node;
	return topology ? topology_find_agent(topology, address) : NONE;
}

/* A node's name has no colon. */
static const char *address_name(const union fp_addr *address, struct arena *arena)
{
	char *name = arena_strdup(arena, format_address(address).text);

	for (char *colon = name; (colon = strchr(colon, ':'));)
		*colon = '.';
	return name;
}

static void identify(struct resolver *self, struct hop *hop)
{
	hop->node = addr_is_zero(&hop->address) ? NONE : switch_at(self->topology, &hop->address);
	if (hop->node != NONE)
		hop->name = node_name(self->topology, hop->node);
	else if (!addr_is_zero(&hop->address))
		hop->name = address_name(&hop->address, &self->arena);
}

static struct hop hop_of_port(struct resolver *self, const char *port)
{
	struct hop hop = { .name = arena_text(&self->arena, port, strcspn(port, ":")) };

	hop.node = self->topology ? topology_find_node(self->topology, hop.name) : NONE;
	return hop;
}

static void add_port(struct route_builder *route, const char *node, const char *prefix,
		     const char *name)
{
	route->ports[route->len++] =
		arena_printf(&route->resolver->arena, "%s:%s%s", node, prefix, name);
}

/* A switch between two unknown segments still shows in the route, by a port without a name. */
static void add_gap(struct route_builder *route, const struct hop *from)
{
	if (!route->ports[route->len - 1] && from->name)
		add_port(route, from->name, "", "?");
	if (route->ports[route->len - 1])
		route->ports[route->len++] = NULL;
}

/* The port of `to` that the hop entered by; or NONE, and then `*parallel` tells why. */
static uint32_t entered_port(const struct resolver *self, const struct hop *from,
			     const struct hop *to, bool *parallel)
{
	const struct topology *topology = self->topology;
	uint32_t answering = port_at(topology, &to->address);

	if (from->node == NONE || to->node == NONE)
		return NONE;
	if (answering != NONE && port_link(topology, answering) &&
	    port_peer_node(topology, answering) == from->node &&
	    (self->by_ingress || !port_link(topology, answering)->parallel))
		return answering;
	for_each_cabled_port(port, topology, to->node)
		if (port_peer_node(topology, port) == from->node) {
			*parallel = port_link(topology, port)->parallel;
			return *parallel ? NONE : port;
		}
	return NONE;
}

/*
 * A link that no file names. Where each port answers from an address of its own, one switch has
 * many names, so beyond the first link only the address at the far end tells links apart.
 */
static void add_unnamed_link(struct route_builder *route, const struct hop *from,
			     const struct hop *to, bool first, bool last)
{
	struct resolver *self = route->resolver;
	const char *address;

	if (first || from->node != NONE || !self->by_ingress || addr_is_zero(&to->address)) {
		add_port(route, from->name, PORT_TOWARD, to->name);
		add_port(route, to->name, PORT_TOWARD, from->name);
		return;
	}
	address = address_name(&to->address, &self->arena);
	add_port(route, arena_printf(&self->arena, NODE_BEFORE "%s", address), "", "out");
	add_port(route, to->name, "", last || to->node != NONE ? address : "in");
}

static void add_hops(struct route_builder *route, struct hop from, const struct traced_leg *leg)
{
	const struct topology *topology = route->resolver->topology;

	for (size_t i = 0; i < leg->count; from = leg->hops[i++]) {
		const struct hop *to = &leg->hops[i];
		bool last = i + 1 == leg->count, parallel = false;
		uint32_t port = entered_port(route->resolver, &from, to, &parallel);
		/*
		 * One hop from leaf to leaf is a tunnel, and a trace that stops has not seen all.
		 */
		bool direct = !last || (i && !leg->stops);

		if (port != NONE) {
			route->ports[route->len++] = port_name(topology, port_peer(topology, port));
			route->ports[route->len++] = port_name(topology, port);
		} else if (from.name && to->name && direct && !parallel) {
			add_unnamed_link(route, &from, to, !i, last);
		} else {
			add_gap(route, &from);
		}
	}
}

/* Makes the planned far leaf the leg's last hop. Returns false if another switch is there. */
static bool end_at(struct traced_leg *leg, struct hop leaf)
{
	struct hop *last = leg->count ? &leg->hops[leg->count - 1] : NULL;

	if (last && last->node != NONE && last->node == leaf.node)
		leg->stops = false;
	if (leg->stops) {
		/* An address beyond the first that nothing names may be the far leaf's own. */
		while (leg->count > 1 && leg->hops[leg->count - 1].node == NONE)
			leg->count--;
		leg->hops[leg->count++] = leaf;
		return true;
	}
	if (!last || (last->node != NONE && last->node != leaf.node))
		return false;
	leaf.address = last->address;
	*last = leaf;
	return true;
}

static bool find_far_leaf(struct resolver *self, const char *const *planned, size_t len,
			  struct hop *leaf)
{
	uint32_t host_port;

	if (len < BONDED_LEG_LEN || len > PLANNED_LEG_LEN || !planned[0] || !planned[1] ||
	    planned[PLANNED_GAP] || !planned[PLANNED_GAP + 1] || !planned[len - 1])
		return false;
	if (len == PLANNED_LEG_LEN) {
		*leaf = hop_of_port(self, planned[PLANNED_GAP + 1]);
		return true;
	}
	host_port = self->topology ? topology_find_port(self->topology, planned[len - 1]) : NONE;
	if (host_port == NONE || !port_link(self->topology, host_port))
		return false;
	*leaf = hop_of_port(self, port_name(self->topology, port_peer(self->topology, host_port)));
	return true;
}

static void add_planned(struct route_builder *route, const char *const *planned, size_t len)
{
	memcpy(route->ports + route->len, planned, len * sizeof(*planned));
	route->len += len;
}

/* Returns whether a switch on the way went unidentified. */
static bool add_leg(struct route_builder *route, const char *const *planned, size_t len,
		    const char *text)
{
	struct resolver *self = route->resolver;
	struct traced_leg leg;
	bool unidentified;
	struct hop leaf;

	if (!leg_parse(text, &leg) || !find_far_leaf(self, planned, len, &leaf)) {
		add_planned(route, planned, len);
		return false;
	}
	for (size_t i = 0; i < leg.count; i++)
		identify(self, &leg.hops[i]);
	if (!end_at(&leg, leaf)) {
		add_planned(route, planned, len);
		return true;
	}
	unidentified = leg.stops;
	for (size_t i = 0; i < leg.count; i++)
		unidentified |= !leg.hops[i].name;
	add_planned(route, planned, PLANNED_GAP);
	add_hops(route, hop_of_port(self, planned[1]), &leg);
	if (len == BONDED_LEG_LEN)
		add_gap(route, &leaf);
	add_planned(route, planned + PLANNED_GAP + 1, len - PLANNED_GAP - 1);
	return unidentified;
}

static enum leaf_sign far_leaf_sign(struct resolver *self, const struct snapshot_path *path)
{
	const struct path_trace *trace = &path->trace;
	const union fp_addr *last;
	struct traced_leg out;
	struct hop leaf;

	if (path->state < PATH_DOWN || !leg_parse(trace->out, &out) || !out.count ||
	    !find_far_leaf(self, path->route, path->turn, &leaf))
		return LEAF_UNTESTED;
	last = &out.hops[out.count - 1].address;
	if (out.stops)
		return leaf.node != NONE && switch_at(self->topology, last) == leaf.node ?
			       LEAF_ANSWERS :
			       LEAF_UNTESTED;
	if (trace->state != TRACE_STUCK || addr_is_zero(last))
		return LEAF_UNTESTED;
	if (trace->reach >= out.count)
		return LEAF_ANSWERS;
	return trace->reach && trace->reach + 1U == out.count ? LEAF_SILENT : LEAF_UNTESTED;
}

struct resolved route_resolve(struct resolver *self, const struct snapshot_path *path)
{
	struct resolved resolved = { .path = *path };
	struct route_builder route = { .resolver = self };

	if (!trace_has_route(&path->trace) || !path->turn ||
	    path->route_len > 2 * (size_t)PLANNED_LEG_LEN)
		return resolved;
	route.ports = arena_alloc(&self->arena, SNAPSHOT_MAX_ROUTE * sizeof(*route.ports));
	resolved.has_unidentified_hop = add_leg(&route, path->route, path->turn, path->trace.out);
	resolved.path.turn = route.len;
	resolved.has_unidentified_hop |= add_leg(&route, path->route + path->turn,
						 path->route_len - path->turn, path->trace.back);
	resolved.path.route = route.ports;
	resolved.path.route_len = route.len;
	resolved.far_leaf = far_leaf_sign(self, path);
	return resolved;
}

/* The last two hops of a way out. */
struct last_link {
	const char *peer;
	union fp_addr from, to;
};

static bool last_link_of(const struct snapshot_path *path, struct last_link *link)
{
	struct traced_leg leg;

	if (!path->turn || !leg_parse(path->trace.out, &leg) || leg.stops || leg.count < 2)
		return false;
	*link = (struct last_link){ path->route[path->turn], leg.hops[leg.count - 2].address,
				    leg.hops[leg.count - 1].address };
	return !addr_is_zero(&link->from) && !addr_is_zero(&link->to);
}

/* Whether the topology has the answering address on a port that does not face the hop before. */
static bool answers_from_elsewhere(const struct topology *topology, const struct last_link *link)
{
	uint32_t port = port_at(topology, &link->to), before = switch_at(topology, &link->from);

	return port != NONE && before != NONE &&
	       (!port_link(topology, port) || port_peer_node(topology, port) != before);
}

/* A leaf that answers from the port of arrival has another address for each switch before it. */
void resolver_begin(struct resolver *self, const struct topology *topology,
		    const struct snapshot *snapshot)
{
	AUTO_VEC(struct last_link) links = {};
	bool contradicted = false;
	long votes = 0;

	vec_for_each(path, &snapshot->paths) {
		struct last_link link;

		if (!last_link_of(path, &link))
			continue;
		contradicted |= answers_from_elsewhere(topology, &link);
		for (size_t i = links.count - MIN(links.count, PATHS_COMPARED); i < links.count;
		     i++)
			if (!strcmp(links.items[i].peer, link.peer) &&
			    !addr_equal(&links.items[i].from, &link.from) &&
			    switch_at(topology, &link.from) == NONE)
				votes += addr_equal(&links.items[i].to, &link.to) ? -1 : 1;
		vec_push(&links, link);
	}
	*self = (struct resolver){ .topology = topology,
				   .by_ingress = !contradicted && votes >= 0 };
}

void resolver_free(struct resolver *self)
{
	arena_free(&self->arena);
}
