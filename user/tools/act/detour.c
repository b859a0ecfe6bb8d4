// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/tools/act/detour.h"

#include <math.h>
#include <string.h>

#include "user/fabric/plan/carrier.h"

/* No carrier holds this many uSIDs. */
#define MAX_HOPS 16

/* A switch, as the survey from one leaf finds it. */
struct stop {
	uint32_t depth; /* 1 for the leaf itself; 0 if it is not reached */
	bool has_hosts;
	bool intact; /* some shortest path to it avoids all that is denied */
	bool transit;
	/* Shortest paths from here on that end at a leaf in service. */
	double onward, onward_intact;
};

struct survey {
	struct denials *denials;
	const struct topology *topology;
	struct detours *detours;
	struct stop *stops;
	VEC(uint32_t) order;
	uint32_t hops[MAX_HOPS]; /* the ports that a path leaves each switch by */
	size_t inexpressible;
};

static struct stop *stop_beyond(const struct survey *self, uint32_t port)
{
	return &self->stops[port_peer_node(self->topology, port)];
}

static bool leads_on(const struct survey *self, uint32_t port)
{
	return stop_beyond(self, port)->depth ==
	       self->stops[self->topology->ports.items[port].node].depth + 1;
}

static void spread(struct survey *self, uint32_t leaf)
{
	self->stops[*vec_push(&self->order, leaf)] = (struct stop){ .depth = 1, .intact = true };
	for (size_t head = 0; head < self->order.count; head++) {
		struct stop *here = &self->stops[self->order.items[head]];

		for_each_cabled_port(port, self->topology, self->order.items[head]) {
			struct stop *far = stop_beyond(self, port);

			if (port_is_host(self->topology, port_peer(self->topology, port))) {
				here->has_hosts = true;
				continue;
			}
			if (!far->depth) {
				far->depth = here->depth + 1;
				vec_push(&self->order, port_peer_node(self->topology, port));
			}
			if (far->depth > here->depth && here->intact &&
			    !denial_beyond(self->denials, port).harm)
				far->intact = true;
		}
	}
}

static void count_onward(struct survey *self)
{
	for (size_t i = self->order.count; i--;) {
		uint32_t node = self->order.items[i];
		struct stop *here = &self->stops[node];

		here->onward = here->onward_intact =
			here->has_hosts && !self->denials->nodes[node].harm;
		for_each_cabled_port(port, self->topology, node) {
			if (!leads_on(self, port))
				continue;
			here->transit = true;
			here->onward += stop_beyond(self, port)->onward;
			if (!denial_beyond(self->denials, port).harm)
				here->onward_intact += stop_beyond(self, port)->onward_intact;
		}
	}
}

static void weigh_uplinks(struct survey *self, uint32_t leaf)
{
	uint64_t fastest = 0;

	for_each_cabled_port(port, self->topology, leaf)
		if (leads_on(self, port))
			fastest = MAX(fastest, port_link(self->topology, port)->speed_bps);
	for_each_cabled_port(port, self->topology, leaf) {
		const struct stop *far = stop_beyond(self, port);
		uint64_t speed = port_link(self->topology, port)->speed_bps;
		double share = far->onward ? far->onward_intact / far->onward : 1;

		if (!leads_on(self, port))
			continue;
		if (denial_beyond(self->denials, port).harm)
			share = 0;
		self->detours->uneven |= share < 1;
		share *= speed ? (double)speed / (double)fastest : 1;
		vec_push(&self->detours->weights,
			 { port, share ? MAX(lround(FULL_WEIGHT * share), 1) : 0 });
	}
}

static void add_path(struct survey *self, size_t count, const char *reason)
{
	const struct topology *topology = self->topology;
	struct avoided_path path = { .via = node_name(topology, self->order.items[0]),
				     .reason = reason };
	bool pin_last = !self->denials->nodes[port_peer_node(topology, self->hops[count - 1])].harm;

	if (self->detours->paths.count == MAX_AVOIDED_PATHS ||
	    !carrier_prefix(topology, self->hops, count, pin_last, &path.prefix)) {
		self->inexpressible++;
		return;
	}
	/* Parallel links to one switch give one prefix. */
	vec_for_each(other, &self->detours->paths)
		if (other->prefix.len == path.prefix.len &&
		    !memcmp(&other->prefix.addr, &path.prefix.addr, sizeof(path.prefix.addr)))
			return;
	for (size_t i = 0; i < count; i++)
		path.via =
			arena_printf(&self->denials->arena, "%s > %s", path.via,
				     node_name(topology, port_peer_node(topology, self->hops[i])));
	vec_push(&self->detours->paths, path);
}

