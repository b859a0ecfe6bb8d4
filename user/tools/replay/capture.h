/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Reads a pcap or pcapng file as Ethernet frames, whatever link type it was captured with. */
#pragma once

#include "user/lib/input/input.h"

typedef void (*frame_handler)(void *context, const uint8_t *frame, uint32_t len, uint64_t wall_ns);

/* libpcap's own limit. */
#define CAPTURE_WHOLE 262144

struct capture_reader {
	frame_handler handler;
	void *context;
	const char *sought; /* for messages */
	uint32_t keep;	    /* so much of each frame is handed over, if not more */
	const int *err;	    /* reading stops once the handler sets this; may be NULL */
};

/* A capture that is damaged part of the way gives an error after the frames before the damage. */
int capture_read(struct input *input, const struct capture_reader *reader);
