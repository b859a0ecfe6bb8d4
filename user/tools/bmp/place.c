// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/tools/bmp/place.h"

/* A new leaf may announce a prefix before the old one withdraws it, but not for longer. */
#define MOVE_OVERLAP_MS 60000

/* When one prefix was first announced and last withdrawn behind one leaf. */
struct lifetime {
	uint32_t prefix;
	struct attachment attachment;
	bool held;
	struct event_time gained, lost;
};

uint32_t placement_node(const struct placement *placement, const char *name)
{
	const struct topology *topology = placement->topology;

	return topology && name ? topology_match_node(topology, name) : NONE;
}

uint32_t port_leaf(const struct topology *topology, uint32_t port)
{
	if (!port_is_host(topology, port))
		return topology->ports.items[port].node;
	return port_link(topology, port) ? port_peer_node(topology, port) : NONE;
}

/* Switches' sFlow addresses and SIDs, which are commonly their loopbacks or contain them. */
struct switch_index {
	struct names prefixes;
	VEC(uint32_t) nodes;
	bool lengths[129];
};

static void index_switch(struct switch_index *index, struct prefix prefix, uint32_t node)
{
	uint32_t id = names_add(&index->prefixes, (const char *)&prefix, sizeof(prefix));

	index->lengths[prefix.len] = true;
	if (id == index->nodes.count)
		vec_push(&index->nodes, node);
	else if (index->nodes.items[id] != node)
		index->nodes.items[id] = NONE;
}

static void index_switches(const struct topology *topology, struct switch_index *index)
{
	for (uint32_t id = 0; topology && id < topology->nodes.count; id++) {
		const struct topo_node *node = &topology->nodes.items[id];

		if (!addr_is_zero(&node->agent))
			index_switch(index, prefix_masked(&node->agent, 128), id);
		if (node->sid.len)
			index_switch(index, prefix_masked(&node->sid.addr, node->sid.len), id);
	}
}

static uint32_t find_switch(const struct switch_index *index, const union fp_addr *address)
{
	for (unsigned len = 128; len; len--) {
		struct prefix prefix;
		uint32_t id;

		if (!index->lengths[len])
			continue;
		prefix = prefix_masked(address, len);
		id = names_find(&index->prefixes, (const char *)&prefix, sizeof(prefix));

		if (id != NONE)
			return index->nodes.items[id];
	}
	return NONE;
}

static bool is_peer_itself(const struct rib *rib, const struct hop *hop)
{
	const struct peer *peer = &rib->peers.items[hop->peer];
	const char *name = rib_address_name(rib, &hop->address), *own = peer_name(rib, peer);

	return addr_equal(&hop->address, &peer->address) || addr_equal(&hop->address, &peer->id) ||
	       addr_is_link_local(&hop->address) || (name && own && !strcmp(name, own));
}

/* Whether the hop is where the route began, and not a router that passed it on as its own. */
static bool is_origin(const struct rib *rib, const struct hop *hop, const char *name)
{
	const struct peer *peer = &rib->peers.items[hop->peer];
	bool reflected =
		!addr_is_unspecified(&hop->originator) && !addr_equal(&hop->originator, &peer->id);

	if (is_peer_itself(rib, hop))
		return !hop->crossed_as && !reflected;
	/*
	 * Across ASes the next hop may be another address of the peer, unless its owner is known.
	 */
	return !hop->crossed_as || (!peer->is_self && (peer->as == peer->own_as || name));
}

static const char *hop_name(const struct rib *rib, const struct hop *hop)
{
	const struct peer *peer = &rib->peers.items[hop->peer];
	const char *name = rib_address_name(rib, &hop->address);

	if (name)
		return name;
	if (addr_is_unspecified(&hop->address))
		return peer->is_self ? rib->routers.items[peer->router].name : NULL;
	if (is_peer_itself(rib, hop))
		return peer->is_self ? NULL : peer_name(rib, peer);
	if (!addr_is_unspecified(&hop->originator))
		return rib_address_name(rib, &hop->originator);
	/* A neighbouring AS may announce its own route with its address in another family. */
	return !hop->crossed_as && peer->own_as && peer->as != peer->own_as ? peer_name(rib, peer) :
									      NULL;
}

static struct attachment resolve(struct placement *self, const struct switch_index *index,
				 const struct hop *hop)
{
	const struct topology *topology = self->topology;
	uint32_t port = topology ? topology_find_address(topology, &hop->address) : NONE;
	uint32_t node =
		port == NONE ? find_switch(index, &hop->address) : port_leaf(topology, port);
	struct short_text address = format_address(&hop->address);
	const char *name = hop_name(self->rib, hop);
	enum role role = ROLE_UNDECLARED;
	uint32_t leaf;

	if (node == NONE)
		node = placement_node(self, name);
	if (topology && node != NONE) {
		role = topology->nodes.items[node].role;
		name = node_name(topology, node);
	}
	if (role == ROLE_SPINE || (!name && addr_is_unspecified(&hop->address)) ||
	    !is_origin(self->rib, hop, name))
		return (struct attachment){ NONE, NONE };
	name = name ? name : address.text;
	leaf = names_add(&self->leaf_names, name, strlen(name));
	if (leaf == self->leaves.count)
		vec_push(&self->leaves,
			 { names_text(&self->leaf_names, leaf), hop->address, node });
	if (addr_is_unspecified(&self->leaves.items[leaf].next_hop))
		self->leaves.items[leaf].next_hop = hop->address;
	return (struct attachment){ leaf,
				    port != NONE && port_is_host(topology, port) ? port : NONE };
}

