// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "loader/attach/gateway.h"

#include <linux/filter.h>
#include <linux/if_packet.h>
#include <netinet/icmp6.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>

#include "loader/base/clock.h"
#include "loader/net/netlink.h"
#include "loader/net/route.h"
#include "maps/wire.h"

#define ASK_ROUNDS 4
#define ROUND_NS (250 * FP_NS_PER_MS)
#define RECHECK_NS (50 * FP_NS_PER_MS)
/* How long to listen after the last answer, in case a second router shares a link. */
#define LINGER_NS (10 * FP_NS_PER_MS)

/* Sources of the leaf's address, most trusted first. Any forwarding host answers the echo. */
enum source {
	SOURCE_ROUTE, /* the next hop toward the port's peers */
	SOURCE_ADVERTISEMENT,
	SOURCE_ROUTER_ENTRY,
	SOURCE_ECHO,
	SOURCE_STALE_ROUTER_ENTRY, /* probes bypass neighbour discovery, so it may be years old */
	SOURCE_ANY_ENTRY,
	SOURCES,
};

struct candidate {
	uint8_t mac[FP_MAC_LEN];
	bool found;
	bool ambiguous; /* the source has given several addresses */
};

struct search {
	const struct port_request *ports;
	size_t count;
	bool recheck; /* ask on ports that have a gateway too, and only once */
	struct candidate candidates[FP_MAX_PORTS][SOURCES];
};

static void note_candidate(struct search *search, int ifindex, enum source source,
			   const uint8_t *mac)
{
	for (size_t i = 0; i < search->count; i++) {
		struct candidate *candidate = &search->candidates[i][source];

		if ((int)search->ports[i].link.ifindex != ifindex &&
		    (int)search->ports[i].link.bond != ifindex)
			continue;
		if (!TAKE(candidate->found, true))
			memcpy(candidate->mac, mac, FP_MAC_LEN);
		candidate->ambiguous |= memcmp(candidate->mac, mac, FP_MAC_LEN) != 0;
	}
}

/* Returns the address from the most trusted unambiguous source up to `weakest`, or NULL. */
static const uint8_t *best_candidate(const struct search *search, size_t port, enum source weakest)
{
	for (enum source source = 0; source <= weakest; source++)
		if (search->candidates[port][source].found &&
		    !search->candidates[port][source].ambiguous)
			return search->candidates[port][source].mac;
	return NULL;
}

static bool worth_asking(const struct search *search, size_t index)
{
	const struct port_request *port = &search->ports[index];

	return port->probes && (search->recheck || !port->has_gateway) && port->link.carrier &&
	       !best_candidate(search, index, SOURCE_ECHO);
}

static bool any_worth_asking(const struct search *search)
{
	for (size_t i = 0; i < search->count; i++)
		if (worth_asking(search, i))
			return true;
	return false;
}

static int on_neighbour(const struct nlmsghdr *message, void *search)
{
	const struct ndmsg *entry = mnl_nlmsg_get_payload(message);
	const uint8_t *mac = netlink_attribute(message, sizeof(*entry), NDA_LLADDR, FP_MAC_LEN);

	if (!mac || mac[0] & 1 || entry->ndm_state & (NUD_FAILED | NUD_INCOMPLETE | NUD_NOARP))
		return MNL_CB_OK;
	if (entry->ndm_flags & NTF_ROUTER)
		note_candidate(search, entry->ndm_ifindex,
			       entry->ndm_state & (NUD_REACHABLE | NUD_PERMANENT) ?
				       SOURCE_ROUTER_ENTRY :
				       SOURCE_STALE_ROUTER_ENTRY,
			       mac);
	note_candidate(search, entry->ndm_ifindex, SOURCE_ANY_ENTRY, mac);
	return MNL_CB_OK;
}

/*
 * Routes also serve a fabric without IPv6. A port has one gateway, so a peer on the link can be the
 * gateway only if it is the port's only peer.
 */
bool gateway_route(const struct port_request *port, struct route *route)
{
	if (addr_is_zero(&port->peer) ||
	    route_find(&port->peer, link_routed_ifindex(&port->link), route))
		return false;
	if (addr_is_zero(&route->hop.gateway) && !port->several_peers)
		route->hop.gateway = port->peer;
	return !addr_is_zero(&route->hop.gateway);
}

static void follow_route(struct search *search, size_t index)
{
	const struct port_request *port = &search->ports[index];
	uint8_t mac[FP_MAC_LEN];
	struct route route;

	if (gateway_route(port, &route) && !neighbour_resolve(&route.hop, mac))
		note_candidate(search, (int)port->link.ifindex, SOURCE_ROUTE, mac);
}

static void ask(int icmp, uint32_t ifindex)
{
	static const uint8_t types[] = { ND_ROUTER_SOLICIT, ICMP6_ECHO_REQUEST };
	struct sockaddr_in6 all_routers = {
		.sin6_family = AF_INET6,
		.sin6_addr.s6_addr = { 0xff, 0x02, [15] = 2 },
		.sin6_scope_id = ifindex,
	};

	for (size_t i = 0; i < ARRAY_SIZE(types); i++) {
		struct icmp6_hdr message = { .icmp6_type = types[i] };

		sendto(icmp, &message, sizeof(message), MSG_DONTWAIT, (void *)&all_routers,
		       sizeof(all_routers));
	}
}

