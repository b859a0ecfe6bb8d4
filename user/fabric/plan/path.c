// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/fabric/plan/path.h"

#include <string.h>

#include "maps/address.h"
#include "user/fabric/plan/carrier.h"

/* One direction of a probe, as it is being addressed. */
struct journey {
	const struct topology *topology;
	struct steps steps;
	const char *problem;
	bool decapsulated;     /* by the last leaf */
	bool ends_by_srh;      /* whose last segment is the host's address */
	union fp_addr arrival; /* the outer address as the host will see it */
};

static const struct sid *sid_of(const struct topology *topology, uint32_t port)
{
	return &port_detail(topology, port)->sid;
}

bool link_is_pinned(const struct topology *topology, uint32_t port)
{
	return !port_link(topology, port)->parallel ||
	       (sid_of(topology, port)->len && sid_of(topology, port_peer(topology, port))->len);
}

bool port_is_plain(const struct topology *topology, uint32_t host_port)
{
	uint32_t leaf_port = port_peer(topology, host_port);
	const struct topo_node *leaf = port_node(topology, leaf_port);

	return !sid_of(topology, host_port)->len && !sid_of(topology, leaf_port)->len &&
	       !leaf->sid.len && !leaf->decap_sid.len &&
	       port_detail(topology, host_port)->address_count;
}

static void add_step(struct journey *journey, const struct sid *sid, const struct topo_node *owner)
{
	struct steps *steps = &journey->steps;

	if (sid->len && !(steps->count && steps->items[steps->count - 1].sid == sid))
		steps->items[steps->count++] = (struct step){ sid, owner->srh };
}

/* A hop is addressed by the far switch's uN, or by a uA where only that can pick the link. */
static void cross(struct journey *journey, uint32_t port)
{
	const struct topology *topology = journey->topology;
	const struct topo_node *far = port_node(topology, port_peer(topology, port));

	if (far->sid.len &&
	    !(port_link(topology, port)->parallel && link_is_pinned(topology, port)))
		add_step(journey, &far->sid, far);
	else if (sid_of(topology, port)->len)
		add_step(journey, sid_of(topology, port), port_node(topology, port));
	else
		journey->problem =
			"a switch on the way has no sid; give it its uN, or the ports that face it their uA";
}

/* Of the return paths that the leaf offers, takes the one most like that of data. */
static void arrive(struct journey *journey, uint32_t host_port)
{
	const struct topology *topology = journey->topology;
	const struct sid *own = sid_of(topology, host_port),
			 *adjacency = sid_of(topology, port_peer(topology, host_port));
	const struct topo_node *leaf = port_node(topology, port_peer(topology, host_port));
	const union fp_addr *address = port_address(topology, host_port, false);
	/* It looks the host up in its own VRF. */
	bool decaps = leaf->decap_sid.len &&
		      (!leaf->decap_vrf ||
		       same_vrf(leaf->decap_vrf,
				port_detail(topology, port_peer(topology, host_port))->vrf));

	if (!leaf->sid.len && !adjacency->len && (own->len || !decaps)) {
		journey->problem =
			"its leaf has no sid; give the leaf its uN, or its port a uA; or for a fabric without SIDs, give the host port only addresses";
	} else if (own->len) {
		add_step(journey, adjacency, leaf);
		add_step(journey, own, leaf);
		journey->arrival = own->addr;
	} else if (!decaps && !leaf->usd && !leaf->srh) {
		journey->problem =
			"nothing leads from the leaf to it; give the port a sid, or its leaf a decap_sid, `usd: true` or `srh: true`";
	} else if (!address) {
		journey->problem =
			"the leaf would route to its IPv6 address, and it has none; add one to its addresses, or give it a sid";
	} else {
		const struct sid *last = adjacency->len ? adjacency : &leaf->sid;

		add_step(journey, decaps ? &leaf->decap_sid : last, leaf);
		journey->decapsulated = decaps || leaf->usd;
		journey->ends_by_srh = !journey->decapsulated;
		journey->arrival = *address;
	}
}

