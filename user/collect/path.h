/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Sums a path's time buckets into its entry in a snapshot. */
#pragma once

#include "user/collect/span.h"

/* Appends the path in `slot`, without the losses that were the host's own. */
void path_collect(const struct instance *instance, uint32_t slot, const struct span *span,
		  struct snapshot *snapshot);
