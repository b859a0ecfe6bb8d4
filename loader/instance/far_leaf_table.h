/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The part of configure() that lists the far leaves. */
#pragma once

#include "loader/instance/configure.h"

/* `slots` has the slot of each of the request's paths. A far leaf that stays keeps its state. */
void far_leaf_table_write(struct fp_maps *maps, const struct request *request,
			  const uint32_t *slots);
