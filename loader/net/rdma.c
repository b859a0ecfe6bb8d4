// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "loader/net/rdma.h"

#include <rdma/rdma_netlink.h>

#include "loader/net/driver.h"
#include "loader/net/netlink.h"

#define MAX_DEVICES 1024

struct devices {
	uint32_t indexes[MAX_DEVICES];
	size_t count;
};

struct port_search {
	const struct link *link;
	bool found;
};

/* `device` is NULL for a request about all of them. */
static int ask(uint16_t command, uint16_t flags, const uint32_t *device, mnl_cb_t each,
	       void *context)
{
	struct netlink_request request;

	netlink_begin(&request, RDMA_NL_GET_TYPE(RDMA_NL_NLDEV, command), flags, 0);
	request.protocol = NETLINK_RDMA;
	if (device)
		mnl_attr_put_u32(request.message, RDMA_NLDEV_ATTR_DEV_INDEX, *device);
	return netlink_send(&request, each, context);
}

static int on_device(const struct nlmsghdr *message, void *context)
{
	const uint32_t *index =
		netlink_attribute(message, 0, RDMA_NLDEV_ATTR_DEV_INDEX, sizeof(*index));
	struct devices *devices = context;

	if (index && devices->count < MAX_DEVICES)
		devices->indexes[devices->count++] = *index;
	return MNL_CB_OK;
}

static int on_port(const struct nlmsghdr *message, void *context)
{
	const uint32_t *ifindex =
		netlink_attribute(message, 0, RDMA_NLDEV_ATTR_NDEV_INDEX, sizeof(*ifindex));
	struct port_search *search = context;
	struct link other;

	if (ifindex && *ifindex == search->link->ifindex)
		search->found = true;
	else if (ifindex && search->link->bond && !link_by_index(*ifindex, &other))
		search->found |= other.bond == search->link->bond;
	return MNL_CB_OK;
}

/* A queue pair of a process in another PID namespace has no PID, so go by the kernel's names. */
static bool belongs_to_kernel(const struct nlattr *queue_pair)
{
	const struct nlattr *field;

	mnl_attr_for_each_nested(field, queue_pair)
		if (mnl_attr_get_type(field) == RDMA_NLDEV_ATTR_RES_KERN_NAME)
			return true;
	return false;
}

static int on_queue_pairs(const struct nlmsghdr *message, void *in_use)
{
	const char *table = netlink_attribute(message, 0, RDMA_NLDEV_ATTR_RES_QP, 0);
	const struct nlattr *queue_pair;

	if (!table)
		return MNL_CB_OK;
	mnl_attr_for_each_nested(queue_pair, (const struct nlattr *)(table - MNL_ATTR_HDRLEN))
		if (!belongs_to_kernel(queue_pair)) {
			*(bool *)in_use = true;
			return MNL_CB_STOP;
		}
	return MNL_CB_OK;
}

static int on_system(const struct nlmsghdr *message, void *exclusive)
{
	const uint8_t *shared = netlink_attribute(message, 0, RDMA_NLDEV_SYS_ATTR_NETNS_MODE, 1);

	*(bool *)exclusive = shared && !*shared;
	return MNL_CB_OK;
}

/* In exclusive mode a pod can take the RDMA device and leave its interface here. */
static bool device_may_be_hidden(const struct link *link)
{
	bool exclusive = false;

	ask(RDMA_NLDEV_CMD_SYS_GET, 0, NULL, on_system, &exclusive);
	return exclusive && driver_of(link->name).has_rdma;
}

/* Opening the socket would load the RDMA core on a machine that has no use for it. */
static bool lacks_rdma_core(void)
{
	return !access("/sys/class/net", F_OK) && access("/sys/class/infiniband", F_OK);
}

enum rdma_use rdma_use_of(const struct link *link)
{
	struct devices devices = {};
	bool has_device = false, in_use = false;
	int err;

	if (lacks_rdma_core())
		return RDMA_IDLE;
	err = ask(RDMA_NLDEV_CMD_GET, NLM_F_DUMP, NULL, on_device, &devices);
	if (err == -EPROTONOSUPPORT)
		return RDMA_IDLE;
	for (size_t i = 0; i < devices.count && !err && !in_use; i++) {
		struct port_search search = { .link = link };

		err = ask(RDMA_NLDEV_CMD_PORT_GET, NLM_F_DUMP, &devices.indexes[i], on_port,
			  &search);
		has_device |= search.found;
		if (!err && search.found)
			err = ask(RDMA_NLDEV_CMD_RES_QP_GET, NLM_F_DUMP, &devices.indexes[i],
				  on_queue_pairs, &in_use);
	}
	if (in_use)
		return RDMA_IN_USE;
	return err || (!has_device && device_may_be_hidden(link)) ? RDMA_UNKNOWN : RDMA_IDLE;
}

struct listing {
	void (*each)(const struct rdma_queue_pair *queue_pair, void *context);
	void *context;
};

static uint32_t number_in(const struct nlattr *entry, uint16_t type)
{
	const struct nlattr *field;

	mnl_attr_for_each_nested(field, entry)
		if (mnl_attr_get_type(field) == type && !mnl_attr_validate(field, MNL_TYPE_U32))
			return mnl_attr_get_u32(field);
	return 0;
}

static int on_listed(const struct nlmsghdr *message, void *context)
{
	const char *device = netlink_attribute(message, 0, RDMA_NLDEV_ATTR_DEV_NAME, 1);
	const char *table = netlink_attribute(message, 0, RDMA_NLDEV_ATTR_RES_QP, 0);
	const struct listing *listing = context;
	const struct nlattr *entry;

	if (!device || !table)
		return MNL_CB_OK;
	mnl_attr_for_each_nested(entry, (const struct nlattr *)(table - MNL_ATTR_HDRLEN)) {
		struct rdma_queue_pair queue_pair = {
			.device = device,
			.port = number_in(entry, RDMA_NLDEV_ATTR_PORT_INDEX),
			.number = number_in(entry, RDMA_NLDEV_ATTR_RES_LQPN),
			.pid = number_in(entry, RDMA_NLDEV_ATTR_RES_PID),
		};

		if (queue_pair.pid)
			listing->each(&queue_pair, listing->context);
	}
	return MNL_CB_OK;
}

void rdma_list_queue_pairs(void (*each)(const struct rdma_queue_pair *queue_pair, void *context),
			   void *context)
{
	struct listing listing = { .each = each, .context = context };
	struct devices devices = {};

	if (lacks_rdma_core() || ask(RDMA_NLDEV_CMD_GET, NLM_F_DUMP, NULL, on_device, &devices))
		return;
	for (size_t i = 0; i < devices.count; i++)
		ask(RDMA_NLDEV_CMD_RES_QP_GET, NLM_F_DUMP, &devices.indexes[i], on_listed,
		    &listing);
}

const char *rdma_use_text(enum rdma_use use)
{
	return use == RDMA_IN_USE ? "has RDMA queue pairs in use" :
				    "may have RDMA queue pairs that cannot be seen from here";
}
