// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "loader/net/route.h"

#include <sys/socket.h>

#include "loader/net/netlink.h"

static uint8_t family_of(const union fp_addr *addr)
{
	return addr_is_ipv4(addr) ? AF_INET : AF_INET6;
}

static void put_address(struct nlmsghdr *message, uint16_t type, const union fp_addr *addr)
{
	size_t skip = addr_is_ipv4(addr) ? 12 : 0;

	mnl_attr_put(message, type, sizeof(*addr) - skip, addr->bytes + skip);
}

static int create(struct netlink_request *request, const char *what)
{
	int err;

	request->message->nlmsg_flags |= NLM_F_CREATE | NLM_F_REPLACE;
	err = netlink_send(request, NULL, NULL);
	return err ? fail_system(err, "cannot add %s: %s", what, netlink_why(err)) : 0;
}

int address_add(uint32_t ifindex, const union fp_addr *addr, uint8_t prefix_len)
{
	struct netlink_request request;
	struct ifaddrmsg *header = netlink_begin(&request, RTM_NEWADDR, 0, sizeof(*header));

	header->ifa_family = family_of(addr);
	header->ifa_prefixlen = prefix_len;
	header->ifa_flags = IFA_F_NODAD;
	header->ifa_index = ifindex;
	put_address(request.message, IFA_LOCAL, addr);
	return create(&request, "an address");
}

static void put_next_hop(struct nlmsghdr *message, uint8_t family, const struct next_hop *hop)
{
	struct rtnexthop *header = mnl_nlmsg_put_extra_header(message, sizeof(*header));
	struct {
		uint16_t family;
		uint8_t bytes[16];
	} via = { .family = AF_INET6 };

	header->rtnh_ifindex = (int)hop->ifindex;
	memcpy(via.bytes, hop->gateway.bytes, sizeof(via.bytes));
	if (family == AF_INET)
		mnl_attr_put(message, RTA_VIA, sizeof(via), &via);
	else
		put_address(message, RTA_GATEWAY, &hop->gateway);
	header->rtnh_len = (char *)mnl_nlmsg_get_payload_tail(message) - (char *)header;
}

void route_begin(struct netlink_request *request, const union fp_addr *to, uint8_t bits)
{
	struct rtmsg *header =
		netlink_begin(request, RTM_NEWROUTE, NLM_F_CREATE | NLM_F_REPLACE, sizeof(*header));

	header->rtm_family = family_of(to);
	header->rtm_dst_len = bits;
	header->rtm_table = RT_TABLE_MAIN;
	header->rtm_protocol = RTPROT_STATIC;
	header->rtm_type = RTN_UNICAST;
	if (bits)
		put_address(request->message, RTA_DST, to);
}

int route_add(const union fp_addr *to, uint8_t bits, const struct next_hop *hops, size_t count)
{
	struct netlink_request request;
	struct nlattr *multipath;

	route_begin(&request, to, bits);
	if (count == 1 && addr_is_zero(&hops->gateway)) {
		mnl_attr_put_u32(request.message, RTA_OIF, hops->ifindex);
		return create(&request, "a route");
	}
	multipath = mnl_attr_nest_start(request.message, RTA_MULTIPATH);
	for (size_t i = 0; i < MIN(count, ROUTE_MAX_NEXT_HOPS); i++)
		put_next_hop(request.message, family_of(to), &hops[i]);
	mnl_attr_nest_end(request.message, multipath);
	return create(&request, "a route");
}

static void take_address(int family, const void *bytes, union fp_addr *addr)
{
	if (bytes && family == AF_INET)
		*addr = addr_from_ipv4(bytes);
	else if (bytes)
		memcpy(addr, bytes, sizeof(*addr));
}

static const void *find_address(const struct nlmsghdr *message, size_t header_size, int family,
				uint16_t type)
{
	return netlink_attribute(message, header_size, type, family == AF_INET ? 4 : 16);
}

struct address_list {
	uint32_t ifindex;
	union fp_addr *items;
	size_t count;
};

