/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Links between switches that the plan covers, but whose probers are all silent. */
#pragma once

#include "user/analysis/scope.h"

/* Adds one finding for all of them that are in the scope, which must have a topology. */
void lost_coverage_findings(const struct scope *scope, struct arena *arena, findings_t *findings);
