/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Reads big-endian fields from a buffer. Past its end it gives zeros, and remembers that. */
#pragma once

#include <string.h>

#include "maps/address.h"

struct cursor {
	const uint8_t *at;
	size_t left;
	bool overrun;
};

/* Takes the next `len` bytes, as a cursor of their own. */
static inline struct cursor cursor_take(struct cursor *cursor, size_t len)
{
	struct cursor part = { cursor->at, len };

	if (cursor->overrun || len > cursor->left) {
		*cursor = (struct cursor){ cursor->at, .overrun = true };
		return *cursor;
	}
	cursor->at += len;
	cursor->left -= len;
	return part;
}

/* Takes an unsigned number of `len` bytes. */
static inline uint64_t cursor_number(struct cursor *cursor, size_t len)
{
	struct cursor part = cursor_take(cursor, len);
	uint64_t number = 0;

	for (size_t i = 0; i < part.left; i++)
		number = number << 8 | part.at[i];
	return number;
}

/* Takes a length field of `len` bytes, and then the bytes that it counts. */
static inline struct cursor cursor_counted(struct cursor *cursor, size_t len)
{
	return cursor_take(cursor, cursor_number(cursor, len));
}

/* Takes an address of 4 or 16 bytes. */
static inline union fp_addr cursor_address(struct cursor *cursor, size_t len)
{
	struct cursor part = cursor_take(cursor, len);
	union fp_addr addr = FP_ADDR_IPV4(0, 0, 0, 0);

	if (part.overrun)
		return (union fp_addr){};
	memcpy(addr.bytes + sizeof(addr) - len, part.at, len);
	return addr;
}
