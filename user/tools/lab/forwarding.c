// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/tools/lab/forwarding.h"

#include "loader/attach/lab_switch.h"
#include "loader/net/netns.h"
#include "loader/net/seg6.h"

#define UNREACHABLE UINT16_MAX

struct fabric {
	const struct topology *topology;
	struct lab_switch *tables;
	bool for_generic_xdp;
	bool linux_switches;
	bool withdrawn[FP_LAB_MAX_LINKS];
	/* In links between switches; hosts forward nothing. */
	uint16_t distance[FP_LAB_MAX_NODES][FP_LAB_MAX_NODES];
};

static bool is_switch(const struct topology *topology, uint32_t node)
{
	return topology->nodes.items[node].role != ROLE_HOST;
}

static bool is_routed_over(const struct fabric *fabric, uint32_t port)
{
	return !fabric->withdrawn[fabric->topology->ports.items[port].link];
}

static void measure_from(struct fabric *fabric, uint32_t origin)
{
	const struct topology *topology = fabric->topology;
	uint16_t *distance = fabric->distance[origin];
	uint32_t queue[FP_LAB_MAX_NODES] = { origin };

	memset(distance, 0xff, sizeof(fabric->distance[origin]));
	distance[origin] = 0;
	for (size_t head = 0, tail = is_switch(topology, origin); head < tail; head++)
		for_each_cabled_port(port, topology, queue[head]) {
			uint32_t far = port_peer_node(topology, port);

			if (is_switch(topology, far) && is_routed_over(fabric, port) &&
			    distance[far] == UNREACHABLE) {
				distance[far] = distance[queue[head]] + 1;
				queue[tail++] = far;
			}
		}
}

/* The ports of `node` that lead most directly to the switch `goal`. */
static size_t hops_toward(const struct fabric *fabric, uint32_t node, uint32_t goal,
			  struct next_hop hops[ROUTE_MAX_NEXT_HOPS])
{
	const uint16_t *distance = fabric->distance[goal];
	size_t count = 0;

	for_each_cabled_port(port, fabric->topology, node)
		if (count < ROUTE_MAX_NEXT_HOPS && is_routed_over(fabric, port) &&
		    distance[port_peer_node(fabric->topology, port)] < distance[node])
			hops[count++] = lab_next_hop(fabric->topology, port);
	return count;
}

static int add_routes(const struct topology *topology, uint32_t host_port,
		      const struct next_hop *hops, size_t count)
{
	const struct port_detail *detail = port_detail(topology, host_port);
	int err = 0;

	for (uint32_t i = 0; count && i < detail->address_count && !err; i++)
		err = route_add(&detail->addresses[i], addr_bits(&detail->addresses[i]), hops,
				count);
	return err;
}

/* Routes to every other host's ports, but for those reachable from the switch `skip_via`. */
static int route_to_hosts(const struct fabric *fabric, uint32_t node, uint32_t skip_via)
{
	const struct topology *topology = fabric->topology;
	struct next_hop hops[ROUTE_MAX_NEXT_HOPS];
	int err = 0;

	for (uint32_t port = 0; port < topology->ports.count && !err; port++) {
		uint32_t leaf;

		if (!port_is_host(topology, port) || !port_link(topology, port) ||
		    topology->ports.items[port].node == node)
			continue;
		leaf = port_peer_node(topology, port);
		hops[0] = lab_next_hop(topology, port_peer(topology, port));
		if (skip_via == NONE || fabric->distance[leaf][skip_via] == UNREACHABLE)
			err = add_routes(topology, port, hops,
					 leaf == node ? 1 : hops_toward(fabric, node, leaf, hops));
	}
	return err;
}

static int set_up_host(const struct fabric *fabric, uint32_t node)
{
	const struct topology *topology = fabric->topology;
	uint32_t first = next_cabled(topology, topology->nodes.items[node].first_port);
	struct next_hop gateway;
	int err = 0;

	if (first == NONE)
		return 0;
	gateway = lab_next_hop(topology, first);
	for (int ipv4 = 0; ipv4 < 2 && !err; ipv4++)
		err = route_add(port_address(topology, first, ipv4), 0, &gateway, 1);
	return err ? err : route_to_hosts(fabric, node, port_peer_node(topology, first));
}

