// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/fabric/import/complete.h"

#include "maps/address.h"
#include "user/fabric/plan/path.h"
#include "user/lib/output/json.h"
#include "user/lib/output/table.h"

#define USID_BITS 16
#define FIRST_SWITCH_USID 0x1000
#define FIRST_HOST_USID 0x9000

static bool is_host_link(const struct topology *topology, uint32_t port)
{
	return port_link(topology, port) && port_is_host(topology, port) &&
	       !port_is_host(topology, port_peer(topology, port));
}

static const char *way_home_problem(const struct topology *topology, uint32_t port)
{
	struct plan_path path;

	return path_along(topology, &(struct outbound){ { port }, 1 }, &path);
}

/* Without one, every switch beside it must have a uA toward it, and it one toward each host. */
static bool needs_un(const struct topology *topology, uint32_t node)
{
	if (topology->nodes.items[node].role == ROLE_HOST || topology->nodes.items[node].sid.len)
		return false;
	for_each_cabled_port(port, topology, node)
		if (!port_detail(topology, port_is_host(topology, port_peer(topology, port)) ?
						   port :
						   port_peer(topology, port))
			     ->sid.len)
			return true;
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
		if (!port_is_plain(topology, port) && way_home_problem(topology, port) &&
		    !needs_un(topology, port_peer_node(topology, port)))
			survey_remark(survey, REMARK_MISSING, "%s has no way back: %s",
				      port_name(topology, port), way_home_problem(topology, port));
		else if (!port_is_plain(topology, port) && way_home_problem(topology, port))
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

/* The first that no switch or port has, from `*usid` on. */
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
		    way_home_problem(topology, host))
			err = next_sid(self, leaf, &usid,
				       &topology_edit_port(topology,
							   *vec_push(&assignment->host_ports, host))
						->sid);
	}
	return err;
}

int assign_sids(struct topology *topology, const struct sid *first_block,
		struct assignment *assignment)
{
	AUTO_FREE uint32_t *usids = xcalloc(topology->nodes.count, sizeof(*usids));
	struct assigner self = { topology, .planes = topology_planes(topology, CABLES_ALL),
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
	names_free(&self.taken);
	free(self.planes);
	free(self.blocks);
	return err ? err : topology_check(topology);
}

void assignment_free(struct assignment *assignment)
{
	vec_free(&assignment->switches);
	vec_free(&assignment->host_ports);
}

static struct short_text sid_text(const struct sid *sid)
{
	struct short_text text = format_address(&sid->addr);

	snprintf(text.text + strlen(text.text), sizeof(text.text) - strlen(text.text), "/%u",
		 sid->len);
	return text;
}

/* These lines are pasted into shells, so a name is shown only if it is plain. */
static const char *plain_name(const char *name)
{
	return name[strspn(name,
			   "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-./")] ?
		       "PORT" :
		       name;
}

static void print_un(const struct topology *topology, uint32_t node, enum dialect dialect)
{
	const struct sid *sid = &topology->nodes.items[node].sid;
	uint32_t port = next_cabled(topology, topology->nodes.items[node].first_port);

	if (dialect == DIALECT_LINUX) {
		say("ip route add %s encap seg6local action End flavors next-csid lblen %u nflen %d dev %s",
		    sid_text(sid).text, topology->block_bits, USID_BITS,
		    plain_name(port_short_name(topology, port)));
	} else if (dialect == DIALECT_SONIC) {
		say("sonic-db-cli CONFIG_DB HSET 'SRV6_MY_LOCATORS|fabprobe' prefix %s block_len %u node_len %d func_len 0",
		    format_address(&sid->addr).text, topology->block_bits, USID_BITS);
		say("sonic-db-cli CONFIG_DB HSET 'SRV6_MY_SIDS|fabprobe|%s' action uN",
		    sid_text(sid).text);
	} else {
		printf("segment-routing\n srv6\n  locators\n   locator fabprobe\n    prefix %s block-len %u node-len %d func-bits 16\n    behavior usid\n   exit\n  exit\n"
		       "  static-sids\n   sid %s locator fabprobe behavior uN\n  exit\n exit\nexit\n",
		       sid_text(sid).text, topology->block_bits, USID_BITS, sid_text(sid).text);
	}
}

/* A route of `sid` out of `port`, by the address of the port beyond. */
static void print_route(const struct topology *topology, const struct sid *sid, uint32_t port,
			enum dialect dialect)
{
	const union fp_addr *address = port_address(topology, port_peer(topology, port), false);
	struct short_text hop =
		address ? format_address(address) : (struct short_text){ "NEXT_HOP" };
	const char *name = plain_name(port_short_name(topology, port));

	if (dialect == DIALECT_LINUX)
		say("ip route append %s via %s dev %s", sid_text(sid).text, hop.text, name);
	else if (dialect == DIALECT_SONIC)
		say("config route add prefix %s nexthop %s dev %s", sid_text(sid).text, hop.text,
		    name);
	else
		say("ipv6 route %s %s %s", sid_text(sid).text, hop.text, name);
}

void assignment_print(const struct topology *topology, const struct assignment *assignment,
		      enum dialect dialect)
{
	AUTO_FREE bool *new_un = xcalloc(topology->nodes.count, sizeof(bool)),
		       *new_sid = xcalloc(topology->ports.count, sizeof(bool));

	vec_for_each(node, &assignment->switches)
		new_un[*node] = true;
	vec_for_each(port, &assignment->host_ports)
		new_sid[*port] = true;
	for (uint32_t node = 0; node < topology->nodes.count; node++) {
		bool any = new_un[node];

		for_each_cabled_port(port, topology, node)
			any |= new_un[port_peer_node(topology, port)] ||
			       new_sid[port_peer(topology, port)];
		if (!any || topology->nodes.items[node].role == ROLE_HOST)
			continue;
		say("%c %s", dialect == DIALECT_FRR ? '!' : '#', node_name(topology, node));
		if (new_un[node])
			print_un(topology, node, dialect);
		/* Probes go from neighbour to neighbour, so they need no other route. */
		for_each_cabled_port(port, topology, node)
			if (new_sid[port_peer(topology, port)])
				print_route(topology,
					    &port_detail(topology, port_peer(topology, port))->sid,
					    port, dialect);
			else if (new_un[port_peer_node(topology, port)] &&
				 port_peer_node(topology, port) != node)
				print_route(topology,
					    &port_node(topology, port_peer(topology, port))->sid,
					    port, dialect);
		say_blank();
	}
}
