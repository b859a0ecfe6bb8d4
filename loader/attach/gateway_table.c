// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "loader/attach/gateway_table.h"

#include <net/if_arp.h>
#include <netinet/icmp6.h>

#include "loader/attach/gateway.h"
#include "loader/base/checksum.h"
#include "loader/net/route.h"

#define MIN_FRAME_LEN 60

static bool is_link_local(const union fp_addr *addr)
{
	return addr->bytes[0] == 0xfe && addr->bytes[1] == 0x80;
}

/* A port that has not had carrier yet has no address. Then this is the one that it usually gets. */
static union fp_addr link_local_address(const struct link *link)
{
	const uint8_t *mac = link->mac;
	union fp_addr address = { .bytes = { 0xfe, 0x80, [8] = mac[0] ^ 2, mac[1], mac[2], 0xff,
					     0xfe, mac[3], mac[4], mac[5] } };
	AUTO_FREE union fp_addr *assigned = NULL;
	size_t count = 0;

	if (addresses_list(link_routed_ifindex(link), &assigned, &count))
		error_clear();
	for (size_t i = 0; i < count; i++)
		if (is_link_local(&assigned[i]))
			return assigned[i];
	return address;
}

/* Starts a frame, and returns where its payload goes. */
static uint8_t *put_ethernet(struct fp_gateway_query *query, const struct link *link,
			     const uint8_t *to, uint16_t type, size_t payload_len)
{
	struct fp_eth eth = { .type = htons(type) };

	memcpy(eth.dst, to, FP_MAC_LEN);
	memcpy(eth.src, link->mac, FP_MAC_LEN);
	query->len = MAX(sizeof(eth) + payload_len, MIN_FRAME_LEN);
	return mempcpy(query->frame, &eth, sizeof(eth));
}

static void put_to_all_routers(struct fp_gateway_query *query, const struct link *link,
			       const union fp_addr *source, struct icmp6_hdr *message, size_t len)
{
	static const uint8_t group_mac[FP_MAC_LEN] = { 0x33, 0x33, 0, 0, 0, 2 };
	static const union fp_addr group = { .bytes = { 0xff, 0x02, [15] = 2 } };
	uint16_t pseudo_header[] = { htons(len), htons(FP_PROTO_ICMPV6) };
	struct fp_ipv6 ip = {
		.version_class_label = htonl(6U << 28),
		.payload_length = htons(len),
		.next = FP_PROTO_ICMPV6,
		.hop_limit = 255,
		.src = { source->words[0], source->words[1] },
		.dst = { group.words[0], group.words[1] },
	};
	uint16_t sum = checksum_add(0, pseudo_header, sizeof(pseudo_header));
	uint8_t *at = put_ethernet(query, link, group_mac, FP_ETH_IPV6, sizeof(ip) + len);

	sum = checksum_add(sum, source, sizeof(*source));
	sum = checksum_add(sum, &group, sizeof(group));
	message->icmp6_cksum = ~checksum_add(sum, message, len);
	memcpy(mempcpy(at, &ip, sizeof(ip)), message, len);
}

/* The solicitation tells the leaf our MAC address, so it can answer the echo without asking. */
static void put_ipv6_queries(struct fp_gateway *gateway, const struct link *link)
{
	struct {
		struct icmp6_hdr header;
		struct nd_opt_hdr option;
		uint8_t mac[FP_MAC_LEN];
	} solicitation = { { .icmp6_type = ND_ROUTER_SOLICIT }, { ND_OPT_SOURCE_LINKADDR, 1 } };
	struct icmp6_hdr echo = { .icmp6_type = ICMP6_ECHO_REQUEST,
				  .icmp6_id = htons(FP_GATEWAY_ECHO_ID) };
	union fp_addr source = link_local_address(link);

	memcpy(solicitation.mac, link->mac, FP_MAC_LEN);
	put_to_all_routers(&gateway->queries[0], link, &source, &solicitation.header,
			   sizeof(solicitation));
	put_to_all_routers(&gateway->queries[1], link, &source, &echo, sizeof(echo));
}

static void put_arp_query(struct fp_gateway *gateway, const struct port_request *port)
{
	static const uint8_t broadcast[FP_MAC_LEN] = { 0xff, 0xff, 0xff, 0xff, 0xff, 0xff };
	struct fp_arp arp = {
		.hardware = htons(ARPHRD_ETHER),
		.protocol = htons(FP_ETH_IPV4),
		.hardware_len = FP_MAC_LEN,
		.protocol_len = sizeof(arp.sender),
		.operation = htons(ARPOP_REQUEST),
	};
	struct route route;

	if (!gateway_route(port, &route) || !addr_is_ipv4(&route.hop.gateway))
		return;
	memcpy(arp.sender_mac, port->link.mac, FP_MAC_LEN);
	memcpy(&arp.sender, route.source.bytes + 12, sizeof(arp.sender));
	memcpy(&arp.target, route.hop.gateway.bytes + 12, sizeof(arp.target));
	memcpy(put_ethernet(&gateway->queries[2], &port->link, broadcast, FP_ETH_ARP, sizeof(arp)),
	       &arp, sizeof(arp));
	gateway->next_hop_ipv4 = arp.target;
}

static void write_gateway(struct fp_maps *maps, size_t index, const struct port_request *wanted)
{
	const struct fp_port_state *state = &maps->pacer->ports[index];
	const struct fp_port *port = &maps->config->ports[index];
	struct fp_gateway *gateway = &maps->gateways->ports[index];

	gateway->fixed = wanted->gateway_is_fixed;
	memcpy(gateway->known_mac, port->gateway_mac, FP_MAC_LEN);
	memcpy(gateway->known_router_mac, port->router_mac, FP_MAC_LEN);
	gateway->heard_tick = state->heard_tick;
	gateway->attempts_when_heard =
		state->results[FP_SEND_OK] + state->results[FP_SEND_NO_GATEWAY];
	put_ipv6_queries(gateway, &wanted->link);
	put_arp_query(gateway, wanted);
}

void gateway_table_write(struct instance *instance, const struct request *request)
{
	const struct fp_port *ports = instance->maps.config->ports;

	memset(instance->maps.gateways, 0, sizeof(*instance->maps.gateways));
	for (size_t i = 0; i < request->port_count; i++)
		for (size_t index = 0; index < FP_MAX_PORTS && request->ports[i].probes; index++)
			if (ports[index].ifindex &&
			    !strcmp(ports[index].name, request->ports[i].link.name))
				write_gateway(&instance->maps, index, &request->ports[i]);
}
