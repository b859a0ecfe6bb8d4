// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "loader/net/dcb.h"

#include <linux/dcbnl.h>
#include <string.h>
#include <sys/socket.h>

#include "loader/net/netlink.h"

/* DCB_ATTR_DCB_APP_TRUST_TABLE, which the headers of Linux 6.1 lack. */
#define ATTR_TRUST_TABLE (DCB_ATTR_DCB_BUFFER + 1)
/* The kernel stacks devices no deeper. */
#define MAX_NESTING 8

/* Returns the first attribute of that type within `nest`, or NULL. `nest` may be NULL. */
static const struct nlattr *find_nested(const struct nlattr *nest, uint16_t type)
{
	const struct nlattr *attribute;

	if (!nest)
		return NULL;
	mnl_attr_for_each_nested(attribute, nest)
		if (mnl_attr_get_type(attribute) == type)
			return attribute;
	return NULL;
}

static const struct nlattr *find_top(const struct nlmsghdr *message, size_t header_size,
				     uint16_t type)
{
	const char *payload = netlink_attribute(message, header_size, type, 0);

	return payload ? (const struct nlattr *)(payload - MNL_ATTR_HDRLEN) : NULL;
}

/* Returns NULL unless the attribute is there, with at least `size` bytes. */
static const void *payload_of(const struct nlattr *attribute, size_t size)
{
	if (!attribute || mnl_attr_get_payload_len(attribute) < size)
		return NULL;
	return mnl_attr_get_payload(attribute);
}

static void add_app_entry(struct dcb *dcb, const struct dcb_app *app)
{
	uint8_t priority = 1U << app->priority % FP_PRIORITIES;

	switch (app->selector) {
	case IEEE_8021QAZ_APP_SEL_DSCP:
		if (app->protocol >= FP_DSCPS)
			break;
		dcb->dscp_priorities[app->protocol] |= priority;
		/* mlx5 and ice change to DSCP with the first such entry, and back with the last. */
		dcb->trusts_dscp = true;
		break;
	case IEEE_8021QAZ_APP_SEL_DGRAM:
	case IEEE_8021QAZ_APP_SEL_ANY:
		if (app->protocol == FP_UDP_ROCE)
			dcb->roce_priorities |= priority;
		break;
	case IEEE_8021QAZ_APP_SEL_ETHERTYPE:
		if (!app->protocol)
			dcb->default_priorities |= priority;
		break;
	}
}

static void read_app_table(const struct nlattr *table, struct dcb *dcb)
{
	const struct nlattr *entry;

	mnl_attr_for_each_nested(entry, table) {
		const struct dcb_app *app = payload_of(entry, sizeof(*app));

		if (app && mnl_attr_get_type(entry) == DCB_ATTR_IEEE_APP)
			add_app_entry(dcb, app);
	}
}

/* From Linux 6.2 a driver may list the selectors that it trusts. */
static bool lists_dscp(const struct nlattr *table)
{
	const struct nlattr *entry;

	mnl_attr_for_each_nested(entry, table) {
		const uint8_t *selector = payload_of(entry, sizeof(*selector));

		if (selector && *selector == IEEE_8021QAZ_APP_SEL_DSCP)
			return true;
	}
	return false;
}

static int on_dcb(const struct nlmsghdr *message, void *context)
{
	const struct nlattr *ieee = find_top(message, sizeof(struct dcbmsg), DCB_ATTR_IEEE);
	const struct nlattr *apps = find_nested(ieee, DCB_ATTR_IEEE_APP_TABLE);
	const struct nlattr *trusted = find_nested(ieee, ATTR_TRUST_TABLE);
	/* The struct has 64-bit counters, and netlink aligns it to only four bytes. */
	const uint8_t *pfc =
		payload_of(find_nested(ieee, DCB_ATTR_IEEE_PFC), sizeof(struct ieee_pfc));
	struct dcb *dcb = context;

	if (apps)
		read_app_table(apps, dcb);
	if (trusted)
		dcb->trusts_dscp = lists_dscp(trusted);
	dcb->has_pfc = pfc;
	dcb->pfc_priorities = pfc ? pfc[offsetof(struct ieee_pfc, pfc_en)] : 0;
	return MNL_CB_OK;
}

