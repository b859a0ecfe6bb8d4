/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Puts chunked snapshots together, whatever the order of their lines. */
#pragma once

#include "user/collect/files/reader.h"

/* All zeros is an empty one. */
struct chunked_reader {
	struct names keys; /* numbers each snapshot by its node, id and count of chunks */
	VEC(struct assembly) assemblies;
	size_t held_bytes;
};

/* Whether a line has a chunk in it, behind whatever prefix. */
bool line_has_chunk(const char *line);
/* Takes the line's chunks, and hands on each snapshot that they complete. */
int chunked_take_line(struct chunked_reader *chunked, struct file_reader *reader, const char *line);
/* Names the snapshots that still lack chunks. */
void chunked_finish(struct chunked_reader *chunked, struct file_reader *reader);
void chunked_free(struct chunked_reader *chunked);
