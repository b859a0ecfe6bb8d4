// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "loader/net/port_reading.h"

#include <linux/ethtool.h>
#include <linux/sockios.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "loader/net/netlink.h"

uint64_t backlog_drops(void)
{
	FILE *file = fopen("/proc/net/softnet_stat", "re");
	char line[512], *second;
	uint64_t sum = 0;

	if (!file)
		return 0;
	/* Each CPU has a line of hexadecimal counts, and its drops come second. */
	while (fgets(line, sizeof(line), file) && (second = strchr(line, ' ')))
		sum += strtoull(second, NULL, 16);
	fclose(file);
	return sum;
}

static int take_link_counters(const struct nlmsghdr *message, void *context)
{
	struct fp_port_reading *reading = context;
	struct rtnl_link_stats64 stats = {};
	const size_t size = offsetof(struct rtnl_link_stats64, tx_aborted_errors);
	const void *found =
		netlink_attribute(message, sizeof(struct ifinfomsg), IFLA_STATS64, size);

	if (found)
		memcpy(&stats, found, size);
	reading->ring_drops = stats.rx_missed_errors + stats.rx_fifo_errors;
	reading->rx_dropped = stats.rx_dropped;
	return MNL_CB_OK;
}

/* Hashes the answer to an ethtool command that takes no arguments. */
static uint64_t setting_hash(const char *name, uint32_t command)
{
	uint32_t words[16] = { command };
	uint64_t hash = 0;

	if (link_ioctl(name, SIOCETHTOOL, words))
		return 0;
	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		hash = fp_mix(hash, words[i]);
	return hash;
}

void port_reading_take(const struct link *link, struct fp_port_reading *reading)
{
	struct netlink_request request;
	struct ifinfomsg *header = netlink_begin(&request, RTM_GETLINK, 0, sizeof(*header));

	*reading = (struct fp_port_reading){
		.link_downs = FP_NOT_COUNTED,
		.carrier_changes = link->carrier_changes,
		.carrier = link->carrier,
		.settings = { link->mtu, setting_hash(link->name, ETHTOOL_GRINGPARAM),
			      setting_hash(link->name, ETHTOOL_GCHANNELS),
			      setting_hash(link->name, ETHTOOL_GFLAGS),
			      setting_hash(link->name, ETHTOOL_GPFLAGS) },
	};
	header->ifi_index = (int)link->ifindex;
	netlink_send(&request, take_link_counters, reading);
}