static int on_address(const struct nlmsghdr *message, void *context)
{
	const struct ifaddrmsg *header = mnl_nlmsg_get_payload(message);
	const void *local = find_address(message, sizeof(*header), header->ifa_family, IFA_LOCAL);
	struct address_list *list = context;

	if (!local)
		local = find_address(message, sizeof(*header), header->ifa_family, IFA_ADDRESS);
	if (!local || header->ifa_scope == RT_SCOPE_HOST ||
	    (list->ifindex && header->ifa_index != list->ifindex) ||
	    (header->ifa_family != AF_INET && header->ifa_family != AF_INET6))
		return MNL_CB_OK;
	list->items = xrealloc(list->items, list->count + 1, sizeof(*list->items));
	take_address(header->ifa_family, local, &list->items[list->count++]);
	return MNL_CB_OK;
}

int addresses_list(uint32_t ifindex, union fp_addr **addresses, size_t *count)
{
	struct address_list list = { ifindex };
	struct netlink_request request;
	int err;

	netlink_begin(&request, RTM_GETADDR, NLM_F_DUMP, sizeof(struct ifaddrmsg));
	err = netlink_send(&request, on_address, &list);
	*addresses = list.items;
	*count = list.count;
	return err ? fail_system(err, "cannot list this host's addresses: %s", netlink_why(err)) :
		     0;
}

struct raising {
	uint32_t ifindex;
	uint32_t centiseconds;
	bool found;
};

static int on_link_local(const struct nlmsghdr *message, void *context)
{
	const struct ifaddrmsg *header = mnl_nlmsg_get_payload(message);
	const uint8_t *maker = netlink_attribute(message, sizeof(*header), IFA_PROTO, 1);
	const struct ifa_cacheinfo *times =
		netlink_attribute(message, sizeof(*header), IFA_CACHEINFO, sizeof(*times));
	struct raising *raising = context;

	raising->found |= header->ifa_index == raising->ifindex && maker && times &&
			  *maker == IFAPROT_KERNEL_LL &&
			  times->cstamp - raising->centiseconds + 200 <= 400;
	return MNL_CB_OK;
}

bool link_was_raised_at(uint32_t ifindex, uint64_t time_ns)
{
	struct raising raising = { ifindex, time_ns / (10 * FP_NS_PER_MS) };
	struct netlink_request request;

	netlink_begin(&request, RTM_GETADDR, NLM_F_DUMP, sizeof(struct ifaddrmsg));
	return !netlink_send(&request, on_link_local, &raising) && raising.found;
}

static int on_route(const struct nlmsghdr *message, void *context)
{
	const struct rtmsg *header = mnl_nlmsg_get_payload(message);
	const uint32_t *ifindex =
		netlink_attribute(message, sizeof(*header), RTA_OIF, sizeof(*ifindex));
	const struct rtvia *via =
		netlink_attribute(message, sizeof(*header), RTA_VIA, sizeof(*via) + 16);
	struct route *route = context;

	route->hop.ifindex = ifindex && header->rtm_type == RTN_UNICAST ? *ifindex : 0;
	take_address(header->rtm_family,
		     find_address(message, sizeof(*header), header->rtm_family, RTA_GATEWAY),
		     &route->hop.gateway);
	take_address(header->rtm_family,
		     find_address(message, sizeof(*header), header->rtm_family, RTA_PREFSRC),
		     &route->source);
	take_address(AF_INET6, via ? via->rtvia_addr : NULL, &route->hop.gateway);
	return MNL_CB_OK;
}

struct gateway_search {
	uint32_t ifindex;
	unsigned int rank; /* of the route that gave the gateway; the lowest wins */
	union fp_addr gateway;
};

/* `attributes` are those of a route, or of one of its next hops. IPv4 routes go first. */
static void offer_gateway(struct gateway_search *search, const struct rtmsg *header,
			  const void *attributes, size_t len)
{
	unsigned int rank = header->rtm_dst_len + (header->rtm_family == AF_INET ? 0 : 256);
	size_t address_len = header->rtm_family == AF_INET ? 4 : 16;
	const struct nlattr *attr;

	mnl_attr_for_each_payload(attributes, len)
	{
		const struct rtvia *via = mnl_attr_get_payload(attr);
		size_t size = mnl_attr_get_payload_len(attr);

		if (rank >= search->rank)
			return;
		if (mnl_attr_get_type(attr) == RTA_GATEWAY && size >= address_len)
			take_address(header->rtm_family, mnl_attr_get_payload(attr),
				     &search->gateway);
		else if (mnl_attr_get_type(attr) == RTA_VIA && size >= sizeof(*via) + 16)
			take_address(AF_INET6, via->rtvia_addr, &search->gateway);
		else
			continue;
		search->rank = rank;
	}
}

