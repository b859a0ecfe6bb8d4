/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The ends of links in a report. */
#pragma once

#include "user/analysis/link/coverage.h"
#include "user/model/finding.h"

/* Writes "marginal" and the list "ends", if the finding's link has bad counters or light. */
void finding_write_ends(const struct finding *finding, struct json *json);
/* Writes the object "counters". */
void counter_coverage_write(const struct counter_coverage *coverage, struct json *json);
