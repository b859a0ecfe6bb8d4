// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/plan/carrier.h"

#include <string.h>

struct carrier {
	union fp_addr addr;
	size_t block_bytes;
	size_t used; /* bytes */
	const char *problem;
};

static void append(struct carrier *carrier, const struct sid *sid)
{
	size_t len = sid->len / 8 - carrier->block_bytes;

	if (carrier->problem)
		return;
	if (memcmp(carrier->addr.bytes, sid->addr.bytes, carrier->block_bytes) != 0) {
		carrier->problem =
			"its SIDs are not all in the leaf's block; give each plane one block";
	} else if (carrier->used + len > sizeof(carrier->addr)) {
		carrier->problem =
			"its uSIDs do not fit in one address; use a shorter block or shorter uSIDs";
	} else {
		memcpy(carrier->addr.bytes + carrier->used, sid->addr.bytes + carrier->block_bytes,
		       len);
		carrier->used += len;
	}
}

static void go_out_and_back(const struct topology *topology, const struct excursion *excursion,
			    struct carrier *carrier)
{
	uint32_t far = port_peer(topology, excursion->uplink);

	if (excursion->pinned) {
		append(carrier, &port_detail(topology, excursion->uplink)->sid);
		append(carrier, &port_detail(topology, far)->sid);
	} else if (port_node(topology, far)->sid.len) {
		append(carrier, &port_node(topology, far)->sid);
	} else {
		carrier->problem =
			"the far switch has no sid; give it its uN, or both ends their uA";
	}
	append(carrier, &port_node(topology, excursion->uplink)->sid);
}

/* From the leaf to the host, in the way closest to how data travels that the leaf offers. */
static void come_home(const struct topology *topology, uint32_t host_port, struct carrier *carrier,
		      struct addressing *addressing)
{
	uint32_t leaf_port = port_peer(topology, host_port);
	const struct sid *own = &port_detail(topology, host_port)->sid;
	const struct sid *adjacency = &port_detail(topology, leaf_port)->sid;
	const union fp_addr *address = port_address(topology, host_port, false);
	const struct topo_node *leaf = port_node(topology, leaf_port);

	if (own->len) {
		if (adjacency->len)
			append(carrier, adjacency);
		append(carrier, own);
	} else if (!leaf->decap_sid.len && !leaf->usd && !leaf->srh) {
		carrier->problem =
			"nothing leads from the leaf to it; give the port a sid, or its leaf a decap_sid, `usd: true` or `srh: true`";
	} else if (!address) {
		carrier->problem =
			"the leaf would route to its IPv6 address, and it has none; add one to its addresses, or give it a sid";
	} else if (leaf->decap_sid.len) {
		append(carrier, &leaf->decap_sid);
	} else if (!leaf->usd) {
		addressing->segment = *address;
		addressing->has_segment = true;
	}

	addressing->source = address ? *address : own->addr;
	addressing->inner_destination = addressing->source;
	/* Switches drop a packet whose source is its destination. */
	addressing->inner_source = leaf->sid.addr;
}

const char *carrier_build(const struct topology *topology, uint32_t host_port,
			  const struct excursion *excursion, struct addressing *addressing)
{
	const struct sid *leaf = &port_node(topology, port_peer(topology, host_port))->sid;
	struct carrier carrier = { leaf->addr, topology->block_bits / 8, leaf->len / 8 };

	*addressing = (struct addressing){};
	if (!leaf->len)
		return "its leaf has no sid; give the leaf its uN";
	if (excursion)
		go_out_and_back(topology, excursion, &carrier);
	come_home(topology, host_port, &carrier, addressing);
	addressing->destination = carrier.addr;
	return carrier.problem;
}

static bool has_twin(const struct topology *topology, uint32_t port)
{
	for_each_cabled_port(other, topology, topology->ports.items[port].node)
		if (other != port &&
		    port_peer_node(topology, other) == port_peer_node(topology, port))
			return true;
	return false;
}

bool carrier_prefix(const struct topology *topology, const uint32_t *ports, size_t count,
		    bool pin_last, struct sid *prefix)
{
	const struct sid *first = &port_node(topology, ports[0])->sid;
	struct carrier carrier = { first->addr, topology->block_bits / 8, first->len / 8 };

	for (size_t i = 0; i < count && first->len; i++) {
		const struct sid *adjacency = &port_detail(topology, ports[i])->sid;
		const struct sid *far = &port_node(topology, port_peer(topology, ports[i]))->sid;
		bool pin = !far->len || (pin_last && i + 1 == count && adjacency->len &&
					 has_twin(topology, ports[i]));

		if (pin && !adjacency->len)
			return false;
		append(&carrier, pin ? adjacency : far);
	}
	*prefix = (struct sid){ carrier.addr, 8 * carrier.used };
	return first->len && !carrier.problem;
}
