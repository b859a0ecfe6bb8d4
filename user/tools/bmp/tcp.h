/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Finds the TCP connections of a capture that carry BMP, on any port, and puts them in order. */
#pragma once

#include "user/tools/bmp/bmp.h"

#define TCP_MAX_FLOWS 1000000
/* Segments that one connection may hold back while a missing one could still be retransmitted. */
#define TCP_MAX_WAITING 4096

struct reassembly {
	struct rib *rib;
	struct names keys;
	VEC(struct tcp_flow) flows;
	struct names senders;
	VEC(uint32_t) latest; /* by sender: the flow that it last sent data on */
	uint64_t frames, segments, snapped;
	int err;
};

/* Takes one captured frame; this is a frame_handler. */
void reassembly_frame(void *reassembly, const uint8_t *frame, uint32_t len, uint64_t wall_ns);
/* Reads the segments that were still held back, and frees the reassembly. */
void reassembly_end(struct reassembly *reassembly);
