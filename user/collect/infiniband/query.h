/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Asks this machine's InfiniBand ports about their subnet managers. Nothing is ever set. */
#pragma once

#include "user/model/infiniband.h"

/* False in a build with IB=no, where ib_query() finds no port. */
extern const bool ib_query_is_built;

/* Appends the ports, without their expected fabrics and their history. */
void ib_query(const char *node, struct arena *arena, ib_ports_t *ports);
