/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Finds the losses of a window that were the host's own, which must never be laid on a link. */
#pragma once

#include "user/collect/span.h"

/* Adds a stall for each port that has such losses and no stall yet. The paths must be collected. */
void host_loss_collect(const struct instance *instance, const struct span *span,
		       struct snapshot *snapshot);
