// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/fabric/topology.h"

#include <string.h>

#include "maps/address.h"
#include "user/lib/sets.h"

/* The limit keeps adding cheap, since each address is added by copying those before it. */
#define MAX_ADDED_ADDRESSES 64

struct topology *topology_new(const char *file)
{
	struct topology *topology = xcalloc(1, sizeof(*topology));

	topology->file = arena_strdup(&topology->arena, file);
	topology->block_bits = DEFAULT_BLOCK_BITS;
	topology->dscp = -1;
	vec_push(&topology->details, {});
	return topology;
}

void topology_free(struct topology **pointer)
{
	struct topology *topology = TAKE(*pointer, NULL);

	if (!topology)
		return;
	names_free(&topology->node_names);
	host_index_free(&topology->host_names);
	names_free(&topology->port_names);
	names_free(&topology->addresses);
	names_free(&topology->agents);
	vec_free(&topology->agent_nodes);
	vec_free(&topology->address_ports);
	vec_free(&topology->nodes);
	vec_free(&topology->ports);
	vec_free(&topology->links);
	vec_free(&topology->details);
	arena_free(&topology->arena);
	free(topology);
}

uint32_t topology_add_node(struct topology *topology, const char *name, size_t len)
{
	uint32_t node = names_add(&topology->node_names, name, len);

	if (node == topology->nodes.count)
		vec_push(&topology->nodes, { .first_port = NONE, .last_port = NONE });
	return node;
}

uint32_t topology_add_port(struct topology *topology, uint32_t node, const char *name)
{
	const char *prefix = node_name(topology, node);
	AUTO_FREE char *full = xrealloc(NULL, strlen(prefix) + strlen(name) + sizeof(":"), 1);
	/* With printf, this would be a tenth of reading a large topology. */
	const char *end = stpcpy(stpcpy(stpcpy(full, prefix), ":"), name);
	uint32_t port = names_add(&topology->port_names, full, end - full);
	struct topo_node *owner = &topology->nodes.items[node];

	if (port < topology->ports.count)
		return port;
	vec_push(&topology->ports, { .node = node, .link = NONE, .next = NONE });
	if (owner->last_port == NONE)
		owner->first_port = port;
	else
		topology->ports.items[owner->last_port].next = port;
	return owner->last_port = port;
}

struct port_detail *topology_edit_port(struct topology *topology, uint32_t port)
{
	uint32_t *detail = &topology->ports.items[port].detail;

	if (!*detail) {
		*detail = topology->details.count;
		vec_push(&topology->details, {});
	}
	return &topology->details.items[*detail];
}

void topology_add_link(struct topology *topology, const struct topo_link *link)
{
	for (int end = 0; end < 2; end++)
		topology->ports.items[link->ends[end]].link = topology->links.count;
	vec_push(&topology->links, *link);
}

uint32_t topology_find_node(const struct topology *topology, const char *name)
{
	return names_find(&topology->node_names, name, strlen(name));
}

uint32_t topology_match_node(const struct topology *topology, const char *name)
{
	uint32_t node = topology_find_node(topology, name);

	if (node == NONE)
		node = host_index_find(&topology->host_names, name);
	return node == HOST_AMBIGUOUS ? NONE : node;
}

uint32_t topology_find_port(const struct topology *topology, const char *node_and_port)
{
	return names_find(&topology->port_names, node_and_port, strlen(node_and_port));
}

uint32_t topology_find_address(const struct topology *topology, const union fp_addr *addr)
{
	uint32_t id = names_find(&topology->addresses, (const char *)addr, sizeof(*addr));

	return id == NONE ? NONE : topology->address_ports.items[id];
}

static void index_addresses(struct topology *topology)
{
	for (uint32_t port = 0; port < topology->ports.count; port++) {
		const struct port_detail *detail = port_detail(topology, port);

		for (uint32_t i = 0; i < detail->address_count; i++) {
			uint32_t id =
				names_add(&topology->addresses, (const char *)&detail->addresses[i],
					  sizeof(union fp_addr));
			uint32_t *owner = id < topology->address_ports.count ?
						  &topology->address_ports.items[id] :
						  vec_push(&topology->address_ports, port);

			/* Planes or VRFs may reuse an address, and then it names no port. */
			if (*owner != NONE &&
			    port_node(topology, *owner) != port_node(topology, port))
				*owner = NONE;
		}
	}
}