/* End.X takes no link-local neighbour, so the far port gets a name of wider scope. */
static int add_linux_sid(const struct fabric *fabric, uint32_t node, const struct sid *sid,
			 enum fp_lab_action action, const struct next_hop *hops, size_t count)
{
	const struct topology *topology = fabric->topology;
	uint32_t port = next_cabled(topology, topology->nodes.items[node].first_port);
	struct local_sid local = { action, sid->addr, sid->len, topology->block_bits };
	int err = 0;

	if (action == FP_LAB_FORWARD)
		return route_add(&sid->addr, sid->len, hops, count);
	if (port == NONE)
		return 0;
	local.ifindex = lab_ifindex(topology, port);
	if (action == FP_LAB_UA) {
		local.neighbour = hops->gateway;
		local.neighbour.bytes[0] = 0xfd;
		err = route_add(&local.neighbour, 128, hops, 1);
	}
	return err ? err : seg6_add(&local);
}

static int add_sid(const struct fabric *fabric, uint32_t node, const struct sid *sid,
		   enum fp_lab_action action, const struct next_hop *hops, size_t count)
{
	struct fp_lab_sid entry = {
		.action = action,
		.block_bytes = fabric->topology->block_bits / 8,
		.usid_bytes = (sid->len - fabric->topology->block_bits) / 8,
		.usd = fabric->topology->nodes.items[node].usd,
		.next_hops = MIN(count, FP_LAB_MAX_NEXT_HOPS),
	};

	if (!sid->len || (hops && !count))
		return 0;
	if (fabric->linux_switches)
		return add_linux_sid(fabric, node, sid, action, hops, count);
	for (size_t i = 0; i < entry.next_hops; i++)
		entry.ifindexes[i] = hops[i].ifindex;
	return lab_switch_add_sid(fabric->tables, node, &sid->addr, sid->len, &entry);
}

static int program_port(const struct fabric *fabric, uint32_t node, uint32_t port)
{
	const struct topology *topology = fabric->topology;
	const struct sid *adjacency = &port_detail(topology, port)->sid;
	struct next_hop hop = lab_next_hop(topology, port);
	uint32_t peer = port_peer(topology, port);
	struct fp_lab_port entry = { .node = node, .faces_host = port_is_host(topology, peer) };
	int err;

	lab_mac(topology, port, entry.mac);
	lab_mac(topology, peer, entry.peer_mac);
	err = fabric->linux_switches ?
		      0 :
		      lab_switch_add_port(fabric->tables, hop.ifindex, &entry,
					  entry.faces_host || port_detail(topology, port)->ifindex);
	if (!err && adjacency->len)
		err = add_sid(fabric, node, adjacency, FP_LAB_UA, &hop, 1);
	else if (!err && port_is_host(topology, peer) && !fabric->for_generic_xdp)
		err = add_sid(fabric, node, &port_detail(topology, peer)->sid, FP_LAB_FORWARD, &hop,
			      1);
	return err;
}

static int route_to_switches(const struct fabric *fabric, uint32_t node)
{
	const struct topology *topology = fabric->topology;
	struct next_hop hops[ROUTE_MAX_NEXT_HOPS];
	int err = 0;

	for (uint32_t other = 0; other < topology->nodes.count && !err; other++)
		if (other != node && is_switch(topology, other))
			err = add_sid(fabric, node, &topology->nodes.items[other].sid,
				      FP_LAB_FORWARD, hops, hops_toward(fabric, node, other, hops));
	return err;
}

static int program_switch(const struct fabric *fabric, uint32_t node)
{
	const struct topology *topology = fabric->topology;
	const struct topo_node *self = &topology->nodes.items[node];
	int err;

	if (!is_switch(topology, node))
		return 0;
	err = add_sid(fabric, node, &self->sid, FP_LAB_UN, NULL, 0);
	if (!err)
		err = add_sid(fabric, node, &self->decap_sid, FP_LAB_UDT6, NULL, 0);
	for_each_cabled_port(port, topology, node)
		err = err ? err : program_port(fabric, node, port);
	return err ? err : route_to_switches(fabric, node);
}

static int set_up_switch(const struct fabric *fabric, uint32_t node)
{
	const struct topology *topology = fabric->topology;
	int err = 0;

	for_each_cabled_port(port, topology, node) {
		uint32_t peer = port_peer(topology, port);
		const struct sid *beyond = &port_detail(topology, peer)->sid;
		struct next_hop hop = lab_next_hop(topology, port);
		uint8_t mac[FP_MAC_LEN];
		struct link link;

		lab_mac(topology, peer, mac);
		if (!err)
			err = neighbour_add(&hop, mac);
		if (!err && port_is_host(topology, peer) && !link_by_index(hop.ifindex, &link))
			err = link_enable_gro(link.name);
		if (!err && port_is_host(topology, peer) && beyond->len)
			err = route_add(&beyond->addr, beyond->len, &hop, 1);
	}
	return err ? err : route_to_hosts(fabric, node, NONE);
}

