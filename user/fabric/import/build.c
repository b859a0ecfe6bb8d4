// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Reconciles a survey into a topology. Where sources disagree the first stands, and that is said.
 */
#include "maps/address.h"
#include "user/fabric/import/registry.h"
#include <string.h>

/* A subnet of no more addresses than this is one cable's. */
#define POINT_TO_POINT_BITS 126

struct builder {
	struct survey *survey;
	struct registry registry;
	struct topology *topology;
	VEC(struct origin) link_origins;
	struct names uns;
	VEC(uint32_t) un_owners;
	size_t own_nodes; /* that came from a file of ours */
};

#define conflict(self, origin, format, ...)                                             \
	survey_remark((self)->survey, REMARK_CONFLICT, "%s:%u: " format, (origin).file, \
		      (origin).line, __VA_ARGS__)

static uint32_t add_node(struct builder *self, struct known_node *node)
{
	if (node->id == NONE) {
		node->id = topology_add_node(self->topology, node->name, strlen(node->name));
		self->topology->nodes.items[node->id].role =
			node_is_host(node) ? ROLE_HOST : ROLE_SWITCH;
	}
	return node->id;
}

static uint32_t add_port(struct builder *self, const struct cable_end *end)
{
	const char *name = registry_port(&self->registry, end);

	return topology_add_port(self->topology,
				 add_node(self, registry_node(&self->registry, end->node)), name);
}

static bool is_management(struct builder *self, const struct cable *cable)
{
	for (const struct cable_end *end = cable->ends; end < cable->ends + 2; end++)
		if (port_is_for_management(registry_node(&self->registry, end->node), end->port))
			return true;
	return false;
}

static void set_speed(struct builder *self, struct topo_link *link, uint64_t speed_bps,
		      struct origin origin)
{
	if (speed_bps && link->speed_bps && speed_bps != link->speed_bps)
		conflict(self, origin, "the link at %s runs at %s here, and at %s elsewhere",
			 port_name(self->topology, link->ends[0]),
			 format_speed((double)speed_bps).text,
			 format_speed((double)link->speed_bps).text);
	else if (speed_bps)
		link->speed_bps = speed_bps;
}

static void add_cable(struct builder *self, const struct cable *cable)
{
	struct topology *topology = self->topology;
	struct topo_link link = { .speed_bps = cable->speed_bps };

	if (is_management(self, cable)) {
		survey_remark(self->survey, REMARK_LEFT_OUT, "%s:%s - %s:%s, a management link",
			      cable->ends[0].node, cable->ends[0].port, cable->ends[1].node,
			      cable->ends[1].port);
		return;
	}
	for (int end = 0; end < 2; end++)
		link.ends[end] = add_port(self, &cable->ends[end]);
	if (port_peer(topology, link.ends[0]) == link.ends[1]) {
		set_speed(self, &topology->links.items[topology->ports.items[link.ends[0]].link],
			  cable->speed_bps, cable->origin);
		return;
	}
	for (int end = 0; end < 2; end++) {
		uint32_t taken = topology->ports.items[link.ends[end]].link;

		if (taken == NONE)
			continue;
		conflict(self, cable->origin, "%s is cabled to %s here, and to %s in %s:%u",
			 port_name(topology, link.ends[end]), port_name(topology, link.ends[!end]),
			 port_name(topology, port_peer(topology, link.ends[end])),
			 self->link_origins.items[taken].file,
			 self->link_origins.items[taken].line);
		return;
	}
	if (link.ends[0] == link.ends[1]) {
		conflict(self, cable->origin, "%s is cabled to itself",
			 port_name(topology, link.ends[0]));
		return;
	}
	topology_add_link(topology, &link);
	vec_push(&self->link_origins, cable->origin);
}

/* NONE unless the fact is of a port that has a link. */
static uint32_t cabled_port(struct builder *self, const struct fact *fact)
{
	const char *node = registry_node(&self->registry, fact->node)->name;
	AUTO_FREE char *name =
		fact->port ?
			xasprintf("%s:%s", node,
				  registry_port(&self->registry,
						&(struct cable_end){ fact->node, fact->port })) :
			NULL;
	uint32_t port = name ? topology_find_port(self->topology, name) : NONE;

	return port != NONE && port_link(self->topology, port) ? port : NONE;
}

static bool are_joined(struct builder *self, const char *a, const char *b, size_t links)
{
	uint32_t node = registry_node(&self->registry, a)->id,
		 far = registry_node(&self->registry, b)->id;

	if (node == NONE)
		return false;
	for_each_cabled_port(port, self->topology, node)
		if (port_peer_node(self->topology, port) == far &&
		    self->topology->ports.items[port].link < links)
			return true;
	return false;
}

