/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Weighs each lossy part against the others that were found with it. */
#pragma once

#include "user/analysis/locate/cause.h"

/* Paths can speak against a part if the part should have cost them this many probes. */
#define TELLING_LOSSES 8

static inline bool loses_next_to_nothing(double lost, double expected)
{
	return expected >= TELLING_LOSSES && lost < expected / 10;
}

/*
 * No loss is quite steady, so a bad part's rate fits some of its paths worse than others, and the
 * excess falls on a neighbour. A part must therefore lose probes where no worse one could have.
 * This comes before loss_assess().
 */
void losses_doubt_overshadowed(const struct fleet *fleet, const struct trial *trials,
			       causes_t *causes);
/* A part that loses as congested ones do may have hidden its queue. */
void losses_doubt_amid_congestion(const struct fleet *fleet, causes_t *causes);
