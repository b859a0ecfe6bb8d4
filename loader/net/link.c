// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "loader/net/link.h"

#include <fcntl.h>
#include <linux/ethtool.h>
#include <linux/if.h>
#include <linux/if_arp.h>
#include <linux/sockios.h>
#include <linux/veth.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mount.h>

#include "loader/net/netlink.h"

static uint32_t bond_of(const struct nlmsghdr *message)
{
	const struct ifinfomsg *info = mnl_nlmsg_get_payload(message);
	const uint32_t *master =
		netlink_attribute(message, sizeof(*info), IFLA_MASTER, sizeof(*master));
	const char *kinds = netlink_attribute(message, sizeof(*info), IFLA_LINKINFO, 0);
	const struct nlattr *kind;

	if (!kinds)
		return 0;
	mnl_attr_for_each_nested(kind, (const struct nlattr *)(kinds - MNL_ATTR_HDRLEN)) {
		if (mnl_attr_get_type(kind) == IFLA_INFO_KIND &&
		    !strcmp(mnl_attr_get_str(kind), "bond"))
			return info->ifi_index;
		if (mnl_attr_get_type(kind) == IFLA_INFO_SLAVE_KIND && master &&
		    !strcmp(mnl_attr_get_str(kind), "bond"))
			return *master;
	}
	return 0;
}

static int on_link(const struct nlmsghdr *message, void *context)
{
	const struct ifinfomsg *info = mnl_nlmsg_get_payload(message);
	const char *name = netlink_attribute(message, sizeof(*info), IFLA_IFNAME, 1);
	const uint32_t *mtu = netlink_attribute(message, sizeof(*info), IFLA_MTU, sizeof(*mtu));
	const void *mac = netlink_attribute(message, sizeof(*info), IFLA_ADDRESS, FP_MAC_LEN);
	const uint32_t *changes =
		netlink_attribute(message, sizeof(*info), IFLA_CARRIER_CHANGES, sizeof(*changes));
	struct link *link = context;

	*link = (struct link){
		.ifindex = info->ifi_index,
		.mtu = mtu ? *mtu : 0,
		.bond = bond_of(message),
		.carrier_changes = changes ? *changes : 0,
		.ethernet = info->ifi_type == ARPHRD_ETHER,
		.up = info->ifi_flags & IFF_UP,
		.carrier = info->ifi_flags & IFF_LOWER_UP,
		.promiscuous = info->ifi_flags & IFF_PROMISC,
	};
	if (name)
		COPY_TEXT(link->name, name);
	if (mac)
		memcpy(link->mac, mac, FP_MAC_LEN);
	return MNL_CB_OK;
}

static struct ifinfomsg *link_request(struct netlink_request *request, uint16_t type,
				      uint32_t ifindex, const char *name)
{
	struct ifinfomsg *info = netlink_begin(request, type, 0, sizeof(*info));

	info->ifi_index = (int)ifindex;
	if (name)
		mnl_attr_put_strz(request->message, IFLA_IFNAME, name);
	return info;
}

int link_by_name(const char *name, struct link *link)
{
	struct netlink_request request;

	if (!name[0] || strlen(name) >= FP_IFNAME_LEN)
		return -ENODEV;
	link_request(&request, RTM_GETLINK, 0, name);
	return netlink_send(&request, on_link, link);
}

int link_by_index(uint32_t ifindex, struct link *link)
{
	struct netlink_request request;

	link_request(&request, RTM_GETLINK, ifindex, NULL);
	return netlink_send(&request, on_link, link);
}

struct member_list {
	uint32_t bond;
	uint32_t *members;
	size_t room;
};

static int on_member(const struct nlmsghdr *message, void *context)
{
	const struct ifinfomsg *info = mnl_nlmsg_get_payload(message);
	struct member_list *list = context;

	if (list->room && bond_of(message) == list->bond &&
	    (uint32_t)info->ifi_index != list->bond) {
		*list->members++ = info->ifi_index;
		list->room--;
	}
	return MNL_CB_OK;
}

void link_bond_members(const struct link *link, uint32_t *members, size_t room)
{
	struct netlink_request request;

	if (!link->bond)
		return;
	netlink_begin(&request, RTM_GETLINK, NLM_F_DUMP, sizeof(struct ifinfomsg));
	netlink_send(&request, on_member, &(struct member_list){ link->bond, members, room });
}