static void index_agents(struct topology *topology)
{
	for (uint32_t node = 0; node < topology->nodes.count; node++) {
		const union fp_addr *agent = &topology->nodes.items[node].agent;

		if (!addr_is_zero(agent) &&
		    names_add(&topology->agents, (const char *)agent, sizeof(*agent)) ==
			    topology->agent_nodes.count)
			vec_push(&topology->agent_nodes, node);
	}
}

uint32_t topology_find_agent(const struct topology *topology, const union fp_addr *addr)
{
	uint32_t id = names_find(&topology->agents, (const char *)addr, sizeof(*addr));

	return id == NONE ? NONE : topology->agent_nodes.items[id];
}

void topology_finish(struct topology *topology)
{
	AUTO_FREE uint32_t *links_to = xcalloc(topology->nodes.count, sizeof(*links_to));

	index_agents(topology);
	index_addresses(topology);
	for (uint32_t node = 0; node < topology->nodes.count; node++) {
		host_index_add(&topology->host_names, node_name(topology, node), node);
		for_each_cabled_port(port, topology, node)
			links_to[port_peer_node(topology, port)]++;
		for_each_cabled_port(port, topology, node)
			topology->links.items[topology->ports.items[port].link].parallel =
				links_to[port_peer_node(topology, port)] > 1;
		for_each_cabled_port(port, topology, node)
			links_to[port_peer_node(topology, port)] = 0;
	}
}

const char *topology_suggest_node(const struct topology *topology, const char *typed)
{
	struct suggestion suggestion = { .typed = typed };

	for (uint32_t node = 0; node < topology->nodes.count; node++)
		if (topology->nodes.items[node].role)
			suggestion_offer(&suggestion, node_name(topology, node));
	return suggestion.best;
}

uint32_t *topology_planes(const struct topology *topology, enum cables cables)
{
	uint32_t *planes = sets_new(topology->nodes.count);

	vec_for_each(link, &topology->links)
		if (!port_is_host(topology, link->ends[0]) &&
		    !port_is_host(topology, link->ends[1]) &&
		    (cables == CABLES_ALL || !link_is_drained(topology, link)))
			sets_join(planes, topology->ports.items[link->ends[0]].node,
				  topology->ports.items[link->ends[1]].node);
	return sets_finish(planes, topology->nodes.count);
}

bool port_has_address(const struct topology *topology, uint32_t port, const union fp_addr *addr)
{
	const struct port_detail *detail = port_detail(topology, port);

	for (uint32_t i = 0; i < detail->address_count; i++)
		if (addr_equal(&detail->addresses[i], addr))
			return true;
	return false;
}

void topology_add_address(struct topology *topology, uint32_t port, const union fp_addr *addr)
{
	struct port_detail *detail = topology_edit_port(topology, port);
	union fp_addr *addresses;

	if (detail->address_count >= MAX_ADDED_ADDRESSES || port_has_address(topology, port, addr))
		return;
	addresses = arena_alloc(&topology->arena, (detail->address_count + 1) * sizeof(*addresses));
	for (uint32_t i = 0; i < detail->address_count; i++)
		addresses[i] = detail->addresses[i];
	addresses[detail->address_count++] = *addr;
	detail->addresses = addresses;
}

bool same_vrf(const char *a, const char *b)
{
	return a && b ? !strcmp(a, b) : a == b;
}

const char *role_name(enum role role)
{
	static const char *const names[ROLE_COUNT] = { "undeclared", "host", "leaf", "spine",
						       "switch" };

	return names[role];
}

const union fp_addr *port_address(const struct topology *topology, uint32_t port, bool ipv4)
{
	const struct port_detail *detail = port_detail(topology, port);

	for (uint32_t i = 0; i < detail->address_count; i++)
		if (addr_is_ipv4(&detail->addresses[i]) == ipv4)
			return &detail->addresses[i];
	return NULL;
}

const char *port_short_name(const struct topology *topology, uint32_t port)
{
	return strchr(port_name(topology, port), ':') + 1;
}
