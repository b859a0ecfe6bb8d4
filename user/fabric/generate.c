// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/fabric/generate.h"

#include <arpa/inet.h>
#include <string.h>

/* uSIDs: each plane has its own block, and a host's only has to be unique on its leaf. */
#define FIRST_BLOCK 0xfcbbbbbbU
#define HOST_USIDS 0x9000
#define ADJACENCY_USIDS 0xe000
#define MAX_ADJACENCIES 0x1fff
#define MAX_PER_TIER 0x3fff
#define MAX_HOST_PORTS 64
#define ROCE_DSCP 26

static const uint16_t first_usids[ROLE_COUNT] = {
	[ROLE_LEAF] = 0x1000, [ROLE_SPINE] = 0x5000, [ROLE_SWITCH] = 0xd000
};

struct builder {
	const struct shape *shape;
	struct topology *topology;
	uint32_t block;
	uint16_t in_tier[ROLE_COUNT]; /* switches so far, in this block */
	VEC(uint32_t) port_counts;    /* by node */
};

static struct sid make_sid(uint32_t block, uint16_t usid)
{
	struct sid sid = { .len = DEFAULT_BLOCK_BITS + 16 };
	uint32_t prefix = htonl(FIRST_BLOCK + block);

	memcpy(sid.addr.bytes, &prefix, sizeof(prefix));
	sid.addr.bytes[4] = usid >> 8;
	sid.addr.bytes[5] = usid;
	return sid;
}

/* Finds or creates the node, and frees `name`. */
static uint32_t add_node(struct builder *builder, enum role role, char *name)
{
	uint32_t node = topology_add_node(builder->topology, name, strlen(name));

	free(name);
	if (node < builder->port_counts.count)
		return node;
	vec_push(&builder->port_counts, 0);
	builder->topology->nodes.items[node].role = role;
	if (role != ROLE_HOST && (builder->shape->addressing == ADDRESSING_UN ||
				  builder->shape->addressing == ADDRESSING_BOTH))
		builder->topology->nodes.items[node].sid =
			make_sid(builder->block, first_usids[role] + ++builder->in_tier[role]);
	return node;
}

/* Names the switch "leaf3", or where there are several groups "p2-leaf3". */
static uint32_t add_member(struct builder *builder, enum role role, uint32_t group, uint32_t index)
{
	static const char *const stems[] = { "p", "pod", "rail", "g" };

	if (builder->shape->groups == 1)
		return add_node(builder, role, xasprintf("%s%u", role_name(role), index + 1));
	return add_node(builder, role,
			xasprintf("%s%u-%s%u", stems[builder->shape->kind], group + 1,
				  role_name(role), index + 1));
}

static void address_switch_port(struct builder *builder, uint32_t port, uint32_t number)
{
	struct port_detail *detail = topology_edit_port(builder->topology, port);
	union fp_addr *address;

	if (builder->shape->addressing != ADDRESSING_NONE) {
		detail->sid = make_sid(builder->block, ADJACENCY_USIDS + number);
		return;
	}
	/* Switch ports are numbered from 10.128.0.1 on. */
	address = arena_alloc(&builder->topology->arena, sizeof(*address));
	port++;
	*address = (union fp_addr)FP_ADDR_IPV4(10, 128 + (port >> 16), port >> 8, port);
	detail->addresses = address;
	detail->address_count = 1;
}

static uint32_t next_port(struct builder *builder, uint32_t node)
{
	bool host = builder->topology->nodes.items[node].role == ROLE_HOST;
	uint32_t number = ++builder->port_counts.items[node];
	AUTO_FREE char *name = xasprintf("%s%u", host ? "eth" : "swp", number);
	uint32_t port = topology_add_port(builder->topology, node, name);

	if (!host && builder->shape->addressing != ADDRESSING_UN)
		address_switch_port(builder, port, number);
	return port;
}