static void offer_next_hops(struct gateway_search *search, const struct rtmsg *header,
			    const struct nlattr *multipath)
{
	const struct rtnexthop *hop = mnl_attr_get_payload(multipath);

	for (int left = mnl_attr_get_payload_len(multipath);
	     left >= (int)sizeof(*hop) && RTNH_OK(hop, left);
	     left -= RTNH_ALIGN(hop->rtnh_len), hop = RTNH_NEXT(hop))
		if ((uint32_t)hop->rtnh_ifindex == search->ifindex)
			offer_gateway(search, header, RTNH_DATA(hop), hop->rtnh_len - sizeof(*hop));
}

static int on_listed_route(const struct nlmsghdr *message, void *context)
{
	const struct rtmsg *header = mnl_nlmsg_get_payload(message);
	struct gateway_search *search = context;
	const struct nlattr *attr;

	if (header->rtm_family != AF_INET && header->rtm_family != AF_INET6)
		return MNL_CB_OK;
	mnl_attr_for_each(attr, message, sizeof(*header))
		if (mnl_attr_get_type(attr) == RTA_MULTIPATH)
			offer_next_hops(search, header, attr);
		else if (mnl_attr_get_type(attr) == RTA_OIF &&
			 mnl_attr_get_u32(attr) == search->ifindex)
			offer_gateway(search, header, header + 1,
				      mnl_nlmsg_get_payload_len(message) - sizeof(*header));
	return MNL_CB_OK;
}

void route_gateway_of(uint32_t ifindex, union fp_addr *gateway)
{
	struct gateway_search search = { .ifindex = ifindex, .rank = UINT32_MAX };
	struct netlink_request request;

	netlink_begin(&request, RTM_GETROUTE, NLM_F_DUMP, sizeof(struct rtmsg));
	netlink_send(&request, on_listed_route, &search);
	*gateway = search.gateway;
}

int route_find(const union fp_addr *to, uint32_t ifindex, struct route *route)
{
	struct netlink_request request;
	struct rtmsg *header = netlink_begin(&request, RTM_GETROUTE, 0, sizeof(*header));
	int err;

	*route = (struct route){};
	header->rtm_family = family_of(to);
	header->rtm_dst_len = addr_bits(to);
	put_address(request.message, RTA_DST, to);
	if (ifindex)
		mnl_attr_put_u32(request.message, RTA_OIF, ifindex);
	err = netlink_send(&request, on_route, route);
	return err || route->hop.ifindex ? err : -ENETUNREACH;
}

static struct ndmsg *neighbour_request(struct netlink_request *request, uint16_t type,
				       const struct next_hop *hop)
{
	struct ndmsg *header = netlink_begin(request, type, 0, sizeof(*header));

	header->ndm_family = family_of(&hop->gateway);
	header->ndm_ifindex = (int)hop->ifindex;
	put_address(request->message, NDA_DST, &hop->gateway);
	return header;
}

static int on_neighbour(const struct nlmsghdr *message, void *mac)
{
	const struct ndmsg *entry = mnl_nlmsg_get_payload(message);
	const void *known = netlink_attribute(message, sizeof(*entry), NDA_LLADDR, FP_MAC_LEN);

	if (known && entry->ndm_state & ~(NUD_FAILED | NUD_INCOMPLETE))
		memcpy(mac, known, FP_MAC_LEN);
	return MNL_CB_OK;
}

int neighbour_resolve(const struct next_hop *hop, uint8_t mac[FP_MAC_LEN])
{
	struct netlink_request request;

	memset(mac, 0, FP_MAC_LEN);
	neighbour_request(&request, RTM_GETNEIGH, hop);
	netlink_send(&request, on_neighbour, mac);
	if (memcmp(mac, (uint8_t[FP_MAC_LEN]){}, FP_MAC_LEN) != 0)
		return 0;
	neighbour_request(&request, RTM_NEWNEIGH, hop)->ndm_flags = NTF_USE;
	request.message->nlmsg_flags |= NLM_F_CREATE;
	netlink_send(&request, NULL, NULL);
	return -EAGAIN;
}

int neighbour_add(const struct next_hop *hop, const uint8_t mac[FP_MAC_LEN])
{
	struct netlink_request request;

	neighbour_request(&request, RTM_NEWNEIGH, hop)->ndm_state = NUD_PERMANENT;
	mnl_attr_put(request.message, NDA_LLADDR, FP_MAC_LEN, mac);
	return create(&request, "a neighbour");
}
