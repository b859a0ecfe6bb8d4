/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Sets the tracer up for the paths that the instance now has. */
#pragma once

#include "loader/instance/configure.h"

/* How many of the request's paths are to be traced. */
uint32_t trace_table_count(const struct request *request);

/* Call after the paths are written. Those that have stayed keep their routes. */
void trace_table_write(struct fp_maps *maps, const struct request *request, uint64_t now_ns);
