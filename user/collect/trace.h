/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Shares a traced path's counts out among the routes that it has taken. */
#pragma once

#include "user/collect/span.h"

/*
 * Adds every path to the snapshot. A traced path's entry in `paths` covers the end of the span, for
 * as long as its route was one and the same. The time before that goes into `earlier_paths`.
 */
void paths_collect(const struct instance *instance, const struct span *span,
		   struct snapshot *snapshot);