static int bring_up(const struct fabric *fabric, uint32_t node)
{
	const union fp_addr *agent = &fabric->topology->nodes.items[node].agent;
	int err = addr_is_zero(agent) ? 0 : address_add(1, agent, addr_bits(agent));

	for_each_cabled_port(port, fabric->topology, node) {
		union fp_addr own =
			lab_next_hop(fabric->topology, port_peer(fabric->topology, port)).gateway;
		const struct port_detail *detail = port_detail(fabric->topology, port);
		uint32_t ifindex = lab_ifindex(fabric->topology, port);
		struct link link;

		if (!err && !link_by_index(ifindex, &link))
			err = link_disable_tx_checksums(link.name);
		if (!err)
			err = link_set_up(ifindex);
		if (!err)
			err = address_add(ifindex, &own, 64);
		for (uint32_t i = 0; i < detail->address_count && !err; i++)
			err = address_add(ifindex, &detail->addresses[i],
					  addr_bits(&detail->addresses[i]));
	}
	return err;
}

static int set_up_node(const struct fabric *fabric, uint32_t node)
{
	return is_switch(fabric->topology, node) ? set_up_switch(fabric, node) :
						   set_up_host(fabric, node);
}

static int in_each_node(struct lab *lab, const struct fabric *fabric,
			int (*step)(const struct fabric *, uint32_t))
{
	int err = 0;

	for (uint32_t node = 0; node < lab->topology->nodes.count && !err; node++) {
		NETNS_VISIT int home = netns_enter(lab_netns(lab, node));

		err = home < 0 ? home : step(fabric, node);
	}
	return err;
}

static int set_up_routes(struct lab *lab, struct fabric *fabric)
{
	int err;

	fabric->topology = lab->topology;
	for (uint32_t node = 0; node < lab->topology->nodes.count; node++)
		measure_from(fabric, node);
	err = in_each_node(lab, fabric, bring_up);
	return err ? err : in_each_node(lab, fabric, set_up_node);
}

static int reroute_hosts(const struct fabric *fabric, uint32_t node)
{
	return is_switch(fabric->topology, node) ? route_to_hosts(fabric, node, NONE) : 0;
}

int lab_reroute(struct lab *lab, struct lab_switch *tables, bool hosts_too)
{
	AUTO_FREE struct fabric *fabric = xcalloc(1, sizeof(*fabric));
	const struct topology *topology = lab->topology;
	int err = 0;

	fabric->topology = topology;
	fabric->tables = tables;
	for (uint32_t link = 0; link < topology->links.count; link++)
		fabric->withdrawn[link] = lab_switch_port_is_withdrawn(
			tables, lab_ifindex(topology, topology->links.items[link].ends[0]));
	for (uint32_t node = 0; node < topology->nodes.count; node++)
		measure_from(fabric, node);
	for (uint32_t node = 0; node < topology->nodes.count && !err; node++)
		if (is_switch(topology, node))
			err = route_to_switches(fabric, node);
	return err || !hosts_too ? err : in_each_node(lab, fabric, reroute_hosts);
}

int lab_restore_routes(struct lab *lab, bool linux_switches)
{
	AUTO_FREE struct fabric *fabric = xcalloc(1, sizeof(*fabric));
	int err = set_up_routes(lab, fabric);

	fabric->linux_switches = linux_switches;
	return err || !linux_switches ? err : in_each_node(lab, fabric, program_switch);
}

int lab_set_up_forwarding(struct lab *lab, const struct lab_options *options)
{
	AUTO_FREE struct fabric *fabric = xcalloc(1, sizeof(*fabric));
	int err;

	if (options->linux_switches)
		return lab_restore_routes(lab, true);
	fabric->for_generic_xdp = options->settings.mode == FP_HOOK_GENERIC;
	err = set_up_routes(lab, fabric);
	if (!err)
		err = lab_switch_create(lab_path(lab, "bpf"), &fabric->tables);
	if (!err)
		err = in_each_node(lab, fabric, program_switch);
	lab_switch_close(&fabric->tables);
	return err;
}