/* Returns the port at `from`. */
static uint32_t cable(struct builder *builder, uint32_t from, uint32_t to)
{
	struct topo_link link = { .ends[0] = next_port(builder, from),
				  .speed_bps = builder->shape->speed_bps };

	link.ends[1] = next_port(builder, to);
	topology_add_link(builder->topology, &link);
	return link.ends[0];
}

static void trunk(struct builder *builder, uint32_t from, uint32_t to)
{
	for (uint32_t i = 0; i < MAX(builder->shape->parallel, 1); i++)
		cable(builder, from, to);
}

/* The host's N-th port, counting from 0, is 10.N.0.HOST and 2001:db8:N::HOST. */
static void address_port(struct builder *builder, uint32_t port, uint32_t host)
{
	struct topology *topology = builder->topology;
	uint8_t rank = builder->port_counts.items[topology->ports.items[port].node] - 1;
	union fp_addr *addresses = arena_alloc(&topology->arena, 2 * sizeof(*addresses));
	struct port_detail *detail = topology_edit_port(topology, port);

	addresses[0] = (union fp_addr)FP_ADDR_IPV4(10, rank, host >> 8, host);
	addresses[1] = (union fp_addr){ .bytes = { 0x20, 0x01, 0x0d, 0xb8, 0,
						   rank, [14] = host >> 8, host } };
	detail->addresses = addresses;
	detail->address_count = 2;
}

/* Leaves of one `rack` share their hosts. */
static void add_hosts(struct builder *builder, uint32_t leaf, uint32_t rack)
{
	for (uint32_t i = 1; i <= builder->shape->hosts_per_leaf; i++) {
		uint32_t number = rack * builder->shape->hosts_per_leaf + i;
		uint32_t port = cable(builder,
				      add_node(builder, ROLE_HOST, xasprintf("h%u", number)), leaf);

		if (builder->shape->addressing != ADDRESSING_NONE)
			topology_edit_port(builder->topology, port)->sid =
				make_sid(builder->block, HOST_USIDS + i);
		address_port(builder, port, number);
	}
}

static uint32_t add_spine(struct builder *builder, uint32_t group, uint32_t index)
{
	if (builder->shape->kind == SHAPE_RAIL)
		return add_node(builder, ROLE_SPINE, xasprintf("spine%u", index + 1));
	return add_member(builder, ROLE_SPINE, group, index);
}

static bool hosts_span_groups(const struct shape *shape)
{
	return shape->kind == SHAPE_CLOS || shape->kind == SHAPE_RAIL;
}

/* Adds a group's leaves and spines, fully meshed. */
static void add_group(struct builder *builder, uint32_t group)
{
	const struct shape *shape = builder->shape;
	AUTO_FREE uint32_t *spines = xcalloc(shape->spines, sizeof(*spines));

	if (shape->kind == SHAPE_CLOS) {
		builder->block = group;
		memset(builder->in_tier, 0, sizeof(builder->in_tier));
	}
	for (uint32_t i = 0; i < shape->spines; i++)
		spines[i] = add_spine(builder, group, i);
	for (uint32_t index = 0; index < shape->leaves; index++) {
		uint32_t leaf = add_member(builder, ROLE_LEAF, group, index);

		for (uint32_t i = 0; i < shape->spines; i++)
			trunk(builder, leaf, spines[i]);
		add_hosts(builder, leaf,
			  index + (hosts_span_groups(shape) ? 0 : group * shape->leaves));
	}

	for (uint32_t i = 0; i < shape->spines; i++) {
		for (uint32_t core = 0; shape->kind == SHAPE_CLOS3 && core < shape->cores; core++)
			trunk(builder, spines[i],
			      add_node(builder, ROLE_SWITCH,
				       xasprintf("core%u", i * shape->cores + core + 1)));
		for (uint32_t earlier = 0; shape->kind == SHAPE_DRAGONFLY && earlier < group;
		     earlier++)
			trunk(builder, add_spine(builder, earlier, i), spines[i]);
	}
}

