/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* LLDP frames (IEEE 802.1AB): only the TLVs that identify a neighbour. */
#pragma once

#include "user/model/lldp.h"

#define LLDP_MAX_FRAME 1024

/* Returns the time to live in seconds: 0 if the neighbour is leaving or the frame is malformed. */
uint32_t lldp_parse(const uint8_t *frame, size_t len, struct arena *arena,
		    struct neighbour *neighbour);
/* Builds the frame that a lab's switch announces itself with, and returns its length. */
size_t lldp_build(const uint8_t mac[6], uint32_t chassis, const char *node, const char *port,
		  uint8_t frame[LLDP_MAX_FRAME]);
