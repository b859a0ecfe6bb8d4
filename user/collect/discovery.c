// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/collect/discovery.h"

#include <ifaddrs.h>
#include <net/if.h>
#include <netinet/in.h>
#include <string.h>

#include "loader/base/clock.h"
#include "loader/net/link.h"
#include "loader/net/lldp_socket.h"
#include "loader/net/route.h"
#include "user/collect/lldp.h"
#include "user/collect/rdma_device.h"
#include "user/lib/units.h"

#define RESOLVE_ROUNDS 20
#define RESOLVE_ROUND_NS (25 * FP_NS_PER_MS)

static void interfaces_free(struct ifaddrs **list)
{
	if (*list)
		freeifaddrs(*list);
}

/* An address with a label, such as eth1:0, is its interface's. */
static bool is_of(const struct ifaddrs *entry, const char *name)
{
	return strcspn(entry->ifa_name, ":") == strlen(name) &&
	       !strncmp(entry->ifa_name, name, strlen(name));
}

static int count_bits(const uint8_t *mask, size_t len)
{
	int bits = 0;

	while (len--)
		bits += __builtin_popcount(mask[len]);
	return bits;
}

/* Returns "address/length", or NULL for anything that is not routed. */
static const char *address_text(const struct ifaddrs *entry, struct arena *arena)
{
	int family = entry->ifa_addr && entry->ifa_netmask ? entry->ifa_addr->sa_family : AF_UNSPEC;
	const struct sockaddr_in6 *ipv6 = (const void *)entry->ifa_addr;
	const struct sockaddr_in *ipv4 = (const void *)entry->ifa_addr;
	union fp_addr address;
	const void *mask;

	if (family == AF_INET) {
		address = addr_from_ipv4(&ipv4->sin_addr);
		mask = &((const struct sockaddr_in *)entry->ifa_netmask)->sin_addr;
	} else if (family == AF_INET6) {
		memcpy(&address, &ipv6->sin6_addr, sizeof(address));
		mask = &((const struct sockaddr_in6 *)entry->ifa_netmask)->sin6_addr;
	} else {
		return NULL;
	}
	if (addr_is_link_local(&address))
		return NULL;
	return arena_printf(arena, "%s/%d", format_address(&address).text,
			    count_bits(mask, addr_bits(&address) / 8));
}

static int add_port(struct discovery *discovery, const struct ifaddrs *interfaces, const char *name)
{
	struct discovered_port port = { .name = arena_strdup(&discovery->arena, name) };
	struct link link;

	vec_for_each(known, &discovery->ports)
		if (!strcmp(known->name, name))
			return 0;
	if (link_by_name(name, &link) || !link.ethernet)
		return -ENODEV;
	for (const struct ifaddrs *entry = interfaces; entry; entry = entry->ifa_next) {
		const char *text =
			is_of(entry, name) ? address_text(entry, &discovery->arena) : NULL;

		if (text && port.address_count < DISCOVERY_MAX_ADDRESSES)
			port.addresses[port.address_count++] = text;
	}
	if (!port.address_count)
		return -EADDRNOTAVAIL;
	port.ifindex = link.ifindex;
	port.speed_bps = link_speed_bps(name);
	vec_push(&discovery->ports, port);
	return 0;
}

static int add_named_ports(const struct discovery_request *request,
			   const struct ifaddrs *interfaces, struct discovery *discovery)
{
	for (size_t i = 0; i < request->device_count; i++) {
		const char *name = request->devices[i];
		int err = add_port(discovery, interfaces, name);

		if (err == -ENODEV)
			return fail_system(
				err, "there is no Ethernet interface %s in this network namespace",
				name);
		if (err)
			return fail_system(err, "%s has no address to probe from", name);
	}
	return 0;
}

static void add_roce_ports(const struct discovery_request *request,
			   const struct ifaddrs *interfaces, struct discovery *discovery)
{
	CLEANUP(rdma_ports_free) struct rdma_ports rdma = {};

	rdma_ports_list(request->rdma_root, &rdma);
	vec_for_each(port, &rdma.list)
		if (port->roce && port->interface)
			add_port(discovery, interfaces, port->interface);
}

