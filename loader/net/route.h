/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The kernel's addresses, routes and neighbours, by rtnetlink. */
#pragma once

#include <string.h>

#include "loader/base/base.h"
#include "maps/address.h"

struct next_hop {
	uint32_t ifindex;
	union fp_addr gateway; /* in the lab IPv6, also for IPv4 routes */
};

#define ROUTE_MAX_NEXT_HOPS 64

int address_add(uint32_t ifindex, const union fp_addr *addr, uint8_t prefix_len);
/*
 * Whether an administrator brought the interface up within 2 s of that moment on the monotonic
 * clock. The kernel makes a new link-local address then, but not when carrier returns.
 */
bool link_was_raised_at(uint32_t ifindex, uint64_t time_ns);

/*
 * Lists the unicast addresses of an interface, or of all for 0, except those of host scope. The
 * caller frees them.
 */
int addresses_list(uint32_t ifindex, union fp_addr **addresses, size_t *count);

struct netlink_request;
/* Starts a request to add a route. `bits` is the prefix length in the address's own family. */
void route_begin(struct netlink_request *request, const union fp_addr *to, uint8_t bits);
/* Adds a route. A single hop with a zero gateway makes it a connected route. */
int route_add(const union fp_addr *to, uint8_t bits, const struct next_hop *hops, size_t count);

/* The kernel's choice for a destination. */
struct route {
	struct next_hop hop; /* the gateway is zero if it is on the link */
	union fp_addr source;
};

/* Asks the kernel for the route, by any interface if `ifindex` is 0. Records no error. */
int route_find(const union fp_addr *to, uint32_t ifindex, struct route *route);
/* Finds the router that the interface's widest route, in any table, goes by; else zero. */
void route_gateway_of(uint32_t ifindex, union fp_addr *gateway);
/* Makes the kernel resolve the neighbour, and returns -EAGAIN until it has. Records no error. */
int neighbour_resolve(const struct next_hop *hop, uint8_t mac[FP_MAC_LEN]);
int neighbour_add(const struct next_hop *hop, const uint8_t mac[FP_MAC_LEN]);
