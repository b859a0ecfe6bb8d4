/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* What the readers of plain and of chunked snapshots share. */
#pragma once

#include "user/collect/sink.h"

#define MAX_SNAPSHOT_BYTES (64U << 20)
/* The most that may be held of snapshots whose ends have not come yet. */
#define MAX_UNFINISHED_BYTES (512U << 20)

struct file_reader {
	const struct snapshot_sink *sink;
	const char *file;
	uint32_t line;
	uint32_t useful_line; /* the latest that was part of a snapshot */
	struct snapshot snapshot;
};

/* Hands the recorded error to the sink as skipped input, and clears it. */
void reader_skip(struct file_reader *reader);
/* The same for what is left of a snapshot. `node` is NULL if that does not say whose it is. */
void reader_skip_remnant(struct file_reader *reader, const char *node, const char *next_step);
/* Hands a snapshot, or each of a list of them, to the sink. Fails only if the sink does. */
int reader_take(struct file_reader *reader, const struct doc *doc);
