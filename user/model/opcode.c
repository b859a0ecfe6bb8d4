// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/model/opcode.h"

#include <stdio.h>

#include "maps/wire.h"

#define BITS(first, last) ((2ULL << (last)) - (1ULL << (first)))

static const char *const operations[32] = {
	"SEND_FIRST",
	"SEND_MIDDLE",
	"SEND_LAST",
	"SEND_LAST_IMM",
	"SEND_ONLY",
	"SEND_ONLY_IMM",
	"WRITE_FIRST",
	"WRITE_MIDDLE",
	"WRITE_LAST",
	"WRITE_LAST_IMM",
	"WRITE_ONLY",
	"WRITE_ONLY_IMM",
	"READ_REQUEST",
	"READ_RESPONSE_FIRST",
	"READ_RESPONSE_MIDDLE",
	"READ_RESPONSE_LAST",
	"READ_RESPONSE_ONLY",
	"ACK",
	"ATOMIC_ACK",
	"COMPARE_SWAP",
	"FETCH_ADD",
	NULL,
	"SEND_LAST_INVALIDATE",
	"SEND_ONLY_INVALIDATE",
	[0x1c] = "FLUSH",
	"ATOMIC_WRITE",
};

static const char *const mrc_operations[32] = {
	[0x18] = "ENDPOINT_REQUEST", "ENDPOINT_RESPONSE", [0x1c] = "SACK", "NACK", "PROBE",
};

/* By the top three bits, with the operations that each defines. */
static const struct {
	const char *name;
	uint32_t operations;
} transports[8] = {
	{ "RC", UINT32_MAX },
	{ "UC", BITS(0x00, 0x0b) },
	{ "RD", BITS(0x00, 0x14) },
	{ "UD", BITS(0x04, 0x05) },
	[5] = { "XRC", BITS(0x00, 0x17) },
	{ "MRC", BITS(0x06, 0x0b) | BITS(0x11, 0x11) },
};

struct short_text opcode_name(uint8_t opcode)
{
	const char *operation = transports[opcode >> 5].operations >> opcode % 32 & 1 ?
					operations[opcode % 32] :
					NULL;
	struct short_text name = { "CNP" };

	if (!operation && opcode >> 5 == FP_OP_MRC_ACK >> 5)
		operation = mrc_operations[opcode % 32];
	if (operation)
		snprintf(name.text, sizeof(name.text), "%s_%s", transports[opcode >> 5].name,
			 operation);
	else if (opcode != FP_OP_CNP)
		snprintf(name.text, sizeof(name.text), "0x%02x", opcode);
	return name;
}
