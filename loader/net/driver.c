// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "loader/net/driver.h"

#include <linux/ethtool.h>
#include <linux/genetlink.h>
#include <linux/sockios.h>

#include "loader/net/netlink.h"

#define MAX_FEATURES 256
#define FEATURE_BLOCKS (MAX_FEATURES / 32)

/* From linux/netdev.h of Linux 6.3. */
#define NETDEV_DEV_GET 1
#define NETDEV_IFINDEX 1
#define NETDEV_XDP_FEATURES 3
#define XDP_FEATURE_BASIC (1U << 0)
#define XDP_FEATURE_FRAGMENTS (1U << 5)

static const struct driver known_drivers[] = {
	{ .name = "bnxt_en", .has_rdma = true, .stops_merging = true },
	{ .name = "ice", .has_rdma = true, .swaps_in_place = true },
	{ .name = "igb", .swaps_in_place = true },
	{ .name = "ionic", .has_rdma = true },
	{ .name = "mlx5_core", .has_rdma = true, .swaps_in_place = true },
	{ .name = "veth", .swaps_in_place = true },
	{ .name = "virtio_net", .swaps_in_place = true, .stops_merging = true },
};

struct driver driver_of(const char *interface)
{
	struct ethtool_drvinfo info = { .cmd = ETHTOOL_GDRVINFO };
	struct driver driver = {};

	if (!link_ioctl(interface, SIOCETHTOOL, &info))
		COPY_TEXT(driver.name, info.driver);
	for (size_t i = 0; i < ARRAY_SIZE(known_drivers); i++)
		if (!strcmp(known_drivers[i].name, driver.name))
			return known_drivers[i];
	return driver;
}

const char *offload_name(enum offload offload)
{
	return offload == OFFLOAD_LRO ? "rx-lro" : "rx-gro-hw";
}

/* Features have no fixed numbers. Returns the offload's, and sets how many blocks of 32 exist. */
static int feature_number(const char *interface, enum offload offload, uint32_t *blocks)
{
	AUTO_FREE struct ethtool_gstrings *names =
		xcalloc(1, sizeof(*names) + MAX_FEATURES * ETH_GSTRING_LEN);
	struct ethtool_gfeatures size = { .cmd = ETHTOOL_GFEATURES };

	*names =
		(struct ethtool_gstrings){ .cmd = ETHTOOL_GSTRINGS, .string_set = ETH_SS_FEATURES };
	if (link_ioctl(interface, SIOCETHTOOL, &size) || size.size > FEATURE_BLOCKS ||
	    link_ioctl(interface, SIOCETHTOOL, names))
		return -EOPNOTSUPP;
	*blocks = size.size;
	for (size_t i = 0; i < names->len; i++)
		if (!strncmp((char *)names->data + i * ETH_GSTRING_LEN, offload_name(offload),
			     ETH_GSTRING_LEN))
			return (int)i;
	return -EOPNOTSUPP;
}

bool offload_is_on(const char *interface, enum offload offload)
{
	AUTO_FREE struct ethtool_gfeatures *state =
		xcalloc(1, sizeof(*state) + FEATURE_BLOCKS * sizeof(state->features[0]));
	int number = feature_number(interface, offload, &state->size);

	state->cmd = ETHTOOL_GFEATURES;
	return number >= 0 && !link_ioctl(interface, SIOCETHTOOL, state) &&
	       state->features[number / 32].active >> number % 32 & 1;
}

int offload_turn_on(const char *interface, enum offload offload)
{
	AUTO_FREE struct ethtool_sfeatures *change =
		xcalloc(1, sizeof(*change) + FEATURE_BLOCKS * sizeof(change->features[0]));
	int number = feature_number(interface, offload, &change->size);

	if (number < 0)
		return number;
	change->cmd = ETHTOOL_SFEATURES;
	change->features[number / 32].valid = 1U << number % 32;
	change->features[number / 32].requested = 1U << number % 32;
	/* The ioctl returns positive flags if it has not done all that was asked. */
	link_ioctl(interface, SIOCETHTOOL, change);
	return offload_is_on(interface, offload) ? 0 : -EOPNOTSUPP;
}

static int on_netdev(const struct nlmsghdr *message, void *features)
{
	const void *value =
		netlink_attribute(message, GENL_HDRLEN, NETDEV_XDP_FEATURES, sizeof(uint64_t));

	if (value)
		memcpy(features, value, sizeof(uint64_t));
	return MNL_CB_OK;
}

/* Before Linux 6.3 drivers do not advertise XDP, and this returns all features. */
static uint64_t advertised_xdp_features(uint32_t ifindex)
{
	struct netlink_request request;
	uint64_t features = UINT64_MAX;

	if (!netlink_begin_generic(&request, "netdev", NETDEV_DEV_GET)) {
		mnl_attr_put_u32(request.message, NETDEV_IFINDEX, ifindex);
		netlink_send(&request, on_netdev, &features);
	}
	return features;
}

bool driver_may_refuse_xdp(const struct link *link)
{
	uint64_t features = advertised_xdp_features(link->ifindex);
	struct driver driver = driver_of(link->name);

	if (!(features & XDP_FEATURE_BASIC) || !driver.name[0])
		return true;
	if (link->mtu > ETH_DATA_LEN && !(features & XDP_FEATURE_FRAGMENTS))
		return true;
	return !driver.stops_merging && (offload_is_on(link->name, OFFLOAD_LRO) ||
					 offload_is_on(link->name, OFFLOAD_HARDWARE_GRO));
}
