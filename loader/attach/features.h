/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* What this kernel and an interface can do, found by trying. None of these records an error. */
#pragma once
#include "loader/net/link.h"

/* NULL if our programs load and a pacer can be built; else why not, which the caller frees. Takes
 * the privileges of `attach`, and works in a network namespace that is thrown away. */
char *kernel_lacks(void);

struct link_features {
	char driver[32];
	bool lro; /* or hardware GRO: either merges packets before XDP */
};

struct link_features link_features(const char *name);

/* Calls `each` for every statistic that `ethtool -S` shows. */
void link_statistics(const char *name,
		     void (*each)(void *context, const char *name, uint64_t value), void *context);
