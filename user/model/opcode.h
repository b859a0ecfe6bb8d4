/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Names of base transport header opcodes. */
#pragma once

#include "user/lib/units.h"

/* "RC_WRITE_FIRST", "CNP", or for one we do not know "0xe3". */
struct short_text opcode_name(uint8_t opcode);
