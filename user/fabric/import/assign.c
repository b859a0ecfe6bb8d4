// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/fabric/import/assign.h"

#include "maps/address.h"
#include "user/fabric/plan/path.h"

#define FIRST_SWITCH_USID 0x1000
#define FIRST_HOST_USID 0x9000
#define FIRST_ADJACENCY_USID 0xe000

static bool is_host_link(const struct topology *topology, uint32_t port)
{
	return port_link(topology, port) && port_is_host(topology, port) &&
	       !port_is_host(topology, port_peer(topology, port));
}

static const char *return_path_problem(const struct topology *topology, uint32_t port)
{
	struct plan_path path;

	return path_along(topology, &(struct outbound){ { port }, 1 }, &path);
}

/* Only a uA can choose one of the parallel links between two switches. */
static bool needs_ua(const struct topology *topology, uint32_t port)
{
	return port_link(topology, port)->parallel && !port_detail(topology, port)->sid.len &&
	       !port_is_host(topology, port) &&
	       !port_is_host(topology, port_peer(topology, port)) &&
	       port_peer_node(topology, port) != topology->ports.items[port].node;
}

/*
 * A switch without a uN needs a uA on every port that faces it, and on its own toward hosts. One
 * that is to be given uAs needs a locator for them anyway.
 */
static bool needs_un(const struct topology *topology, uint32_t node)
{
	if (topology->nodes.items[node].role == ROLE_HOST || topology->nodes.items[node].sid.len)
		return false;
	for_each_cabled_port(port, topology, node) {
		uint32_t far = port_peer(topology, port);

		if (needs_ua(topology, port) ||
		    !port_detail(topology, port_is_host(topology, far) ? port : far)->sid.len)
			return true;
	}
	return false;
}

void list_missing(struct survey *survey, const struct topology *topology)
{
	size_t hosts = 0, plain = 0;

	for (uint32_t port = 0; port < topology->ports.count; port++) {
		if (!is_host_link(topology, port))
			continue;
		hosts++;
		plain += port_is_plain(topology, port);
		if (!port_is_plain(topology, port) && return_path_problem(topology, port) &&
		    !needs_un(topology, port_peer_node(topology, port)))
			survey_remark(survey, REMARK_MISSING, "%s has no way back: %s",
				      port_name(topology, port),
				      return_path_problem(topology, port));
		else if (!port_is_plain(topology, port) && return_path_problem(topology, port))
			survey_remark(survey, REMARK_MISSING,
				      "%s needs a sid, or for probes without SIDs an address",
				      port_name(topology, port));
	}
	if (!hosts)
		survey_remark(
			survey, REMARK_MISSING,
			"no host is linked to a switch, and only hosts probe; add the hosts' cables");
	/* Between reflectors, the switches need nothing. */
	for (uint32_t node = 0; node < topology->nodes.count && (!plain || plain < hosts); node++)
		if (needs_un(topology, node))
			survey_remark(
				survey, REMARK_MISSING,
				"%s has no uN, nor a uA on every port that faces it or its hosts",
				node_name(topology, node));
	vec_for_each(link, &topology->links)
		if ((!plain || plain < hosts) &&
		    (needs_ua(topology, link->ends[0]) || needs_ua(topology, link->ends[1])))
			survey_remark(
				survey, REMARK_MISSING,
				"%s - %s is one of parallel links, and needs a uA at both ends",
				port_name(topology, link->ends[0]),
				port_name(topology, link->ends[1]));
	if (topology->dscp < 0)
		survey_remark(
			survey, REMARK_MISSING,
			"the DSCP of RoCE, which these files do not say; give --dscp, or probes will go in class 0");
}

struct assigner {
	struct topology *topology;
	struct names taken; /* every SID of the fabric, and every block */
	uint32_t *planes;
	struct sid *blocks; /* by plane, with the last uSID given out */
};

static void note_sid(struct assigner *self, uint32_t node, const struct sid *sid)
{
	struct sid *block = &self->blocks[self->planes[node]];

	if (!sid->len)
		return;
	names_add(&self->taken, (const char *)&sid->addr, sizeof(sid->addr));
	names_add(&self->taken, (const char *)&sid->addr, self->topology->block_bits / 8);
	if (!block->len)
		memcpy(&block->addr, &sid->addr, (block->len = self->topology->block_bits) / 8);
}

