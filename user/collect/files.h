/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Reads snapshots as cluster tools leave them: in files, folders or stdin, plain or in chunks. */
#pragma once

#include "user/collect/sink.h"

/* Fails only if a path itself cannot be opened or is past a limit, or if the sink fails. */
int snapshots_gather_all(const char *const *paths, size_t count, const struct snapshot_sink *sink);

static inline int snapshots_gather(const char *path, const struct snapshot_sink *sink)
{
	return snapshots_gather_all(&path, 1, sink);
}
