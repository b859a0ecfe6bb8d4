// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "user/tools/export/privacy.h"

#include <string.h>

#include "loader/base/base.h"
#include "maps/wire.h"

#define OTHER_HEADERS 64
#define OP_READ_REQUEST 0x0c
#define TRANSPORT_UC 1
/* In a RETH, the length follows an address and a key. */
#define RETH_LENGTH_AT 12
#define OPERATIONS_WITH_RETH (1U << 0x06 | 1U << 0x0a | 1U << 0x0b | 1U << OP_READ_REQUEST)
#define OPERATIONS_WITH_AETH (1U << 0x0d | 1U << 0x0f | 1U << 0x10 | 1U << 0x11 | 1U << 0x12)
#define OP_MRC_SACK 0xdc

static void zero(struct fp_sample *sample, size_t from, size_t to)
{
	to = MIN(to, sizeof(sample->data));
	if (from < to)
		memset(sample->data + from, 0, to - from);
}

void sample_blank(struct fp_sample *sample)
{
	size_t at = sample->bth_offset + sizeof(struct fp_bth);
	uint32_t operation = 1U << sample->opcode % 32;

	if (!sample->bth_offset) {
		at = OTHER_HEADERS;
	} else if (sample->opcode == OP_MRC_SACK || sample->opcode == FP_OP_MRC_NACK) {
		return;
	} else if (operation & OPERATIONS_WITH_AETH) {
		at += sizeof(struct fp_aeth);
	} else if (operation & OPERATIONS_WITH_RETH && sample->opcode >> 5 <= TRANSPORT_UC) {
		zero(sample, at, at + RETH_LENGTH_AT);
		at += RETH_LENGTH_AT + sizeof(uint32_t);
	}
	zero(sample, at, SIZE_MAX);
}