/* Only a packet socket gives the sender's MAC address. The filter takes link-local ICMPv6. */
static int open_listener(void)
{
	struct sock_filter code[] = {
		BPF_STMT(BPF_LD | BPF_B | BPF_ABS, offsetof(struct fp_ipv6, next)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, FP_PROTO_ICMPV6, 0, 3),
		BPF_STMT(BPF_LD | BPF_H | BPF_ABS, offsetof(struct fp_ipv6, src)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, 0xfe80, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, sizeof(struct fp_ipv6) + 1),
		BPF_STMT(BPF_RET | BPF_K, 0),
	};
	struct sock_fprog filter = { ARRAY_SIZE(code), code };
	struct sockaddr_ll any = { .sll_family = AF_PACKET, .sll_protocol = htons(FP_ETH_IPV6) };
	AUTO_CLOSE int fd = socket(AF_PACKET, SOCK_DGRAM | SOCK_CLOEXEC, 0);

	if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_ATTACH_FILTER, &filter, sizeof(filter)) ||
	    bind(fd, (void *)&any, sizeof(any)))
		return -1;
	return TAKE(fd, -1);
}

static void listen_until(struct search *search, int listener, uint64_t deadline_ns)
{
	for (uint64_t now_ns; (now_ns = monotonic_ns()) < deadline_ns;) {
		struct pollfd waiting = { .fd = listener, .events = POLLIN };
		uint8_t packet[sizeof(struct fp_ipv6) + 1];
		struct sockaddr_ll from = {};
		socklen_t from_len = sizeof(from);

		if (poll(&waiting, 1, (int)DIV_ROUND_UP(deadline_ns - now_ns, FP_NS_PER_MS)) <= 0 ||
		    recvfrom(listener, packet, sizeof(packet), MSG_DONTWAIT, (void *)&from,
			     &from_len) != sizeof(packet) ||
		    from.sll_pkttype == PACKET_LOOPBACK)
			continue;
		if (packet[sizeof(struct fp_ipv6)] == ND_ROUTER_ADVERT)
			note_candidate(search, from.sll_ifindex, SOURCE_ADVERTISEMENT,
				       from.sll_addr);
		if (packet[sizeof(struct fp_ipv6)] == ICMP6_ECHO_REPLY)
			note_candidate(search, from.sll_ifindex, SOURCE_ECHO, from.sll_addr);
		if (!any_worth_asking(search))
			deadline_ns = MIN(deadline_ns, monotonic_ns() + LINGER_NS);
	}
}

static void ask_the_links(struct search *search)
{
	AUTO_CLOSE int icmp = socket(AF_INET6, SOCK_RAW | SOCK_CLOEXEC, IPPROTO_ICMPV6);
	AUTO_CLOSE int listener = open_listener();
	int hops = 255, loop = 0;

	/* Without IPv6 these fail, and only routes can tell. */
	setsockopt(icmp, IPPROTO_IPV6, IPV6_MULTICAST_HOPS, &hops, sizeof(hops));
	setsockopt(icmp, IPPROTO_IPV6, IPV6_MULTICAST_LOOP, &loop, sizeof(loop));
	for (int round = 0; round < (search->recheck ? 1 : ASK_ROUNDS) && any_worth_asking(search);
	     round++) {
		for (size_t i = 0; i < search->count; i++)
			if (worth_asking(search, i))
				ask(icmp, link_routed_ifindex(&search->ports[i].link));
		listen_until(search, listener,
			     monotonic_ns() + (search->recheck ? RECHECK_NS : ROUND_NS));
		for (size_t i = 0; i < search->count; i++)
			follow_route(search, i);
	}
}

void gateways_find(struct port_request *ports, size_t count)
{
	struct search search = { .ports = ports, .count = count };
	struct netlink_request request;

	netlink_begin(&request, RTM_GETNEIGH, NLM_F_DUMP, sizeof(struct ndmsg));
	netlink_send(&request, on_neighbour, &search);
	for (size_t i = 0; i < count; i++)
		follow_route(&search, i);
	if (any_worth_asking(&search))
		ask_the_links(&search);

	for (size_t i = 0; i < count; i++) {
		const uint8_t *mac = best_candidate(&search, i, SOURCE_ANY_ENTRY);

		ports[i].gateway_is_fixed = ports[i].has_gateway;
		if (mac && !ports[i].has_gateway) {
			memcpy(ports[i].gateway_mac, mac, FP_MAC_LEN);
			ports[i].has_gateway = true;
		}
	}
}

void routers_ask(struct port_request *ports, size_t count)
{
	struct search search = { .ports = ports, .count = count, .recheck = true };

	if (any_worth_asking(&search))
		ask_the_links(&search);
	for (size_t i = 0; i < count; i++) {
		const uint8_t *mac = best_candidate(&search, i, SOURCE_ECHO);

		if (mac)
			memcpy(ports[i].router_mac, mac, FP_MAC_LEN);
	}
}
