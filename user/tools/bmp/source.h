/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Where BMP comes from. After an error, the rib has what came before it. */
#pragma once

#include "user/tools/bmp/rib.h"

#define LISTEN_MAX_CONNECTIONS 1000

/* A pcap or pcapng capture, or the bytes of a connection. */
int routes_read_file(struct rib *rib, const char *path);
/* `where` is "[ADDRESS:]PORT". Ends after the duration, or at Ctrl-C. */
int routes_listen(struct rib *rib, const char *where, uint64_t duration_ns);