/*
 * Two ports that share a tiny subnet are joined, if nothing else says where either goes. Between
 * nodes that have a cable on file, it is more likely a subinterface or a bond.
 */
static void infer_cables(struct builder *self)
{
	CLEANUP(names_free) struct names subnets = {};
	AUTO_VEC(const struct fact *) firsts = {};
	size_t on_file = self->topology->links.count;

	vec_for_each(fact, &self->survey->facts) {
		union fp_addr subnet = fact->sid.addr;
		const struct fact *other;
		uint32_t id;

		if (fact->kind != FACT_ADDRESS || fact->sid.len < POINT_TO_POINT_BITS ||
		    fact->sid.len == 128 || cabled_port(self, fact) != NONE)
			continue;
		subnet.bytes[15] &= 0xff << (128 - fact->sid.len);
		id = names_add(&subnets, (const char *)&subnet, sizeof(subnet));
		if (id >= firsts.count)
			vec_push(&firsts, fact);
		other = firsts.items[id];
		if (!addr_equal(&other->sid.addr, &fact->sid.addr) &&
		    other->sid.len == fact->sid.len && cabled_port(self, other) == NONE &&
		    !are_joined(self, fact->node, other->node, on_file))
			add_cable(self, &(struct cable){ { { other->node, other->port },
							   { fact->node, fact->port } },
							 .origin = fact->origin });
	}
}

static bool set_sid(struct builder *self, struct sid *sid, const struct fact *fact,
		    const char *owner)
{
	struct sid given = fact->sid;

	/* Written without a length, it has the usual one. */
	given.len = given.len == 128 && !given.addr.words[1] ? self->topology->block_bits + 16 :
							       given.len;
	if (addr_is_ipv4(&given.addr) || given.len % 8 || given.len <= self->topology->block_bits)
		survey_remark(self->survey, REMARK_LEFT_OUT,
			      "%s/%u of %s, which is no uSID after a block of %u bits",
			      format_address(&given.addr).text, given.len, owner,
			      self->topology->block_bits);
	else if (!sid->len)
		return (*sid = given).len;
	else if (sid->len != given.len || !addr_equal(&sid->addr, &given.addr))
		conflict(self, fact->origin, "%s has the SID %s/%u here, and %s/%u elsewhere",
			 owner, format_address(&given.addr).text, given.len,
			 format_address(&sid->addr).text, sid->len);
	return false;
}

static void set_un(struct builder *self, uint32_t id, const struct fact *fact)
{
	struct sid *sid = &self->topology->nodes.items[id].sid;
	uint32_t number;

	if (!set_sid(self, sid, fact, node_name(self->topology, id)))
		return;
	number = names_add(&self->uns, (const char *)&sid->addr, sizeof(sid->addr));
	if (number == self->un_owners.count) {
		vec_push(&self->un_owners, id);
		return;
	}
	conflict(self, fact->origin, "%s has the uN %s/%u, which is also %s's",
		 node_name(self->topology, id), format_address(&sid->addr).text, sid->len,
		 node_name(self->topology, self->un_owners.items[number]));
	*sid = (struct sid){};
}

static const char *vrf_named(struct topology *topology, const char *name)
{
	return !name || !strcasecmp(name, "default") ? NULL : arena_strdup(&topology->arena, name);
}

/* Of several, the one that leads into the VRF of a host's port, or else the first. */
static void set_decap(struct builder *self, uint32_t id, const struct fact *fact)
{
	struct topology *topology = self->topology;
	struct topo_node *node = &topology->nodes.items[id];
	const char *vrf = vrf_named(topology, fact->text);
	bool serves = false;

	for_each_cabled_port(port, topology, id)
		serves |= port_is_host(topology, port_peer(topology, port)) &&
			  same_vrf(port_detail(topology, port)->vrf, vrf);
	if (node->decap_sid.len && (!serves || same_vrf(node->decap_vrf, vrf)))
		return;
	node->decap_sid = (struct sid){};
	if (set_sid(self, &node->decap_sid, fact, node_name(topology, id)))
		node->decap_vrf = vrf;
}

