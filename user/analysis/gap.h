/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Missing evidence as findings, so that a report without it never reads as clean. */
#pragma once

#include "user/analysis/fleet/fleet.h"
#include "user/model/finding.h"
#include "user/model/gap.h"

/* Whether any gap is left that no snapshot of the fleet makes up for. */
bool gaps_remain(const struct evidence_gaps *gaps, const struct fleet *fleet);
/*
 * Appends a finding to `added` for each such gap. Where `known` already calls the node silent, that
 * finding gets the gap's message instead. The findings point into the gaps.
 */
void gap_findings(const struct evidence_gaps *gaps, const struct fleet *fleet, findings_t *known,
		  findings_t *added);