/* Chooses the first SID that no switch or port has, from `*usid` on. */
static int next_sid(const struct assigner *self, uint32_t node, uint32_t *usid, struct sid *sid)
{
	size_t at = self->topology->block_bits / 8;

	*sid = self->blocks[self->planes[node]];
	sid->len += USID_BITS;
	do {
		if (++*usid > UINT16_MAX)
			return fail_input("the block of %s has no uSID left",
					  node_name(self->topology, node));
		sid->addr.bytes[at] = *usid >> 8;
		sid->addr.bytes[at + 1] = *usid;
	} while (names_find(&self->taken, (const char *)&sid->addr, sizeof(sid->addr)) != NONE);
	return 0;
}

static void note_sids(struct assigner *self)
{
	const struct topology *topology = self->topology;

	for (uint32_t node = 0; node < topology->nodes.count; node++) {
		note_sid(self, node, &topology->nodes.items[node].sid);
		note_sid(self, node, &topology->nodes.items[node].decap_sid);
	}
	for (uint32_t port = 0; port < topology->ports.count; port++)
		note_sid(self,
			 is_host_link(topology, port) ? port_peer_node(topology, port) :
							topology->ports.items[port].node,
			 &port_detail(topology, port)->sid);
}

static int choose_blocks(struct assigner *self, struct sid next)
{
	struct topology *topology = self->topology;
	size_t bytes;

	if (next.len && next.len != topology->block_bits && self->taken.texts.count)
		return fail_input("--block has %u bits, and the blocks of this fabric have %u",
				  next.len, topology->block_bits);
	topology->block_bits = next.len ? next.len : topology->block_bits;
	bytes = topology->block_bits / 8;
	for (uint32_t node = 0; node < topology->nodes.count; node++) {
		struct sid *block = &self->blocks[self->planes[node]];

		if (block->len || topology->nodes.items[node].role == ROLE_HOST)
			continue;
		while (names_find(&self->taken, (const char *)&next.addr, bytes) != NONE)
			for (size_t byte = bytes - 1; !++next.addr.bytes[byte] && byte;)
				byte--;
		names_add(&self->taken, (const char *)&next.addr, bytes);
		memcpy(&block->addr, &next.addr, bytes);
		block->len = topology->block_bits;
	}
	return 0;
}

static int assign_hosts(struct assigner *self, uint32_t leaf, struct assignment *assignment)
{
	struct topology *topology = self->topology;
	uint32_t usid = FIRST_HOST_USID;
	int err = 0;

	for_each_cabled_port(port, topology, leaf) {
		uint32_t host = port_peer(topology, port);

		if (!err && is_host_link(topology, host) && !port_detail(topology, host)->sid.len &&
		    return_path_problem(topology, host))
			err = next_sid(self, leaf, &usid,
				       &topology_edit_port(topology,
							   *vec_push(&assignment->host_ports, host))
						->sid);
	}
	return err;
}

static int assign_adjacencies(struct assigner *self, uint32_t node, struct assignment *assignment)
{
	struct topology *topology = self->topology;
	uint32_t usid = FIRST_ADJACENCY_USID;
	int err = 0;

	for_each_cabled_port(port, topology, node) {
		if (err || !needs_ua(topology, port))
			continue;
		vec_push(&assignment->switch_ports, port);
		err = next_sid(self, node, &usid, &topology_edit_port(topology, port)->sid);
	}
	return err;
}

int assign_sids(struct topology *topology, const struct sid *first_block,
		struct assignment *assignment)
{
	AUTO_FREE uint32_t *usids = xcalloc(topology->nodes.count, sizeof(*usids));
	struct assigner self = { .topology = topology,
				 .planes = topology_planes(topology, CABLES_ALL),
				 .blocks = xcalloc(topology->nodes.count, sizeof(struct sid)) };
	int err;

	note_sids(&self);
	err = choose_blocks(&self, *first_block);
	for (uint32_t node = 0; node < topology->nodes.count && !err; node++) {
		uint32_t *usid = &usids[self.planes[node]];

		if (!needs_un(topology, node))
			continue;
		*usid = MAX(*usid, FIRST_SWITCH_USID);
		err = next_sid(&self, *vec_push(&assignment->switches, node), usid,
			       &topology->nodes.items[node].sid);
		note_sid(&self, node, &topology->nodes.items[node].sid);
	}
	for (uint32_t node = 0; node < topology->nodes.count && !err; node++)
		err = assign_hosts(&self, node, assignment);
	for (uint32_t node = 0; node < topology->nodes.count && !err; node++)
		err = assign_adjacencies(&self, node, assignment);
	names_free(&self.taken);
	free(self.planes);
	free(self.blocks);
	return err ? err : topology_check(topology);
}

void assignment_free(struct assignment *assignment)
{
	vec_free(&assignment->switches);
	vec_free(&assignment->host_ports);
	vec_free(&assignment->switch_ports);
}