static double torus_size(const struct shape *shape)
{
	double size = 1;

	for (size_t i = 0; i < TORUS_MAX_DIMENSIONS && shape->sides[i]; i++)
		size *= shape->sides[i];
	return size;
}

static void add_torus(struct builder *builder)
{
	const uint32_t *sides = builder->shape->sides;
	uint32_t size = torus_size(builder->shape);

	/* The switches are added first, so that a switch's number is its node. */
	for (uint32_t node = 0; node < size; node++)
		add_node(builder, ROLE_LEAF, xasprintf("switch%u", node + 1));
	for (uint32_t node = 0; node < size; node++) {
		for (uint32_t i = 0, stride = 1; i < TORUS_MAX_DIMENSIONS && sides[i];
		     stride *= sides[i++]) {
			uint32_t position = node / stride % sides[i];

			/* A ring of two is one link. */
			if (position + 1 < sides[i])
				trunk(builder, node, node + stride);
			else if (sides[i] > 2)
				trunk(builder, node, node - position * stride);
		}
		add_hosts(builder, node, node);
	}
}

/* A link between two spines counts half for each. */
static double uplinks_per_spine(const struct shape *shape)
{
	if (shape->kind == SHAPE_DRAGONFLY)
		return (shape->groups - 1.0) / 2;
	return shape->kind == SHAPE_CLOS3 ? shape->cores : 0;
}

static int check_size(const struct shape *shape)
{
	bool torus = shape->kind == SHAPE_TORUS;
	double groups = shape->groups, in_block = shape->kind == SHAPE_CLOS ? 1 : groups;
	double leaves = torus ? torus_size(shape) : groups * shape->leaves;
	double hosts = leaves * shape->hosts_per_leaf / (hosts_span_groups(shape) ? groups : 1);
	double links =
		leaves * (shape->hosts_per_leaf + (torus ? TORUS_MAX_DIMENSIONS : shape->spines)) +
		groups * shape->spines * uplinks_per_spine(shape);
	double widest = torus ? leaves : in_block * MAX(shape->leaves, shape->spines);
	double radix = MAX(shape->parallel, 1) * (widest + shape->spines + shape->cores + groups +
						  2 * TORUS_MAX_DIMENSIONS) +
		       shape->hosts_per_leaf;

	links *= MAX(shape->parallel, 1);
	if (shape->addressing != ADDRESSING_UN && (radix > MAX_ADJACENCIES || 2 * links >= 1 << 23))
		return fail_input(
			"that fabric is too large to give every switch port a uA or an address");
	if (MAX(widest, shape->hosts_per_leaf) > MAX_PER_TIER || hosts > UINT16_MAX ||
	    2 * links > TOPOLOGY_MAX_PORTS ||
	    (hosts_span_groups(shape) && groups > MAX_HOST_PORTS) ||
	    (shape->kind == SHAPE_CLOS3 &&
	     (double)shape->spines * shape->cores > UINT16_MAX - first_usids[ROLE_SWITCH]))
		return fail_input(
			"that fabric is too large; the limits are %d ports to a host, %d leaves or spines and %d cores to a block, %d hosts and %d links",
			MAX_HOST_PORTS, MAX_PER_TIER, UINT16_MAX - first_usids[ROLE_SWITCH],
			UINT16_MAX, TOPOLOGY_MAX_PORTS / 2);
	return 0;
}

int topology_generate(const struct shape *shape, struct topology **generated)
{
	struct builder builder = { .shape = shape };
	int err = check_size(shape);

	if (err)
		return err;
	builder.topology = *generated = topology_new("generated");
	builder.topology->dscp = ROCE_DSCP;
	if (shape->kind == SHAPE_TORUS)
		add_torus(&builder);
	for (uint32_t group = 0; shape->kind != SHAPE_TORUS && group < shape->groups; group++)
		add_group(&builder, group);
	topology_finish(builder.topology);
	vec_free(&builder.port_counts);
	return 0;
}