static void set_vrf(struct builder *self, uint32_t port, const struct fact *fact)
{
	const char *vrf = vrf_named(self->topology, fact->text),
		   *known = port_detail(self->topology, port)->vrf;

	if (vrf && known && !same_vrf(vrf, known))
		conflict(self, fact->origin, "%s is in VRF %s here, and in %s elsewhere",
			 port_name(self->topology, port), vrf, known);
	else if (vrf)
		topology_edit_port(self->topology, port)->vrf = vrf;
}

static void set_ifindex(struct builder *self, uint32_t port, const struct fact *fact)
{
	uint32_t known = port_detail(self->topology, port)->ifindex;

	if (!known)
		topology_edit_port(self->topology, port)->ifindex = fact->number;
	else if (known != fact->number)
		conflict(self, fact->origin, "%s has the ifindex %u here, and %u elsewhere",
			 port_name(self->topology, port), (uint32_t)fact->number, known);
}

static void set_agent(struct builder *self, uint32_t id, const struct fact *fact)
{
	union fp_addr *known = &self->topology->nodes.items[id].agent;

	if (addr_is_zero(known))
		*known = fact->sid.addr;
	else if (!addr_equal(known, &fact->sid.addr))
		conflict(self, fact->origin, "%s has the agent %s here, and %s elsewhere",
			 node_name(self->topology, id), format_address(&fact->sid.addr).text,
			 format_address(known).text);
}

static void set_block_bits(struct builder *self)
{
	bool known = self->un_owners.count;

	vec_for_each(fact, &self->survey->facts) {
		if (fact->kind != FACT_UN || !fact->number)
			continue;
		if (!TAKE(known, true))
			self->topology->block_bits = fact->number;
		else if (fact->number != self->topology->block_bits)
			conflict(self, fact->origin, "a block has %u bits here, and %u elsewhere",
				 (uint32_t)fact->number, self->topology->block_bits);
	}
}

static void take_port_fact(struct builder *self, uint32_t port, const struct fact *fact)
{
	struct topology *topology = self->topology;

	if (fact->kind == FACT_PORT_SID)
		set_sid(self, &topology_edit_port(topology, port)->sid, fact,
			port_name(topology, port));
	else if (fact->kind == FACT_ADDRESS)
		topology_add_address(topology, port, &fact->sid.addr);
	else if (fact->kind == FACT_VRF)
		set_vrf(self, port, fact);
	else if (fact->kind == FACT_IFINDEX)
		set_ifindex(self, port, fact);
	else if (fact->kind == FACT_SPEED)
		set_speed(self, &topology->links.items[topology->ports.items[port].link],
			  fact->number, fact->origin);
}

static bool covers(const struct sid *route, const struct sid *sid, uint32_t bits)
{
	return !memcmp(&route->addr, &sid->addr, MIN(route->len, bits) / 8) &&
	       !addr_is_ipv4(&route->addr);
}

/* A leaf's static route of one uSID toward a host is that host port's SID. */
static void take_route(struct builder *self, uint32_t leaf, const struct fact *fact)
{
	struct topology *topology = self->topology;
	const struct sid *own = &topology->nodes.items[leaf].sid;
	uint32_t named = cabled_port(self, fact);

	if (!own->len || fact->sid.len != own->len ||
	    !covers(&fact->sid, own, topology->block_bits))
		return;
	for_each_cabled_port(port, topology, leaf) {
		uint32_t host = port_peer(topology, port);

		if (port_is_host(topology, host) &&
		    (port == named ||
		     (named == NONE && port_has_address(topology, host, &fact->next_hop))))
			set_sid(self, &topology_edit_port(topology, host)->sid, fact,
				port_name(topology, host));
	}
}

/* In three rounds, since a decap SID is chosen by the ports' VRFs, and a route is read by the uN.
 */
static void take_fact(struct builder *self, const struct fact *fact, int round)
{
	uint32_t id = registry_node(&self->registry, fact->node)->id;
	struct topo_node *node = id == NONE ? NULL : &self->topology->nodes.items[id];

	if (!node || round != (fact->kind == FACT_ROUTE ? 2 : fact->kind == FACT_DECAP))
		return;
	if (fact->kind == FACT_ROUTE)
		take_route(self, id, fact);
	else if (fact->port && cabled_port(self, fact) != NONE)
		take_port_fact(self, cabled_port(self, fact), fact);
	else if (fact->kind == FACT_UN && node->role != ROLE_HOST)
		set_un(self, id, fact);
	else if (fact->kind == FACT_DECAP && node->role != ROLE_HOST)
		set_decap(self, id, fact);
	else if (fact->kind == FACT_USD)
		node->usd = true;
	else if (fact->kind == FACT_AGENT)
		set_agent(self, id, fact);
}

