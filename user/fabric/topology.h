/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* A fabric as declared: nodes, their ports, and the links between ports. */
#pragma once

#include <stdio.h>

#include "maps/address.h"
#include "user/lib/host_name.h"

#define TOPOLOGY_VERSION 1
#define TOPOLOGY_MAX_NODES 1000000
#define TOPOLOGY_MAX_PORTS 20000000
#define DEFAULT_BLOCK_BITS 32

enum role {
	ROLE_UNDECLARED, /* only a link has named it so far */
	ROLE_HOST,
	ROLE_LEAF,
	ROLE_SPINE,
	ROLE_SWITCH,
	ROLE_COUNT,
};

/* A SID as a prefix: the block, then the uSID, then zeros. */
struct sid {
	union fp_addr addr;
	uint8_t len; /* 0: there is none */
	uint32_t line;
};

struct topo_node {
	enum role role;
	uint32_t line;
	struct sid sid;
	struct sid decap_sid;
	const char *decap_vrf;
	const char *rack;
	union fp_addr agent;
	bool usd;
	bool srh;
	bool drained;
	uint32_t first_port; /* the others follow by topo_port.next, in the order of naming */
	uint32_t last_port;
};

/* Most switch ports declare nothing, so this is kept apart from the port. */
struct port_detail {
	struct sid sid;
	const union fp_addr *addresses;
	uint32_t address_count;
	uint32_t ifindex;
	uint32_t mirror_session;
	bool mirrored;
	const char *vrf;
	uint8_t gateway_mac[FP_MAC_LEN];
	bool has_gateway;
	uint32_t line;
};

struct topo_port {
	uint32_t node;
	uint32_t link; /* NONE if not cabled */
	uint32_t next;
	uint32_t detail; /* index into the details, of which the first is empty */
};

struct topo_link {
	uint32_t ends[2];
	uint64_t speed_bps; /* 0: not given */
	const char *label;  /* on the cable, or on each of those that the link runs over */
	uint32_t line;
	bool drained;
	bool parallel; /* another link joins the same two nodes */
};

/* What is to be probed besides each link, and how. */
struct probe_choices {
	uint64_t classes; /* a bit for each further DSCP */
	bool bare;
	bool loops;
	bool peers;
};

struct topology {
	const char *file;
	uint32_t block_bits;
	int dscp; /* -1: not given */
	struct probe_choices probes;
	struct names node_names;
	struct host_index host_names;
	struct names port_names; /* "node:port" */
	VEC(struct topo_node) nodes;
	VEC(struct topo_port) ports;
	VEC(struct topo_link) links;
	VEC(struct port_detail) details;
	struct names addresses;
	VEC(uint32_t) address_ports;
	struct names agents;
	VEC(uint32_t) agent_nodes;
	struct arena arena;
};

