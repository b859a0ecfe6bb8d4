/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* This node's InfiniBand facts, for `doctor`, `snapshot` and `metrics`. */
#pragma once

#include "user/cli/command.h"
#include "user/snapshot/snapshot.h"

/* They steer the functions below. */
extern const struct option ib_options[];

/* The user wants nothing but InfiniBand, so nothing need be attached. */
bool ib_only(void);
bool ib_is_off(void);

/*
 * Adds the ports to a snapshot, and names and dates it if it is empty. Fails only on bad options:
 * trouble with the state file goes to `*no_history`, or to stderr if that is NULL.
 */
int ib_collect(struct snapshot *snapshot, const char **no_history);
/* The metrics of a node that has nothing attached. */
void ib_expose_alone(const struct snapshot *snapshot, struct exposition *out);