int link_ioctl(const char *name, unsigned long command, void *data)
{
	AUTO_CLOSE int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	struct ifreq request = { .ifr_data = data };

	COPY_TEXT(request.ifr_name, name);
	return fd < 0 || ioctl(fd, command, &request) ? -errno : 0;
}

int link_enable_gro(const char *name)
{
	int err = link_ioctl(name, SIOCETHTOOL, &(struct ethtool_value){ ETHTOOL_SGRO, true });

	return err ? fail_system(err, "cannot turn GRO on for %s: %s", name, strerror(-err)) : 0;
}

int link_disable_tx_checksums(const char *name)
{
	int err = link_ioctl(name, SIOCETHTOOL, &(struct ethtool_value){ ETHTOOL_STXCSUM, false });

	if (err)
		return fail_system(err, "cannot turn checksum offload off for %s: %s", name,
				   strerror(-err));
	return 0;
}

uint64_t link_speed_bps(const char *name)
{
	struct ethtool_cmd settings = { .cmd = ETHTOOL_GSET };

	if (link_ioctl(name, SIOCETHTOOL, &settings) ||
	    ethtool_cmd_speed(&settings) == (uint32_t)SPEED_UNKNOWN)
		return 0;
	return ethtool_cmd_speed(&settings) * 1000000ULL;
}

void link_adapter(const char *name, char *adapter, size_t size)
{
	struct ethtool_drvinfo driver = { .cmd = ETHTOOL_GDRVINFO };
	char *function =
		link_ioctl(name, SIOCETHTOOL, &driver) ? NULL : strrchr(driver.bus_info, '.');

	if (function)
		*function = '\0';
	copy_text(adapter, size, function ? driver.bus_info : "");
}

static void put_veth_end(struct nlmsghdr *message, struct ifinfomsg *info,
			 const struct veth_end *end, uint32_t mtu)
{
	info->ifi_index = (int)end->ifindex;
	mnl_attr_put_strz(message, IFLA_IFNAME, end->name);
	mnl_attr_put_u32(message, IFLA_MTU, mtu);
	/* The default is a queue per CPU, each with its own memory once XDP is on. */
	mnl_attr_put_u32(message, IFLA_NUM_TX_QUEUES, MAX(end->queues, 1));
	mnl_attr_put_u32(message, IFLA_NUM_RX_QUEUES, MAX(end->queues, 1));
	if (end->mac)
		mnl_attr_put(message, IFLA_ADDRESS, FP_MAC_LEN, end->mac);
	if (end->netns_fd >= 0)
		mnl_attr_put_u32(message, IFLA_NET_NS_FD, end->netns_fd);
}

int link_add_veth(const struct veth_end ends[2], uint32_t mtu)
{
	struct nlattr *link_info, *data, *peer;
	struct netlink_request request;
	struct ifinfomsg *info;
	int err;

	info = netlink_begin(&request, RTM_NEWLINK, NLM_F_CREATE | NLM_F_EXCL, sizeof(*info));
	put_veth_end(request.message, info, &ends[0], mtu);
	link_info = mnl_attr_nest_start(request.message, IFLA_LINKINFO);
	mnl_attr_put_strz(request.message, IFLA_INFO_KIND, "veth");
	data = mnl_attr_nest_start(request.message, IFLA_INFO_DATA);
	peer = mnl_attr_nest_start(request.message, VETH_INFO_PEER);
	info = mnl_nlmsg_put_extra_header(request.message, sizeof(*info));
	put_veth_end(request.message, info, &ends[1], mtu);
	mnl_attr_nest_end(request.message, peer);
	mnl_attr_nest_end(request.message, data);
	mnl_attr_nest_end(request.message, link_info);

	err = netlink_send(&request, NULL, NULL);
	if (err)
		return fail_system(err, "cannot create the veth pair %s and %s: %s%s", ends[0].name,
				   ends[1].name, netlink_why(err),
				   err == -EOPNOTSUPP ? "; the kernel needs CONFIG_VETH" : "");
	return 0;
}

int link_set_up(uint32_t ifindex)
{
	struct netlink_request request;
	struct ifinfomsg *info = link_request(&request, RTM_SETLINK, ifindex, NULL);
	int err;

	info->ifi_flags = info->ifi_change = IFF_UP;
	err = netlink_send(&request, NULL, NULL);
	return err ? fail_system(err, "cannot bring interface %u up: %s", ifindex,
				 netlink_why(err)) :
		     0;
}