/* Fails with the file and line before the message. An imported topology has no lines. */
#define topology_fail(topology, line, format, ...) \
	fail_input("%s%s%.0u: " format, (topology)->file, (line) ? ":" : "", line, ##__VA_ARGS__)

/* An empty topology. `file` names it in messages. */
struct topology *topology_new(const char *file);
void topology_free(struct topology **topology);
#define AUTO_TOPOLOGY CLEANUP(topology_free)

/* Reads and checks the native format. */
struct yaml_source;
int topology_read_from(const struct yaml_source *source, struct topology **topology);
/* Checks that the topology is consistent. Whether it can be probed is the planner's question. */
int topology_check(const struct topology *topology);
/* Writes the native format, as YAML or as JSON. */
void topology_write(const struct topology *topology, bool as_json, FILE *out);

/* These write the links in other tools' formats. */
void topology_write_dot(const struct topology *topology, FILE *out);
void topology_write_sflow_rt(const struct topology *topology, FILE *out);

/* These find the node or port of that name, or create it. */
uint32_t topology_add_node(struct topology *topology, const char *name, size_t len);
uint32_t topology_add_port(struct topology *topology, uint32_t node, const char *name);
/* Returns a port's details for writing. The pointer is valid until the next call. */
struct port_detail *topology_edit_port(struct topology *topology, uint32_t port);
/* Adds an address, unless the port has it already. */
void topology_add_address(struct topology *topology, uint32_t port, const union fp_addr *addr);
/* Adds a link between two ports that have none. */
void topology_add_link(struct topology *topology, const struct topo_link *link);

/* Call once everything is added: indexes names and addresses, and marks the parallel links. */
void topology_finish(struct topology *topology);

/* These find by the exact name or address, and return NONE if there is none. */
uint32_t topology_find_node(const struct topology *topology, const char *name);
uint32_t topology_find_port(const struct topology *topology, const char *node_and_port);
uint32_t topology_find_address(const struct topology *topology, const union fp_addr *addr);
uint32_t topology_find_agent(const struct topology *topology, const union fp_addr *addr);
/*
 * Finds a node by a name from outside the topology, in which letter case and a domain need not
 * agree (host_name.h). Returns NONE if no node matches, or if several match equally well.
 */
uint32_t topology_match_node(const struct topology *topology, const char *name);
/* The declared node whose name is likeliest to have been meant, or NULL. */
const char *topology_suggest_node(const struct topology *topology, const char *typed);

enum cables {
	CABLES_ALL,
	CABLES_IN_SERVICE,
};

/*
 * Returns, for each node, the first node of its plane: the switches that reach each other over
 * `cables`. The caller frees the array.
 */
uint32_t *topology_planes(const struct topology *topology, enum cables cables);
bool port_has_address(const struct topology *topology, uint32_t port, const union fp_addr *addr);
/* Compares the names of two VRFs. NULL is the default VRF. */
bool same_vrf(const char *a, const char *b);
const char *role_name(enum role role);
/* The port's first address of that family, or NULL. */
const union fp_addr *port_address(const struct topology *topology, uint32_t port, bool ipv4);

static inline const char *node_name(const struct topology *topology, uint32_t node)
{
	return names_text(&topology->node_names, node);
}

static inline const char *port_name(const struct topology *topology, uint32_t port)
{
	return names_text(&topology->port_names, port);
}

/* The port's name without its node's. */
const char *port_short_name(const struct topology *topology, uint32_t port);

static inline const struct topo_node *port_node(const struct topology *topology, uint32_t port)
{
	return &topology->nodes.items[topology->ports.items[port].node];
}

static inline const struct port_detail *port_detail(const struct topology *topology, uint32_t port)
{
	return &topology->details.items[topology->ports.items[port].detail];
}

static inline const struct topo_link *port_link(const struct topology *topology, uint32_t port)
{
	uint32_t link = topology->ports.items[port].link;

	return link == NONE ? NULL : &topology->links.items[link];
}

/* The port at the other end of the cable, or NONE. */
static inline uint32_t port_peer(const struct topology *topology, uint32_t port)
{
	const struct topo_link *link = port_link(topology, port);

	return link ? link->ends[link->ends[0] == port] : NONE;
}

/* The node at the other end of a cabled port. */
static inline uint32_t port_peer_node(const struct topology *topology, uint32_t port)
{
	return topology->ports.items[port_peer(topology, port)].node;
}

static inline bool port_is_host(const struct topology *topology, uint32_t port)
{
	return port_node(topology, port)->role == ROLE_HOST;
}

/* `port` or the first after it on its node that has a link; NONE at the end. */
static inline uint32_t next_cabled(const struct topology *topology, uint32_t port)
{
	while (port != NONE && topology->ports.items[port].link == NONE)
		port = topology->ports.items[port].next;
	return port;
}

#define for_each_cabled_port(port, topology, node)                                            \
	for (uint32_t port = next_cabled(topology, (topology)->nodes.items[node].first_port); \
	     port != NONE; port = next_cabled(topology, (topology)->ports.items[port].next))

static inline bool link_is_drained(const struct topology *topology, const struct topo_link *link)
{
	return link->drained || port_node(topology, link->ends[0])->drained ||
	       port_node(topology, link->ends[1])->drained;
}
