/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The sources of BMP. After an error, the rib holds the messages that came before it. */
#pragma once

#include "user/tools/bmp/rib.h"

#define LISTEN_MAX_CONNECTIONS 1000

/* Reads a pcap or pcapng capture, or a file of one connection's bytes. */
int routes_read_file(struct rib *rib, const char *path);
/* Accepts routers on `where`, which is "[ADDRESS:]PORT", for the duration or until Ctrl-C. */
int routes_listen(struct rib *rib, const char *where, uint64_t duration_ns);
