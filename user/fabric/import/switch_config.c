// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Probes go from neighbour to neighbour, so a switch needs routes only to its neighbours' SIDs.
 * Those must be static, unadvertised and over a blackhole for the block: any other way to a SID
 * would take its probes round a dead link, and they would then call that link healthy.
 */
#include "user/fabric/import/switch_config.h"

#include "user/lib/output/table.h"

struct switch_settings {
	const char *locator; /* of its uN, or NULL if that is not known */
	bool new_un;
	bool redistributes;
};

/* A SID, and the port and address that it leads to. */
struct hop {
	struct short_text sid, address;
	const char *port;
};

/* One way of writing a configuration. */
struct syntax {
	char comment;
	const char *prologue; /* or NULL */
	void (*un)(const struct sid *sid, uint32_t block_bits);
	void (*ua)(const struct hop *hop, const char *locator, uint32_t block_bits);
	void (*route)(const struct hop *hop);
	void (*blackhole)(const char *block);
	void (*finish)(const struct switch_settings *settings); /* or NULL */
};

static struct short_text sid_text(const struct sid *sid)
{
	struct short_text text = format_address(&sid->addr);

	snprintf(text.text + strlen(text.text), sizeof(text.text) - strlen(text.text), "/%u",
		 sid->len);
	return text;
}

/* These lines are pasted into shells, so a name is shown only if it is plain. */
static const char *plain_name(const char *name, const char *placeholder)
{
	return name[strspn(name,
			   "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-./")] ?
		       placeholder :
		       name;
}

/* BGP takes a switch's own SIDs for static routes too, and those cannot be tagged. */
static void frr_withhold(const char *prefix)
{
	say("ipv6 prefix-list fabprobe permit %s", prefix);
}

static void frr_un(const struct sid *sid, uint32_t block_bits)
{
	frr_withhold(sid_text(sid).text);
	printf("segment-routing\n srv6\n  locators\n   locator fabprobe\n"
	       "    prefix %s block-len %u node-len %d func-bits 16\n"
	       "    behavior usid\n   exit\n  exit\n"
	       "  static-sids\n   sid %s locator fabprobe behavior uN\n  exit\n exit\nexit\n",
	       sid_text(sid).text, block_bits, USID_BITS, sid_text(sid).text);
}

static void frr_ua(const struct hop *hop, const char *locator, uint32_t block_bits)
{
	frr_withhold(hop->sid.text);
	printf("! A uA needs FRR 10.4.\nsegment-routing\n srv6\n  static-sids\n"
	       "   sid %s locator %s behavior uA interface %s nexthop %s\n  exit\n exit\nexit\n",
	       hop->sid.text, locator, hop->port, hop->address.text);
}

static void frr_route(const struct hop *hop)
{
	frr_withhold(hop->sid.text);
	say("ipv6 route %s %s %s", hop->sid.text, hop->address.text, hop->port);
}

static void frr_blackhole(const char *block)
{
	frr_withhold(block);
	say("ipv6 route %s blackhole", block);
}

static void frr_finish(const struct switch_settings *settings)
{
	if (!settings->redistributes) {
		say("! If BGP redistributes static routes, its route map must deny prefix list fabprobe.");
		return;
	}
	say("route-map fabprobe deny 10");
	say(" match ipv6 address prefix-list fabprobe");
	say("exit");
	say("route-map fabprobe permit 20");
	say("exit");
	say("router bgp");
	say(" address-family ipv6 unicast");
	say("  redistribute static route-map fabprobe");
	say(" exit-address-family");
	say("exit");
}

static void sonic_un(const struct sid *sid, uint32_t block_bits)
{
	say("sonic-db-cli CONFIG_DB HSET 'SRV6_MY_LOCATORS|fabprobe' prefix %s block_len %u node_len %d func_len 0",
	    format_address(&sid->addr).text, block_bits, USID_BITS);
	say("sonic-db-cli CONFIG_DB HSET 'SRV6_MY_SIDS|fabprobe|%s' action uN", sid_text(sid).text);
}

