/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Where the readers of files and of Prometheus hand what they find. */
#pragma once

#include "user/model/gap.h"
#include "user/model/snapshot.h"

/* Only so many pieces of skipped input are named one by one. */
#define SKIPS_SHOWN 10

/* What the arguments point to is valid only during the call. */
struct snapshot_sink {
	int (*take)(void *context, const struct snapshot *snapshot);
	/* Input was passed over; `why` names its file and line. */
	void (*skip)(void *context, const char *why);
	/* Evidence is missing, so the result must not read as clean. */
	void (*gap)(void *context, const struct evidence_gap *gap);
	/* The reader of the report should know this. Files give no remarks. */
	void (*remark)(void *context, const char *text);
	void *context;
};
