/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Finds the MAC address of the leaf behind a port. */
#pragma once

#include "loader/instance/configure.h"
#include "loader/net/route.h"

/*
 * Fills in the gateway of each port that probes and has none: the next hop toward its peers, else
 * the one router in the neighbour table, else the one router that answers on the link, else the
 * only neighbour there is. A port that stays without is no error; one dead cable must not keep the
 * other ports from probing.
 */
void gateways_find(struct port_request *ports, size_t count);
/* Sets `router_mac` on each port where exactly one router answers within 50 ms. */
void routers_ask(struct port_request *ports, size_t count);
/* Finds the route toward the port's peers. Returns whether it has a single next hop. */
bool gateway_route(const struct port_request *port, struct route *route);