static bool has_neighbour(const struct topology *topology, uint32_t node, enum role role)
{
	for_each_cabled_port(port, topology, node)
		if (port_node(topology, port_peer(topology, port))->role == role)
			return true;
	return false;
}

/* What has hosts is a leaf, and what joins leaves is a spine, unless it is called something else.
 */
static void assign_tiers(struct builder *self, enum role role, enum role beside)
{
	vec_for_each(known, &self->registry.nodes) {
		struct topo_node *node =
			known->id == NONE ? NULL : &self->topology->nodes.items[known->id];

		if (node && known->id >= self->own_nodes && node->role == ROLE_SWITCH &&
		    (node_tier(known) == role ||
		     has_neighbour(self->topology, known->id, beside)) &&
		    !(known->role == ROLE_SWITCH && strcasestr(known->name, "super")))
			node->role = role;
	}
}

/* A VRF does not see the routes to other switches' SIDs unless one is leaked into it. */
static void warn_of_vrfs(struct builder *self)
{
	const struct topology *topology = self->topology;
	AUTO_FREE bool *routed = xcalloc(topology->ports.count, sizeof(*routed));

	vec_for_each(fact, &self->survey->facts) {
		uint32_t node = fact->kind == FACT_ROUTE && fact->text ?
					registry_node(&self->registry, fact->node)->id :
					NONE;

		if (node == NONE ||
		    !covers(&fact->sid, &topology->nodes.items[node].sid, topology->block_bits))
			continue;
		for_each_cabled_port(port, topology, node)
			routed[port] |= same_vrf(port_detail(topology, port)->vrf, fact->text);
	}
	for (uint32_t port = 0; port < topology->ports.count; port++)
		if (port_detail(topology, port)->vrf && !routed[port] &&
		    port_link(topology, port) &&
		    port_is_host(topology, port_peer(topology, port)) &&
		    port_node(topology, port)->sid.len)
			survey_remark(
				self->survey, REMARK_WARNING,
				"%s enters %s in VRF %s, which has no route to the SIDs, so its probes may never return; leak the block into that VRF",
				port_name(topology, port_peer(topology, port)),
				port_name(topology, port), port_detail(topology, port)->vrf);
}

/* Our own file's nodes and links come first, and so stand. */
static void start_from_native(struct builder *self)
{
	struct topology *topology = self->topology;

	for (uint32_t id = 0; id < topology->nodes.count; id++) {
		registry_node(&self->registry, node_name(topology, id))->id = id;
		if (topology->nodes.items[id].sid.len) {
			names_add(&self->uns, (const char *)&topology->nodes.items[id].sid.addr,
				  sizeof(union fp_addr));
			vec_push(&self->un_owners, id);
		}
	}
	for (uint32_t port = 0; port < topology->ports.count; port++)
		registry_port(
			&self->registry,
			&(struct cable_end){ node_name(topology, topology->ports.items[port].node),
					     port_short_name(topology, port) });
	vec_for_each(link, &topology->links)
		vec_push(&self->link_origins, { topology->file, link->line });
}

static void leave_out_loose_nodes(struct builder *self)
{
	bool any_link = self->topology->links.count;

	vec_for_each(node, &self->registry.nodes)
		if (!any_link && !node->management)
			add_node(self, node);
		else if (node->id == NONE)
			survey_remark(self->survey, REMARK_LEFT_OUT,
				      "%s, which has no link in the fabric", node->name);
}

int survey_build(struct survey *survey, const char *name, struct topology **built)
{
	struct builder self = { survey, .topology = survey->native ? TAKE(survey->native, NULL) :
								     topology_new(name) };

	self.own_nodes = self.topology->nodes.count;
	registry_make(survey, self.topology, &self.registry);
	start_from_native(&self);
	set_block_bits(&self);
	vec_for_each(cable, &survey->cables)
		add_cable(&self, cable);
	infer_cables(&self);
	leave_out_loose_nodes(&self);
	for (int round = 0; round < 3; round++)
		vec_for_each(fact, &survey->facts)
			take_fact(&self, fact, round);
	assign_tiers(&self, ROLE_LEAF, ROLE_HOST);
	assign_tiers(&self, ROLE_SPINE, ROLE_LEAF);
	warn_of_vrfs(&self);
	topology_finish(self.topology);
	*built = self.topology;
	registry_free(&self.registry);
	names_free(&self.uns);
	vec_free(&self.un_owners);
	vec_free(&self.link_origins);
	return topology_check(*built);
}
