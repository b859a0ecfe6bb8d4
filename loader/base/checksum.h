/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The Internet checksum (RFC 1071). Sums are of words as stored, so they need no byte swapping. */
#pragma once

#include <stdint.h>
#include <string.h>

/* Adds `len` bytes to a running sum. Only the last piece may be of odd length. */
static inline uint16_t checksum_add(uint16_t running, const void *data, size_t len)
{
	uint64_t sum = running;

	for (size_t i = 0; i < len; i += 2) {
		uint16_t word = 0;

		memcpy(&word, (const uint8_t *)data + i, len - i > 1 ? 2 : 1);
		sum += word;
	}
	while (sum >> 16)
		sum = (sum & 0xffff) + (sum >> 16);
	return sum;
}
