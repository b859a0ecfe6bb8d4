/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * A document as short lines that survive cluster launchers. srun interleaves tasks' output at 1,024
 * bytes and pdsh keeps only the end of a long line, but both pass a short line on whole:
 *
 *     fabprobe-chunk 1 NODE ID NUMBER/COUNT DATA CRC
 *
 * The DATA of lines 1 to COUNT is the gzipped document in base64. ID is the CRC-32 of those gzipped
 * bytes, and CRC that of the line before it.
 *
 * When a task ends, Slurm forwards what it still holds in pieces of 1,024 bytes, wherever the lines
 * end. Blanks pad every line to half of that, so that those pieces too are whole lines.
 */
#pragma once

#include <stdio.h>

#include "loader/base/base.h"

#define CHUNK_MARK "fabprobe-chunk "
#define CHUNK_VERSION 1
#define CHUNK_LINE_BYTES 512		       /* with the line ending */
#define CHUNK_BYTES (CHUNK_LINE_BYTES / 4 * 3) /* more than a line can hold */
#define CHUNK_MAX_NODE 64
/* Enough for the largest snapshot that a reader takes, even if it does not compress. */
#define CHUNK_MAX_COUNT 250000

struct chunk {
	char node[CHUNK_MAX_NODE + 1]; /* "_" stands for any byte that a host name cannot have */
	uint32_t id;
	uint32_t number, count; /* `number` counts from 1 */
	uint8_t data[CHUNK_BYTES + 1];
	size_t len;
};

/* Collects a document, and then prints it as chunks. */
struct chunk_writer {
	FILE *stream; /* write the document here */
	char *text;
	size_t len;
};

void chunks_begin(struct chunk_writer *writer);
/* Prints each line with one write, so that processes can share a pipe, and frees the writer. */
void chunks_end(struct chunk_writer *writer, const char *node, FILE *out);

/* `text` starts with CHUNK_MARK, and may go on after the CRC. Returns NULL, or what is wrong. */
const char *chunk_parse(const char *text, struct chunk *chunk);
