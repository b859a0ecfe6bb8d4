/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Reads one of this node's ports as it is now: its counters, its settings and its module. */
#pragma once

#include "loader/net/ethtool.h"
#include "loader/net/link.h"
#include "user/collect/rdma_device.h"
#include "user/model/link_end.h"

/* Sets the end's state, totals and settings. `rdma` has the node's RDMA ports. */
void port_read_end(const struct link *link, const struct rdma_ports *rdma, struct arena *arena,
		   struct link_end *end);
/* As module_read(). It takes milliseconds to tens of them, on the module's slow bus. */
void port_read_module(const struct link *link, struct fp_module *module);

/* The steps of port_read_end(). A driver's own statistics fill in what netlink has not given. */
void end_take_phy(struct link_end *end, const struct phy *phy);
/* `totals` has LINK_COUNTER_COUNT entries, which begin as TOTAL_UNKNOWN. */
void link_take_statistic(void *totals, const char *name, uint64_t value);
