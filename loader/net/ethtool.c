// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "loader/net/ethtool.h"

#include <linux/ethtool_netlink.h>
#include <linux/genetlink.h>

/* These are newer than the headers of Linux 6.1. */
#define LINKSTATE_EXT_DOWN_CNT 7
#define FEC_STAT_HIST 5
#define FEC_HIST_BIN_LOW 2
#define FEC_HIST_BIN_VAL 4

#define MODULE_I2C_ADDRESS 0x50
/* Each request has its header as attribute 1, but for that of the standard statistics. */
#define USUAL_HEADER 1

struct eeprom_read {
	uint8_t *data;
	size_t len;
	bool whole;
};

static int begin(struct netlink_request *request, uint8_t command, uint16_t header_type,
		 uint32_t ifindex, uint32_t flags)
{
	int err = netlink_begin_generic(request, ETHTOOL_GENL_NAME, command);
	struct nlattr *header = mnl_attr_nest_start(request->message, header_type);

	mnl_attr_put_u32(request->message, ETHTOOL_A_HEADER_DEV_INDEX, ifindex);
	mnl_attr_put_u32(request->message, ETHTOOL_A_HEADER_FLAGS,
			 ETHTOOL_FLAG_COMPACT_BITSETS | flags);
	mnl_attr_nest_end(request->message, header);
	return err;
}

/* A number of 4 or 8 bytes, or the first of an array of u64, which is the total over the lanes. */
static uint64_t number_of(const struct nlattr *attribute)
{
	size_t len = mnl_attr_get_payload_len(attribute);

	if (len >= sizeof(uint64_t))
		return mnl_attr_get_u64(attribute);
	return len == sizeof(uint32_t) ? mnl_attr_get_u32(attribute) : PHY_UNKNOWN;
}

static uint64_t nested_number(const struct nlattr *nest, uint16_t type)
{
	const struct nlattr *attribute;

	mnl_attr_for_each_nested(attribute, nest)
		if (mnl_attr_get_type(attribute) == type)
			return number_of(attribute);
	return PHY_UNKNOWN;
}

static const char *fec_name(uint64_t link_mode)
{
	switch (link_mode) {
	case ETHTOOL_LINK_MODE_FEC_NONE_BIT:
		return "None";
	case ETHTOOL_LINK_MODE_FEC_RS_BIT:
		return "RS";
	case ETHTOOL_LINK_MODE_FEC_BASER_BIT:
		return "BaseR";
	case ETHTOOL_LINK_MODE_FEC_LLRS_BIT:
		return "LLRS";
	default:
		return NULL;
	}
}

static void take_fec_statistics(const struct nlattr *nest, struct phy *phy)
{
	const struct nlattr *attribute;

	phy->corrected_codewords = nested_number(nest, ETHTOOL_A_FEC_STAT_CORRECTED);
	phy->lost_codewords = nested_number(nest, ETHTOOL_A_FEC_STAT_UNCORR);
	phy->corrected_bits = nested_number(nest, ETHTOOL_A_FEC_STAT_CORR_BITS);
	mnl_attr_for_each_nested(attribute, nest) {
		uint64_t bin, count;

		if (mnl_attr_get_type(attribute) != FEC_STAT_HIST)
			continue;
		bin = nested_number(attribute, FEC_HIST_BIN_LOW);
		count = nested_number(attribute, FEC_HIST_BIN_VAL);
		if (bin >= PHY_FEC_BINS || count == PHY_UNKNOWN)
			continue;
		phy->histogram[bin] = count;
		phy->has_histogram = true;
	}
}

int phy_take_fec(const struct nlmsghdr *message, void *context)
{
	const struct nlattr *attribute;
	struct phy *phy = context;

	mnl_attr_for_each(attribute, message, GENL_HDRLEN)
		if (mnl_attr_get_type(attribute) == ETHTOOL_A_FEC_ACTIVE)
			phy->fec = fec_name(number_of(attribute));
		else if (mnl_attr_get_type(attribute) == ETHTOOL_A_FEC_STATS)
			take_fec_statistics(attribute, phy);
	return MNL_CB_OK;
}

static int take_link_state(const struct nlmsghdr *message, void *context)
{
	const uint32_t *downs =
		netlink_attribute(message, GENL_HDRLEN, LINKSTATE_EXT_DOWN_CNT, sizeof(*downs));

	if (downs)
		((struct phy *)context)->link_downs = *downs;
	return MNL_CB_OK;
}

/* Each statistic of a group is in a nest of its own. */
static uint64_t group_statistic(const struct nlattr *group, uint16_t type)
{
	const struct nlattr *nest;

	mnl_attr_for_each_nested(nest, group)
		if (mnl_attr_get_type(nest) == ETHTOOL_A_STATS_GRP_STAT &&
		    nested_number(nest, type) != PHY_UNKNOWN)
			return nested_number(nest, type);
	return PHY_UNKNOWN;
}

