/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Where probes and recorded incasts meet: loss that comes of congestion, and not of a bad link. */
#pragma once

#include "user/analysis/locate/cause.h"

/* Returns the link whose port had the incast, or NONE. */
uint32_t congested_link(const struct fleet *fleet, const struct incast *incast);
/* Tells each incast how the probes on its link fared meanwhile. */
void congestion_add_probes(const struct fleet *fleet, incasts_t *incasts);
/* Changes the reading of the lossy links whose losses fell within incasts. */
void congestion_explain(const struct fleet *fleet, const incasts_t *incasts, causes_t *causes);
