// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "loader/net/seg6.h"

#include <linux/lwtunnel.h>
#include <linux/seg6_local.h>

#include "loader/net/netlink.h"

static void put_next_csid(struct nlmsghdr *message, const struct local_sid *sid)
{
	struct nlattr *flavours = mnl_attr_nest_start(message, SEG6_LOCAL_FLAVORS);

	mnl_attr_put_u32(message, SEG6_LOCAL_FLV_OPERATION, 1U << SEG6_LOCAL_FLV_OP_NEXT_CSID);
	mnl_attr_put_u8(message, SEG6_LOCAL_FLV_LCBLOCK_BITS, sid->block_bits);
	mnl_attr_put_u8(message, SEG6_LOCAL_FLV_LCNODE_FN_BITS, sid->prefix_len - sid->block_bits);
	mnl_attr_nest_end(message, flavours);
}

int seg6_add(const struct local_sid *sid)
{
	static const uint32_t actions[] = { [FP_LAB_UN] = SEG6_LOCAL_ACTION_END,
					    [FP_LAB_UA] = SEG6_LOCAL_ACTION_END_X,
					    [FP_LAB_UDT6] = SEG6_LOCAL_ACTION_END_DT6 };
	struct netlink_request request;
	struct nlattr *encap;
	int err;

	route_begin(&request, &sid->prefix, sid->prefix_len);
	mnl_attr_put_u32(request.message, RTA_OIF, sid->ifindex);
	mnl_attr_put_u16(request.message, RTA_ENCAP_TYPE, LWTUNNEL_ENCAP_SEG6_LOCAL);
	encap = mnl_attr_nest_start(request.message, RTA_ENCAP);
	mnl_attr_put_u32(request.message, SEG6_LOCAL_ACTION, actions[sid->action]);
	if (sid->action == FP_LAB_UA)
		mnl_attr_put(request.message, SEG6_LOCAL_NH6, sizeof(sid->neighbour),
			     &sid->neighbour);
	if (sid->action == FP_LAB_UDT6)
		mnl_attr_put_u32(request.message, SEG6_LOCAL_TABLE, RT_TABLE_MAIN);
	else
		put_next_csid(request.message, sid);
	mnl_attr_nest_end(request.message, encap);
	err = netlink_send(&request, NULL, NULL);
	if (err)
		return fail_system(
			err,
			"cannot add a seg6local route: %s; Linux's switches need CONFIG_IPV6_SEG6_LWTUNNEL",
			netlink_why(err));
	return 0;
}
