// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Consistency: every node is declared, and no SID could mean two things to one switch. */
#include <string.h>

#include "user/fabric/topology.h"
#include "user/lib/units.h"

/* A SID, and where it has a meaning. */
struct claim {
	const struct sid *sid;
	uint32_t scope; /* the one switch that knows it, or NONE for all */
	const char *owner;
	const char *what;
	const struct topo_node *host; /* the host, whose bonded ports may share the SID */
};

typedef VEC(struct claim) claims_t;

static int check_declared(const struct topology *topology, uint32_t node)
{
	const char *name = node_name(topology, node), *meant;
	uint32_t line = topology->nodes.items[node].line;

	if (topology->nodes.items[node].role)
		return 0;
	meant = topology_suggest_node(topology, name);
	if (meant)
		return topology_fail(
			topology, line,
			"unknown node \"%s\"; declare it under \"nodes\", or did you mean \"%s\"?",
			name, meant);
	return topology_fail(topology, line, "unknown node \"%s\"; declare it under \"nodes\"",
			     name);
}

static bool any_set(const union fp_addr *addr, uint32_t from_bit, uint32_t to_bit)
{
	for (uint32_t byte = from_bit / 8; byte < to_bit / 8; byte++)
		if (addr->bytes[byte])
			return true;
	return false;
}

static int check_shape(const struct topology *topology, const struct claim *claim)
{
	const struct sid *sid = claim->sid;
	const char *problem = NULL;

	if (sid->len <= topology->block_bits)
		problem = "it leaves no uSID after the block; lengthen it, or set block_bits";
	else if (sid->len % 8)
		problem = "its length must be a multiple of 8";
	else if (any_set(&sid->addr, sid->len, 128))
		problem = "it has bits set beyond its length; clear them, or correct the length";
	else if (!any_set(&sid->addr, topology->block_bits, sid->len))
		problem = "its uSID is 0, which ends a carrier; choose another";
	if (!problem)
		return 0;
	return topology_fail(topology, sid->line, "bad prefix %s/%u for %s of %s: %s",
			     format_address(&sid->addr).text, sid->len, claim->what, claim->owner,
			     problem);
}

static void add_claim(claims_t *claims, struct claim claim)
{
	if (claim.sid->len)
		vec_push(claims, claim);
}

static void gather_claims(const struct topology *topology, claims_t *claims)
{
	for (uint32_t id = 0; id < topology->nodes.count; id++) {
		const struct topo_node *node = &topology->nodes.items[id];

		add_claim(claims,
			  (struct claim){ &node->sid, NONE, node_name(topology, id), "the uN" });
		add_claim(claims, (struct claim){ &node->decap_sid, id, node_name(topology, id),
						  "the decap_sid" });
	}
	for (uint32_t port = 0; port < topology->ports.count; port++) {
		struct claim claim = { &port_detail(topology, port)->sid,
				       topology->ports.items[port].node, port_name(topology, port),
				       "the uA" };
		uint32_t peer = port_peer(topology, port);

		/* Behind a uA a host's SID is never looked up. Otherwise its leaf routes by it. */
		if (port_is_host(topology, port)) {
			claim.what = "the sid";
			claim.host = port_node(topology, port);
			if (peer != NONE && !port_detail(topology, peer)->sid.len)
				claim.scope = port_peer_node(topology, port);
			else
				claim.scope = topology->nodes.count + port;
		}
		add_claim(claims, claim);
	}
}

static int sid_order(const struct sid *a, const struct sid *b)
{
	int order = memcmp(&a->addr, &b->addr, sizeof(a->addr));

	return order ? order : COMPARE(a->len, b->len);
}

/* Equal SIDs come together, and among them one that every switch knows comes last. */
static int by_sid_then_scope(const void *first, const void *second)
{
	const struct claim *a = first, *b = second;
	int order = sid_order(a->sid, b->sid);

	if (!order)
		order = COMPARE(a->scope, b->scope);
	return order ? order : COMPARE(a->sid->line, b->sid->line);
}

static int fail_duplicate(const struct topology *topology, const struct claim *a,
			  const struct claim *b)
{
	const struct claim *later = a->sid->line > b->sid->line ? a : b,
			   *earlier = later == a ? b : a;

	return topology_fail(
		topology, later->sid->line,
		"duplicate %s: %s/%u is %s of %s and, on line %u, %s of %s; give each its own",
		a->scope == NONE ? "uN" : "SID", format_address(&a->sid->addr).text, a->sid->len,
		later->what, later->owner, earlier->sid->line, earlier->what, earlier->owner);
}

/* A switch's own SIDs may lie under its uN, but another's uN there would take its packets. */
static int check_nesting(const struct topology *topology, const claims_t *sorted)
{
	const struct claim *outer = NULL;

	vec_for_each(claim, sorted) {
		if (claim->scope != NONE)
			continue;
		if (outer && outer->sid->len < claim->sid->len &&
		    !memcmp(&outer->sid->addr, &claim->sid->addr, outer->sid->len / 8))
			return topology_fail(
				topology, claim->sid->line,
				"the uN of %s lies inside that of %s on line %u; give each a prefix of its own",
				claim->owner, outer->owner, outer->sid->line);
		outer = claim;
	}
	return 0;
}

static int check_sids(const struct topology *topology)
{
	AUTO_VEC_FREE claims_t claims = {};
	int err = 0;

	gather_claims(topology, &claims);
	for (size_t i = 0; i < claims.count && !err; i++)
		err = check_shape(topology, &claims.items[i]);
	vec_sort(&claims, by_sid_then_scope);
	if (!err)
		err = check_nesting(topology, &claims);
	for (size_t i = 1; i < claims.count && !err; i++) {
		const struct claim *a = &claims.items[i - 1], *b = &claims.items[i];

		if (!sid_order(a->sid, b->sid) && (a->scope == b->scope || b->scope == NONE) &&
		    !(a->host && a->host == b->host))
			err = fail_duplicate(topology, a, b);
	}
	return err;
}

int topology_check(const struct topology *topology)
{
	for (uint32_t id = 0; id < topology->nodes.count; id++) {
		const struct topo_node *node = &topology->nodes.items[id];
		int err = check_declared(topology, id);

		if (err)
			return err;
		if (node->role == ROLE_HOST && node->sid.len)
			return topology_fail(
				topology, node->sid.line,
				"host %s has a sid of its own; put one under each of its ports instead",
				node_name(topology, id));
	}
	return check_sids(topology);
}
