// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/tools/ping/learn.h"

#include "loader/base/clock.h"
#include "loader/instance/path_table.h"
#include "user/fabric/plan/path.h"
#include "user/lib/stop.h"
#include "user/tools/ping/socket.h"
#include <string.h>

/* Switches answer from their CPU, and limit the rate. */
#define PACE_NS (2 * FP_NS_PER_MS)
#define FIRST_PATIENCE_NS (50 * FP_NS_PER_MS)
#define MAX_IDLE_ROUNDS 5
/* A route also needs room for the hosts' two links and the unknown segment of the reply. */
#define MAX_LEARNT_HOPS ((FP_MAX_ROUTE - 9) / 2)

struct trace {
	uint32_t slot, id;
	struct path_request path;
	uint32_t first, last; /* the host ports at the two ends */
	uint32_t hops[MAX_LEARNT_HOPS], hop_count;
	uint32_t at;	 /* the switch reached */
	uint32_t serial; /* the probe that asks for the next hop, or NONE */
	bool finished;
};

struct learner {
	struct instance *instance;
	const struct topology *topology;
	struct learnt_routes *learnt;
	VEC(struct trace) traces;
	struct arena arena;
};

uint32_t node_with_address(const struct topology *topology, const union fp_addr *address)
{
	uint32_t port = topology_find_address(topology, address);

	for (uint32_t node = 0; port == NONE && node < topology->nodes.count; node++)
		if (!memcmp(&topology->nodes.items[node].agent, address, sizeof(*address)))
			return node;
	return port == NONE ? NONE : topology->ports.items[port].node;
}

uint32_t port_toward(const struct topology *topology, uint32_t node, const union fp_addr *address)
{
	uint32_t entered = topology_find_address(topology, address),
		 far = node_with_address(topology, address);

	if (entered != NONE && port_link(topology, entered) &&
	    port_peer_node(topology, entered) == node)
		return port_peer(topology, entered);
	for_each_cabled_port(port, topology, node)
		if (port_peer_node(topology, port) == far && !port_link(topology, port)->parallel)
			return port;
	return NONE;
}

static uint32_t cabled_port(const struct learner *self, uint32_t name)
{
	const char *text = instance_name(self->instance, name);
	uint32_t port = text ? topology_find_port(self->topology, text) : NONE;

	return port != NONE && port_link(self->topology, port) ? port : NONE;
}

static bool has_arrived(const struct learner *self, const struct trace *trace)
{
	return trace->at == port_peer_node(self->topology, trace->last);
}

static void add_trace(struct learner *self, uint32_t slot)
{
	const struct fp_path *path = &self->instance->maps.paths[slot];
	struct trace trace = {
		.slot = slot, .id = path->id, .path = { .port = path->port, .header_len = path->header_len, .inner_offset = path->inner_offset, .checksum = path->checksum, },
	};

	if (!path->id || !path->learnable)
		return;
	trace.first = cabled_port(self, path->route[0]);
	trace.last = cabled_port(self, path->route[path->turn]);
	if (trace.first == NONE || trace.last == NONE)
		return;
	memcpy(trace.path.header, path->header, sizeof(path->header));
	trace.at = port_peer_node(self->topology, trace.first);
	if (!has_arrived(self, &trace))
		vec_push(&self->traces, trace);
}

static void advance(struct learner *self, struct trace *trace, const struct answer *answer)
{
	uint32_t port = answer->kind == ANSWER_ICMP && answer->expired ?
				port_toward(self->topology, trace->at, &answer->from) :
				NONE;

	trace->serial = NONE;
	if (port == NONE) {
		self->learnt->unknown_responder = answer->from;
		trace->finished = true;
		return;
	}
	trace->hops[trace->hop_count++] = port;
	trace->at = port_peer_node(self->topology, port);
	trace->finished = has_arrived(self, trace) || trace->hop_count == MAX_LEARNT_HOPS;
}

/* Returns how many traces were answered. Without `linger` it stops once none is waiting. */
static int listen_until(struct learner *self, struct probe_socket *sock, uint32_t port,
			uint64_t deadline_ns, bool linger)
{
	struct answer answer;
	int got = 0, count = 0;
	bool waiting = true;

	while ((linger || waiting) &&
	       (got = probe_socket_receive(sock, deadline_ns, &answer)) > 0) {
		waiting = false;
		vec_for_each(trace, &self->traces) {
			if (trace->path.port != port || trace->finished)
				continue;
			if (trace->serial == answer.serial) {
				advance(self, trace, &answer);
				count++;
			}
			waiting |= trace->serial != NONE;
		}
	}
	return got < 0 ? got : count;
}

/*
 * Each unfinished trace asks for one more hop. Returns how many were answered, or -ENOENT if none
 * was left to ask.
 */
