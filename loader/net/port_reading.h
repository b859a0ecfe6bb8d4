/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Reads the counters that show a port's host dropping packets, or its driver resetting it. */
#pragma once

#include "loader/net/link.h"
#include "maps/receiver.h"

/* Packets that any CPU has dropped because its backlog was full; 0 if that cannot be read. */
uint64_t backlog_drops(void);
/* Fills in the interface's standard counters and its settings. */
void port_reading_take(const struct link *link, struct fp_port_reading *reading);
