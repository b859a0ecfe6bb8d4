// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Takes the place of query_mad.c in a build without libibmad and libibumad. */
#include "user/collect/infiniband/query.h"

const bool ib_query_is_built = false;

void ib_query(const char *node, struct arena *arena, ib_ports_t *ports)
{
}