static int run_round(struct learner *self, struct probe_socket *sock, uint32_t port,
		     uint64_t patience_ns)
{
	int count = 0, asked = 0, result;

	vec_for_each(trace, &self->traces)
		if (trace->path.port == port)
			trace->serial = NONE;
	vec_for_each(trace, &self->traces) {
		if (trace->path.port != port || trace->finished)
			continue;
		result = probe_socket_send(sock, &trace->path, trace->hop_count + 2, 0);
		trace->serial = result;
		if (result >= 0)
			result = listen_until(self, sock, port, monotonic_ns() + PACE_NS, true);
		if (result < 0)
			return result;
		count += result;
		asked++;
	}
	if (count == asked)
		return asked ? count : -ENOENT;
	result = listen_until(self, sock, port, monotonic_ns() + patience_ns, false);
	return result < 0 ? result : count + result;
}

static int learn_port(struct learner *self, uint32_t index)
{
	const struct fp_port *stored = &self->instance->maps.config->ports[index];
	struct port_request port = { .has_gateway = true };
	CLEANUP(probe_socket_close) struct probe_socket *sock = NULL;
	bool any = false;
	int result;

	vec_for_each(trace, &self->traces)
		any |= trace->path.port == index;
	if (!any || !stored->has_gateway || link_by_index(stored->ifindex, &port.link) ||
	    !port.link.carrier)
		return 0;
	memcpy(port.gateway_mac, stored->gateway_mac, FP_MAC_LEN);
	result = probe_socket_open(&port, be16toh(self->instance->maps.config->stamp_port), &sock);
	for (int idle = 0; result >= 0 && idle < MAX_IDLE_ROUNDS && !stop_requested();
	     idle = result ? 0 : idle + 1)
		result = run_round(self, sock, index, FIRST_PATIENCE_NS << idle);
	return result == -ENOENT ? 0 : MIN(result, 0);
}

static void append_link(const struct topology *topology, uint32_t from, const char **route,
			size_t *len)
{
	route[(*len)++] = port_name(topology, from);
	route[(*len)++] = port_name(topology, port_peer(topology, from));
}

static bool is_complete(const struct path_request *path)
{
	for (size_t hop = 0; hop < path->turn; hop++)
		if (!path->route[hop])
			return false;
	return true;
}

/* Replaces the outbound route between the two hosts' links. */
static void reroute(struct learner *self, const struct trace *trace, struct path_request *path)
{
	const char **route = arena_alloc(&self->arena, FP_MAX_ROUTE * sizeof(*route));
	bool arrived = has_arrived(self, trace), differs = false;
	size_t len = 0, tail = path->route[path->turn - 2] ? path->turn - 2 : path->turn - 1;

	append_link(self->topology, trace->first, route, &len);
	for (size_t hop = 0; hop < trace->hop_count; hop++)
		append_link(self->topology, trace->hops[hop], route, &len);
	for (size_t hop = 0; hop < MIN(len, path->turn) && path->route[hop]; hop++)
		differs |= strcmp(route[hop], path->route[hop]) != 0;
	self->learnt->complete += arrived;
	self->learnt->changed += differs;
	/* A path that falls silent along its known route needs that route most, so it stays. */
	if (!arrived && !differs && is_complete(path))
		return;
	if (!arrived || tail == path->turn - 1U)
		route[len++] = NULL;
	if (len + path->route_len - tail > FP_MAX_ROUTE)
		return;
	memcpy(route + len, path->route + tail, (path->route_len - tail) * sizeof(*route));
	path->route = route;
	path->route_len += len - tail;
	path->turn += len - tail;
}

static int store_routes(struct learner *self)
{
	const struct fp_maps *maps = &self->instance->maps;
	AUTO_FREE struct path_request *by_slot = xcalloc(maps->path_capacity, sizeof(*by_slot));
	int err = instance_lock_exclusively(self->instance);

	for (uint32_t slot = 0; slot < maps->path_capacity && !err; slot++) {
		const struct fp_path *path = &maps->paths[slot];
		const char **route =
			path->id ? arena_alloc(&self->arena, FP_MAX_ROUTE * sizeof(*route)) : NULL;

		for (size_t hop = 0; route && hop < path->route_len; hop++)
			route[hop] = arena_strdup(&self->arena,
						  instance_name(self->instance, path->route[hop]));
		if (route)
			by_slot[slot] = (struct path_request){
				.route = route,
				.route_len = path->route_len,
				.turn = path->turn,
				.via = arena_strdup(&self->arena,
						    instance_name(self->instance, path->via))
			};
	}
	vec_for_each(trace, &self->traces)
		if (!err && maps->paths[trace->slot].id == trace->id)
			reroute(self, trace, &by_slot[trace->slot]);
	return err ? err : path_table_rename(self->instance, by_slot);
}

int routes_learn(struct instance *instance, const struct topology *topology,
		 struct learnt_routes *learnt)
{
	struct learner self = { .instance = instance, .topology = topology, .learnt = learnt };
	int err = 0;

	for (uint32_t slot = 0; slot < instance->maps.path_capacity; slot++)
		add_trace(&self, slot);
	*learnt = (struct learnt_routes){ .paths = self.traces.count };
	instance_unlock(instance);
	for (uint32_t port = 0; port < FP_MAX_PORTS && !err; port++)
		err = learn_port(&self, port);
	if (!err && self.traces.count)
		err = store_routes(&self);
	instance_unlock(instance);
	vec_free(&self.traces);
	arena_free(&self.arena);
	return err;
}
