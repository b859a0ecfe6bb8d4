/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Reads snapshots the way cluster tools leave them: in files, folders or stdin, lines prefixed. */
#pragma once

#include "user/model/snapshot.h"

/* Of what is skipped, only so much is worth telling one by one. */
#define SKIPS_SHOWN 10

struct snapshot_sink {
	/* The snapshot is valid only during the call. */
	int (*take)(void *context, const struct snapshot *snapshot);
	/* Something that is no snapshot was passed over; `why` names its file and line. */
	void (*skip)(void *context, const char *why);
	/* Something that the reader of the report should know. */
	void (*remark)(void *context, const char *text);
	void *context;
};

/* Fails only if `path` itself cannot be opened or is past a limit, or the sink fails. */
int snapshots_gather(const char *path, const struct snapshot_sink *sink);
