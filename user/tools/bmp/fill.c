// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/tools/bmp/fill.h"

struct entry {
	uint32_t port;
	union fp_addr address;
};

typedef VEC(struct entry) entries_t;

bool is_fill_port(const struct topology *topology, uint32_t port)
{
	return !port_link(topology, port) && !strcmp(port_short_name(topology, port), FILL_PORT);
}

/* Returns the host port that is cabled to the leaf, or NONE unless there is exactly one. */
static uint32_t only_host(const struct topology *topology, uint32_t leaf)
{
	uint32_t found = NONE;

	for_each_cabled_port(port, topology, leaf)
		if (port_is_host(topology, port_peer(topology, port)) &&
		    TAKE(found, port_peer(topology, port)) != NONE)
			return NONE;
	return found;
}

/* A /31 or /127 that has the address of a leaf's port has its host's as the other. */
static bool find_far_end(const struct topology *topology, uint32_t leaf,
			 const struct prefix *prefix, struct entry *entry)
{
	for (int last = 0; last < 2; last++) {
		uint32_t port;

		entry->address = prefix->addr;
		entry->address.bytes[15] |= last;
		port = topology_find_address(topology, &entry->address);
		entry->address.bytes[15] ^= 1;
		if (port == NONE || topology->ports.items[port].node != leaf)
			continue;
		entry->port = port_peer(topology, port);
		return entry->port != NONE && port_is_host(topology, entry->port);
	}
	return false;
}

/* Addresses that the topology declares, and routers' own addresses, are never filled in. */
static bool is_taken(const struct placement *placement, const union fp_addr *address)
{
	uint32_t port = topology_find_address(placement->topology, address);

	if (port != NONE)
		return !is_fill_port(placement->topology, port);
	return names_find(&placement->topology->addresses, (const char *)address,
			  sizeof(*address)) != NONE ||
	       rib_address_name(placement->rib, address);
}

static void add_entry(struct topology *topology, const struct placement *placement, uint32_t id,
		      const uint32_t *only_hosts, entries_t *entries)
{
	const struct prefix *prefix = &placement->rib->prefixes.items[id];
	const struct attachment *attachment =
		&placement->attachments.items[placement->places[id].first];
	const struct leaf *leaf = place_leaf(placement, id, 0);
	struct entry entry = { attachment->port != NONE ? attachment->port :
							  only_hosts[attachment->leaf],
			       prefix->addr };

	if (prefix->len == 127 && !find_far_end(topology, leaf->node, prefix, &entry))
		return;
	if (is_taken(placement, &entry.address) || addr_equal(&entry.address, &leaf->next_hop))
		return;
	if (entry.port == NONE)
		entry.port = topology_add_port(topology, leaf->node, FILL_PORT);
	vec_push(entries, entry);
}

static int by_port_and_address(const void *first, const void *second)
{
	const struct entry *a = first, *b = second;

	return a->port != b->port ? COMPARE(a->port, b->port) :
				    memcmp(&a->address, &b->address, sizeof(a->address));
}

static void append(struct topology *topology, const struct entry *entries, size_t count)
{
	struct port_detail *detail = topology_edit_port(topology, entries->port);
	union fp_addr *all =
		arena_alloc(&topology->arena, (detail->address_count + count) * sizeof(*all));

	for (size_t i = 0; i < detail->address_count; i++)
		all[i] = detail->addresses[i];
	for (size_t i = 0; i < count; i++)
		if (!i || !addr_equal(&entries[i].address, &entries[i - 1].address))
			all[detail->address_count++] = entries[i].address;
	detail->addresses = all;
}

/* Removes the addresses that an earlier fill left on a leaf and that this input places anew. */
static void drop_superseded(struct topology *topology, const entries_t *entries)
{
	CLEANUP(names_free) struct names fresh = {};

	vec_for_each(entry, entries)
		names_add(&fresh, (const char *)&entry->address, sizeof(entry->address));
	for (uint32_t port = 0; port < topology->ports.count; port++) {
		struct port_detail *detail;
		union fp_addr *kept;
		uint32_t count = 0;

		if (!is_fill_port(topology, port))
			continue;
		detail = topology_edit_port(topology, port);
		kept = arena_alloc(&topology->arena, detail->address_count * sizeof(*kept));
		for (uint32_t i = 0; i < detail->address_count; i++)
			if (names_find(&fresh, (const char *)&detail->addresses[i],
				       sizeof(*kept)) == NONE)
				kept[count++] = detail->addresses[i];
		detail->addresses = kept;
		detail->address_count = count;
	}
}

struct filled topology_fill(struct topology *topology, const struct placement *placement)
{
	AUTO_FREE uint32_t *only_hosts = xcalloc(placement->leaves.count, sizeof(*only_hosts));
	entries_t entries = {};
	struct filled filled = {};

	for (size_t i = 0; i < placement->leaves.count; i++)
		if (placement->leaves.items[i].node != NONE)
			only_hosts[i] = only_host(topology, placement->leaves.items[i].node);
	/*
	 * Multihop addresses are left out, since an address on two nodes
	 * would identify neither.
	 */
	for (uint32_t id = 0; id < placement->rib->prefixes.count; id++) {
		if (placement->places[id].count != 1 ||
		    placement->rib->prefixes.items[id].len < 127)
			continue;
		if (place_leaf(placement, id, 0)->node == NONE)
			filled.no_leaf++;
		else
			add_entry(topology, placement, id, only_hosts, &entries);
	}
	drop_superseded(topology, &entries);
	vec_sort(&entries, by_port_and_address);
	for (size_t first = 0, end = 0; first < entries.count; first = end) {
		uint32_t port = entries.items[first].port;

		while (end < entries.count && entries.items[end].port == port)
			end++;
		append(topology, entries.items + first, end - first);
		if (port_is_host(topology, port))
			filled.on_hosts += end - first;
		else
			filled.on_leaves += end - first;
	}
	vec_free(&entries);
	return filled;
}
