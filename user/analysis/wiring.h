/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Findings about where cables really go. */
#pragma once
#include "user/analysis/report.h"

/* Takes what a snapshot's ports know of their neighbours. */
void wiring_add(struct fleet *fleet, const struct snapshot *snapshot);
/* Decides which ports are miscabled. Their probes say nothing about the declared links. */
void wiring_judge(struct fleet *fleet);
/* `topology` may be NULL. */
void wiring_findings(const struct fleet *fleet, const struct topology *topology,
		     struct arena *arena, findings_t *findings);
