// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/topology/generate.h"

#include <arpa/inet.h>
#include <string.h>

/* uSIDs: each plane has its own block, and a host's only has to be unique on its leaf. */
#define FIRST_BLOCK 0xfcbbbbbbU
#define LEAF_USIDS 0x1000
#define SPINE_USIDS 0x5000
#define HOST_USIDS 0x9000
#define MAX_PER_TIER 0x3fff
#define MAX_PLANES 64
#define ROCE_DSCP 26

static struct sid make_sid(uint32_t plane, uint16_t usid)
{
	struct sid sid = { .len = DEFAULT_BLOCK_BITS + 16 };
	uint32_t block = htonl(FIRST_BLOCK + plane);

	memcpy(sid.addr.bytes, &block, sizeof(block));
	sid.addr.bytes[4] = usid >> 8;
	sid.addr.bytes[5] = usid;
	return sid;
}

static uint32_t add_node(struct topology *topology, enum role role, const char *name)
{
	uint32_t node = topology_add_node(topology, name, strlen(name));

	topology->nodes.items[node].role = role;
	return node;
}

static uint32_t add_switch(struct topology *topology, const struct clos_shape *shape,
			   enum role role, uint32_t plane, uint32_t index)
{
	AUTO_FREE char *name =
		shape->planes > 1 ? xasprintf("p%u-%s%u", plane + 1, role_name(role), index + 1) :
				    xasprintf("%s%u", role_name(role), index + 1);
	uint32_t node = add_node(topology, role, name);

	topology->nodes.items[node].sid =
		make_sid(plane, (role == ROLE_LEAF ? LEAF_USIDS : SPINE_USIDS) + index + 1);
	return node;
}

static uint32_t add_numbered_port(struct topology *topology, uint32_t node, const char *stem,
				  uint32_t index)
{
	AUTO_FREE char *name = xasprintf("%s%u", stem, index + 1);

	return topology_add_port(topology, node, name);
}

static void cable(struct topology *topology, uint32_t from, uint32_t to, uint64_t speed_bps)
{
	topology_add_link(topology,
			  &(struct topo_link){ .ends = { from, to }, .speed_bps = speed_bps });
}

/* 10.PLANE.0.HOST and 2001:db8:PLANE::HOST, counting hosts from 1. */
static void address_port(struct topology *topology, uint32_t port, uint32_t plane, uint32_t host)
{
	union fp_addr *addresses = arena_alloc(&topology->arena, 2 * sizeof(*addresses));
	struct port_detail *detail = topology_edit_port(topology, port);

	addresses[0] =
		(union fp_addr){ .bytes = { [10] = 0xff, 0xff, 10, plane, host >> 8, host } };
	addresses[1] = (union fp_addr){ .bytes = { 0x20, 0x01, 0x0d, 0xb8, 0,
						   plane, [14] = host >> 8, host } };
	detail->addresses = addresses;
	detail->address_count = 2;
}

static void add_leaf(struct topology *topology, const struct clos_shape *shape, uint32_t plane,
		     uint32_t index, uint32_t first_spine)
{
	uint32_t leaf = add_switch(topology, shape, ROLE_LEAF, plane, index);

	for (uint32_t i = 0; i < shape->spines; i++) {
		uint32_t up = add_numbered_port(topology, leaf, "swp", i);

		cable(topology, up, add_numbered_port(topology, first_spine + i, "swp", index),
		      shape->speed_bps);
	}
	for (uint32_t i = 0; i < shape->hosts_per_leaf; i++) {
		uint32_t number = index * shape->hosts_per_leaf + i + 1;
		AUTO_FREE char *name = xasprintf("h%u", number);
		uint32_t port = add_numbered_port(topology, add_node(topology, ROLE_HOST, name),
						  "eth", plane);

		topology_edit_port(topology, port)->sid = make_sid(plane, HOST_USIDS + i + 1);
		address_port(topology, port, plane, number);
		cable(topology, port, add_numbered_port(topology, leaf, "swp", shape->spines + i),
		      shape->speed_bps);
	}
}

int generate_clos(const struct clos_shape *shape, struct topology **generated)
{
	uint64_t links = (uint64_t)shape->planes * shape->leaves *
			 ((uint64_t)shape->spines + shape->hosts_per_leaf);
	struct topology *topology;

	if (shape->planes > MAX_PLANES ||
	    MAX(shape->leaves, MAX(shape->spines, shape->hosts_per_leaf)) > MAX_PER_TIER ||
	    (uint64_t)shape->leaves * shape->hosts_per_leaf > UINT16_MAX ||
	    2 * links > TOPOLOGY_MAX_PORTS)
		return fail_input(
			"that fabric is too large; the limits are %d planes, %d switches to a tier, %d hosts and %d links",
			MAX_PLANES, MAX_PER_TIER, UINT16_MAX, TOPOLOGY_MAX_PORTS / 2);

	topology = *generated = topology_new("generated");
	topology->dscp = ROCE_DSCP;
	for (uint32_t plane = 0; plane < shape->planes; plane++) {
		uint32_t first_spine = topology->nodes.count;

		for (uint32_t i = 0; i < shape->spines; i++)
			add_switch(topology, shape, ROLE_SPINE, plane, i);
		for (uint32_t i = 0; i < shape->leaves; i++)
			add_leaf(topology, shape, plane, i, first_spine);
	}
	return 0;
}
