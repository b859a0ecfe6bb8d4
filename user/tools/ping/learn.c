// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/tools/ping/learn.h"

#include "loader/base/clock.h"
#include "loader/instance/path_table.h"
#include "user/fabric/plan/path.h"
#include "user/lib/stop.h"
#include "user/tools/ping/wire.h"
#include <string.h>

/* Switches answer from their CPU, and limit the rate. */
#define PACE_NS (2 * FP_NS_PER_MS)
#define FIRST_PATIENCE_NS (50 * FP_NS_PER_MS)
#define MAX_IDLE_ROUNDS 5
/* The hosts' two links, an unknown way back and its ends leave this many between switches. */
#define MAX_LEARNT_HOPS ((FP_MAX_ROUTE - 9) / 2)

struct quest {
	uint32_t slot, id;
	struct path_request path;
	uint32_t first, last; /* the host ports */
	uint32_t hops[MAX_LEARNT_HOPS], hop_count;
	uint32_t at;	 /* the switch reached */
	uint32_t serial; /* of the probe that asks for the next hop, or NONE */
	bool over;
};

struct learner {
	struct instance *instance;
	const struct topology *topology;
	struct lesson *lesson;
	VEC(struct quest) quests;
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

static bool has_arrived(const struct learner *self, const struct quest *quest)
{
	return quest->at == port_peer_node(self->topology, quest->last);
}

static void add_quest(struct learner *self, uint32_t slot)
{
	const struct fp_path *path = &self->instance->maps.paths[slot];
	struct quest quest = {
		slot, path->id, { path->port, path->header_len, path->inner_offset, path->checksum }
	};

	if (!path->id || !path->learnable)
		return;
	quest.first = cabled_port(self, path->route[0]);
	quest.last = cabled_port(self, path->route[path->turn]);
	if (quest.first == NONE || quest.last == NONE)
		return;
	memcpy(quest.path.header, path->header, sizeof(path->header));
	quest.at = port_peer_node(self->topology, quest.first);
	if (!has_arrived(self, &quest))
		vec_push(&self->quests, quest);
}

static void advance(struct learner *self, struct quest *quest, const struct answer *answer)
{
	uint32_t port = answer->kind == ANSWER_ICMP && answer->expired ?
				port_toward(self->topology, quest->at, &answer->from) :
				NONE;

	quest->serial = NONE;
	if (port == NONE) {
		self->lesson->stranger = answer->from;
		quest->over = true;
		return;
	}
	quest->hops[quest->hop_count++] = port;
	quest->at = port_peer_node(self->topology, port);
	quest->over = has_arrived(self, quest) || quest->hop_count == MAX_LEARNT_HOPS;
}

/* Returns how many quests were answered. Without `linger` it stops once none is waiting. */
static int listen_until(struct learner *self, struct wire *wire, uint32_t port,
			uint64_t deadline_ns, bool linger)
{
	struct answer answer;
	int got = 0, count = 0;
	bool waiting = true;

	while ((linger || waiting) && (got = wire_receive(wire, deadline_ns, &answer)) > 0) {
		waiting = false;
		vec_for_each(quest, &self->quests) {
			if (quest->path.port != port || quest->over)
				continue;
			if (quest->serial == answer.serial) {
				advance(self, quest, &answer);
				count++;
			}
			waiting |= quest->serial != NONE;
		}
	}
	return got < 0 ? got : count;
}

/* Each quest that is not over asks for one more hop. Returns -ENOENT if there is none, or as
 * listen_until(). */
static int run_round(struct learner *self, struct wire *wire, uint32_t port, uint64_t patience_ns)
{
	int count = 0, asked = 0, result;

	vec_for_each(quest, &self->quests)
		if (quest->path.port == port)
			quest->serial = NONE;
	vec_for_each(quest, &self->quests) {
		if (quest->path.port != port || quest->over)
			continue;
		result = wire_send(wire, &quest->path, quest->hop_count + 2, 0);
		quest->serial = result;
		if (result >= 0)
			result = listen_until(self, wire, port, monotonic_ns() + PACE_NS, true);
		if (result < 0)
			return result;
		count += result;
		asked++;
	}
	if (count == asked)
		return asked ? count : -ENOENT;
	result = listen_until(self, wire, port, monotonic_ns() + patience_ns, false);
	return result < 0 ? result : count + result;
}

static int learn_port(struct learner *self, uint32_t index)
{
	const struct fp_port *stored = &self->instance->maps.config->ports[index];
	struct port_request port = { .has_gateway = true };
	CLEANUP(wire_close) struct wire *wire = NULL;
	bool any = false;
	int result;

	vec_for_each(quest, &self->quests)
		any |= quest->path.port == index;
	if (!any || !stored->has_gateway || link_by_index(stored->ifindex, &port.link) ||
	    !port.link.carrier)
		return 0;
	memcpy(port.gateway_mac, stored->gateway_mac, FP_MAC_LEN);
	result = wire_open(&port, be16toh(self->instance->maps.config->stamp_port), &wire);
	for (int idle = 0; result >= 0 && idle < MAX_IDLE_ROUNDS && !stop_requested();
	     idle = result ? 0 : idle + 1)
		result = run_round(self, wire, index, FIRST_PATIENCE_NS << idle);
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

/* Replaces the way out between the two hosts' links. */
static void reroute(struct learner *self, const struct quest *quest, struct path_request *path)
{
	const char **route = arena_alloc(&self->arena, FP_MAX_ROUTE * sizeof(*route));
	bool arrived = has_arrived(self, quest), differs = false;
	size_t len = 0, tail = path->route[path->turn - 2] ? path->turn - 2 : path->turn - 1;

	append_link(self->topology, quest->first, route, &len);
	for (size_t hop = 0; hop < quest->hop_count; hop++)
		append_link(self->topology, quest->hops[hop], route, &len);
	for (size_t hop = 0; hop < MIN(len, path->turn) && path->route[hop]; hop++)
		differs |= strcmp(route[hop], path->route[hop]) != 0;
	self->lesson->complete += arrived;
	self->lesson->changed += differs;
	/* It fell silent on the way that it took before, which is just when that is worth knowing.
	 */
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
	vec_for_each(quest, &self->quests)
		if (!err && maps->paths[quest->slot].id == quest->id)
			reroute(self, quest, &by_slot[quest->slot]);
	return err ? err : path_table_rename(self->instance, by_slot);
}

int routes_learn(struct instance *instance, const struct topology *topology, struct lesson *lesson)
{
	struct learner self = { instance, topology, lesson };
	int err = 0;

	for (uint32_t slot = 0; slot < instance->maps.path_capacity; slot++)
		add_quest(&self, slot);
	*lesson = (struct lesson){ .paths = self.quests.count };
	instance_unlock(instance);
	for (uint32_t port = 0; port < FP_MAX_PORTS && !err; port++)
		err = learn_port(&self, port);
	if (!err && self.quests.count)
		err = store_routes(&self);
	instance_unlock(instance);
	vec_free(&self.quests);
	arena_free(&self.arena);
	return err;
}