static int by_prefix_and_leaf(const void *first, const void *second)
{
	const struct lifetime *a = first, *b = second;

	return a->prefix != b->prefix ? COMPARE(a->prefix, b->prefix) :
					COMPARE(a->attachment.leaf, b->attachment.leaf);
}

/* Leaves one lifetime for each prefix and leaf, and returns how many that is. */
static size_t merge(struct lifetime *lifetimes, size_t count)
{
	size_t kept = 0;

	for (size_t i = 0; i < count; i++) {
		struct lifetime *into = kept ? &lifetimes[kept - 1] : NULL, each = lifetimes[i];

		if (!into || by_prefix_and_leaf(into, &each) != 0) {
			lifetimes[kept++] = each;
			continue;
		}
		if (each.held && (!into->held || each.attachment.port != NONE))
			into->attachment = each.attachment;
		if (each.gained.order < into->gained.order)
			into->gained = each.gained;
		if (each.lost.order > into->lost.order)
			into->lost = each.lost;
		into->held |= each.held;
	}
	return kept;
}

/* Tells a move from a multihomed prefix that lost one of its leaves. */
static bool is_move(const struct lifetime *old, const struct lifetime *new)
{
	uint64_t overlap_ms = old->lost.ms - MIN(old->lost.ms, new->gained.ms);

	return new->gained.order >= old->lost.order ||
	       (overlap_ms < MOVE_OVERLAP_MS &&
		old->gained.ms + overlap_ms + BURST_QUIET_MS < new->gained.ms);
}

static void place_prefix(struct placement *self, const struct lifetime *lifetimes, size_t count)
{
	const struct lifetime *oldest = NULL, *left = NULL;
	struct place *place = &self->places[lifetimes->prefix];

	place->first = self->attachments.count;
	for (const struct lifetime *each = lifetimes; each < lifetimes + count; each++) {
		if (!each->held) {
			left = !left || each->lost.order > left->lost.order ? each : left;
			continue;
		}
		oldest = !oldest || each->gained.order < oldest->gained.order ? each : oldest;
		vec_push(&self->attachments, each->attachment);
		self->leaves.items[each->attachment.leaf].prefixes++;
		place->count++;
	}
	self->placed += !!oldest;
	if (oldest && left && is_move(left, oldest))
		vec_push(&self->moves, { lifetimes->prefix, left->attachment.leaf,
					 oldest->attachment.leaf, oldest->gained.ms });
}

static bool is_default(const struct prefix *prefix)
{
	return prefix->len == (addr_is_ipv4(&prefix->addr) ? 96 : 0);
}

void placement_make(const struct rib *rib, const struct topology *topology, struct placement *self)
{
	AUTO_FREE struct attachment *by_hop = xcalloc(rib->hops.count, sizeof(*by_hop));
	AUTO_VEC(struct lifetime) lifetimes = {};
	struct switch_index index = {};

	*self = (struct placement){
		.rib = rib,
		.topology = topology,
		.places = xcalloc(rib->prefixes.count, sizeof(*self->places)),
	};
	index_switches(topology, &index);
	for (size_t i = 0; i < rib->hops.count; i++)
		by_hop[i] = resolve(self, &index, &rib->hops.items[i]);
	names_free(&index.prefixes);
	vec_free(&index.nodes);

	vec_for_each(prefix_hop, &rib->prefix_hops) {
		self->held +=
			prefix_hop->paths && !TAKE(self->places[prefix_hop->prefix].held, true);
		if (by_hop[prefix_hop->hop].leaf != NONE &&
		    !is_default(&rib->prefixes.items[prefix_hop->prefix]))
			vec_push(&lifetimes, {
						     .prefix = prefix_hop->prefix,
						     .attachment = by_hop[prefix_hop->hop],
						     .held = prefix_hop->paths,
						     .gained = prefix_hop->gained,
						     .lost = prefix_hop->lost,
					     });
	}
	vec_sort(&lifetimes, by_prefix_and_leaf);
	lifetimes.count = merge(lifetimes.items, lifetimes.count);
	for (size_t first = 0, end = 0; lifetimes.items && first < lifetimes.count; first = end) {
		while (end < lifetimes.count &&
		       lifetimes.items[end].prefix == lifetimes.items[first].prefix)
			end++;
		place_prefix(self, lifetimes.items + first, end - first);
	}
}

void placement_free(struct placement *placement)
{
	names_free(&placement->leaf_names);
	vec_free(&placement->leaves);
	vec_free(&placement->attachments);
	vec_free(&placement->moves);
	free(placement->places);
}

uint32_t placement_find(const struct placement *placement, const union fp_addr *address)
{
	for (unsigned len = 128; len > 128U - addr_bits(address); len--) {
		struct prefix prefix = prefix_masked(address, len);
		uint32_t id = names_find(&placement->rib->prefix_keys, (const char *)&prefix,
					 sizeof(prefix));

		if (id != NONE && placement->places[id].held)
			return id;
	}
	return NONE;
}
