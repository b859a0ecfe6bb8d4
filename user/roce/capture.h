/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Reads a pcap or pcapng file as Ethernet frames, whatever link type it was captured with. */
#pragma once

#include "loader/base.h"

typedef void (*frame_handler)(void *context, const uint8_t *frame, uint32_t len, uint64_t wall_ns);

/* A capture that is damaged part of the way gives an error after the frames before the damage. */
int capture_read(const char *path, frame_handler handler, void *context);
