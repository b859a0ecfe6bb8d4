// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "loader/route.h"

#include <sys/socket.h>

#include "loader/netlink.h"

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

int route_add(const union fp_addr *to, bool everything, const struct next_hop *hops, size_t count)
{
	struct netlink_request request;
	struct rtmsg *header = netlink_begin(&request, RTM_NEWROUTE, 0, sizeof(*header));
	struct nlattr *multipath;

	header->rtm_family = family_of(to);
	header->rtm_table = RT_TABLE_MAIN;
	header->rtm_protocol = RTPROT_STATIC;
	header->rtm_type = RTN_UNICAST;
	if (!everything) {
		header->rtm_dst_len = addr_is_ipv4(to) ? 32 : 128;
		put_address(request.message, RTA_DST, to);
	}
	multipath = mnl_attr_nest_start(request.message, RTA_MULTIPATH);
	for (size_t i = 0; i < MIN(count, ROUTE_MAX_NEXT_HOPS); i++)
		put_next_hop(request.message, header->rtm_family, &hops[i]);
	mnl_attr_nest_end(request.message, multipath);
	return create(&request, "a route");
}

int neighbour_add(const struct next_hop *hop, const uint8_t mac[FP_MAC_LEN])
{
	struct netlink_request request;
	struct ndmsg *header = netlink_begin(&request, RTM_NEWNEIGH, 0, sizeof(*header));

	header->ndm_family = AF_INET6;
	header->ndm_ifindex = (int)hop->ifindex;
	header->ndm_state = NUD_PERMANENT;
	put_address(request.message, NDA_DST, &hop->gateway);
	mnl_attr_put(request.message, NDA_LLADDR, FP_MAC_LEN, mac);
	return create(&request, "a neighbour");
}
