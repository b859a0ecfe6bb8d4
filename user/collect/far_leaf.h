/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Lists the far leaves that have stopped answering. */
#pragma once

#include "user/collect/span.h"

/* The kernel keeps no history of them, so the span must end now. */
void dead_far_leaves_collect(const struct instance *instance, const struct span *span,
			     struct snapshot *snapshot);