static void sonic_ua(const struct hop *hop, const char *locator, uint32_t block_bits)
{
	say("# Check that this release of SONiC and this ASIC take a uA.");
	say("sonic-db-cli CONFIG_DB HSET 'SRV6_MY_SIDS|%s|%s' action uA interface %s adj %s",
	    locator, hop->sid.text, hop->port, hop->address.text);
}

/* `config route add` cannot keep a route out of BGP. */
static void sonic_route(const struct hop *hop)
{
	say("sonic-db-cli CONFIG_DB HSET 'STATIC_ROUTE|default|%s' nexthop %s ifname %s advertise false",
	    hop->sid.text, hop->address.text, hop->port);
}

static void sonic_blackhole(const char *block)
{
	say("sonic-db-cli CONFIG_DB HSET 'STATIC_ROUTE|default|%s' blackhole true advertise false",
	    block);
}

static void sonic_finish(const struct switch_settings *settings)
{
	say("config save -y");
}

/* A SID on a port's device would go when that port does. */
static void linux_un(const struct sid *sid, uint32_t block_bits)
{
	say("ip route replace %s encap seg6local action End flavors next-csid lblen %u nflen %d dev sr0",
	    sid_text(sid).text, block_bits, USID_BITS);
}

static void linux_ua(const struct hop *hop, const char *locator, uint32_t block_bits)
{
	say("ip route replace %s encap seg6local action End.X nh6 %s flavors next-csid lblen %u nflen %d dev %s",
	    hop->sid.text, hop->address.text, block_bits, USID_BITS, hop->port);
}

static void linux_route(const struct hop *hop)
{
	say("ip route replace %s via %s dev %s", hop->sid.text, hop->address.text, hop->port);
}

static void linux_blackhole(const char *block)
{
	say("ip route replace blackhole %s", block);
}

#define MAKE_SR0 "test -e /sys/class/net/sr0 || ip link add sr0 up type dummy"

static const struct syntax syntaxes[] = {
	[DIALECT_FRR] = {
		.comment = '!',
		.prologue = "! For FRR 10.3 or later, which installs no SID until a shell has run:\n!   " MAKE_SR0,
		.un = frr_un,
		.ua = frr_ua,
		.route = frr_route,
		.blackhole = frr_blackhole,
		.finish = frr_finish,
	},
	[DIALECT_SONIC] = {
		.comment = '#',
		.un = sonic_un,
		.ua = sonic_ua,
		.route = sonic_route,
		.blackhole = sonic_blackhole,
		.finish = sonic_finish,
	},
	[DIALECT_LINUX] = {
		.comment = '#',
		.prologue = "# For Linux 6.1 or later; a uA needs 6.6.\n" MAKE_SR0,
		.un = linux_un,
		.ua = linux_ua,
		.route = linux_route,
		.blackhole = linux_blackhole,
	},
};

struct printer {
	const struct topology *topology;
	const struct syntax *syntax;
	struct switch_settings *switches; /* by node */
	bool *new_sids;			  /* by port */
	size_t placeholders;
};

static struct hop hop_out_of(struct printer *self, uint32_t port, const struct sid *sid)
{
	const union fp_addr *address =
		port_address(self->topology, port_peer(self->topology, port), false);

	self->placeholders += !address;
	return (struct hop){
		.sid = sid_text(sid),
		.address = address ? format_address(address) : (struct short_text){ "NEXT_HOP" },
		.port = plain_name(port_short_name(self->topology, port), "PORT"),
	};
}

