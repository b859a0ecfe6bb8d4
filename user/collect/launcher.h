/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Gathers snapshots by running a launcher, such as pdsh or srun. */
#pragma once

#include "user/collect/sink.h"

/*
 * What the launcher has printed is read even if it fails or is killed at the deadline, so that one
 * hung node cannot hide the rest. Then `*failure` says what happened, and the caller frees it.
 */
int launcher_gather(const char *command, uint64_t timeout_ns, const struct snapshot_sink *sink,
		    char **failure);