static bool is_for_containers(const char *name)
{
	static const char *const prefixes[] = {
		"docker", "virbr", "cni", "br-", "flannel", "cali"
	};

	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++)
		if (!strncmp(name, prefixes[i], strlen(prefixes[i])))
			return true;
	return false;
}

/* A management port may well speak RoCE too, and is slower than those of the fabric. */
static void keep_fastest(struct discovery *discovery)
{
	uint64_t fastest_bps = 0;
	size_t kept = 0;

	vec_for_each(port, &discovery->ports)
		fastest_bps = MAX(fastest_bps, port->speed_bps);
	vec_for_each(port, &discovery->ports)
		if (!port->speed_bps || port->speed_bps == fastest_bps)
			discovery->ports.items[kept++] = *port;
		else
			notice("%s is left out, as it is slower than the other ports; --dev names the ports to take",
			       port->name);
	discovery->ports.count = kept;
}

static int guess_ports(const struct discovery_request *request, const struct ifaddrs *interfaces,
		       struct discovery *discovery)
{
	bool has_roce;

	add_roce_ports(request, interfaces, discovery);
	has_roce = discovery->ports.count;
	for (const struct ifaddrs *entry = interfaces; entry && !has_roce; entry = entry->ifa_next)
		if (entry->ifa_flags & IFF_UP && !strchr(entry->ifa_name, ':') &&
		    !is_for_containers(entry->ifa_name))
			add_port(discovery, interfaces, entry->ifa_name);
	keep_fastest(discovery);
	if (!discovery->ports.count)
		return fail_system(-ENODEV,
				   "this host has no Ethernet port that is up and has an address");
	return 0;
}

static void find_gateways(struct discovery *discovery)
{
	bool waiting = true;

	vec_for_each(port, &discovery->ports)
		route_gateway_of(port->ifindex, &port->gateway);
	for (int round = 0; round < RESOLVE_ROUNDS && waiting; round++) {
		if (round)
			sleep_ns(RESOLVE_ROUND_NS);
		waiting = false;
		vec_for_each(port, &discovery->ports) {
			struct next_hop hop = { .ifindex = port->ifindex,
						.gateway = port->gateway };

			if (addr_is_zero(&port->gateway) || port->has_gateway_mac)
				continue;
			port->has_gateway_mac = !neighbour_resolve(&hop, port->gateway_mac);
			waiting |= !port->has_gateway_mac;
		}
	}
}

static bool lacks_a_neighbour(const struct discovery *discovery)
{
	vec_for_each(port, &discovery->ports)
		if (!port->neighbour.node)
			return true;
	return false;
}

static void hear_neighbours(struct discovery *discovery, uint64_t wait_ns)
{
	uint64_t deadline_ns = monotonic_ns() + wait_ns;
	AUTO_CLOSE int fd = lldp_socket_open();
	uint8_t frame[LLDP_MAX_FRAME];
	uint32_t ifindex;
	size_t len;

	if (fd < 0) {
		notice("cannot listen for LLDP (%s), so leaves are told by their gateways; run as root",
		       strerror(-fd));
		return;
	}
	vec_for_each(port, &discovery->ports)
		lldp_socket_join(fd, port->ifindex);
	while (lacks_a_neighbour(discovery) &&
	       (len = lldp_socket_receive(fd, deadline_ns, frame, sizeof(frame), &ifindex)))
		vec_for_each(port, &discovery->ports) {
			struct neighbour heard;

			if (port->ifindex == ifindex && !port->neighbour.node &&
			    lldp_parse(frame, len, &discovery->arena, &heard))
				port->neighbour = heard;
		}
}

static int by_name(const void *first, const void *second)
{
	const struct discovered_port *a = first, *b = second;

	return strverscmp(a->name, b->name);
}

int discovery_collect(const struct discovery_request *request, struct discovery *discovery)
{
	CLEANUP(interfaces_free) struct ifaddrs *interfaces = NULL;
	int err;

	if (getifaddrs(&interfaces))
		return fail_errno("cannot list this host's interfaces");
	err = (request->device_count ? add_named_ports : guess_ports)(request, interfaces,
								      discovery);
	if (err)
		return err;
	vec_sort(&discovery->ports, by_name);
	if (request->lldp_wait_ns)
		hear_neighbours(discovery, request->lldp_wait_ns);
	find_gateways(discovery);
	return 0;
}
