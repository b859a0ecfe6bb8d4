/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Reads RDMA NICs' congestion counters from sysfs and ethtool. */
#pragma once

#include "loader/instance/instance.h"
#include "user/model/nic.h"

/* Appends every RDMA port's totals. `root` is as for rdma_ports_list(). */
void nics_read(const char *root, struct arena *arena, nics_t *nics);
/* Adds one ethtool statistic to a `struct nic`, if it counts pause frames. */
void nic_take_statistic(void *nic, const char *name, uint64_t value);
/*
 * Reads the totals, sets `recent` against a stored reading from about a window ago, and stores this
 * reading in the instance for later calls.
 */
void nics_collect(const struct instance *instance, uint64_t window_ns, struct arena *arena,
		  nics_t *nics);