/* `ports` are those that it leaves each node by; the last faces a host. */
static const char *address(struct journey *journey, const uint32_t *ports, size_t count,
			   struct addressing *addressing)
{
	const struct topology *topology = journey->topology;
	const struct topo_node *leaf = port_node(topology, port_peer(topology, ports[0]));

	add_step(journey, &leaf->sid, leaf);
	for (size_t i = 1; i + 1 < count; i++)
		cross(journey, ports[i]);
	arrive(journey, port_peer(topology, ports[count - 1]));
	if (!journey->problem)
		journey->problem =
			carriers_pack(&journey->steps, topology->block_bits, addressing, NULL);
	if (journey->problem || !journey->ends_by_srh)
		return journey->problem;
	if (addressing->segment_count == PLAN_MAX_SEGMENTS)
		return "it needs an SRH of over 4 segments";
	addressing->segments[addressing->segment_count++] = journey->arrival;
	return NULL;
}

static void route_unknown(struct plan_path *path)
{
	if (path->route[path->route_len - 1])
		path->route[path->route_len++] = NULL;
}

static void route_cross(const struct topology *topology, struct plan_path *path, uint32_t from)
{
	path->route[path->route_len++] = port_name(topology, from);
	path->route[path->route_len++] = port_name(topology, port_peer(topology, from));
}

/* The members of a bond share an address, and the leaf chooses among them. */
static bool is_bonded(const struct topology *topology, uint32_t host_port)
{
	const struct port_detail *own = port_detail(topology, host_port);

	if (!port_link(topology, host_port)->parallel ||
	    sid_of(topology, port_peer(topology, host_port))->len)
		return false;
	for_each_cabled_port(port, topology, topology->ports.items[host_port].node) {
		const struct port_detail *other = port_detail(topology, port);

		if (port != host_port &&
		    port_peer_node(topology, port) == port_peer_node(topology, host_port) &&
		    (own->sid.len ?
			     !memcmp(&own->sid.addr, &other->sid.addr, sizeof(union fp_addr)) :
			     other->address_count && own->address_count &&
				     !memcmp(own->addresses, other->addresses,
					     sizeof(union fp_addr))))
			return true;
	}
	return false;
}

static void route_follow(const struct topology *topology, struct plan_path *path,
			 const uint32_t *ports, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		uint32_t far = port_peer(topology, ports[i]);

		if (!i || (port_is_host(topology, far) ? !is_bonded(topology, far) :
							 link_is_pinned(topology, ports[i])))
			route_cross(topology, path, ports[i]);
		else
			route_unknown(path);
	}
}

static void reverse(const struct topology *topology, const struct outbound *outbound,
		    uint32_t *ports)
{
	for (size_t i = 0; i < outbound->count; i++)
		ports[i] = port_peer(topology, outbound->ports[outbound->count - 1 - i]);
}

static const char *self_probe(const struct topology *topology, const struct outbound *outbound,
			      struct plan_path *path)
{
	const union fp_addr *own = port_address(topology, outbound->ports[0], false);
	uint32_t ports[2 * OUTBOUND_MAX_LINKS], last = outbound->ports[outbound->count - 1];
	struct addressing *to = &path->addressing;
	struct journey journey = { topology };
	const char *problem;

	memcpy(ports, outbound->ports, sizeof(outbound->ports));
	reverse(topology, outbound, ports + outbound->count);
	problem = address(&journey, ports, 2UL * outbound->count, to);
	if (problem)
		return problem;
	route_follow(topology, path, ports, 2UL * outbound->count);
	if (outbound->count > 1 && !link_is_pinned(topology, last))
		path->via = node_name(topology, port_peer_node(topology, last));
	to->source = own ? *own : journey.arrival;
	to->bare = topology->probes.bare && !journey.decapsulated;
	to->inner_destination = to->bare ? journey.arrival : to->source;
	/* Switches drop a packet whose source is its destination. */
	to->inner_source = to->bare ? to->source : journey.steps.items[0].sid->addr;
	return NULL;
}

