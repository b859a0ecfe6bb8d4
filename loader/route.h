/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Addresses, routes and neighbours: what the lab needs to make namespaces into a network. */
#pragma once

#include <string.h>

#include "loader/base.h"
#include "maps/types.h"

static inline bool addr_is_ipv4(const union fp_addr *addr)
{
	return !memcmp(addr->bytes, "\0\0\0\0\0\0\0\0\0\0\xff\xff", 12);
}

struct next_hop {
	uint32_t ifindex;
	union fp_addr gateway; /* IPv6, also for IPv4 routes */
};

#define ROUTE_MAX_NEXT_HOPS 64

int address_add(uint32_t ifindex, const union fp_addr *addr, uint8_t prefix_len);
/* A route to exactly `to`, or a default route of its family if `everything`. */
int route_add(const union fp_addr *to, bool everything, const struct next_hop *hops, size_t count);
int neighbour_add(const struct next_hop *hop, const uint8_t mac[FP_MAC_LEN]);