static void read_egress_map(const struct nlattr *map, struct dcb *dcb)
{
	const struct nlattr *entry;

	mnl_attr_for_each_nested(entry, map) {
		const struct ifla_vlan_qos_mapping *mapping = payload_of(entry, sizeof(*mapping));

		if (mapping && mapping->from < ARRAY_SIZE(dcb->egress_pcp))
			dcb->egress_pcp[mapping->from] = mapping->to;
	}
}

/* One step down from an interface towards its NIC. */
struct descent {
	struct dcb *dcb;
	uint32_t lower; /* the device under a VLAN; 0 for any other interface */
};

static int on_vlan(const struct nlmsghdr *message, void *context)
{
	const size_t header = sizeof(struct ifinfomsg);
	const struct nlattr *info = find_top(message, header, IFLA_LINKINFO);
	const struct nlattr *map =
		find_nested(find_nested(info, IFLA_INFO_DATA), IFLA_VLAN_EGRESS_QOS);
	const char *kind = payload_of(find_nested(info, IFLA_INFO_KIND), 1);
	const uint32_t *lower = netlink_attribute(message, header, IFLA_LINK, sizeof(*lower));
	struct descent *descent = context;

	if (!kind || strcmp(kind, "vlan") != 0)
		return MNL_CB_OK;
	/* Of stacked VLANs the lowest writes the outer tag, which is the one that switches read. */
	descent->dcb->is_vlan = true;
	memset(descent->dcb->egress_pcp, 0, sizeof(descent->dcb->egress_pcp));
	if (map)
		read_egress_map(map, descent->dcb);
	/* The index of a device in another namespace means nothing here. */
	if (lower && !find_top(message, header, IFLA_LINK_NETNSID))
		descent->lower = *lower;
	return MNL_CB_OK;
}

/* Returns the index of the device that `link` sends through, or 0 if it has none. */
static uint32_t lower_device(const struct link *link, struct dcb *dcb)
{
	struct descent descent = { .dcb = dcb };
	struct netlink_request request;
	struct ifinfomsg *info;

	if (link->bond == link->ifindex) {
		link_bond_members(link, &descent.lower, 1);
		return descent.lower;
	}
	info = netlink_begin(&request, RTM_GETLINK, 0, sizeof(*info));
	info->ifi_index = (int)link->ifindex;
	netlink_send(&request, on_vlan, &descent);
	return descent.lower;
}

void dcb_read(const struct link *link, struct dcb *dcb)
{
	struct netlink_request request;
	struct link nic = *link;
	struct dcbmsg *header;

	*dcb = (struct dcb){};
	for (int depth = 0; depth < MAX_NESTING; depth++) {
		uint32_t lower = lower_device(&nic, dcb);

		if (!lower || link_by_index(lower, &nic))
			break;
	}
	COPY_TEXT(dcb->nic, nic.name);
	header = netlink_begin(&request, RTM_GETDCB, 0, sizeof(*header));
	header->dcb_family = AF_UNSPEC;
	header->cmd = DCB_CMD_IEEE_GET;
	mnl_attr_put_strz(request.message, DCB_ATTR_IFNAME, nic.name);
	dcb->err = netlink_send(&request, on_dcb, dcb);
}

int dcb_highest(uint8_t priorities)
{
	return priorities ? 31 - __builtin_clz(priorities) : NO_PRIORITY;
}

int dcb_priority(const struct dcb *dcb, uint8_t dscp)
{
	if (dcb->trusts_dscp && dcb->dscp_priorities[dscp])
		return dcb_highest(dcb->dscp_priorities[dscp]);
	if (dcb->roce_priorities)
		return dcb_highest(dcb->roce_priorities);
	return dcb_highest(dcb->default_priorities);
}

uint8_t dcb_skb_priority(const struct dcb *dcb, uint8_t priority)
{
	const uint8_t *found;

	if (!dcb->is_vlan || dcb->egress_pcp[priority] == priority)
		return priority;
	found = memchr(dcb->egress_pcp, priority, sizeof(dcb->egress_pcp));
	return found ? found - dcb->egress_pcp : priority;
}
