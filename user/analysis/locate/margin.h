/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* How far above its tier's background a link must be to stand out. */
#pragma once

#include "user/analysis/locate/background.h"

/* Even a spotless link is taken to lose this much. */
#define LEAST_BACKGROUND 1e-7

/* The rates must have been learnt. `crossings` is how many probes cross the usual link. */
void background_set_margins(const struct fleet *fleet, double crossings, double min_loss,
			    struct background *background);
