// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Reconciles a survey into a topology. Where sources disagree, the first stands, with a remark. */
#include "user/fabric/import/builder.h"
#include "user/fabric/import/resolve.h"

/* A subnet of no more addresses than this is one cable's. */
#define POINT_TO_POINT_BITS 126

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

void builder_set_speed(struct builder *self, struct topo_link *link, uint64_t speed_bps,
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

static void describe_link(struct builder *self, struct topo_link *link, const struct cable *cable)
{
	builder_set_speed(self, link, cable->speed_bps, cable->origin);
	link->drained |= cable->drained;
	if (!link->label)
		link->label = arena_strdup(&self->topology->arena, cable->label);
}

static void add_cable(struct builder *self, const struct cable *cable)
{
	struct topology *topology = self->topology;
	struct topo_link link = {};

	if (is_management(self, cable)) {
		survey_remark(self->survey, REMARK_LEFT_OUT, "%s:%s - %s:%s, a management link",
			      cable->ends[0].node, cable->ends[0].port, cable->ends[1].node,
			      cable->ends[1].port);
		return;
	}
	for (int end = 0; end < 2; end++)
		link.ends[end] = add_port(self, &cable->ends[end]);
	if (port_peer(topology, link.ends[0]) == link.ends[1]) {
		describe_link(self,
			      &topology->links.items[topology->ports.items[link.ends[0]].link],
			      cable);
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
	describe_link(self, &link, cable);
	topology_add_link(topology, &link);
	vec_push(&self->link_origins, cable->origin);
}

uint32_t builder_cabled_port(struct builder *self, const struct fact *fact)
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
		    fact->sid.len == 128 || builder_cabled_port(self, fact) != NONE)
			continue;
		subnet.bytes[15] &= 0xff << (128 - fact->sid.len);
		id = names_add(&subnets, (const char *)&subnet, sizeof(subnet));
		if (id >= firsts.count)
			vec_push(&firsts, fact);
		other = firsts.items[id];
		if (!addr_equal(&other->sid.addr, &fact->sid.addr) &&
		    other->sid.len == fact->sid.len && builder_cabled_port(self, other) == NONE &&
		    !are_joined(self, fact->node, other->node, on_file))
			add_cable(self, &(struct cable){ .ends = { { other->node, other->port },
								   { fact->node, fact->port } },
							 .origin = fact->origin });
	}
}

/* Their near ports have been added in their turn, since a host's order of ports gives its rails. */
static void add_guessed_cables(struct builder *self)
{
	vec_for_each(cable, &self->survey->cables) {
		struct fact near = { .node = cable->ends[0].node, .port = cable->ends[0].port };

		if (!cable->guessed || builder_cabled_port(self, &near) != NONE)
			continue;
		registry_node(&self->registry, cable->ends[1].node)->role = ROLE_LEAF;
		add_cable(self, cable);
	}
}

static bool has_neighbour(const struct topology *topology, uint32_t node, enum role role)
{
	for_each_cabled_port(port, topology, node)
		if (port_node(topology, port_peer(topology, port))->role == role)
			return true;
	return false;
}

/* A switch with hosts is a leaf, and one that joins leaves a spine, unless a file says not. */
static void assign_tiers(struct builder *self, enum role role, enum role beside)
{
	vec_for_each(known, &self->registry.nodes) {
		struct topo_node *node =
			known->id == NONE ? NULL : &self->topology->nodes.items[known->id];

		if (node && !known->own && node->role == ROLE_SWITCH &&
		    (node_tier(known) == role ||
		     has_neighbour(self->topology, known->id, beside)) &&
		    !(known->role == ROLE_SWITCH && strcasestr(known->name, "super")))
			node->role = role;
	}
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

static void remark_on_sources(struct builder *self)
{
	vec_for_each(list, &self->survey->lists)
		if (list->read < list->announced)
			survey_remark(
				self->survey, REMARK_WARNING,
				"%s is one page: only %s of NetBox's %s %s were given; add the other pages",
				list->file, format_count(list->read).text,
				format_count(list->announced).text, list->name);
	vec_for_each(node, &self->registry.nodes)
		if (node->ambiguous)
			survey_remark(
				self->survey, REMARK_CONFLICT,
				"nodes in several domains are called %s; write it with its domain",
				node->name);
}

int survey_build(struct survey *survey, const char *name, struct topology **built)
{
	struct builder self = { .survey = survey };

	/* Our own file's nodes and links come first, and so stand. */
	self.topology = survey->native ? TAKE(survey->native, NULL) : topology_new(name);
	vec_for_each(link, &self.topology->links)
		vec_push(&self.link_origins, { self.topology->file, link->line });
	resolve_panels(survey);
	resolve_neighbours(survey, self.topology);
	registry_make(survey, self.topology, &self.registry);
	remark_on_sources(&self);
	vec_for_each(cable, &survey->cables)
		if (cable->guessed)
			add_port(&self, &cable->ends[0]);
		else
			add_cable(&self, cable);
	infer_cables(&self);
	add_guessed_cables(&self);
	leave_out_loose_nodes(&self);
	builder_apply_facts(&self);
	assign_tiers(&self, ROLE_LEAF, ROLE_HOST);
	assign_tiers(&self, ROLE_SPINE, ROLE_LEAF);
	topology_finish(self.topology);
	*built = self.topology;
	registry_free(&self.registry);
	names_free(&self.uns);
	vec_free(&self.un_owners);
	vec_free(&self.link_origins);
	return topology_check(*built);
}
