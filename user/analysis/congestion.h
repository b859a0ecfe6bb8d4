/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Where probes and incasts meet: loss that comes of congestion, and not of a bad link. */
#pragma once
#include "user/analysis/report.h"

/* Tells each incast how probes fared on its link meanwhile, and renames the findings that it
 * explains. */
void congestion_explain(const struct fleet *fleet, struct report *report);
