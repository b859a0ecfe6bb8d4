/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The output of `fabprobe discover`: a line of JSON for each port of each host. */
#pragma once

#include "user/fabric/topology.h"

#define DISCOVERY_FORMAT "fabprobe-discovery"
#define DISCOVERY_VERSION 1
#define DISCOVERY_MAX_ADDRESSES 4

static inline bool addr_is_link_local(const union fp_addr *addr)
{
	if (addr_is_ipv4(addr))
		return addr->bytes[12] == 169 && addr->bytes[13] == 254;
	return addr->bytes[0] == 0xfe && (addr->bytes[1] & 0xc0) == 0x80;
}
