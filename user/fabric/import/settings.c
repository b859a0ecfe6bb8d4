// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Applies a survey's facts to the topology: SIDs, addresses, VRFs, agents and racks. */
#include "user/fabric/import/builder.h"

#define USUAL_USID_BITS 16
/* More than a switch's SIDs can lie apart in its file. */
#define NEARBY_FACTS 2048

/* A SID that is written without a length has the usual one. */
static struct sid sid_given(const struct builder *self, const struct fact *fact)
{
	struct sid given = fact->sid;

	if (given.len == 128 && !given.addr.words[1])
		given.len = self->topology->block_bits + USUAL_USID_BITS;
	return given;
}

/* A switch may have a SID in each of several locators. Then its file has the chosen one too. */
static bool file_also_has(const struct builder *self, const struct fact *fact,
			  const struct sid *sid)
{
	const struct fact *facts = self->survey->facts.items;
	size_t at = fact - facts, end = MIN(at + NEARBY_FACTS, self->survey->facts.count);

	for (size_t i = at - MIN(at, NEARBY_FACTS); i < end; i++)
		if (facts[i].origin.file == fact->origin.file && facts[i].kind == fact->kind &&
		    addr_equal(&facts[i].sid.addr, &sid->addr) &&
		    !addr_equal(&fact->sid.addr, &sid->addr))
			return true;
	return false;
}

/* Returns whether `sid` had no value, and has the fact's. */
static bool set_sid(struct builder *self, struct sid *sid, const struct fact *fact,
		    const char *owner)
{
	struct sid given = sid_given(self, fact);

	if (addr_is_ipv4(&given.addr) || given.len % 8 || given.len <= self->topology->block_bits) {
		survey_remark(self->survey, REMARK_LEFT_OUT,
			      "%s/%u of %s, which is no uSID after a block of %u bits",
			      format_address(&given.addr).text, given.len, owner,
			      self->topology->block_bits);
		return false;
	}
	if (!sid->len) {
		*sid = given;
		return true;
	}
	if (sid->len == given.len && addr_equal(&sid->addr, &given.addr))
		return false;
	if (file_also_has(self, fact, sid))
		survey_remark(self->survey, REMARK_LEFT_OUT,
			      "%s/%u, a second SID of %s; probes use %s/%u",
			      format_address(&given.addr).text, given.len, owner,
			      format_address(&sid->addr).text, sid->len);
	else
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

/*
 * Of several decap SIDs, takes the one that leads into the VRF of a host's port, or else the first.
 */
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
		topology_edit_port(self->topology, port)->ifindex = fact->ifindex;
	else if (known != fact->ifindex)
		conflict(self, fact->origin, "%s has the ifindex %u here, and %u elsewhere",
			 port_name(self->topology, port), (uint32_t)fact->ifindex, known);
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

static void set_rack(struct builder *self, uint32_t id, const struct fact *fact)
{
	struct topo_node *node = &self->topology->nodes.items[id];

	if (!node->rack)
		node->rack = arena_strdup(&self->topology->arena, fact->text);
}

/* Only a switch's first uN counts, since only that one is used. */
static void set_block_bits(struct builder *self)
{
	const struct fact *previous = NULL;
	bool known = self->un_owners.count;

	vec_for_each(fact, &self->survey->facts) {
		if (fact->kind != FACT_UN || !fact->block_bits ||
		    (previous && previous->origin.file == fact->origin.file))
			continue;
		previous = fact;
		if (!TAKE(known, true))
			self->topology->block_bits = fact->block_bits;
		else if (fact->block_bits != self->topology->block_bits)
			conflict(self, fact->origin, "a block has %u bits here, and %u elsewhere",
				 (uint32_t)fact->block_bits, self->topology->block_bits);
	}
}

/* The next hop of a port's uA or route is an address of the port at the far end. */
static void learn_next_hop(struct builder *self, const struct fact *fact)
{
	uint32_t port = builder_cabled_port(self, fact), far;
	const union fp_addr *hop = &fact->next_hop;
	bool link_local = hop->bytes[0] == 0xfe && (hop->bytes[1] & 0xc0) == 0x80;

	if (port == NONE || addr_is_zero(hop) || addr_is_ipv4(hop) || link_local)
		return;
	far = port_peer(self->topology, port);
	if (!port_address(self->topology, far, false))
		topology_add_address(self->topology, far, hop);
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
		builder_set_speed(self, &topology->links.items[topology->ports.items[port].link],
				  fact->speed_bps, fact->origin);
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
	uint32_t named = builder_cabled_port(self, fact);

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

static void take_node_fact(struct builder *self, uint32_t id, const struct fact *fact)
{
	struct topo_node *node = &self->topology->nodes.items[id];

	if (fact->kind == FACT_UN && node->role != ROLE_HOST)
		set_un(self, id, fact);
	else if (fact->kind == FACT_USD)
		node->usd = true;
	else if (fact->kind == FACT_AGENT)
		set_agent(self, id, fact);
	else if (fact->kind == FACT_RACK)
		set_rack(self, id, fact);
}

static void take_plain_fact(struct builder *self, uint32_t id, const struct fact *fact)
{
	uint32_t port = builder_cabled_port(self, fact);

	if (port != NONE)
		take_port_fact(self, port, fact);
	else
		take_node_fact(self, id, fact);
}

/* These build on others: a decap SID is chosen by the ports' VRFs, a route is read by the uN. */
static void take_dependent_fact(struct builder *self, uint32_t id, const struct fact *fact)
{
	if (fact->kind == FACT_DECAP && self->topology->nodes.items[id].role != ROLE_HOST)
		set_decap(self, id, fact);
	if (fact->kind == FACT_ROUTE)
		take_route(self, id, fact);
	if (fact->kind == FACT_ROUTE || fact->kind == FACT_PORT_SID)
		learn_next_hop(self, fact);
}

/* BGP takes a SID round a dead link, and the probes that stray then call the link healthy. */
static void warn_of_advertised_sids(struct builder *self)
{
	AUTO_FREE bool *warned = xcalloc(self->topology->nodes.count, sizeof(*warned));

	vec_for_each(fact, &self->survey->facts) {
		uint32_t node = registry_node(&self->registry, fact->node)->id;

		if (fact->kind != FACT_ROUTE || !fact->advertised || node == NONE ||
		    names_find(&self->uns, (const char *)&fact->sid.addr, sizeof(fact->sid.addr)) ==
			    NONE ||
		    TAKE(warned[node], true))
			continue;
		origin_remark(
			self->survey, REMARK_WARNING, fact->origin,
			"%s advertises its static route to %s/%u in BGP, which can take probes round a dead link; keep routes to SIDs out of BGP",
			fact->node, format_address(&fact->sid.addr).text, fact->sid.len);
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

static void for_each_fact(struct builder *self,
			  void (*take)(struct builder *self, uint32_t id, const struct fact *fact))
{
	vec_for_each(fact, &self->survey->facts) {
		uint32_t id = registry_node(&self->registry, fact->node)->id;

		if (id != NONE)
			take(self, id, fact);
	}
}

void builder_apply_facts(struct builder *self)
{
	for (uint32_t id = 0; id < self->topology->nodes.count; id++) {
		const struct sid *sid = &self->topology->nodes.items[id].sid;

		if (sid->len && names_add(&self->uns, (const char *)&sid->addr,
					  sizeof(sid->addr)) == self->un_owners.count)
			vec_push(&self->un_owners, id);
	}
	set_block_bits(self);
	for_each_fact(self, take_plain_fact);
	for_each_fact(self, take_dependent_fact);
	warn_of_vrfs(self);
	warn_of_advertised_sids(self);
}