/*
 * The reply can be steered only if the request arrives with an outer header for
 * the reflector to reuse.
 */
static const char *reflected_probe(const struct topology *topology, const struct outbound *outbound,
				   struct plan_path *path)
{
	struct journey out = { topology }, back = { topology };
	struct addressing *to = &path->addressing, reply = {};
	const union fp_addr *own = port_address(topology, outbound->ports[0], false), *far;
	const char *problem = address(&out, outbound->ports, outbound->count, to);
	uint32_t ports[OUTBOUND_MAX_LINKS] = {};

	reverse(topology, outbound, ports);
	far = port_address(topology, ports[0], false);
	if (problem || !own || !far)
		return problem ? problem :
				 "both host ports need an IPv6 address; add one to their addresses";
	to->source = to->inner_source = *own;
	to->inner_destination = *far;
	route_follow(topology, path, outbound->ports, outbound->count);
	path->turn = path->route_len;
	if (!out.decapsulated && !address(&back, ports, outbound->count, &reply) &&
	    !reply.segment_count) {
		to->return_carrier = reply.destination;
		route_follow(topology, path, ports, outbound->count);
		return NULL;
	}
	route_cross(topology, path, ports[0]);
	if (outbound->count > 2)
		route_unknown(path);
	route_cross(topology, path, ports[outbound->count - 1]);
	return NULL;
}

static void path_begin(const struct topology *topology, struct plan_path *path)
{
	*path = (struct plan_path){ .period = 1,
				    .addressing = { .source_port = PROBE_SOURCE_PORT,
						    .dscp = topology ? MAX(topology->dscp, 0) :
								       0 } };
}

const char *path_along(const struct topology *topology, const struct outbound *outbound,
		       struct plan_path *path)
{
	path_begin(topology, path);
	if (port_is_host(topology, port_peer(topology, outbound->ports[outbound->count - 1])))
		return reflected_probe(topology, outbound, path);
	return self_probe(topology, outbound, path);
}

static void address_plainly(struct addressing *to, const union fp_addr *source,
			    const union fp_addr *destination)
{
	to->source = to->inner_source = *source;
	to->destination = to->inner_destination = *destination;
	to->bare = true;
}

static void route_routed(const struct topology *topology, struct plan_path *path, uint32_t from,
			 uint32_t to)
{
	route_cross(topology, path, from);
	if (port_peer_node(topology, from) != port_peer_node(topology, to) ||
	    is_bonded(topology, to))
		route_unknown(path);
	if (is_bonded(topology, to))
		path->route[path->route_len++] = port_name(topology, to);
	else
		route_cross(topology, path, port_peer(topology, to));
}

const char *path_routed(const struct topology *topology, uint32_t from, uint32_t to,
			struct plan_path *path)
{
	const struct port_detail *own = port_detail(topology, from);

	path_begin(topology, path);
	for (const union fp_addr *source = own->addresses;
	     source < own->addresses + own->address_count; source++) {
		const union fp_addr *destination = port_address(topology, to, addr_is_ipv4(source));

		if (!destination)
			continue;
		address_plainly(&path->addressing, source, destination);
		route_routed(topology, path, from, to);
		path->turn = path->route_len;
		route_routed(topology, path, to, from);
		return NULL;
	}
	return "the two host ports have no addresses of one family";
}

void path_to_address(const char *port, const char *leaf_port, const union fp_addr *source,
		     const union fp_addr *destination, struct arena *arena, struct plan_path *path)
{
	char *far = arena_printf(arena, "%s:stamp", format_address(destination).text);

	/* A node's name has no colon. */
	for (char *colon; (colon = strchr(far, ':')) != strrchr(far, ':');)
		*colon = '.';
	path_begin(NULL, path);
	address_plainly(&path->addressing, source, destination);
	path->route[path->route_len++] = port;
	if (leaf_port)
		path->route[path->route_len++] = leaf_port;
	route_unknown(path);
	path->route[path->route_len++] = far;
	path->turn = path->route_len;
	for (size_t hop = path->turn; hop--;)
		path->route[path->route_len++] = path->route[hop];
}
