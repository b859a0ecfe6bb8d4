/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Peers on a port's own subnet, whose probes go straight to them and not to a router. */
#pragma once

#include "loader/instance/configure.h"

/*
 * Finds the MAC address of each such peer that answers, and has each port look for its gateway on
 * the way to a peer that is routed. Call before gateways_find().
 */
void on_link_peers_find(struct request *request);
/* A port that has no router, and only such peers, still has somewhere to send. Call after it. */
void on_link_peers_stand_in(struct request *request);
