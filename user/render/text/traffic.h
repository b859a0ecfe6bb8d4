/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Flows and counters as tables. */
#pragma once
#include "user/model/traffic.h"

/* Prints the `limit` largest flows, or all of them for 0. */
void flows_print(const struct traffic *traffic, size_t limit);
/* Prints RoCE's totals, ECN marks and opcodes. */
void roce_counters_print(const struct fp_counters *counters);
/* Prints the received packets by reason. */
void reasons_print(const struct fp_counters *counters);
