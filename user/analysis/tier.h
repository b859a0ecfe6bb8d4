/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* A background of loss that is itself too high is a finding, although no link stands out. */
#pragma once

#include "user/analysis/locate/background.h"
#include "user/model/finding.h"

/* Adds one finding for all the tiers and planes that lose at least `min_loss`, and about alike. */
void tier_findings(const struct fleet *fleet, const struct background *background, double min_loss,
		   struct arena *arena, findings_t *findings);
