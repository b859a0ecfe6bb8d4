/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* This node's InfiniBand facts, for `doctor`, `snapshot` and `metrics`. */
#pragma once

#include "user/model/snapshot.h"

enum ib_choice {
	IB_AUTO,
	IB_OFF,
	IB_ONLY, /* needs nothing to be attached */
};

struct ib_request {
	uint64_t choice;
	const char *expected_fabric; /* the value of --ib-fabric; NULL for $FABPROBE_IB_FABRIC */
	const char *state;	     /* NULL for the usual file */
};

/*
 * Adds the ports to a snapshot, and names and dates it if it is empty. Fails only on a bad request:
 * trouble with the state file goes to `*no_history`, or to stderr if that is NULL.
 */
int snapshot_add_infiniband(const struct ib_request *request, struct snapshot *snapshot,
			    const char **no_history);