int link_set_promiscuous(uint32_t ifindex, bool on)
{
	struct netlink_request request;
	struct ifinfomsg *info = link_request(&request, RTM_SETLINK, ifindex, NULL);
	int err;

	info->ifi_change = IFF_PROMISC;
	info->ifi_flags = on ? IFF_PROMISC : 0;
	err = netlink_send(&request, NULL, NULL);
	if (err && err != -ENODEV)
		return fail_system(err, "cannot change whether interface %u is promiscuous: %s",
				   ifindex, netlink_why(err));
	return 0;
}

int link_set_alias(uint32_t ifindex, const char *alias)
{
	struct netlink_request request;
	int err;

	link_request(&request, RTM_SETLINK, ifindex, NULL);
	mnl_attr_put(request.message, IFLA_IFALIAS, strnlen(alias, IFALIASZ - 1), alias);
	err = netlink_send(&request, NULL, NULL);
	return err ? fail_system(err, "cannot label interface %u: %s", ifindex, netlink_why(err)) :
		     0;
}

static int on_alias(const struct nlmsghdr *message, void *alias)
{
	const char *text = netlink_attribute(message, sizeof(struct ifinfomsg), IFLA_IFALIAS, 1);

	*(char **)alias = text ? xstrdup(text) : NULL;
	return MNL_CB_OK;
}

char *link_alias(const char *name)
{
	struct netlink_request request;
	char *alias = NULL;

	link_request(&request, RTM_GETLINK, 0, name);
	netlink_send(&request, on_alias, &alias);
	return alias;
}

int link_delete(const char *name)
{
	struct netlink_request request;
	int err;

	link_request(&request, RTM_DELLINK, 0, name);
	err = netlink_send(&request, NULL, NULL);
	if (err && err != -ENODEV)
		return fail_system(err, "cannot delete interface %s: %s", name, netlink_why(err));
	return 0;
}

static int write_text(int folder, const char *path, const char *text)
{
	AUTO_CLOSE int fd = openat(folder, path, O_WRONLY | O_CLOEXEC);

	return fd < 0 || write(fd, text, strlen(text)) < 0 ? -errno : 0;
}

int net_sysctl(const char *path, const char *value)
{
	AUTO_FREE char *full = xasprintf("/proc/sys/net/%s", path);

	return write_text(AT_FDCWD, full, value);
}

int link_sysctl(const char *family, const char *name, const char *key, const char *value)
{
	AUTO_FREE char *path = xasprintf("%s/conf/%s/%s", family, name, key);

	return net_sysctl(path, value);
}

int link_sysctl_read(const char *family, const char *name, const char *key, long *value)
{
	AUTO_FREE char *path = xasprintf("/proc/sys/net/%s/conf/%s/%s", family, name, key);
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
	char text[24] = "";

	if (fd < 0 || read(fd, text, sizeof(text) - 1) < 0)
		return -errno;
	*value = strtol(text, NULL, 10);
	return 0;
}

/* /sys shows the network namespace that mounted it, so this makes a detached mount of ours. */
static int open_own_sysfs(void)
{
	AUTO_CLOSE int context = fsopen("sysfs", FSOPEN_CLOEXEC);

	if (context < 0 || fsconfig(context, FSCONFIG_CMD_CREATE, NULL, NULL, 0))
		return open("/sys", O_PATH | O_CLOEXEC);
	return fsmount(context, FSMOUNT_CLOEXEC, 0);
}

int link_steer(const char *name, int cpu)
{
	AUTO_FREE char *path = xasprintf("class/net/%s/queues/rx-0/rps_cpus", name);
	AUTO_FREE char *mask = xcalloc(MAX(cpu, 0) / 32 + 1, sizeof(",00000000"));
	AUTO_CLOSE int sysfs = open_own_sysfs();
	char *end = mask + sprintf(mask, "%x", cpu < 0 ? 0 : 1U << cpu % 32);
	int err;

	for (int words = cpu / 32; words > 0; words--)
		end = stpcpy(end, ",00000000");
	err = sysfs < 0 ? -errno : write_text(sysfs, path, mask);
	if (err)
		return fail_system(
			err,
			"cannot keep the pacer on CPU %d: /sys/%s: %s; choose an online CPU that is not isolated",
			cpu, path, strerror(-err));
	return 0;
}
