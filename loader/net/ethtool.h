/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* What ethtool's netlink says of a port's physical layer. Nothing here records an error. */
#pragma once

#include "loader/base/base.h"
#include "loader/net/netlink.h"

#define PHY_UNKNOWN UINT64_MAX
#define PHY_FEC_BINS 16

/* Each count is PHY_UNKNOWN where the driver or the kernel lacks it. */
struct phy {
	const char *fec; /* the active mode as `ethtool --show-fec` names it, or NULL */
	uint64_t corrected_codewords, lost_codewords, corrected_bits;
	bool has_histogram;
	uint64_t histogram[PHY_FEC_BINS]; /* a bin of several sizes is filed under its least */
	uint64_t link_downs, fcs_errors, symbol_errors, rx_bytes;
};

struct phy phy_unknown(void);
void phy_read(uint32_t ifindex, struct phy *phy);
/* The step of phy_read() that takes a reply to ETHTOOL_MSG_FEC_GET into a struct phy. */
int phy_take_fec(const struct nlmsghdr *message, void *phy);

/* Reads exactly these bytes of a module's page, all on one side of offset 128. Needs privilege. */
int module_eeprom_read(uint32_t ifindex, uint8_t page, uint8_t offset, uint8_t *data, size_t len);
