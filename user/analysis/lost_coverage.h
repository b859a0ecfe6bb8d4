/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Links between switches that the plan covers, but whose probers are all silent. */
#pragma once

#include "user/analysis/fleet/fleet.h"
#include "user/model/finding.h"

/* Adds one finding for them all, if there are any. The fleet must be the whole topology's. */
void lost_coverage_findings(const struct fleet *fleet, const struct topology *topology,
			    struct arena *arena, findings_t *findings);
