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
 * Whether the interface was brought up, by an administrator, within 2 s of that moment on the
 * monotonic clock. The kernel then makes its link-local address anew, as it does not for carrier.
 */
bool link_was_raised_at(uint32_t ifindex, uint64_t time_ns);

/* The unicast addresses of an interface, or for 0 of all, but for host scope. The caller frees
 * them. */
int addresses_list(uint32_t ifindex, union fp_addr **addresses, size_t *count);

struct netlink_request;
/* `bits` is of the address's own family. */
void route_begin(struct netlink_request *request, const union fp_addr *to, uint8_t bits);
/* A hop whose gateway is zero has `to` on its link. */
int route_add(const union fp_addr *to, uint8_t bits, const struct next_hop *hops, size_t count);

/* The kernel's choice for a destination. */
struct route {
	struct next_hop hop; /* the gateway is zero if it is on the link */
	union fp_addr source;
};

/* `ifindex` may be 0 for any. These two record no error. */
int route_find(const union fp_addr *to, uint32_t ifindex, struct route *route);
/* Has the kernel ask for the neighbour, and gives -EAGAIN until it knows. */
int neighbour_resolve(const struct next_hop *hop, uint8_t mac[FP_MAC_LEN]);
int neighbour_add(const struct next_hop *hop, const uint8_t mac[FP_MAC_LEN]);
