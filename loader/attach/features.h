/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* What this kernel and an interface can do, found by trying. None of these records an error. */
#pragma once
#include "loader/net/link.h"

/* Each is a message, or NULL if that works. */
struct kernel_faults {
	char *fatal; /* no pacer can be built, or no receive program loads */
	char *xdp;   /* the XDP program does not load, which leaves tc */
};

/* Tries our programs in a throwaway network namespace. Takes the privileges of `attach`. */
struct kernel_faults kernel_try(void);
void kernel_faults_free(struct kernel_faults *faults);

/* Calls `each` for every statistic that `ethtool -S` shows. */
void link_statistics(const char *name,
		     void (*each)(void *context, const char *name, uint64_t value), void *context);
