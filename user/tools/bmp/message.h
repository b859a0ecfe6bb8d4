/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Applies one whole BMP message to a rib. */
#pragma once

#include "user/tools/bmp/bmp.h"

#define BMP_PEER_HEADER_LEN 42
#define BMP_PEER_LOC_RIB 3

/* A malformed message is counted and noted. This fails only past a limit. */
int bmp_read_message(struct rib *rib, struct bmp_stream *stream, struct cursor message,
		     uint64_t wall_ms);
