/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* BMP versions 3 (RFC 7854) and 4, from bytes to a rib. No I/O. */
#pragma once

#include "user/tools/bmp/rib.h"

#define BMP_HEADER_LEN 6
#define BMP_MAX_MESSAGE (1U << 20)
#define BMP_MAX_BYTES (64ULL << 30)
#define BMP_MAX_BUFFERED (256U << 20)

/* What one router sends over one connection. Start with all zeros but `address`. */
struct bmp_stream {
	union fp_addr address;
	uint32_t router;
	bool has_router;
	bool from_start; /* it began with an Initiation, so no Peer Up was missed */
	uint64_t offset; /* of the next message */
	uint64_t messages;
	VEC(uint8_t) partial;
	/* Why no more of it can be read. Bytes are ignored while this is set. */
	const char *damage;
};

/*
 * Takes the next bytes, split anywhere. `wall_ms` is when they arrived, or 0 to go by the router's
 * own timestamps. Fails only past a limit.
 */
int bmp_feed(struct rib *rib, struct bmp_stream *stream, const uint8_t *data, size_t len,
	     uint64_t wall_ms);
/* Forgets a message that will never be whole, and any damage. */
void bmp_restart(struct rib *rib, struct bmp_stream *stream);
/* Frees the stream's memory. A message that was cut short becomes its damage. */
void bmp_close(struct rib *rib, struct bmp_stream *stream);
/* Closes a stream that is the whole input, and returns its damage as an error. */
int bmp_close_only(struct rib *rib, struct bmp_stream *stream, const char *name);

/* Returns the offset of the first bytes that very likely start a message, or `len`. */
size_t bmp_find_start(const uint8_t *data, size_t len);

/* Reads a whole stream from memory. Call rib_finish() next, also after an error. */
int bmp_read_buffer(struct rib *rib, const uint8_t *data, size_t len);
