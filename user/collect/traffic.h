/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Reads the flow table and the per-CPU counters. */
#pragma once
#include "loader/instance/instance.h"
#include "user/model/traffic.h"

/* Fills in a zeroed `traffic`, which the caller frees with traffic_free(), also on failure. */
int traffic_collect(const struct instance *instance, struct traffic *traffic);