/* The new SID that must be routed out of a port, or NULL. Parallel links are chosen by uAs. */
static const struct sid *new_sid_beyond(const struct printer *self, uint32_t port)
{
	const struct topology *topology = self->topology;
	uint32_t far = port_peer(topology, port), neighbour = port_peer_node(topology, port);

	if (port_is_host(topology, far))
		return self->new_sids[far] ? &port_detail(topology, far)->sid : NULL;
	if (!self->switches[neighbour].new_un || port_link(topology, port)->parallel ||
	    neighbour == topology->ports.items[port].node)
		return NULL;
	return &topology->nodes.items[neighbour].sid;
}

/* Any one of the SIDs that the switch's configuration will have, or NULL if it needs none. */
static const struct sid *any_new_sid(const struct printer *self, uint32_t node)
{
	if (self->switches[node].new_un)
		return &self->topology->nodes.items[node].sid;
	for_each_cabled_port(port, self->topology, node) {
		if (self->new_sids[port])
			return &port_detail(self->topology, port)->sid;
		if (new_sid_beyond(self, port))
			return new_sid_beyond(self, port);
	}
	return NULL;
}

static void print_port(struct printer *self, uint32_t port, const char *locator)
{
	struct hop hop;

	if (self->new_sids[port]) {
		hop = hop_out_of(self, port, &port_detail(self->topology, port)->sid);
		self->syntax->ua(&hop, locator ? plain_name(locator, "LOCATOR") : "LOCATOR",
				 self->topology->block_bits);
	}
	if (new_sid_beyond(self, port)) {
		hop = hop_out_of(self, port, new_sid_beyond(self, port));
		self->syntax->route(&hop);
	}
}

static void print_switch(struct printer *self, uint32_t node, const struct sid *example)
{
	const struct topology *topology = self->topology;
	const struct switch_settings *settings = &self->switches[node];
	struct sid block = { .len = topology->block_bits };

	say("%c %s", self->syntax->comment, node_name(topology, node));
	if (self->syntax->prologue)
		puts(self->syntax->prologue);
	if (settings->new_un)
		self->syntax->un(&topology->nodes.items[node].sid, topology->block_bits);
	for_each_cabled_port(port, topology, node)
		print_port(self, port, settings->locator);
	memcpy(&block.addr, &example->addr, block.len / 8);
	say("%c The blackhole also stops data that reaches this block by a default route.",
	    self->syntax->comment);
	self->syntax->blackhole(sid_text(&block).text);
	if (self->syntax->finish)
		self->syntax->finish(settings);
	say_blank();
}

static void learn_settings(struct printer *self, const struct survey *survey)
{
	vec_for_each(fact, &survey->facts) {
		bool relevant = fact->kind == FACT_UN || fact->kind == FACT_REDISTRIBUTES;
		uint32_t node = relevant ? topology_match_node(self->topology, fact->node) : NONE;

		if (node != NONE && fact->kind == FACT_REDISTRIBUTES)
			self->switches[node].redistributes = true;
		else if (node != NONE && !self->switches[node].locator)
			self->switches[node].locator = fact->text;
	}
}

size_t switch_config_print(const struct survey *survey, const struct topology *topology,
			   const struct assignment *assignment, enum dialect dialect)
{
	AUTO_FREE struct switch_settings *switches =
		xcalloc(topology->nodes.count, sizeof(*switches));
	AUTO_FREE bool *new_sids = xcalloc(topology->ports.count, sizeof(*new_sids));
	struct printer self = { .topology = topology,
				.syntax = &syntaxes[dialect],
				.switches = switches,
				.new_sids = new_sids };

	vec_for_each(node, &assignment->switches)
		switches[*node] = (struct switch_settings){ .locator = "fabprobe", .new_un = true };
	vec_for_each(port, &assignment->switch_ports)
		new_sids[*port] = true;
	vec_for_each(port, &assignment->host_ports)
		new_sids[*port] = true;
	learn_settings(&self, survey);
	for (uint32_t node = 0; node < topology->nodes.count; node++)
		if (topology->nodes.items[node].role != ROLE_HOST && any_new_sid(&self, node))
			print_switch(&self, node, any_new_sid(&self, node));
	return self.placeholders;
}