/* Adds every intact path to `node`, followed by the hops that are already filled in. */
static void add_paths_to(struct survey *self, uint32_t node, size_t count, const char *reason)
{
	uint32_t depth = self->stops[node].depth;

	if (depth == 1) {
		add_path(self, count, reason);
		return;
	}
	for_each_cabled_port(back, self->topology, node) {
		uint32_t port = port_peer(self->topology, back);

		if (stop_beyond(self, back)->depth != depth - 1 ||
		    !stop_beyond(self, back)->intact || denial_beyond(self->denials, port).harm ||
		    self->inexpressible > MAX_AVOIDED_PATHS)
			continue;
		self->hops[depth - 2] = port;
		add_paths_to(self, port_peer_node(self->topology, back), count, reason);
	}
}

/* Without a uA the switch chooses among parallel links, and only weights can steer it. */
static bool has_good_twin(const struct survey *self, uint32_t port)
{
	const struct topology *topology = self->topology;

	for_each_cabled_port(twin, topology, topology->ports.items[port].node)
		if (port_peer_node(topology, twin) == port_peer_node(topology, port) &&
		    !denial_beyond(self->denials, twin).harm)
			return !port_detail(topology, port)->sid.len;
	return false;
}

static void list_paths(struct survey *self)
{
	vec_for_each(node, &self->order) {
		uint32_t depth = self->stops[*node].depth;

		for_each_cabled_port(port, self->topology, *node) {
			struct denial denial = denial_beyond(self->denials, port);

			/* A leaf that is only a destination cannot be gone round. */
			if (!denial.harm || !self->stops[*node].intact || !leads_on(self, port) ||
			    depth > MAX_HOPS ||
			    (!stop_beyond(self, port)->onward &&
			     !stop_beyond(self, port)->transit &&
			     stop_beyond(self, port)->has_hosts) ||
			    has_good_twin(self, port))
				continue;
			self->hops[depth - 1] = port;
			add_paths_to(self, *node, depth, denial.reason);
		}
	}
}

static bool has_working_link(const struct survey *self, uint32_t node)
{
	for_each_cabled_port(port, self->topology, node)
		if (stop_beyond(self, port)->depth && !denial_beyond(self->denials, port).harm)
			return !self->denials->nodes[node].harm;
	return false;
}

/* Each leaf may keep an uplink, and yet two may have no spine in common. */
static void warn_of_partitions(struct survey *self, uint32_t leaf)
{
	const char *example = NULL;
	size_t count = 0;

	vec_for_each(node, &self->order)
		if (self->stops[*node].has_hosts && !self->stops[*node].intact &&
		    has_working_link(self, *node) && !count++)
			example = node_name(self->topology, *node);
	if (count && has_working_link(self, leaf))
		denials_warn(self->denials, "every shortest path from %s to %s%s is denied",
			     node_name(self->topology, leaf), example,
			     count > 1 ? arena_printf(&self->denials->arena, " and %zu more leaves",
						      count - 1) :
					 "");
}

void detours_find(struct denials *denials, uint32_t leaf, struct detours *detours)
{
	struct survey self = { denials, denials->topology, detours,
			       xcalloc(denials->topology->nodes.count, sizeof(struct stop)) };

	spread(&self, leaf);
	count_onward(&self);
	weigh_uplinks(&self, leaf);
	list_paths(&self);
	warn_of_partitions(&self, leaf);
	detours->incomplete = self.inexpressible;
	vec_free(&self.order);
	free(self.stops);
}

void detours_free(struct detours *detours)
{
	vec_free(&detours->paths);
	vec_free(&detours->weights);
}