static int take_standard_statistics(const struct nlmsghdr *message, void *context)
{
	const struct nlattr *group;
	struct phy *phy = context;

	mnl_attr_for_each(group, message, GENL_HDRLEN) {
		uint64_t id;

		if (mnl_attr_get_type(group) != ETHTOOL_A_STATS_GRP)
			continue;
		id = nested_number(group, ETHTOOL_A_STATS_GRP_ID);
		if (id == ETHTOOL_STATS_ETH_PHY) {
			phy->symbol_errors =
				group_statistic(group, ETHTOOL_A_STATS_ETH_PHY_5_SYM_ERR);
		} else if (id == ETHTOOL_STATS_ETH_MAC) {
			phy->fcs_errors = group_statistic(group, ETHTOOL_A_STATS_ETH_MAC_6_FCS_ERR);
			phy->rx_bytes = group_statistic(group, ETHTOOL_A_STATS_ETH_MAC_14_RX_BYTES);
		}
	}
	return MNL_CB_OK;
}

static void read_standard_statistics(uint32_t ifindex, struct phy *phy)
{
	struct netlink_request request;
	struct nlattr *groups;

	if (begin(&request, ETHTOOL_MSG_STATS_GET, ETHTOOL_A_STATS_HEADER, ifindex, 0))
		return;
	groups = mnl_attr_nest_start(request.message, ETHTOOL_A_STATS_GROUPS);
	mnl_attr_put(request.message, ETHTOOL_A_BITSET_NOMASK, 0, "");
	mnl_attr_put_u32(request.message, ETHTOOL_A_BITSET_SIZE, ETHTOOL_STATS_ETH_MAC + 1);
	mnl_attr_put_u32(request.message, ETHTOOL_A_BITSET_VALUE,
			 1U << ETHTOOL_STATS_ETH_PHY | 1U << ETHTOOL_STATS_ETH_MAC);
	mnl_attr_nest_end(request.message, groups);
	netlink_send(&request, take_standard_statistics, phy);
}

struct phy phy_unknown(void)
{
	return (struct phy){
		.corrected_codewords = PHY_UNKNOWN,
		.lost_codewords = PHY_UNKNOWN,
		.corrected_bits = PHY_UNKNOWN,
		.link_downs = PHY_UNKNOWN,
		.fcs_errors = PHY_UNKNOWN,
		.symbol_errors = PHY_UNKNOWN,
		.rx_bytes = PHY_UNKNOWN,
	};
}

void phy_read(uint32_t ifindex, struct phy *phy)
{
	struct netlink_request request;

	*phy = phy_unknown();
	if (!begin(&request, ETHTOOL_MSG_FEC_GET, USUAL_HEADER, ifindex, ETHTOOL_FLAG_STATS))
		netlink_send(&request, phy_take_fec, phy);
	if (!begin(&request, ETHTOOL_MSG_LINKSTATE_GET, USUAL_HEADER, ifindex, ETHTOOL_FLAG_STATS))
		netlink_send(&request, take_link_state, phy);
	read_standard_statistics(ifindex, phy);
}

static int take_eeprom(const struct nlmsghdr *message, void *context)
{
	struct eeprom_read *read = context;
	const void *data =
		netlink_attribute(message, GENL_HDRLEN, ETHTOOL_A_MODULE_EEPROM_DATA, read->len);

	if (data)
		memcpy(read->data, data, read->len);
	read->whole = data;
	return MNL_CB_OK;
}

int module_eeprom_read(uint32_t ifindex, uint8_t page, uint8_t offset, uint8_t *data, size_t len)
{
	struct eeprom_read read = { .len = len };
	struct netlink_request request;
	int err = begin(&request, ETHTOOL_MSG_MODULE_EEPROM_GET, USUAL_HEADER, ifindex, 0);

	if (err)
		return err;
	read.data = data;
	mnl_attr_put_u32(request.message, ETHTOOL_A_MODULE_EEPROM_OFFSET, offset);
	mnl_attr_put_u32(request.message, ETHTOOL_A_MODULE_EEPROM_LENGTH, len);
	mnl_attr_put_u8(request.message, ETHTOOL_A_MODULE_EEPROM_PAGE, page);
	mnl_attr_put_u8(request.message, ETHTOOL_A_MODULE_EEPROM_I2C_ADDRESS, MODULE_I2C_ADDRESS);
	err = netlink_send(&request, take_eeprom, &read);
	if (err)
		return err;
	return read.whole ? 0 : -EIO;
}
